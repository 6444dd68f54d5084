"""Tells which words are ordinary, so that they stay in a text though somebody has one as a name."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
TOKEN = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*+)++")
"""Matches a run of letters and digits, or one character of a script that has no spaces between words."""


def folded(text: str) -> str:
    """Return the text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()


def tokens(text: str) -> tuple[str, ...]:
    return tuple(map(folded, TOKEN.findall(text)))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


@cache
def _listed(name: str) -> frozenset[str]:
    """Load the bundled word list of this name."""
    return word_set(folded((files(__package__) / "word_lists" / f"{name}.txt").read_text("utf-8")))


def is_given_name(word: str) -> bool:
    """Tell whether a folded word is a common given name or surname. Some, like `will`, are ordinary too."""
    return word in _listed("given_names")


def is_proper(word: str) -> bool:
    """Tell whether a folded word has a capital whoever is meant, as `london` and `monday` have."""
    return word in _listed("proper")


def is_ordinary(word: str) -> bool:
    """Tell whether a folded word may well stand in a text without meaning a user."""
    if word.isdigit() or len(word) < (3 if word.isascii() else 2):
        return True
    return word in _listed("english") or word in _listed("other_languages") or is_proper(word)
