"""The sentence vectors that the light model reads of a question."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from argray.ace.embed import Embedder
from argray.corpus.text.sentences import Span, all_sentence_spans
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.ranker.documents import Embedded

_REPLY_SENTENCES, _TARGET_SENTENCES = 3, 2
"""How many sentences are read, from the start of each passage."""


def _passages(questions: Sequence[Question]) -> list[tuple[str, Span, int]]:
    """List each question's reply and target as (text, span, most sentences to read)."""
    return [
        passage
        for question in questions
        for passage in (
            (question.comment, question.reply, _REPLY_SENTENCES),
            (question.parent, question.target, _TARGET_SENTENCES),
        )
    ]


def _overlapping(sentences: Sequence[Span], passage: Span, most: int) -> slice:
    """Return the range of the sentences that overlap a passage, at most `most` of them."""
    first = bisect_left(sentences, passage[0] + 1, key=lambda span: span[1])
    return slice(first, min(first + most, bisect_left(sentences, (passage[1],))))


def _summed(groups: Sequence[np.ndarray], width: int) -> np.ndarray:
    """Return each question's unit vectors of the reply's first sentence, the reply and the target."""
    vectors = np.zeros((len(groups) // 2, 3, width), dtype=np.float32)
    for own, reply, target in zip(vectors, groups[::2], groups[1::2], strict=True):
        if len(reply):
            own[:2] = reply[0], reply.sum(0)
        if len(target):
            own[2] = target.sum(0)
    return vectors / np.linalg.norm(vectors, axis=2, keepdims=True).clip(min=1e-6)


def looked_up_vectors(
    questions: Sequence[Question], embedded: Mapping[str, Embedded], width: int
) -> np.ndarray:
    """Return the vectors of each question's opening, reply and target, from embedded texts."""
    groups = [
        embedded[text].vectors[_overlapping(embedded[text].spans, passage, most)]
        for text, passage, most in _passages(questions)
    ]
    return _summed(groups, width)


def embedded_vectors(questions: Sequence[Question], embedder: Embedder, width: int) -> np.ndarray:
    """Embed the sentences, and return the vectors of each question's opening, reply and target."""
    passages = _passages(questions)
    spans = {text: all_sentence_spans(text) for text in {text for text, *_ in passages}}
    sentences = [
        [text[start:end] for start, end in spans[text][_overlapping(spans[text], passage, most)]]
        for text, passage, most in passages
    ]
    return _summed(embedder.in_groups(sentences), width)
