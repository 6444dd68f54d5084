"""What every model's training takes. No torch here, so that `--help` is quick."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from argray.files import locate
from argray.models.settings import DeviceSettings
from argray.settings import Location, Locations, Role, RunSettings, Settings

Space = dict[str, Any]
"""What a sweep may vary. A setting's name maps to a list of values, or to `{"low", "high", "log"}`.
Settings that move together share a key, as in `"blocks,block_tokens": [[6, 42], [4, 64]]`."""

PRESETS = {
    "default": "is the recommended balance of accuracy and time",
    "tiny": "does the least work that still runs every step, for tests and demos",
    "small": "is the default method at a size that suits a laptop's CPU",
    "accurate": "is the most accurate that was measured, however slow",
    "paper": "follows the task's paper at full size, and needs a GPU",
    "paper-small": "follows the task's paper at a size for a CPU",
}
"""What each preset means in every task."""
_FROM_DEFAULT = ("default", "small", "accurate")
"""A task gives these no values of their own where its default already is what they mean."""
_PRESET_HELP = " ".join(
    ["A set of settings to start from, which --config and flags override."]
    + [f"{name} {meaning}." for name, meaning in PRESETS.items()]
)


def _absolute(files: list[str]) -> list[str]:
    """Make the paths absolute, since workers and later runs have other working directories."""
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
    preset: str = Field("default", description=_PRESET_HELP)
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
        known: dict[str, Mapping[str, Any]] = {name: {} for name in _FROM_DEFAULT} | dict(cls.presets)
        preset = str(values.get("preset", cls.model_fields["preset"].default))
        if preset not in known:
            raise ValueError(f"--preset {preset!r}: there are {', '.join(known)}")
        return cls.adjusted(dict(known[preset]), values) | values

    @classmethod
    def adjusted(cls, start: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """Return the preset's values, changed where a switch that the user gave calls for others."""
        return start

    def to_repeat(self) -> dict[str, Any]:
        """Return a config that trains the same model on any machine, without where and on what it runs."""
        read = {name for name in type(self).model_fields if self.has_role(name, Role.READ)}
        return self.affecting_results() | self.model_dump(mode="json", include=read)

    def built_in_space(self) -> Space:
        """Return what `tune` varies when it is given no --space."""
        return {"learning_rate": {"low": self.learning_rate / 5, "high": self.learning_rate * 5, "log": True}}

    def unused(self) -> set[str]:
        """Return the settings that change nothing, given the others. A sweep over one is refused."""
        return set()


class AdapterSettings(Settings):
    """The settings of every task that fine-tunes the cross-encoder."""

    lora_rank: NonNegativeInt = 0
    """Train LoRA adapters of this rank, such as 8, in place of the encoder's own weights. That needs less
    memory, and about ten times the learning rate. 0 trains the weights themselves, as the papers do."""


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
        """Return the `train` config that every trial starts from."""
        kind = next(base for base in type(self).__bases__ if issubclass(base, TrainSettings))
        return kind.parse(self.model_dump(include=set(kind.model_fields)))
