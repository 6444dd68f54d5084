"""What a sweep's own process does as its trials start and end."""

import time
from typing import Any

import ray.tune
from ray.util.placement_group import PlacementGroup

from argray.runtime.progress import say
from argray.runtime.sweep.trial_driver import ERROR, point_of, tag_of
from argray.training.tuning.ledger import Ledger, Trial


class Reaper(ray.tune.Callback):
    """Frees the CPUs and GPUs of trials that were stopped or died.

    Ray keeps a trainer's placement group until the whole job ends, so the next trial would wait for ever.
    """

    def __init__(self) -> None:
        self.tags: set[int] = set()
        self.looked = 0.0

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self.tags.add(tag_of(trial.trial_id))

    def on_step_end(self, iteration: int, trials: list[Any], **info: Any) -> None:
        if time.monotonic() - self.looked > 1:
            self.looked = time.monotonic()
            self._free(self.tags - {tag_of(trial.trial_id) for trial in trials if not trial.is_finished()})

    def close(self) -> None:
        self._free(self.tags)

    def _free(self, tags: set[int]) -> None:
        """Remove the Ray placement groups of the trials with these tags."""
        job = ray.get_runtime_context().get_job_id()
        for name, group in ray.util.placement_group_table().items():
            ours = name.endswith(job) and any(
                bundle.get("memory") in tags for bundle in group["bundles"].values()
            )
            if ours and group["state"] != "REMOVED":
                ray.util.remove_placement_group(PlacementGroup(ray.PlacementGroupID.from_hex(name)))


class Bookkeeper(ray.tune.Callback):
    """The one writer of the ledger."""

    def __init__(self, ledger: Ledger, bar: Any) -> None:
        self.ledger, self.bar = ledger, bar
        self.started: dict[str, float] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Tune saves its callbacks, though nothing here loads them again. A progress bar cannot be saved."""
        return {name: value for name, value in vars(self).items() if name != "bar"}

    def on_trial_start(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self.started[trial.trial_id] = time.monotonic()
        point = point_of(trial.config)
        if not self.ledger.find(point):
            last = max((earlier.number for earlier in self.ledger.trials()), default=0)
            self.ledger.write(Trial(last + 1, point))

    def on_trial_complete(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self._settle(trial, "")

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        file = self.ledger.files(point_of(trial.config)).folder / ERROR
        self._settle(
            trial, file.read_bytes().decode().splitlines()[0] if file.exists() else "its process died"
        )

    def _settle(self, trial: Any, error: str) -> None:
        """Record in the ledger how a trial ended."""
        self.bar.update()
        record = self.ledger.find(point_of(trial.config))
        if record is None or record.status in ("finished", "stopped"):
            return
        done = self.ledger.files(record.point).result.exists()
        record.status, record.error = "finished" if done else "failed" if error else "stopped", error
        if record.status == "stopped":
            record.stopped_after = trial.last_result.get("epoch", 0)
        record.seconds += time.monotonic() - self.started.get(trial.trial_id, time.monotonic())
        self.ledger.write(record)
        self.ledger.tidy()
        values = self.ledger.values(record).items()
        shown = ", ".join(
            f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}" for name, value in values
        )
        outcome = error or f"dev {self.ledger.metric} {self.ledger.score(record) or 0:.4f}"
        say(f"Trial {record.number} {record.status} ({shown}): {outcome}")
