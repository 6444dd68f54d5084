"""What shows by its form alone that it names somebody: mentions, profile links and email addresses."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from argray.corpus.masking.words import folded, is_ordinary


class Mention(NamedTuple):
    start: int
    end: int
    name: str
    mark: str = "@"
    """This stands before the pseudonym. It is empty where the text has its own mark, such as `u/`."""


_IN_A_WORD = "0-9A-Za-zÀ-ɏ"  # Chinese and Japanese put no space before a mention
_REDDIT = re.compile(rf"(?<![{_IN_A_WORD}])(?:[uU]\\?/|r/u_|self\.u_)((?:\\?[_-]|[0-9A-Za-z])++)")
_HANDLE = re.compile(rf"[@＠](?<![{_IN_A_WORD}@].)(?![uU]/)!?([\w\u0300-\u036f]++(?:[.-]\w++|'[A-Z]\w++)*+)")
_NOBODY = frozenset(("all", "channel", "everyone", "here", "me", "mods", "op", "ss"))
_PROFILE = re.compile(
    r"(?:/(?:(?:u|users?|members?|profiles?|people|author|user_avatar/[\w.-]++)/(?:\d++/(?=\w))?|~"
    r"|wiki/(?:(?:User|Benutzer|Utilisat|Usu[aá]ri|Utente|Gebruiker)\w*+:|Special:Contributions/)"
    r"|(?:user|member|profile|memberlist)(?:\.php)?\?(?:mode=viewprofile&(?:amp;)?)?(?:(?:id|un?|username)=)?"
    r"|message/compose/?\?to=(?!/?r/|%2F)(?:/?u/)?)"
    r"|\b(?P<site>(?:twitter|x|facebook|instagram|github|raw\.githubusercontent|gitlab|patreon)\.com"
    r"|(?:t|telegram|paypal|wa)\.me|twitch\.tv|linkedin\.com/in|youtube\.com/(?:c|channel)"
    r"|steamcommunity\.com/id)/(?!profile\.php)"
    r"|(?P<home>(?<![\w./])/home/|\b[A-Z]:[\\/]++Users[\\/]++))"
    r"(?P<name>[\w%+~-]++(?:\.[\w%+~-]++)*+)",
    re.IGNORECASE,
)
_NO_PROFILE = re.compile(
    r"(?i:i|search|hashtag|intent|home|groups|events|watch|features|orgs|login|sign_(?:in|up)|public"
    r"|.*\.(?:png|jpe?g|gif|webp|svg|pdf|zip|txt|csv|docx?|xlsx?|mp[34]))"
)
"""Matches a site's own page, or a file, where a user's name could stand."""
_IN_A_URL = re.compile(r"(?:\.[a-z]{2,}(?::\d+)?(?:/\S*)?|(?<![^\s(\"']))\Z")

_AT = r"@|＠|%40|&\#0?64;|\ ?[\[({<]\ ?(?i:at|@)\ ?[\])}>]\ ?|_(?i:at)_|-(?i:at)-"
_DOT = r"\ ?[\[({<]\ ?(?i:dot|\.)\ ?[\])}>]\ ?|\ (?i:dot)\ |_(?i:dot)_|-(?i:dot)-"
_ENDINGS = "com|org|net|edu|gov|mil|int|info|biz|io|dev|name|example|invalid|[a-z]{2}"
_DOMAIN = re.compile(
    rf"(?:(?P<at>{_AT})|\ (?i:at|@)\ )(?P<domain>(?:(?:(?![_-](?i:dot)[_-])[\w-]){{1,63}}+"
    rf"(?:{_DOT}|\.{{1,3}}|…|(?(at)\ \.\ |(?!)))){{1,6}}"
    rf"(?(at)[^\W\d_]{{2,24}}|(?i:{_ENDINGS})))(?![\w(]|-\w)"
)
_LOCAL = re.compile(rf"(?:[\w+%=-]|(?<=\w)(?:'|\.{{1,3}}|…|{_DOT})|(?<=\.)\.)+\Z")
_ANY_DOT = re.compile(_DOT)
_AFTER_AT = r"(?<=[ \[({<_-]..)(?: ?[\])}>]|[_-]\w| [\w-]++(?:\.\w| ?\W?(?i:dot)))"
_SPELT_AT, _CAPITAL_AT = re.compile(f"at{_AFTER_AT}"), re.compile(f"A[Tt]{_AFTER_AT}")
_TELLING_SLASH = re.compile(
    r"/(?:(?<=[uU\\]/)|u_|~|(?<=\.\w\w/)|(?<=\.com/)|(?i:user|mem|pro|peo|aut|wik|mes|hom|u/))"
)
_INTRODUCED = re.compile(
    r"(?:<|(?i:e-?mail|mail|contact|address|write to|from|to|cc):|(?i:address|e-?mail) is) ?\Z"
)
_MAIL_HOST = re.compile(r"(?:gmail|googlemail|hotmail|protonmail|gmx)\.")
_DID = re.compile(r"did:(?:plc:[a-z0-9]++|web:[\w-]++(?:\.[\w-]++)*+)")
_PHONE = re.compile(r"\+(?<![\w+]\+)\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,6}(?![\w%])")
"""Matches the international form, which alone can be told from other numbers."""
_AMOUNT = re.compile(r"\+(?:\d+\.\d+|\d{1,3}(?:[ .]\d{3})*[ .]?000)")
_LONGEST_LOCAL = 64


def _addresses(text: str) -> Iterator[Mention]:
    """Yield the email addresses in a text, including disguised ones."""
    end = 0
    for found in _DOMAIN.finditer(text):
        if not (local := _LOCAL.search(text, max(end, found.start() - _LONGEST_LOCAL), found.start())):
            continue
        user, domain = (_ANY_DOT.sub(".", part).lower() for part in (local[0], found["domain"]))
        start, at = local.start(), found["at"] or ""
        if not at or at[0] in "-_":  # as in `look at example.org`, where only the words can tell
            is_spelt = domain != found["domain"].lower() or " AT " in found[0] or "@" in found[0]
            is_introduced = _INTRODUCED.search(text, max(0, start - 12), start) or _MAIL_HOST.match(domain)
            is_word = is_ordinary(folded(user.partition("'")[0])) or user.replace(".", "").isdigit()
            is_path = text.startswith("/", found.end()) or text.endswith("/", 0, start)
            if is_path or domain.startswith("www.") or not re.fullmatch(_ENDINGS, domain.rpartition(".")[2]):
                continue
            if is_word and not (is_introduced or (is_spelt and (at or " at " not in found[0]))):
                continue
        end = found.end()
        yield Mention(start - text.endswith("@", 0, start), end, f"{user}@{domain}")


def _profiles(text: str) -> Iterator[Mention]:
    """Yield the user names in a text's links to profiles."""
    for found in _PROFILE.finditer(text):
        start, end = found.span("name")
        is_placed = (
            found["site"]
            or found["home"]
            or _IN_A_URL.search(text, max(0, found.start() - 200), found.start())
        )
        if is_placed and not _NO_PROFILE.fullmatch(found["name"]):
            name = re.sub(r"\.(?:\d+|html?)\Z", "", unquote(found["name"]))  # XenForo adds the user's number
            yield Mention(start, end, name, "" if text[start - 1] in "/\\" else "@")


