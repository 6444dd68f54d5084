"""What the reader is shown in one pass: some paragraphs of a comment, and what matters of its parent.

Lengths count characters, so that a pass is the same for every tokenizer.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from argray.ace.embed import unit
from argray.ace.select import select, similarities
from argray.corpus.text.sentences import Span, all_sentence_spans, paragraph_spans
from argray.models.tokens import Pieces
from argray.tasks.pairs.ranker.documents import Embedded
from argray.tasks.pairs.ranker.outputs import Shortlist

PRIOR_WEIGHT = 0.5
"""The reader learns to add to this much of the ranker's logits. At 1 it would learn only what is hard."""
RULED_OUT = -30.0

_SENTENCE, _PARAGRAPH, _PASSAGE, _WHOLE_REPLY = 170, 300, 340, 460
"""The most that is read of a sentence, a paragraph, a known target and a reply that is taken as a whole."""
_MOST_PARAGRAPHS, _COMMENT = 5, 900
_PARENT, _PARENT_A_PARAGRAPH = 360, 130
_NEIGHBOUR = 120
_BREAK = "¶ "
"""It stands before each paragraph, and wherever sentences are left out."""


def _cut(text: str, most: int) -> str:
    """Shorten a text to its start and its end, which say the most about what it answers and how."""
    words = " ".join(text[: 8 * most].split())
    if len(words) <= most:
        return words
    end = " ".join(text[-(most // 4) :].split()[1:])
    return f"{words[: most - most // 4].rsplit(' ', 1)[0]} ... {end}"


def _pieces(text: str, spans: Sequence[Span], most: Sequence[int]) -> tuple[str, ...]:
    """Return the passages of these spans, which are in order, with a mark wherever the text breaks."""
    ends = [0, *(end for _, end in spans)]
    return tuple(
        _BREAK * (start > before and (start > before + 1 or text[before] != " ")) + _cut(text[start:end], its)
        for before, (start, end), its in zip(ends, spans, most, strict=False)
    )


class Pass(NamedTuple):
    """S pieces of a parent, and P of its comment."""

    pieces: Pieces
    priors_PS: np.ndarray
    """The weighted logit that each paragraph answers each sentence, before the reader has read them."""
    is_whole: bool = False
    """Whether it is one text and the whole reply to it, with nothing around them."""

    @property
    def size(self) -> int:
        return sum(len(piece) for side in self.pieces for piece in side)

    @classmethod
    def towards(cls, parent: str, target: Span, comment: str, reply: Span) -> Self:
        """Return the pass for a paragraph whose target is known. That paragraph is its last."""
        if (target, reply) == ((0, len(parent)), (0, len(comment))):
            return cls(((_cut(parent, _PASSAGE),), (_cut(comment, _WHOLE_REPLY),)), np.zeros((1, 1)), True)
        near = max(0, target[0] - 4 * _SENTENCE)
        opening = all_sentence_spans(parent[: min(near, 4 * _SENTENCE)] or parent[: target[0]])[:1]
        before = [(near + a, near + b) for a, b in all_sentence_spans(parent[near : target[0]])[-1:]]
        context = sorted({*opening, *before})
        theirs = _pieces(parent, [*context, target], [_NEIGHBOUR] * len(context) + [_PASSAGE])
        near = max(0, reply[0] - 8 * _PARAGRAPH)
        above = [(near + a, near + b) for a, b in paragraph_spans(comment[near : reply[0]])[-1:]]
        ours = _pieces(comment, [*above, reply], [_NEIGHBOUR] * len(above) + [_PARAGRAPH])
        return cls((theirs, ours), np.tile([RULED_OUT] * len(context) + [0.0], (len(ours), 1)))


class Excerpt(NamedTuple):
    """Paragraphs that follow each other, and the parent's sentences that are read with them."""

    shortlists: Sequence[Shortlist]
    sentences: list[Span]

    def places(self, shortlist: Shortlist) -> np.ndarray:
        """Return the column of each of the shortlist's sentences. All that are not read share the last."""
        columns = {span: column for column, span in enumerate(self.sentences)}
        return np.array([columns.get(span, len(columns)) for span in shortlist.sentences])

    def logits(self, shortlist: Shortlist, probabilities: np.ndarray) -> np.ndarray:
        """Return the weighted logits of the sentences that are read, and last that of all the others."""
        sums = np.bincount(self.places(shortlist), probabilities**PRIOR_WEIGHT, len(self.sentences) + 1)
        return np.log(sums.clip(min=np.exp(RULED_OUT)))

    def as_pass(self, parent: str, comment: str) -> Pass:
        paragraphs = [shortlist.paragraph for shortlist in self.shortlists]
        theirs = _pieces(parent, self.sentences, [_SENTENCE] * len(self.sentences))
        priors = [self.logits(shortlist, shortlist.probabilities)[:-1] for shortlist in self.shortlists]
        return Pass((theirs, _pieces(comment, paragraphs, [_PARAGRAPH] * len(paragraphs))), np.array(priors))


def _runs(shortlists: Sequence[Shortlist]) -> Iterator[list[Shortlist]]:
    """Cut a comment's paragraphs into runs that each fit in one pass."""
    run, room = list[Shortlist](), _COMMENT
    for shortlist in shortlists:
        size = min(_PARAGRAPH, shortlist.paragraph[1] - shortlist.paragraph[0])
        if size > room or len(run) == _MOST_PARAGRAPHS:
            yield run
            run, room = [], _COMMENT
        run.append(shortlist)
        room -= size
    if run:
        yield run


def _rows(embedded: Embedded, starts: Sequence[int]) -> list[int]:
    """Return the first sentence of a text that starts at or after each offset."""
    return [bisect_left(embedded.spans, (start,)) for start in starts]


def _most_alike(run: Sequence[Shortlist], parent: Embedded, comment: Embedded) -> list[Span]:
    """Return the sentence that ACE keeps for each paragraph, wherever the ranker expects its target."""
    sentences = run[0].sentences
    ours = [comment.vectors[slice(*_rows(comment, shortlist.paragraph))].sum(0) for shortlist in run]
    theirs = parent.vectors[_rows(parent, [start for start, _ in sentences])]
    return [sentences[select(row, 1, "most")[0]] for row in similarities(unit(np.array(ours)), theirs)]


def _sentences(run: Sequence[Shortlist], parent: Embedded, comment: Embedded) -> list[Span]:
    """Choose what is read of the parent: each paragraph's likeliest target, the main claim, and so on."""

    def size(span: Span) -> int:
        return min(_SENTENCE, span[1] - span[0])

    room, first = _PARENT + _PARENT_A_PARAGRAPH * len(run), run[0]
    if sum(map(size, first.sentences)) <= room:
        return sorted(first.sentences)
    chosen = {shortlist.sentences[0] for shortlist in run} | {first.sentences[first.mains.argmax()]}
    room -= sum(map(size, chosen))
    rivals = [
        (-p, span) for its in run for p, span in zip(its.probabilities[:8], its.sentences, strict=False)
    ]
    for span in [*_most_alike(run, parent, comment), *(span for _, span in sorted(rivals))]:
        if span not in chosen and room >= size(span) / 2:
            chosen.add(span)
            room -= size(span)
    return sorted(chosen)


def excerpts(
    shortlists: Sequence[Shortlist], parent: Embedded, comment: Embedded, wanted: Callable[[Span], bool]
) -> Iterator[Excerpt]:
    """Yield the passes that hold a wanted paragraph, given the shortlists of all of a comment's."""
    for run in _runs(shortlists):
        if any(wanted(shortlist.paragraph) for shortlist in run):
            yield Excerpt(run, _sentences(run, parent, comment))
