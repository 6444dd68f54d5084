"""The files of one training run."""

from dataclasses import dataclass

from upath import UPath

from argray.files import read_json


@dataclass(frozen=True)
class RunFiles:
    """Where a training's workers and its driver meet."""

    folder: UPath

    @property
    def progress(self) -> UPath:
        return self.folder / "_work" / "progress.json"

    @property
    def result(self) -> UPath:
        """Return the path of the run's summary, which is written last and so marks it as finished."""
        return self.folder / "_work" / "result.json"

    @property
    def checkpoints(self) -> UPath:
        return self.folder / "_work" / "checkpoints"

    @property
    def model(self) -> UPath:
        return self.folder / "model"

    def dev_scores(self) -> list[dict[str, float]]:
        """Return the dev scores of any preview, whose `epoch` is a fraction, and of each finished epoch."""
        kept = next((file for file in (self.progress, self.result) if file.exists()), None)
        progress = read_json(kept) if kept else {"history": []}
        return [scores for scores in (progress.get("preview"), *progress["history"]) if scores]
