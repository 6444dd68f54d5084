"""The one loader, for built-in and trained models alike. A task says only how to open its parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from argray.discovery import TASKS, task_module
from argray.errors import UserError
from argray.files import digest_value, locate
from argray.models.builtins import BUILTIN_NAME, BUILTINS, builtin_names
from argray.models.checkpoint import fingerprint, hub_revision
from argray.models.folder import open_model, read_manifest

DEFAULT_TASK = "pairs"


def is_builtin(name: str) -> bool:
    """Whether a name is that of a built-in model, or looks like one and is no folder."""
    return name in builtin_names() or (name.startswith(BUILTIN_NAME) and not locate(name).exists())


@dataclass(frozen=True)
class Model(ABC):
    """Where a model is. It is small enough to send to workers, which then open it."""

    task: ClassVar[str]
    builds_on: ClassVar[str | None] = None
    """Another task, whose model may be named in place of this one's."""
    schema: ClassVar[Any] = None
    """The Arrow schema of the table that `score` writes, for a task whose settings have a `SCORE_FLAG`."""
    address: str | None = None
    """The folder of a trained model."""
    name: str | None = None
    """The name of a built-in model."""

    @classmethod
    def at(cls, name: str | Path | None) -> Self:
        """Find the model that a folder or a built-in name stands for, without loading it."""
        name = str(name or BUILTIN_NAME)
        if not is_builtin(name):
            return cls(str(locate(name)))
        if name not in (known := builtin_names(cls.task)):
            listed = ", ".join(known) or "none"
            raise UserError(
                f"there is no {cls.task.removesuffix('s')} model called {name}. Built in: {listed}"
            )
        return cls(name=name)

    @classmethod
    def configured(cls, name: str, settings: Any) -> Self:
        """Find a model as `at` does, and apply the settings that choose its other parts."""
        if getattr(settings, "stance", None):
            raise UserError(f"{name} is a {cls.task} model, and --stance goes with a pair model")
        return cls.at(name)

    @property
    def folder(self) -> str:
        return self.address or str(BUILTINS / self.task / str(self.name))

    def manifest(self) -> dict[str, Any]:
        """Check the model's files, and return its manifest."""
        return read_manifest(self.folder, self.task)

    def files(self) -> tuple[Path, dict[str, Any]]:
        """Return a checked local folder of the model's files, and its manifest."""
        return open_model(self.folder, self.task)

    def checkpoint(self) -> str | None:
        """Return the base checkpoint that the folder names and does not hold, if there is one."""
        return self.manifest().get("base", {}).get("checkpoint")

    def hashes(self) -> dict[str, str]:
        """Check the model, download its base checkpoint, and return the hashes that a run records."""
        own, base = self.manifest()["hash"], self.checkpoint()
        return {f"{self.task} model": digest_value([own, fingerprint(base)]) if base else own}

    def thresholds(self, settings: Any) -> dict[str, Any]:
        """Return the model's decision thresholds, for a run's summary."""
        return self.manifest().get("decisions", {})

    def provenance(self, settings: Any) -> dict[str, Any]:
        """Describe the model for a run's summary. A trained model's hash stands for a revision."""
        manifest = self.manifest()
        found: dict[str, Any] = {"task": self.task, "thresholds": self.thresholds(settings)}
        if self.address:
            data = manifest.get("training", {}).get("files", {}).get("train", [])
            found |= {"hash": manifest["hash"], "trained_on": data}
        if base := self.checkpoint():
            found |= {"checkpoint": base, "revision": hub_revision(base)}
        return found | ({"precision": manifest["precision"]} if "precision" in manifest else {})

    def models_for(self, data: str) -> list["Model"]:
        """Return the models that have a part in its predictions for this kind of data."""
        return [self]

    @abstractmethod
    def open(self, runtime: Any, caching: bool = False) -> Any:
        """Load the weights. With `caching`, what is computed for a text may be kept for later calls."""

    def predictor(self, runtime: Any) -> Any:
        """Return what `argray.load` gives the user."""
        return self.open(runtime)


def task_of(name: str, task: str | None = None) -> str:
    """A folder says its own task. A built-in name means the model of `task`, or else the pair model."""
    return task or DEFAULT_TASK if is_builtin(name) else read_manifest(name)["task"]


def model_type(task: str) -> type[Model]:
    if task not in TASKS:
        raise UserError(f"task must be one of {', '.join(TASKS)}, not {task!r}")
    return task_module(task, "model").MODEL


def model_at(name: str, settings: Any, task: str | None = None) -> Model:
    """Find a model for `task`. The folder of an unrelated task gives a model of that task."""
    own = task_of(name, task)
    return model_type(task if task and model_type(task).builds_on == own else own).configured(name, settings)
