"""Which markup a file's texts are in."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from argray.corpus.text.markups.bbcode import CLOSING_TAG, has_quote_tags, outside_code

Markup = Literal["markdown", "html", "bbcode", "email", "chat", "tweet", "plain"]

_LOOKED_AT = 5000
"""This many characters of each text are searched for signs of markup."""
_FEWEST = 0.01
"""At least this share of the texts must show a markup."""

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_DISCOURSE_QUOTE = re.compile(r"\[quote=\"[^\"\n]*, post:\d+, topic:")
_SIGNS: dict[Markup, re.Pattern[str]] = {
    "markdown": re.compile(
        r"\*\*[^\s*][^*\n]{0,200}\*\*|\]\((?:https?:|/)|~~\w[^~\n]{0,200}~~|^#{1,6} \w|^\\>|^\|? ?:?-+:? ?\|",
        re.MULTILINE,
    ),
    "html": re.compile(
        r"<(?:p|br|blockquote|div|li|pre)(?: ?/?>| [\w-]+=)|<a [^<>]{0,99}href=|<img src=", re.IGNORECASE
    ),
    "bbcode": CLOSING_TAG,
    "email": re.compile(
        r"(?:\bwrote|\bwrites|schrieb.{0,99}|skrev.{0,99}|écrit |escribió|[\w.]@[\w.-]+>.{0,30}):\s*\n>"
        r"|^-- \r?$|^-+ ?Original Message ?-+|^From: .+\n(?:Sent|Date): ",
        re.MULTILINE,
    ),
}
_PHPBB_XML = re.compile(r"<([rt])>.*</\1>\s*", re.DOTALL)
_XML_TAG = re.compile(r"<[^<>]*>")
_INLINE_TAG = re.compile(r"</(?:i|b|em|strong|u|span|code)>", re.IGNORECASE)
# Other markups have these too, so they count only where nothing else is seen.
_FAINT_MARKDOWN = re.compile(r"&(?:amp|gt|lt|quot|#x?\w+);|(?<!\S)([*_])[^\W_][^*_\n]{0,200}(?<!\s)\1(?!\w)")


def has_html(bbcode: str) -> bool:
    return "<" in bbcode and bool(_SIGNS["html"].search(outside_code(bbcode)))


def without_phpbb_xml(text: str) -> str:
    """Take off the XML in which phpBB stores what the writer typed. Entities stay."""
    return _XML_TAG.sub("", text) if _PHPBB_XML.fullmatch(text) else text


def recognise(texts: Sequence[str]) -> Markup:
    """Choose the markup that most of a file's sampled texts show. With too few signs of any, it is plain."""
    seen: Counter[Markup] = Counter()
    faint = tagged = quoting = 0
    for whole in texts:
        if _PHPBB_XML.fullmatch(whole):
            seen["bbcode"] += 1
            continue
        text, code = _CODE.subn(" ", whole[:_LOOKED_AT])
        if _DISCOURSE_QUOTE.search(text):
            seen["markdown"] += 1
            continue
        shown = {markup for markup, sign in _SIGNS.items() if sign.search(text)}
        seen.update(shown | {"markdown"} if code else shown)
        tagged += "html" not in shown and bool(_INLINE_TAG.search(text))
        quoting += has_quote_tags(text)
        faint += bool(_FAINT_MARKDOWN.search(text))
    seen["html"] += tagged // 2  # people also write about tags
    enough = max(1, _FEWEST * len(texts))
    likeliest = max(reversed(_SIGNS), key=seen.__getitem__)
    if seen[likeliest] >= enough:
        return likeliest
    if faint + seen["markdown"] >= enough:
        return "markdown"
    return "bbcode" if quoting else "plain"  # however few, quotes must not pass for their quoters' words
