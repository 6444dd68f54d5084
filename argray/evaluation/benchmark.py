"""What `evaluate` needs to know about one kind of data, and the figures that it makes of that."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
import orjson

from argray.evaluation.intervals import compare, estimate

Row = TypeVar("Row")
Prediction = dict[str, Any]
"""What a model said of one row, in values that JSON can hold."""


@dataclass(frozen=True)
class Mistake:
    """A row that the model got wrong, for a person to read."""

    id: str
    confidence: float
    texts: dict[str, str]
    """Captions and their texts, in reading order."""
    right: Sequence[tuple[int, int]] = ()
    chosen: Sequence[tuple[int, int]] = ()
    """Where the label and the model point, in the last of `texts`."""


class Benchmark(ABC, Generic[Row]):
    """The rows of one file, and how predictions for them are made and marked."""

    name: ClassVar[str]
    task: ClassVar[str]
    """The kind of model that reads this data."""
    unit: ClassVar[str] = "thread"
    """What the rows are grouped by."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = list(rows)

    @property
    def labelled(self) -> bool:
        return True

    def prepare_for(self, model: Any) -> None:
        """Take what the marks need from a stored model, or refuse it, before any work."""

    def with_rows(self, rows: Sequence[Row]) -> Self:
        """Return a benchmark of other rows, which are marked by the same rule as these."""
        other = copy.copy(self)
        other.rows = list(rows)
        return other

    def groups(self) -> list[str]:
        """Return each row's thread or topic."""
        return list(map(attrgetter("group"), self.rows))

    def resampled(self) -> str:
        """Name what the bootstrap draws: whole groups, or rows if there is one group or each is its own."""
        return self.unit if 1 < len(set(self.groups())) < len(self.rows) else "row"

    @abstractmethod
    def predict(self, model: Any) -> list[Prediction]:
        """Return the model's prediction for each row. No prediction depends on another row."""

    @abstractmethod
    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """Score the predictions row by row, as the numbers from which `statistic` makes the metrics."""

    @staticmethod
    @abstractmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Compute the metrics, from 0 to 1, the headline one first. This runs thousands of times."""

    def right(self, predictions: Sequence[Prediction]) -> list[float] | None:
        """Say how right each prediction is, from 0 to 1, if one number can."""
        return None

    def prediction_file(self, predictions: Sequence[Prediction]) -> tuple[str, bytes]:
        """Return the name and the content of the file that lists the predictions."""
        rows = zip(map(attrgetter("id", "thread"), self.rows), predictions, strict=True)
        lines = [{"id": name, "thread": thread, **prediction} for (name, thread), prediction in rows]
        for line, right in zip(lines, self.right(predictions) or (), strict=False):
            line["right"] = right
        return "predictions.jsonl", b"".join(orjson.dumps(line) + b"\n" for line in lines)

    @abstractmethod
    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]: ...

    def baselines(self) -> dict[str, np.ndarray]:
        """Return the per-row marks of each baseline, by its name."""
        return {}

    def parts(self) -> dict[str, np.ndarray]:
        """Return a mask for each subset of the rows that is also reported by itself."""
        return {}

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        """Return further entries for `metrics.json`, such as `calibration` or `confusion`."""
        return {}


def forum_parts(forums: Sequence[str | None]) -> dict[str, np.ndarray]:
    """Return a mask of each forum's rows, if there are several forums."""
    names = sorted(set(filter(None, forums)))
    return {f"forum {name}": np.array(forums) == name for name in names if len(names) > 1}


def measure(
    benchmark: Benchmark[Any],
    predictions: Sequence[Prediction],
    against: Sequence[Prediction] | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Compute what `metrics.json` holds: metrics with intervals, baselines and paired differences."""
    result: dict[str, Any] = {"data": benchmark.name, "n": len(benchmark.rows), "metrics": {}}
    if not benchmark.labelled:
        return result
    groups = np.array(benchmark.groups(), dtype=object)
    marks, baselines = benchmark.marks(predictions), benchmark.baselines()
    rival = None if against is None else benchmark.marks(against)

    def figures(rows: np.ndarray) -> dict[str, Any]:
        statistic, among = benchmark.statistic, groups[rows].tolist()
        found = {
            "n": len(among),
            "groups": len(set(among)),
            "metrics": estimate(statistic, marks[rows], among, seed),
            "baselines": {
                name: estimate(statistic, baseline[rows], among, seed) for name, baseline in baselines.items()
            },
        }
        if rival is not None:
            found["against"] = {
                "metrics": estimate(statistic, rival[rows], among, seed),
                "difference": compare(statistic, marks[rows], rival[rows], among, seed),
            }
        return found

    parts = {name: figures(rows) for name, rows in benchmark.parts().items() if rows.any()}
    result |= figures(np.ones(len(marks), dtype=bool))
    result["over_baselines"] = {
        name: compare(benchmark.statistic, marks, baseline, groups.tolist(), seed)
        for name, baseline in baselines.items()
    }
    return result | {"resampled": benchmark.resampled(), "parts": parts} | benchmark.details(predictions)
