"""A sweep's record of its trials. It outlives a kill, and is all that a rerun needs."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import pandas as pd
from upath import UPath

from argray.files import digest_value, read_json, remove, write_json
from argray.models.folder import copy_model, whole_manifest
from argray.training.run_files import RunFiles
from argray.training.tuning.space import Point, SearchSpace

Status = Literal["unfinished", "finished", "stopped", "failed"]
_RECORD, _COPY = "trial.json", "_work/trial.json"
"""Nothing else says which settings a trial had, so its record is kept twice."""


@dataclass
class Trial:
    number: int
    point: Point
    status: Status = "unfinished"
    seconds: float = 0.0
    error: str = ""
    stopped_after: float | None = None
    """The epochs after which it was stopped. Its workers may have done more before they heard of it."""


@dataclass(frozen=True)
class Ledger:
    folder: UPath
    space: SearchSpace
    metric: str
    keeps_all: bool = False
    """Whether every finished trial keeps its model, and not the best alone."""

    def files(self, point: Point) -> RunFiles:
        """Return a trial's files. They are named by its settings, so that no point is trained twice."""
        return RunFiles(self.folder / digest_value(dict(point)))

    def find(self, point: Point) -> Trial | None:
        """Return the recorded trial with these settings, if there is one."""
        record = self.files(point).folder / _RECORD
        return Trial(**read_json(record)) if record.exists() else None

    def trials(self) -> list[Trial]:
        found = (Trial(**read_json(record)) for record in self.folder.glob(f"*/{_RECORD}"))
        return sorted(found, key=lambda trial: trial.number)

    def write(self, trial: Trial) -> None:
        for name in (_RECORD, _COPY):
            write_json(self.files(trial.point).folder / name, asdict(trial))

    def mend(self, exported: UPath) -> bool:
        """Restore lost files from their copies, and reopen the trials that must be trained again.

        `exported` may hold a copy of the best model. Returns whether any trial was reopened.
        """
        for copy in self.folder.glob(f"*/{_COPY}"):
            if not (copy.parent.parent / _RECORD).exists():
                self.write(Trial(**read_json(copy)))
        lost = [trial for trial in self.trials() if self._has_lost_scores(trial)]
        for trial in self._kept():
            if trial not in lost and not whole_manifest((files := self.files(trial.point)).model):
                manifest = whole_manifest(exported)
                if manifest and manifest["training"]["history"] == read_json(files.result)["history"]:
                    copy_model(exported, files.model)
                else:
                    lost.append(trial)
        for trial in lost:
            remove(self.files(trial.point).result)
            self.write(replace(trial, status="unfinished", stopped_after=None))
        return bool(lost)

    def _kept(self) -> list[Trial]:
        """Return the trials whose models are kept."""
        finished = [trial for trial in self.trials() if trial.status == "finished"]
        return finished if self.keeps_all else list(filter(None, [self.best()]))

    def _has_lost_scores(self, trial: Trial) -> bool:
        if trial.status == "finished":
            return not self.files(trial.point).result.exists()
        return trial.status == "stopped" and bool(trial.stopped_after) and not self.history(trial)

    def history(self, trial: Trial) -> list[dict[str, float]]:
        """Return the trial's dev scores epoch by epoch, up to where it was stopped."""
        last = math.inf if trial.stopped_after is None else trial.stopped_after
        return [scores for scores in self.files(trial.point).dev_scores() if scores["epoch"] <= last]

    def best_of(self, history: list[dict[str, float]]) -> float:
        """Return the best dev score in a history. A preview counts only until an epoch has ended."""
        return max(scores[self.metric] for scores in [e for e in history if e["epoch"] >= 1] or history)

    def score(self, trial: Trial) -> float | None:
        """Return the dev score of the trial's best epoch."""
        history = self.history(trial)
        return self.best_of(history) if history and trial.status != "failed" else None

    def best(self) -> Trial | None:
        """Return the finished trial with the best dev score. A tie goes to the earlier one."""
        finished = [trial for trial in self.trials() if trial.status == "finished"]
        return max(finished, key=lambda trial: self.score(trial) or 0.0, default=None)

    def standing(self, best: Trial, dev_rows: int) -> dict[str, Any]:
        """Return the best trial's score with a rough interval, and its margin over the next finished one.

        The interval is Wilson's for a share of independent rows, since a trial keeps no marks to resample.
        """
        from scipy.stats import binomtest  # slow to import, and a trial's driver has no need of it

        scores = {
            trial.number: self.score(trial) or 0 for trial in self.trials() if trial.status == "finished"
        }
        score = scores.pop(best.number)
        low, high = binomtest(round(score * dev_rows), dev_rows).proportion_ci(method="wilson")
        tied = [number for number, other in scores.items() if math.isclose(other, score, abs_tol=1e-6)]
        runner_up = max(scores, key=scores.__getitem__, default=None)
        return {
            "metric": self.metric,
            "score": {"value": score, "low": min(float(low), score), "high": max(float(high), score)},
            "dev_rows": dev_rows,
            "runner_up": runner_up,
            "margin": None if runner_up is None else 0.0 if tied else score - scores[runner_up],
            "tied": tied,
            "within_interval": [number for number, other in scores.items() if other >= min(low, score)],
        }

    def tidy(self) -> None:
        """Delete the models that are not kept, and the checkpoints of trials that will not go on."""
        kept = self._kept()
        for trial in self.trials():
            if trial.status in ("finished", "stopped") and trial not in kept:
                with suppress(OSError):  # a stopped trial's workers may still be writing
                    remove(self.files(trial.point).model)
                    remove(self.files(trial.point).checkpoints)

    def values(self, trial: Trial) -> dict[str, Any]:
        """Return the trial's value of each setting that the sweep varies."""
        config = self.space.config(trial.point)
        return {name: getattr(config, name) for name in self.space.names}

    def table(self) -> pd.DataFrame:
        """Return what `trials.csv` holds."""
        return pd.DataFrame(
            {
                "trial": trial.number,
                "status": trial.status,
                self.metric: self.score(trial),
                **self.values(trial),
                "epochs_run": round(max((scores["epoch"] for scores in self.history(trial)), default=0), 2),
                "seconds": round(trial.seconds, 1),
                "folder": f"{self.folder.name}/{self.files(trial.point).folder.name}",
                "error": trial.error,
            }
            for trial in self.trials()
        )

    def curves(self) -> dict[int, list[tuple[float, float]]]:
        """Return each trial's learning curve, as (step, dev score) pairs."""
        return {
            trial.number: [(epoch["step"], epoch[self.metric]) for epoch in self.history(trial)]
            for trial in self.trials()
        }
