"""A message as the ranker reads it: sentences with their vectors, terms and cues."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

import numpy as np

from argray.ace.embed import Embedder
from argray.corpus.text.sentences import Span, all_sentence_spans, paragraph_spans
from argray.tasks.pairs.ranker.features import cues
from argray.tasks.pairs.ranker.features.lexical import Bag, bags_of, words_of

MOST_SENTENCES, MOST_PARAGRAPHS = 512, 128
"""A longer message is read as several documents, which bounds the memory for one pair."""
_AT_ONCE = 128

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
    """The vectors are scaled so that their sum stands for a passage, which then needs no embedding."""
    bags: Sequence[Bag]
    classes: np.ndarray
    surface: np.ndarray
    openings: np.ndarray
    """Word classes of each paragraph's first words."""

    def sentences_in(self, span: Span) -> np.ndarray:
        """Return a mask of the sentences that overlap the span."""
        return np.array([start < span[1] and span[0] < end for start, end in self.sentences])

    def paragraph_at(self, offset: int) -> int:
        """Return the paragraph that holds the offset, or the next one."""
        return min(sum(end <= offset for _, end in self.paragraphs), len(self.paragraphs) - 1)


Documents = Mapping[str, Sequence[Document]]
"""By their text."""


def holding(documents: Sequence[Document], offset: int) -> Document:
    """Return the one of a text's documents that holds the offset, or else the next one."""
    return next((part for part in documents if offset < part.sentences[-1][1]), documents[-1])


class Embedded(NamedTuple):
    """A text's sentences, and a vector for each."""

    spans: Sequence[Span]
    vectors: np.ndarray


def embed_texts(texts: Iterable[str], embedder: Embedder) -> dict[str, Embedded]:
    """Split each distinct text into sentences, and embed them."""
    spans = {text: all_sentence_spans(text) for text in dict.fromkeys(texts)}
    vectors = embedder.in_groups([[text[a:b] for a, b in some] for text, some in spans.items()])
    return {text: Embedded(spans[text], own) for text, own in zip(spans, vectors, strict=True)}


def _layouts(text: str, sentences: Sequence[Span]) -> list[list[Paragraph]]:
    """Group a text's paragraphs and sentences into parts of bounded size, splitting long paragraphs."""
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


def read_parts(
    parts: Sequence[tuple[str, list[Paragraph], np.ndarray]], idf: np.ndarray
) -> Iterator[Document]:
    """Yield a document for each text, given with its layout and its sentences' vectors."""
    spans = [[span for _, some in layout for span in some] for _, layout, _ in parts]
    texts = [text[a:b] for (text, *_), some in zip(parts, spans, strict=True) for a, b in some]
    words = [*map(words_of, texts)]
    sizes = np.array([len(some) for _, layout, _ in parts for _, some in layout])
    paragraph_of, firsts = np.arange(len(sizes)).repeat(sizes), sizes.cumsum() - sizes
    weights = np.sqrt([1 + len(sentence) for sentence in words], dtype=np.float32)[:, None]
    vectors = np.concatenate([vectors for *_, vectors in parts]) * weights
    classes = np.array([*map(cues.word_classes, words)], dtype=np.float32)
    surface = np.array([*map(cues.surface, texts, words)], dtype=np.float32)
    openings = np.array([cues.opening_classes(words[first]) for first in firsts.tolist()], dtype=np.float32)

    owns = [slice(*ends) for ends in pairwise(accumulate(map(len, spans), initial=0))]
    bags = bags_of([words[own] for own in owns], idf)
    row = 0
    for (text, layout, _), sentences, own, its_bags in zip(parts, spans, owns, bags, strict=True):
        rows = slice(row, row + len(layout))
        yield Document(
            text,
            [span for span, _ in layout],
            sentences,
            paragraph_of[own] - row,
            firsts[rows] - own.start,
            vectors[own],
            its_bags,
            classes[own],
            surface[own],
            openings[rows],
        )
        row = rows.stop


def documents_of(embedded: Mapping[str, Embedded], idf: np.ndarray) -> dict[str, list[Document]]:
    """Return each text's documents: none if it is blank, and nearly always one."""
    parts = []
    for text, (spans, vectors) in embedded.items():
        for layout in _layouts(text, spans):
            count = sum(len(some) for _, some in layout)
            parts.append((text, layout, vectors[:count]))
            vectors = vectors[count:]
    documents: dict[str, list[Document]] = {text: [] for text in embedded}
    for start in range(0, len(parts), _AT_ONCE):
        for document in read_parts(parts[start : start + _AT_ONCE], idf):
            documents[document.text].append(document)
    return documents


def read_documents(texts: Iterable[str], embedder: Embedder, idf: np.ndarray) -> dict[str, list[Document]]:
    """Split and embed the texts, and return each one's documents for the ranker."""
    return documents_of(embed_texts(texts, embedder), idf)
