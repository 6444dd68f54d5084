"""Sparing the reader the passes that the ranker and the light stance model are sure of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from argray.corpus.messages import Kind
from argray.models.builtins import BUILTINS
from argray.tasks.pairs.light.model import Light
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.light.vectors import looked_up_vectors
from argray.tasks.pairs.ranker.documents import Embedded
from argray.tasks.pairs.ranker.outputs import Shortlist, softmax
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.reader.passes import Excerpt

LIGHT = BUILTINS / "stance/builtin-fast"
_OF_THE_LINK = 0.3
"""Doubt about a link counts for less than doubt about a stance, since the reader mends fewer links."""
_DOUBT_A_CHARACTER, _OVERHEAD = 0.0008, 200
"""At the default `doubt`, a pass must hold this much for each of its characters and `_OVERHEAD` more."""


@dataclass(frozen=True)
class Cascade:
    light: Light
    doubt: float
    """As in `LinkSettings`: at 0 no pass is read, and at 1 all are."""

    def settled(
        self,
        asked: Sequence[tuple[tuple[str, str, Kind], Excerpt, int]],
        embedded: Mapping[str, Embedded],
        ranker: Ranker,
    ) -> list[list[Shortlist] | None]:
        """Return each pass's shortlists with the light model's stances, or None where it is worth reading.

        A pass is given as its parent, comment and parent's kind, its excerpt, and its size.
        """
        links = [[ranker.predict(one) for one in excerpt.shortlists] for _, excerpt, _ in asked]
        questions = [
            Question(parent, link.passage, comment, one.paragraph, kind)
            for ((parent, comment, kind), excerpt, _), own in zip(asked, links, strict=True)
            for one, link in zip(excerpt.shortlists, own, strict=True)
        ]
        logits = self.light.logits(
            questions, lambda some: looked_up_vectors(some, embedded, self.light.width)
        )
        found: list[list[Shortlist] | None] = []
        for (_, excerpt, size), own in zip(asked, links, strict=True):
            stances = list(islice(logits, len(own)))
            held = sum(1 - softmax(stance).max() for stance in stances)
            held += _OF_THE_LINK * sum(1 - link.confidence for link in own)
            is_read = self.doubt * held >= (1 - self.doubt) * _DOUBT_A_CHARACTER * (size + _OVERHEAD)
            both = zip(excerpt.shortlists, stances, strict=True)
            found.append(None if is_read else [replace(one, stance=tuple(its.tolist())) for one, its in both])
        return found
