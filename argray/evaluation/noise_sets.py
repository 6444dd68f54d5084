"""Noisy copies of a data set, for testing and for training, and what the noise costs a model."""

import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic

import numpy as np

from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark, Row
from argray.evaluation.intervals import compare, estimate
from argray.evaluation.noise import Noise
from argray.evaluation.noise_settings import Condition, conditions
from argray.evaluation.noise_words import words_changed
from argray.files import digest_value

_EXAMPLE_WORDS = 40


class Noiser(ABC, Generic[Row]):
    """How one kind of data takes noise."""

    suffix: ClassVar[str]
    skipped: ClassVar[Mapping[str, str]] = {}
    """The kinds of noise that do not apply, and why."""

    @abstractmethod
    def id(self, row: Row) -> str: ...

    @abstractmethod
    def noisy(self, row: Row, noise: Noise) -> Row: ...

    @abstractmethod
    def texts(self, row: Row) -> Sequence[str]:
        """Return the row's texts that take noise. They do not overlap, so no word is counted twice."""

    @abstractmethod
    def file(self, rows: Sequence[Row]) -> bytes:
        """Serialise rows as a file that `evaluate` can read."""

    def test_set(self, rows: Sequence[Row], condition: Condition, seed: int) -> tuple[list[Row], float]:
        """Return the rows with noise, and the share of their words that changed."""
        noisy = [self.noisy(row, Noise(condition, seed, self.id(row))) for row in rows]
        counts = [
            words_changed(*texts)
            for old, new in zip(rows, noisy, strict=True)
            for texts in zip(self.texts(old), self.texts(new), strict=True)
        ]
        return noisy, sum(changed for changed, _ in counts) / max(1, sum(total for _, total in counts))

    def example(self, rows: Sequence[Row], noisy: Sequence[Row]) -> tuple[str, str] | None:
        """Return a text of a length that is easy to read with its noisy copy, or None if no word changed."""
        changed = (
            (before, after)
            for old, new in zip(rows, noisy, strict=True)
            for before, after in zip(self.texts(old), self.texts(new), strict=True)
            if before.split() != after.split()
        )
        return min(changed, key=lambda texts: abs(len(texts[0].split()) - _EXAMPLE_WORDS), default=None)

    def training_conditions(self, names: Sequence[str]) -> list[Condition]:
        """Parse the names of training noises, and refuse a kind that does not apply to this data."""
        choices = conditions(names)
        for kind, _ in choices:
            if reason := {"least-similar": "Use --selection least.", **self.skipped}.get(kind):
                raise UserError(f"--noise {kind} does not apply to this training. {reason}")
        return choices

    def training_row(self, row: Row, names: Sequence[str], seed: int) -> Row:
        """Return a training row clean half of the time, and otherwise with one of the named noises."""
        choices, rng = self.training_conditions(names), random.Random(digest_value([seed, self.id(row)]))
        if not choices or rng.random() < 0.5:
            return row
        return self.noisy(row, Noise(rng.choice(choices), seed, self.id(row)))


def measure_conditions(
    clean: Benchmark[Any], marks: Mapping[str, np.ndarray], rival: Mapping[str, np.ndarray], seed: int
) -> dict[str, dict[str, Any]]:
    """Return each condition's metrics and their paired drop from clean data. `rival` may be empty."""
    statistic, groups = clean.statistic, clean.groups()

    def figures(its: Mapping[str, np.ndarray], name: str) -> dict[str, Any]:
        found = {"metrics": estimate(statistic, its[name], groups, seed)}
        if name != "clean":
            found["drop"] = compare(statistic, its["clean"], its[name], groups, seed)
        return found

    results = {name: {"n": len(groups)} | figures(marks, name) for name in marks}
    for name in rival:
        difference = compare(statistic, marks[name], rival[name], groups, seed)
        results[name]["against"] = figures(rival, name) | {"difference": difference}
    return results