def _may_have_an_address(text: str) -> bool:
    if "@" in text or "＠" in text or ("%" in text and "%40" in text):
        return True
    return bool(_SPELT_AT.search(text) or ("A" in text and _CAPITAL_AT.search(text)))


def may_mention(text: str) -> bool:
    """Rule out most texts quickly, before the much slower `mentions` is called."""
    if "/" in text and ("/did:" in text or _TELLING_SLASH.search(text)):
        return True
    return _may_have_an_address(text) or ":\\" in text or ("+" in text and bool(_PHONE.search(text)))


def mentions(text: str) -> Iterator[Mention]:
    """Find a text's mentions, profile links, addresses and phone numbers, unordered and overlapping."""
    if _may_have_an_address(text):
        yield from _addresses(text)
    for found in _HANDLE.finditer(text) if "@" in text or "＠" in text else ():
        name = found[1]
        is_amount = name[0].isdigit() and re.fullmatch(
            r"\d{1,4}(?:[.-]\d+)*(?:[ap]m|k|hz|fps|p)?", name.lower()
        )
        if not is_amount and name.lower() not in _NOBODY:
            yield Mention(*found.span(), name)
    for found in _PHONE.finditer(text) if "+" in text else ():
        if len(digits := re.sub(r"\D", "", found[0])) >= 8 and not _AMOUNT.fullmatch(found[0]):
            yield Mention(*found.span(), f"+{digits}")
    if "/" in text or ":\\" in text:
        for found in _REDDIT.finditer(text) if "u/" in text or "U/" in text or "u_" in text else ():
            if len(found[1]) > 1 and found[1] != "OP":  # `U/L` is a unit
                yield Mention(*found.span(1), found[1].replace("\\", ""), "")
        yield from _profiles(text)
        yield from (Mention(*found.span(), found[0], "") for found in _DID.finditer(text))  # Bluesky's users
