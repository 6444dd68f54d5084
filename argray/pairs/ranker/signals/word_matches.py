"""Word-level matches between a reply and each sentence, which count near synonyms and other inflections."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from argray.ace.embed import Embedder
from argray.pairs.ranker.documents import Document
from argray.pairs.ranker.signals import names
from argray.pairs.ranker.signals.lexical import word_hash, words_of

NAMES = names.each("words_found words_covered words_pointing best_word", "opening paragraph")

_VOCABULARY, _WIDTH = 24_000, 96
_COMMON = 2.5
"""Words of less rarity than this match too often to tell anything."""
_MOST_WORDS = 2048
_UNRELATED = 0.25
"""Cosines below this count as no match."""


class Lexicon(NamedTuple):
    """A short vector for each common word, a byte a number. It is looked up, so it costs no embedding."""

    hashes: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str], embedder: Embedder) -> Self:
        counts = Counter(word for text in texts for word in set(words_of(text)))
        words = sorted(sorted(counts, key=lambda word: (-counts[word], word))[:_VOCABULARY], key=word_hash)
        vectors = embedder(words)
        vectors -= vectors.mean(0)
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_WIDTH:]
        vectors *= 127 / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
        return cls(np.array([*map(word_hash, words)], dtype=np.int64), vectors.round().astype(np.int8))


class Words(NamedTuple):
    """A document's rarer words, sentence by sentence. Each sentence starts with a blank, so none is empty."""

    vectors: np.ndarray
    weights: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, document: Document, lexicon: Lexicon) -> Self:
        bag = document.bags[0]
        places = lexicon.hashes.searchsorted(bag.hashes).clip(max=len(lexicon.hashes) - 1)
        rarity = np.where(lexicon.hashes[places] == bag.hashes, bag.rarity, 0)[bag.columns]
        kept = np.flatnonzero(rarity > _COMMON)
        if len(kept) > _MOST_WORDS:
            kept = kept[np.argsort(-rarity[kept], kind="stable")[:_MOST_WORDS]]
        kept = kept[np.argsort(bag.rows[kept], kind="stable")]
        rows, sentences = bag.rows[kept], np.arange(bag.sentences)
        slots = np.arange(1, len(kept) + 1) + rows
        vectors = np.zeros((len(kept) + bag.sentences, lexicon.vectors.shape[1]), dtype=np.float32)
        weights = np.full(len(vectors), 0.5, dtype=np.float32)
        vectors[slots], weights[slots] = lexicon.vectors[places[bag.columns[kept]]], rarity[kept] - _COMMON
        return cls(vectors / 127, weights, rows.searchsorted(sentences) + sentences)


def word_matches(parent: Words, comment: Words, firsts: np.ndarray) -> np.ndarray:
    """(F, P, S), as in `NAMES`. `firsts` has the first sentence of each of the comment's paragraphs."""
    likeness = np.square((comment.vectors @ parent.vectors.T - _UNRELATED).clip(min=0) / (1 - _UNRELATED))

    def gathered(values: np.ndarray, how: np.ufunc = np.add) -> np.ndarray:
        """From a row for each of the comment's words, one for each opening and one for each paragraph."""
        by_sentence = how.reduceat(values, comment.starts)
        return np.array([by_sentence[firsts], how.reduceat(by_sentence, firsts)])

    best = np.maximum.reduceat(likeness, parent.starts, axis=1)
    weighted = best * comment.weights[:, None]
    covered = np.add.reduceat(gathered(likeness, np.maximum) * parent.weights, parent.starts, axis=2)
    return np.concatenate(
        [
            gathered(weighted) / gathered(comment.weights[:, None]),
            covered / np.add.reduceat(parent.weights, parent.starts),
            np.log1p(gathered(weighted * best / (best.sum(1, keepdims=True) + 0.05))),
            gathered(weighted, np.maximum),
        ]
    )
