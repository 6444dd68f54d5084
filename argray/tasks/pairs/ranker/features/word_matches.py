"""Word-level matches between a reply and each sentence, which count near synonyms and other inflections."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from argray.ace.embed import Embedder
from argray.tasks.pairs.ranker.features import names
from argray.tasks.pairs.ranker.features.lexical import word_hash, words_of
from argray.tasks.pairs.ranker.features.pair_batch import PairBatch, Stack, spread

NAMES = names.prefixed("words_found words_covered words_pointing best_word", "opening paragraph")

_VOCABULARY, _WIDTH = 24_000, 96
_COMMON = 2.5
"""Words of less IDF than this match too often to tell anything."""
_MOST_WORDS = 2048
_UNRELATED = 0.25
"""Cosines below this count as no match."""


class Lexicon(NamedTuple):
    """A short vector for each common word, a byte a number. It is looked up, so it costs no embedding."""

    hashes: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str], embedder: Embedder) -> Self:
        """Build the lexicon by embedding the texts' commonest words and compressing their vectors."""
        counts = Counter(word for text in texts for word in set(words_of(text)))
        words = sorted(sorted(counts, key=lambda word: (-counts[word], word))[:_VOCABULARY], key=word_hash)
        vectors = embedder(words)
        vectors -= vectors.mean(0)
        vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_WIDTH:]
        vectors *= 127 / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
        return cls(np.array([*map(word_hash, words)], dtype=np.int64), vectors.round().astype(np.int8))


class RareWords(NamedTuple):
    """Documents' rarer words, sentence by sentence. Each sentence starts with a blank, so none is empty."""

    vectors: np.ndarray
    weights: np.ndarray
    edges: np.ndarray
    """Where each sentence starts, and where the last one ends."""

    @classmethod
    def of(cls, stack: Stack, lexicon: Lexicon) -> Self:
        """Look up the vector and IDF weight of each rarer word in the documents."""
        bag, sentences = stack.bags[0], len(stack.place)
        places = lexicon.hashes.searchsorted(bag.hashes).clip(max=len(lexicon.hashes) - 1)
        idf = np.where(lexicon.hashes[places] == bag.hashes, bag.idf, 0)[bag.terms]
        kept = np.flatnonzero(idf > _COMMON)
        documents = bag.documents[bag.terms[kept]]
        if (counts := np.bincount(documents)).max(initial=0) > _MOST_WORDS:
            kept = kept[np.lexsort([-idf[kept], documents])][spread(counts)[1] < _MOST_WORDS]
        kept = kept[np.argsort(bag.sentences[kept], kind="stable")]
        rows, numbers = bag.sentences[kept], np.arange(sentences + 1)
        slots = np.arange(1, len(kept) + 1) + rows
        vectors = np.zeros((len(kept) + sentences, lexicon.vectors.shape[1]), dtype=np.int8)
        weights = np.full(len(vectors), 0.5, dtype=np.float32)
        vectors[slots], weights[slots] = lexicon.vectors[places[bag.terms[kept]]], idf[kept] - _COMMON
        return cls(vectors / np.float32(127), weights, rows.searchsorted(numbers) + numbers)

    def part(self, sentences: slice) -> "RareWords":
        """Return the words of this range of sentences."""
        edges = self.edges[sentences.start : sentences.stop + 1]
        own = slice(edges[0], edges[-1])
        return RareWords(self.vectors[own], self.weights[own], edges - edges[0])


def _likeness(cosines: np.ndarray) -> np.ndarray:
    """Rescale word cosines to run from 0 for unrelated words to 1 for the same, and square them."""
    return np.square(np.maximum(cosines - _UNRELATED, 0) / (1 - _UNRELATED))


def _matches(parent: RareWords, comments: RareWords, firsts: np.ndarray) -> np.ndarray:
    """Return word-match features by paragraph and parent sentence. Paragraphs start at `firsts`."""
    cosines, theirs = comments.vectors @ parent.vectors.T, parent.edges[:-1]

    def gathered(values: np.ndarray, how: np.ufunc = np.add) -> np.ndarray:
        """Reduce a row for each of the comments' words to one for each opening and one for each paragraph."""
        by_sentence = how.reduceat(values, comments.edges[:-1])
        return np.array([by_sentence[firsts], how.reduceat(by_sentence, firsts)])

    best = _likeness(np.maximum.reduceat(cosines, theirs, axis=1))
    weighted = best * comments.weights[:, None]
    covered = np.add.reduceat(_likeness(gathered(cosines, np.maximum)) * parent.weights, theirs, axis=2)
    return np.concatenate(
        [
            gathered(weighted) / gathered(comments.weights[:, None]),
            covered / np.add.reduceat(parent.weights, theirs),
            np.log1p(gathered(weighted * best / (best.sum(1, keepdims=True) + 0.05))),
            gathered(weighted, np.maximum),
        ]
    )


def word_matches(at: PairBatch, lexicon: Lexicon) -> np.ndarray:
    """Compute the word-similarity features of each paragraph against each sentence of its parent."""
    theirs, ours, found = RareWords.of(at.parents, lexicon), RareWords.of(at.comments, lexicon), []
    firsts, paragraph_of = at.comments.firsts, at.comments.paragraph_of
    for own, some in at.by_parent():
        rows = slice(paragraph_of[some.start], paragraph_of[some.stop - 1] + 1)
        matches = _matches(theirs.part(own), ours.part(some), firsts[rows] - some.start)
        found.append(matches.reshape(len(NAMES), -1))
    return np.concatenate(found, axis=1)
