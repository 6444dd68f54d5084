"""A sweep's record of its trials. It outlives a kill, and is all that a rerun needs."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd
from upath import UPath

from argray.files import digest_value, read_json, remove, write_json
from argray.training.run_files import RunFiles
from argray.training.tuning.space import Point, SearchSpace

Status = Literal["unfinished", "finished", "stopped", "failed"]


@dataclass
class Trial:
    number: int
    point: Point
    status: Status = "unfinished"
    seconds: float = 0.0
    error: str = ""
    stopped_after: float | None = None
    """Epochs. Its workers may have done more before they heard of it."""


@dataclass(frozen=True)
class Ledger:
    folder: UPath
    space: SearchSpace
    metric: str

    def files(self, point: Point) -> RunFiles:
        """Named by the settings, so that a point that comes up again is not trained again."""
        return RunFiles(self.folder / digest_value(dict(point)))

    def find(self, point: Point) -> Trial | None:
        record = self.files(point).folder / "trial.json"
        return Trial(**read_json(record)) if record.exists() else None

    def trials(self) -> list[Trial]:
        found = (Trial(**read_json(record)) for record in self.folder.glob("*/trial.json"))
        return sorted(found, key=lambda trial: trial.number)

    def write(self, trial: Trial) -> None:
        write_json(self.files(trial.point).folder / "trial.json", asdict(trial))

    def history(self, trial: Trial) -> list[dict[str, float]]:
        last = math.inf if trial.stopped_after is None else trial.stopped_after
        return [each for each in self.files(trial.point).dev_scores() if each["epoch"] <= last]

    def best_of(self, history: list[dict[str, float]]) -> float:
        """A preview leaves no model, so it counts only until an epoch has ended."""
        return max(each[self.metric] for each in [e for e in history if e["epoch"] >= 1] or history)

    def score(self, trial: Trial) -> float | None:
        """Of its best epoch."""
        history = self.history(trial)
        return self.best_of(history) if history and trial.status != "failed" else None

    def best(self) -> Trial | None:
        """Only a finished trial has a model. A tie goes to the earlier one."""
        finished = [trial for trial in self.trials() if trial.status == "finished"]
        return max(finished, key=lambda trial: self.score(trial) or 0.0, default=None)

    def tidy(self) -> None:
        """Keep one model, and the checkpoints of trials that may go on."""
        best = self.best()
        for trial in self.trials():
            if trial.status in ("finished", "stopped") and trial != best:
                with suppress(OSError):  # a stopped trial's workers may still be writing
                    remove(self.files(trial.point).model)
                    remove(self.files(trial.point).checkpoints)

    def values(self, trial: Trial) -> dict[str, Any]:
        config = self.space.config(trial.point)
        return {name: getattr(config, name) for name in self.space.names}

    def table(self) -> pd.DataFrame:
        """What `trials.csv` holds."""
        return pd.DataFrame(
            {
                "trial": trial.number,
                "status": trial.status,
                self.metric: self.score(trial),
                **self.values(trial),
                "epochs_run": round(max((each["epoch"] for each in self.history(trial)), default=0), 2),
                "seconds": round(trial.seconds, 1),
                "folder": f"{self.folder.name}/{self.files(trial.point).folder.name}",
                "error": trial.error,
            }
            for trial in self.trials()
        )

    def curves(self) -> dict[int, list[tuple[float, float]]]:
        return {
            trial.number: [(epoch["step"], epoch[self.metric]) for epoch in self.history(trial)]
            for trial in self.trials()
        }
