"""Characters that cannot be stored, or that stand for others."""

import html
import re
from html.entities import html5

# Reddit escapes once more than the writer did. The semicolon keeps `&copy=2` in a URL as it is.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{1,32};)?")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u2060\ufeff]")
_PSEUDONYM = re.compile(r"(?<=[@/_])[0-9a-f]{16}(?![0-9A-Za-z])")
ONE_PSEUDONYM = "a000000000000000"
_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace half an emoji, which JSON allows but which cannot be written as UTF-8 or be tokenised."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _entity(match: re.Match[str]) -> str:
    name = match[1] or ""
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")


def unescaped(text: str) -> str:
    return _ENTITY.sub(_entity, text) if "&" in text else text


def visible(text: str) -> str:
    """Take out control and zero-width characters, and make every line end a line feed."""
    if text.replace("\n", "").isprintable():
        return text
    text = _UNSEEN.sub("", storable(text))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def single_spaced(text: str) -> str:
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def with_one_pseudonym(text: str) -> str:
    """Spell every pseudonym in a text alike, so that nothing read from it depends on the key.

    Its length stays the same, and so do all offsets.
    """
    return _PSEUDONYM.sub(ONE_PSEUDONYM, text) if "@" in text or "/" in text else text
