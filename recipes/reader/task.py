"""How the built-in reader departs from the training of other pair models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from argray.tasks.pairs.ranker.fitting.phases import Schedule, UnquotedPhase
from argray.tasks.pairs.reader.lessons import Lesson
from argray.tasks.pairs.reader.phase import ReaderPhase
from argray.tasks.pairs.task import PairTask
from argray.training.batches import of_like_size
from argray.training.seen import starting_from
from argray.training.task import Phase

_LEAST_RATE, _LAST_STEPS = 0.3, 450


class LongerReaderPhase(ReaderPhase):
    """After all the lessons, it reads the unquoted ones of the first half again, and half of its stances."""

    def batches(self, examples: Sequence[Lesson], random: np.random.Generator) -> list[list[int]]:
        first = super().batches(examples, random)
        early = [n for batch in first[: len(first) // 2] for n in batch if not examples[n].is_quoted]
        again = np.array([n for n in early if n % 2 or not examples[n].shown.is_whole])
        self._first_steps, sizes = len(first), list(map(self.cost, examples))
        return first + of_like_size(random.permutation(again), sizes, self.config.batch_size, random)

    def rate_factor(self, step: int, steps: int) -> float:
        """The rate falls as if there were no second reading, down to a share that it keeps until the end."""
        falling = super().rate_factor(step, self._first_steps)
        least = _LEAST_RATE * min(1, (steps - step) / _LAST_STEPS)
        return falling if step < self._first_steps // 2 else max(falling, least)


class ReaderTask(PairTask):
    @property
    def _seen_before(self) -> dict[str, Any]:
        """The held-out labels are dev data, though the starting ranker has seen others of their threads."""
        return starting_from(None, False)

    def phases(self) -> list[Phase[Any, Any]]:
        """The starting ranker knows the quoted links already."""
        return [UnquotedPhase(self.config, Schedule(4, 1.2e-3, 32)), LongerReaderPhase(self.config)]
