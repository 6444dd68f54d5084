"""Which language a corpus is in, and whether the pair model can read it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from argray.ace.settings import DEFAULT_EMBEDDER
from argray.corpus.messages import Message
from argray.corpus.store.shards import Shard
from argray.pairs.loading import PairModel
from argray.pairs.ranker.signals.lexical import words_of
from argray.pairs.settings import MULTILINGUAL_NAME

Each = TypeVar("Each")

ENGLISH = "en"
_MOST_SHARDS, _MOST_MESSAGES = 16, 1000
_CHARACTERS = 400
"""Of each message, so that a few long ones do not decide."""
_FEWEST_BYTES, _FEWEST_IN_ALL = 24, 100
_ADDRESS = re.compile(r"https?://\S+")
_ONLY_ENGLISH = frozenset(
    {"the", "and", "that", "you", "your", "with", "this", "they", "what", "would", "should", "not", "it's"}
    | {"about", "because", "from", "when", "their", "there", "don't", "it", "she", "if", "think", "people"}
)
_NEAR_ENGLISH = ("sco", "pcm")
"""Scots and Nigerian Pidgin, which the identifier takes some casual English for."""
_NO_LANGUAGE = "zxx"


def _evenly(items: Sequence[Each], most: int) -> Sequence[Each]:
    return items[:: len(items) // most + 1]


def some_messages(shards: Sequence[Shard]) -> list[Message]:
    """From all over a corpus, at the same cost whatever its size."""
    return [
        each for shard in _evenly(shards, _MOST_SHARDS) for each in _evenly(shard.messages(), _MOST_MESSAGES)
    ]


def language_of(messages: Sequence[Message]) -> str | None:
    """`en` if half of the text is English, and else the ISO 639 code of the commonest other language.

    None if there is too little text to tell.
    """
    sizes, others = Counter[str](), []
    for message in _evenly(messages, _MOST_MESSAGES):
        text = _ADDRESS.sub("", message.text)[:_CHARACTERS]
        if (size := len("".join(words := words_of(text)).encode())) < _FEWEST_BYTES:
            continue
        if len(_ONLY_ENGLISH.intersection(words)) >= 1 + len(words) // 25:
            sizes[ENGLISH] += size
        else:
            others.append((text, size))
    if sizes[ENGLISH] < sum(size for _, size in others):  # the identifier takes a second to load
        from py3langid import classify

        for text, size in others:
            code = classify(text)[0]
            sizes[ENGLISH if code in _NEAR_ENGLISH else code] += size
        del sizes[_NO_LANGUAGE]
    if sizes.total() < _FEWEST_IN_ALL:
        return None
    english = sizes.pop(ENGLISH, 0)
    return ENGLISH if english >= sizes.total() else sizes.most_common(1)[0][0]


def language_warnings(language: str | None, pairs: PairModel, valnov: bool = False) -> list[str]:
    """Of a model that the user trained, or gave an embedder of their own, nothing is known."""
    if language in (ENGLISH, None):
        return []
    foreign, found = f"most of the text is not English (the commonest other language is {language!r})", []
    if not pairs.address and pairs.embedding.embedder == DEFAULT_EMBEDDER:
        found.append(
            f"{foreign}, and {pairs.name} reads only English, however sure it seems: "
            f"use --pairs {MULTILINGUAL_NAME}"
        )
    if valnov:
        found.append(f"{foreign}, and validity and novelty have been measured on English alone")
    return found
