"""Key point analysis of sentences that fit in memory: vectors propose each match, and the reader decides.

A sentence is only ever read against a key point, never against another member, so no chain can form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from argray.claims.index.nearest import Search
from argray.claims.reading.reader import DENIAL, SAME, ClaimReader

LEAST_SIMILARITY = 0.6
"""No pair is read whose vectors are less similar than this, less `_REACH` for each unit of breadth."""
_REACH, _BROADEST = 0.04, 3.0
ROUNDS = 4
"""In each round, a sentence that has no claim yet is read against one more key point."""
NEIGHBOURS = 20
"""A round's key points are not among each other's nearest so many."""
RIVALS = 3
"""The larger key points that a key point is read against, in both directions."""
_DISTANT, _USUAL_SHARE, _USUAL_PAIRS = 0.7, 0.1, 30
"""On forums, at most this share of the pairs below that similarity match. It counts as so many pairs."""
_UNDERSTATED = 3
"""The reader expects the usual share, so its probabilities show only a part of any difference."""


def breadth_of(same: np.ndarray, similarities: np.ndarray) -> float:
    """Return by how many logits distant neighbours match more often than on the reader's forums.

    Where people make a few points in many wordings, as in a survey, a doubtful pair is likelier to match.
    Close neighbours do not count, since any large corpus has many.
    """
    distant = same[similarities < _DISTANT]
    share = (distant.sum() + _USUAL_SHARE * _USUAL_PAIRS) / (len(distant) + _USUAL_PAIRS)
    return float(np.clip(_UNDERSTATED * (logit(share) - logit(_USUAL_SHARE)), 0, _BROADEST).round(1))


def widened(relations: np.ndarray, breadth: np.ndarray | float) -> np.ndarray:
    """Return the probabilities of a match in a corpus of this breadth. A denial gains as much as it does."""
    same, same_or_denial, odds = relations[..., SAME], relations[..., [SAME, DENIAL]].sum(-1), np.exp(breadth)
    return odds * same / (1 + (odds - 1) * same_or_denial)


class Matches(NamedTuple):
    keys: np.ndarray
    """Each sentence's key point. One that matches none is its own."""
    probabilities: np.ndarray
    breadth: float


class Relation(NamedTuple):
    """Two key points that make the same claim, or deny each other. The `other` is the larger."""

    one: int
    other: int
    is_denial: bool


@dataclass(frozen=True)
class KeyPoints:
    """Sentences and their vectors. Their order decides ties, so it must not depend on the shards."""

    texts: Sequence[str]
    vectors: np.ndarray
    reader: ClaimReader
    search: Search

    def _near(
        self, some: np.ndarray, among: np.ndarray, count: int, breadth: float
    ) -> list[list[tuple[int, float]]]:
        """List each sentence's close neighbours among others, with their similarity, the nearest first."""
        similarities, places = self.search(self.vectors[some], self.vectors[among], count + 1)
        least = LEAST_SIMILARITY - _REACH * breadth
        return [
            [pair for pair in zip(*found, strict=True) if pair[0] != one and pair[1] >= least]
            for one, *found in zip(some, among[places].tolist(), similarities.tolist(), strict=True)
        ]

    def _read(self, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
        return self.reader.relations([(self.texts[one], self.texts[other]) for one, other in pairs])

    def _proposed(
        self, free: np.ndarray, fitness: np.ndarray, people: np.ndarray, breadth: float
    ) -> list[int]:
        """Choose the fit sentences near which most people say something, one from each neighbourhood."""
        near = dict(zip(free.tolist(), self._near(free, free, NEIGHBOURS, breadth), strict=True))
        weight = np.sqrt(people)
        merit = {
            one: fitness[one] * (weight[one] - 1 + sum(weight[other] * at**4 for other, at in others))
            for one, others in near.items()
        }
        chosen, covered = set[int](), set[int]()
        for one in sorted(near, key=lambda one: -round(merit[one], 4)):
            others = {other for other, _ in near[one]}
            if merit[one] and one not in covered and not others & chosen:
                chosen.add(one)
                covered |= others
        return sorted(chosen)

    def match(self, fitness: np.ndarray, people: np.ndarray) -> Matches:
        """Find each sentence's key point. The first round also measures the breadth.

        `fitness` says how good a key point each would be, and `people` how many wrote those very words.
        """
        own, fitness, read = np.arange(len(self.texts)), fitness.copy(), set[tuple[int, int]]()
        key, probability, keys, breadth = own.copy(), np.ones(len(own)), own[:0], 0.0
        for turn in range(ROUNDS):
            free = np.setdiff1d(own[key == own], keys)
            proposed = self._proposed(free, fitness, people, breadth) if len(free) else []
            fitness[proposed] = 0  # one that finds no member is not tried again
            keys, free = np.union1d(keys, proposed).astype(int), np.setdiff1d(free, proposed)
            if not (len(keys) and len(free)):
                break
            pairs = {
                (one, other): similarity
                for one, near in zip(free.tolist(), self._near(free, keys, ROUNDS, breadth), strict=True)
                for other, similarity in [pair for pair in near if (one, pair[0]) not in read][:1]
            }
            read.update(pairs)
            found = self._read(list(pairs))
            breadth = breadth if turn else breadth_of(found[:, SAME], np.array([*pairs.values()]))
            for (one, other), same in zip(pairs, widened(found, breadth), strict=True):
                if same >= self.reader.same:
                    key[one], probability[one] = other, same
            keys = np.unique(key[key != own])
        return Matches(key, probability, breadth)

    def relations(self, is_guest: np.ndarray, breadth: float) -> Iterator[Relation]:
        """Read key points, which come the largest first, against the nearest larger ones that still stand.

        Two guests are left to be compared in their own cells.
        """
        own, merged = np.arange(len(self.texts)), set[int]()
        for one, near in enumerate(self._near(own, own, 256, breadth)):
            rivals = [other for other, _ in near if other < one and other not in merged]
            for other in [other for other in rivals if not is_guest[[one, other]].all()][:RIVALS]:
                both = self._read([(one, other), (other, one)]).mean(0)
                if widened(both, breadth) >= self.reader.merge:
                    merged.add(one)
                    yield Relation(one, other, False)
                    break
                if both[DENIAL] >= self.reader.denial:
                    yield Relation(one, other, True)
