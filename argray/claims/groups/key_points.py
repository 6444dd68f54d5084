"""Key point analysis of sentences that fit in memory: vectors propose each match, and the reader decides.

A sentence is only ever read against a key point, never against another member, so no chain can form.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from argray.claims.index.nearest import Search
from argray.claims.reading.reader import ClaimReader

LEAST_SIMILARITY = 0.6
"""No pair is read whose vectors are less similar than this."""
ROUNDS = 4
"""In each round, a sentence that has no claim yet is read against one more key point."""
NEIGHBOURS = 12
"""A round's key points are not among each other's nearest so many."""
RIVALS = 3
"""The larger key points that a key point is read against, in both directions."""
SAME, DENIAL = 0, 1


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

    def _near(self, some: np.ndarray, among: np.ndarray, count: int) -> list[list[tuple[int, float]]]:
        """List each sentence's close neighbours among others, with their similarity, the nearest first."""
        similarities, places = self.search(self.vectors[some], self.vectors[among], count + 1)
        return [
            [pair for pair in zip(*found, strict=True) if pair[0] != one and pair[1] >= LEAST_SIMILARITY]
            for one, *found in zip(some, among[places].tolist(), similarities.tolist(), strict=True)
        ]

    def _read(self, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
        return self.reader.relations([(self.texts[one], self.texts[other]) for one, other in pairs])

    def _proposed(self, free: np.ndarray, fitness: np.ndarray, people: np.ndarray) -> list[int]:
        """Choose the fit sentences near which most people say something, one from each neighbourhood."""
        near = dict(zip(free.tolist(), self._near(free, free, NEIGHBOURS), strict=True))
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

    def match(self, fitness: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each sentence's key point, and the probability that it makes that claim.

        `fitness` says how good a key point each would be, and `people` how many wrote those very words.
        A sentence that matches none is its own key point.
        """
        own, fitness, read = np.arange(len(self.texts)), fitness.copy(), set[tuple[int, int]]()
        key, probability, keys = own.copy(), np.ones(len(own)), own[:0]
        for _ in range(ROUNDS):
            free = np.setdiff1d(own[key == own], keys)
            proposed = self._proposed(free, fitness, people) if len(free) else []
            fitness[proposed] = 0  # one that finds no member is not tried again
            keys, free = np.union1d(keys, proposed).astype(int), np.setdiff1d(free, proposed)
            if not (len(keys) and len(free)):
                break
            pairs = [
                pair
                for one, near in zip(free.tolist(), self._near(free, keys, ROUNDS), strict=True)
                for pair in [(one, other) for other, _ in near if (one, other) not in read][:1]
            ]
            read.update(pairs)
            for (one, other), same in zip(pairs, self._read(pairs)[:, SAME], strict=True):
                if same >= self.reader.same:
                    key[one], probability[one] = other, same
            keys = np.unique(key[key != own])
        return key, probability

    def relations(self, is_guest: np.ndarray) -> Iterator[Relation]:
        """Read key points, which come the largest first, against the nearest larger ones that still stand.

        Two guests are left to be compared in their own cells.
        """
        own, merged = np.arange(len(self.texts)), set[int]()
        for one, near in enumerate(self._near(own, own, 256)):
            rivals = [other for other, _ in near if other < one and other not in merged]
            for other in [other for other in rivals if not is_guest[[one, other]].all()][:RIVALS]:
                both = self._read([(one, other), (other, one)]).mean(0)
                if both[SAME] >= self.reader.same:
                    merged.add(one)
                    yield Relation(one, other, False)
                    break
                if both[DENIAL] >= self.reader.denial:
                    yield Relation(one, other, True)
