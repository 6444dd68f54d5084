"""A message as the ranker reads it: sentences with their vectors, terms and cues."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from argray.ace.embed import Embedder
from argray.corpus.text.sentences import Span, paragraph_spans, sentence_spans
from argray.pairs.ranker import cues
from argray.pairs.ranker.lexical import Bag, bags_of, words_of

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


def _layouts(text: str) -> list[list[Paragraph]]:
    """A paragraph of too many sentences stands in several layouts, each with some of them."""
    layouts: list[list[Paragraph]] = []
    room = 0
    for paragraph in paragraph_spans(text):
        spans = iter(sentence_spans(text, paragraph))
        while some := list(islice(spans, MOST_SENTENCES)):
            if len(some) > room or len(layouts[-1]) == MOST_PARAGRAPHS:
                layouts.append([])
                room = MOST_SENTENCES
            layouts[-1].append((paragraph, some))
            room -= len(some)
    return layouts


def read_documents(texts: Iterable[str], embedder: Embedder, rarity: np.ndarray) -> dict[str, list[Document]]:
    """Each text's documents: none if it is blank, and nearly always one."""
    layouts = {text: _layouts(text) for text in dict.fromkeys(texts)}
    parts = [(text, layout) for text, some in layouts.items() for layout in some]
    sentences = [[text[a:b] for _, spans in layout for a, b in spans] for text, layout in parts]
    embedded = zip(parts, embedder.in_groups(sentences), strict=True)
    documents: dict[str, list[Document]] = {text: [] for text in layouts}
    for start in range(0, len(parts), _AT_ONCE):
        words = [[words_of(sentence) for sentence in some] for some in sentences[start : start + _AT_ONCE]]
        for its_words, bags in zip(words, bags_of(words, rarity), strict=True):
            (text, layout), vectors = next(embedded)
            documents[text].append(Document.of(text, layout, its_words, vectors, bags))
    return documents
