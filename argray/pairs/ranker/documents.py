"""A message as the ranker reads it: sentences with their vectors, terms and cues."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from argray.ace.embed import Embedder
from argray.corpus.text.sentences import Span, all_sentence_spans, paragraph_spans
from argray.pairs.ranker.signals import cues
from argray.pairs.ranker.signals.lexical import Bag, bags_of, words_of

MOST_SENTENCES, MOST_PARAGRAPHS = 512, 128
"""A longer message is read as several documents, which bounds the memory for one pair."""
_AT_ONCE = 64

Paragraph = tuple[Span, list[Span]]


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """Arrays have a row for each sentence unless they say otherwise. Offsets are in the whole `text`."""

    text: str
    paragraphs: list[Span]
    sentences: list[Span]
    paragraph_of: np.ndarray
    firsts: np.ndarray
    """Each paragraph's first sentence."""
    vectors: np.ndarray
    """Scaled so that their sum stands for the passage, which then needs no pass through the embedder."""
    bags: Sequence[Bag]
    passages: np.ndarray
    """For the embedding and each bag: the sums of sentences that give each sentence, each paragraph
    and the whole document, at unit length."""
    classes: np.ndarray
    surface: np.ndarray
    openings: np.ndarray
    """Word classes of each paragraph's first words."""

    @classmethod
    def of(
        cls,
        text: str,
        layout: Sequence[Paragraph],
        words: list[list[str]],
        vectors: np.ndarray,
        bags: Sequence[Bag],
    ) -> Self:
        sentences = [span for _, spans in layout for span in spans]
        sizes = np.array([len(spans) for _, spans in layout])
        paragraph_of, firsts = np.repeat(np.arange(len(layout)), sizes), sizes.cumsum() - sizes
        texts = [text[start:end] for start, end in sentences]
        vectors = vectors * np.sqrt([[1 + len(each)] for each in words], dtype=np.float32)

        members = np.zeros((len(texts) + len(layout) + 1, len(texts)), dtype=np.float32)
        numbers = np.arange(len(texts))
        members[numbers, numbers] = members[len(texts) + paragraph_of, numbers] = members[-1] = 1
        products = np.array([rows @ rows.T for rows in (vectors, *(bag.dense() for bag in bags))])
        lengths = np.sqrt(np.maximum((members @ products * members).sum(2, keepdims=True), 1e-6))
        return cls(
            text,
            [span for span, _ in layout],
            sentences,
            paragraph_of,
            firsts,
            vectors,
            bags,
            members / lengths,
            np.array([cues.word_classes(each) for each in words], dtype=np.float32),
            np.array([cues.surface(*each) for each in zip(texts, words, strict=True)], dtype=np.float32),
            np.array([cues.opening_classes(words[first]) for first in firsts], dtype=np.float32),
        )

    def sentences_in(self, span: Span) -> np.ndarray:
        """A mask of the sentences that overlap the span."""
        return np.array([start < span[1] and span[0] < end for start, end in self.sentences])

    def paragraph_at(self, offset: int) -> int:
        """The paragraph that holds the offset, or the next one."""
        return min(sum(end <= offset for _, end in self.paragraphs), len(self.paragraphs) - 1)


Documents = Mapping[str, Sequence[Document]]
"""By their text."""


def holding(documents: Sequence[Document], offset: int) -> Document:
    """Of one text's documents, the one that holds the offset, or the next one."""
    return next((each for each in documents if offset < each.sentences[-1][1]), documents[-1])


class Embedded(NamedTuple):
    """A text's sentences, and a vector for each."""

    spans: Sequence[Span]
    vectors: np.ndarray


def embed_texts(texts: Iterable[str], embedder: Embedder) -> dict[str, Embedded]:
    """A text that repeats is embedded once."""
    spans = {text: all_sentence_spans(text) for text in dict.fromkeys(texts)}
    vectors = embedder.in_groups([[text[a:b] for a, b in some] for text, some in spans.items()])
    return {text: Embedded(spans[text], each) for text, each in zip(spans, vectors, strict=True)}


def _layouts(text: str, sentences: Sequence[Span]) -> list[list[Paragraph]]:
    """A paragraph of too many sentences stands in several layouts, each with some of them."""
    layouts: list[list[Paragraph]] = []
    room = 0
    for paragraph in paragraph_spans(text):
        first, last = (bisect_left(sentences, (edge,)) for edge in paragraph)
        spans = iter(sentences[first:last])
        while some := list(islice(spans, MOST_SENTENCES)):
            if len(some) > room or len(layouts[-1]) == MOST_PARAGRAPHS:
                layouts.append([])
                room = MOST_SENTENCES
            layouts[-1].append((paragraph, some))
            room -= len(some)
    return layouts


def documents_of(embedded: Mapping[str, Embedded], rarity: np.ndarray) -> dict[str, list[Document]]:
    """Each text's documents: none if it is blank, and nearly always one."""
    parts = [(text, layout) for text, each in embedded.items() for layout in _layouts(text, each.spans)]
    documents: dict[str, list[Document]] = {text: [] for text in embedded}
    for start in range(0, len(parts), _AT_ONCE):
        some = parts[start : start + _AT_ONCE]
        words = [[words_of(text[a:b]) for _, spans in layout for a, b in spans] for text, layout in some]
        for (text, layout), its_words, bags in zip(some, words, bags_of(words, rarity), strict=True):
            first = sum(len(earlier.sentences) for earlier in documents[text])
            vectors = embedded[text].vectors[first : first + len(its_words)]
            documents[text].append(Document.of(text, layout, its_words, vectors, bags))
    return documents


def read_documents(texts: Iterable[str], embedder: Embedder, rarity: np.ndarray) -> dict[str, list[Document]]:
    return documents_of(embed_texts(texts, embedder), rarity)
