"""The names in the markup that cleaning takes off: tags for users and quotes, and links to profiles."""

import html
import re
from collections.abc import Iterator

from argray.corpus.masking.mentions import may_mention, mentions
from argray.corpus.masking.words import tokens

_LABEL = r"(?P<label>[^\[\]<>\n]{1,60})"
_USER_TAGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\[(?P<tag>user|mention|member|profile|tag)\b[^\[\]\n]{{0,99}}\](?:\[\w\])?{_LABEL}"
        rf"(?:\[/\w\])?\[/(?P=tag)[:\w]*\]",
        rf"\[(?:member|mention|user)=[\"']?{_LABEL}(?<![\"'])[\"']?\](?![^\[\n]{{0,99}}\[/(?:member"
        rf"|mention|user))",
        rf"\[~{_LABEL}\]",
        r"\[\[User(?:[ _]talk)?:(?P<label>[^\[\]|\n]{1,60})(?:\|[^\[\]\n]{0,60})?\]\]",
        r"\{\{(?:u|user|ping|re|reply to)\|(?P<label>[^{}|\n]{1,60})\}\}",
        r"@_?\*\*(?P<label>[^*|\n]{1,60})(?:\|\d+)?\*\*",
        r"@(?:\"|&quot;)(?P<label>[^\"&\n]{1,60})(?:\"|&quot;)(?:#\w+)?",
        rf"@\[{_LABEL}\](?:\([^()\s]{{0,99}}\))?",
        r"<@\w{1,30}\|(?P<label>[^<>\n]{1,60})>",
        r"<(?P<tag>a|span)\b[^<>]{0,300}?(?:mention|username|data-user|h-card)[^<>]{0,300}>(?!#)"
        r"(?:@?<\w+[^<>]{0,99}>){0,2}"
        rf"{_LABEL}(?:</\w+>){{0,2}}?</(?P=tag)>",
    )
]
_LINKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"<(?P<url>(?:mailto|tel|https?):[^<>|\s]{{1,300}})\|{_LABEL}>",
        rf"\[{_LABEL}\]\((?P<url>[^()\s]{{1,300}})\)",
        rf"\[(?:url|email)=[\"']?(?P<url>[^\[\]\s\"']{{1,300}})[\"']?\](?:\[\w\])?{_LABEL}(?:\[/\w\])?\[/"
        rf"(?:url|email)[:\w]*\]",
        rf"<a\b[^<>]{{0,300}}?href=[\"']?(?P<url>[^\s\"'<>]{{1,300}})[^<>]{{0,300}}>(?:<\w+>)?{_LABEL}"
        rf"(?:</\w+>)?</a>",
    )
]
_QUOTE_TAG = re.compile(
    r"\[quote(?::\w+)?(?:=| +(?:author|name)=)(?:\"([^\"\n]{1,200})\"|'([^\n\]]{1,80}?)'(?=[ \]])"
    r"|([^\]\n]{1,200}))"
    r"|data-(?:username|quote|author|ipsquote-username|display-name"
    r"|full-name)=[\"']([^\"<>\n]{1,80}?)[\"'][\s>]",
    re.IGNORECASE,
)
_AFTER_THE_NAME = re.compile(r";|, ?post:| \w+=|:(?=[a-z]*\d)[0-9a-z]{5,10}\Z")
_NAMING_TAG = re.compile(r"\[(?i:quote|user|mention|member|profile|tag|~)")
_USERNAME = re.compile(r"username: ?([^,\"]+)")


def has_tags(text: str) -> bool:
    """Tell quickly whether a text may have markup that names a user."""
    if "[" in text and (may_mention(text) or _NAMING_TAG.search(text)):
        return True
    return "@" in text or ("<" in text and "</" in text) or ("{" in text and "{{" in text)


def _has_more_than_links(text: str) -> bool:
    return text.count("[") > text.count("](") or "<" in text or "@" in text or "{" in text


def _user_linked(link: re.Match[str]) -> str | None:
    """Find the user whose profile or address a link leads to, if its label is a name and not other words."""
    label = link["label"].strip("@*_ ")
    if not label or not (found := next(mentions(link["url"]), None)) or any(mentions(link["label"])):
        return None
    is_whole = link["url"][found.end :] in ("", "/", "/summary") and len(label.split()) < 4
    return found.name if tokens(label) == tokens(found.name) or (is_whole and label.istitle()) else None


def with_plain_mentions(text: str) -> str:
    """Write each tag for a user, and each name that links to a profile, as `@name`."""
    if not has_tags(text):
        return text

    def plain(found: re.Match[str]) -> str:
        space = " " * text[found.start() - 1 : found.start()].isalnum()
        label = found["label"].strip(" *")
        return f"{space}@{label.lstrip('@')}" if tokens(label) else found[0]

    if _has_more_than_links(text):
        for pattern in _USER_TAGS:
            text = pattern.sub(plain, text)
    for pattern in _LINKS if may_mention(text) else ():
        text = pattern.sub(lambda link: plain(link) if _user_linked(link) else link[0], text)
    return text


def tagged_names(text: str) -> Iterator[tuple[str, str]]:
    """Yield each name that the markup gives, with the user whose name it is."""
    if _has_more_than_links(text):
        for pattern in _USER_TAGS:
            labels = (html.unescape(found["label"]).strip("@* ") for found in pattern.finditer(text))
            yield from ((label, label) for label in labels)
        for found in _QUOTE_TAG.finditer(html.unescape(text) if "&quot;" in text else text):
            said = html.unescape(found[found.lastindex or 0])
            name, user = _AFTER_THE_NAME.split(said)[0].strip(" \"'"), _USERNAME.search(said)
            if len(name.split()) < 5 and "://" not in name:
                owner = user[1].strip() if user else name
                yield from ((name, owner), (owner, owner))
    for link in (link for pattern in _LINKS if may_mention(text) for link in pattern.finditer(text)):
        if linked := _user_linked(link):
            yield link["label"].strip("@*_ "), linked
