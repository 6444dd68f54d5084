"""Which language some messages are in."""

import re
from collections.abc import Sequence
from typing import TypeVar

from argray.corpus.privacy import PSEUDONYM

Item = TypeVar("Item")

ENGLISH = "en"
_CHARACTERS = 400
"""So much of each message is read, so that a few long ones do not decide."""
_FEWEST_BYTES, _FEWEST_IN_ALL = 24, 60
_NO_WORDS = re.compile(rf"https?://\S+|{PSEUDONYM.pattern}")
_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_ONLY_ENGLISH = frozenset(
    {"the", "and", "that", "you", "your", "with", "this", "they", "what", "would", "should", "not", "it's"}
    | {"about", "because", "from", "when", "their", "there", "don't", "it", "she", "if", "think", "people"}
)
_NEAR_ENGLISH = ("sco", "pcm")
"""Scots and Nigerian Pidgin, which the identifier takes some casual English for."""
_NO_LANGUAGE = "zxx"


def evenly(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Return at most `most` of the items, evenly spaced."""
    return items[:: len(items) // most + 1]


def is_english(language: str | None) -> bool:
    """Whether a language code means English. None, for text too short to tell, counts as English."""
    return language in (ENGLISH, None)


def language_of(texts: Sequence[str], most: int = 30) -> str | None:
    """Return the ISO 639 code of the texts' main language, or None if there is too little to tell."""
    english, unsure, others = 0, 0, []
    for text in evenly(texts, most):
        text = _NO_WORDS.sub("", text[: 2 * _CHARACTERS])[:_CHARACTERS]
        words = _WORD.findall(text.lower().replace("’", "'"))
        if (size := len("".join(words).encode())) < _FEWEST_BYTES:
            continue
        if len(_ONLY_ENGLISH.intersection(words)) >= 1 + len(words) // 25:
            english += size
        else:
            unsure += size
            others.append(text)
    if english + unsure < _FEWEST_IN_ALL:
        return None
    if english >= unsure:
        return ENGLISH
    from py3langid import classify  # it takes a second to load

    code = classify("\n".join(others))[0]
    return ENGLISH if code in _NEAR_ENGLISH else None if code == _NO_LANGUAGE else code
