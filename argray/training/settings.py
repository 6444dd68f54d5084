"""What every model's training takes. No torch here, so that `--help` is quick."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from argray.files import locate
from argray.models.settings import DeviceSettings
from argray.settings import Location, Locations, Role, RunSettings, Settings

Space = dict[str, Any]
"""What a sweep may vary. A setting's name maps to a list of values, or to `{"low", "high", "log"}`.
Settings that move together share a key, as in `"blocks,block_tokens": [[6, 42], [4, 64]]`."""


def _absolute(files: list[str]) -> list[str]:
    """Workers, and a later run from `best.yaml`, have other working directories."""
    return [str(locate(file)) for file in files]


DataFiles = Annotated[Locations, AfterValidator(_absolute), Role.READ, Role.OPERATIONAL]


class TrainSettings(DeviceSettings, RunSettings):
    """A task's config adds its own fields. Their defaults are the `default` preset."""

    task: ClassVar[str]
    """The package whose `task` module holds a `TASK` class."""
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """How each preset differs from the fields' defaults."""

    train: DataFiles = Field(default=[])
    """Training data; may repeat. Default: the bundled sample."""
    dev: DataFiles = Field(default=[])
    """Data that picks the best epoch and the thresholds; may repeat. Default: a part of the training data."""
    preset: str = "default"
    """A set of settings to start from. --config and flags override it."""
    epochs: PositiveInt = 3
    """Passes over the training data."""
    batch_size: PositiveInt = 16
    """Examples that one loss is computed on, over all workers together."""
    accumulation: PositiveInt = 1
    """Batches whose gradients are averaged for each update."""
    learning_rate: PositiveFloat = 5e-5
    """The peak, reached after the warm-up. It then falls in a line to zero."""
    weight_decay: NonNegativeFloat = 0.01
    """AdamW's weight decay."""
    warmup: Annotated[float, Field(ge=0, le=1)] = 0.05
    """Share of the updates over which the learning rate rises."""
    clip: PositiveFloat = 1.0
    """Largest norm of a gradient."""

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, values: Any) -> Any:
        known = {"default": {}, **cls.presets}
        preset = str(values.get("preset", "default"))
        if preset not in known:
            raise ValueError(f"--preset {preset!r}: there are {', '.join(known)}")
        return cls.adjusted(dict(known[preset]), values) | values

    @classmethod
    def adjusted(cls, start: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """A preset's values, where a switch that the user has given calls for others."""
        return start

    def to_repeat(self) -> dict[str, Any]:
        """A config that trains the same model on any machine: all but where and on what it runs."""
        read = {name for name in type(self).model_fields if self.has_role(name, Role.READ)}
        return self.affecting_results() | self.model_dump(mode="json", include=read)

    def built_in_space(self) -> Space:
        """The built-in sweep for this preset."""
        return {"learning_rate": {"low": self.learning_rate / 5, "high": self.learning_rate * 5, "log": True}}

    def unused(self) -> set[str]:
        """Settings that change nothing, given the others. A sweep over one is refused."""
        return set()


class SweepSettings(Settings):
    """A `tune` config derives from this, and then from its task's `train` config."""

    trials: Annotated[PositiveInt | None, Role.OPERATIONAL] = None
    """How many to run. Default: the whole grid; with Optuna, 12 or as many as --minutes allows."""
    minutes: Annotated[PositiveFloat | None, Role.OPERATIONAL] = None
    """Stop the sweep after this long."""
    search: Literal["optuna", "grid"] = "optuna"
    """optuna suggests each trial from those before it. grid runs every combination of the listed values."""
    early_stopping: bool = True
    """Let ASHA end Optuna's unpromising trials after 1, 3, 9... epochs, or a third of a lone epoch."""
    space: Annotated[Location | None, Role.OPERATIONAL] = None
    """A YAML file of the settings to vary. Default: the task's built-in space."""

    def training(self) -> TrainSettings:
        """The `train` config that every trial starts from."""
        kind = next(base for base in type(self).__bases__ if issubclass(base, TrainSettings))
        return kind.parse(self.model_dump(include=set(kind.model_fields)))
