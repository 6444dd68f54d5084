"""The settings of `reproduce`: those of `train`, which every trial starts from, and a few more."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from argray.papers import pairs, valnov
from argray.papers.paper import Paper
from argray.settings import Location, Role, as_list, flag
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.training.settings import TrainSettings

_PRESET_HELP = "paper is the full size, and needs GPUs. paper-small is for a CPU, and tiny for a test."


def _presets(kind: type[TrainSettings], tiny: dict[str, Any], **always: Any) -> dict[str, dict[str, Any]]:
    """Return the paper's method under every preset's name, at the size that the name means."""
    whole, small = ({**kind.presets[name], **always} for name in ("paper", "paper-small"))
    sizes = dict.fromkeys(("default", "accurate", "paper"), whole) | {"small": small, "paper-small": small}
    return sizes | {"tiny": small | tiny}


class ReproduceSettings(TrainSettings):
    paper: ClassVar[Paper]
    trains: ClassVar[type[TrainSettings]]
    by_row: ClassVar[tuple[str, ...]]
    """The settings that make the paper's method and its rows, which the user may not change."""

    data: Annotated[Location, Role.READ, Role.OPERATIONAL]
    """A folder with train, test and optionally dev files of five-way data, or with ValNov's TaskA files."""
    seeds: Annotated[PositiveInt, Role.OPERATIONAL] = 3
    """How often each row is trained, from --seed upwards."""
    rows: Annotated[list[str], BeforeValidator(as_list), Role.OPERATIONAL] = Field(default=[])
    """A row or a table to run, as --dry-run names them. May repeat. Default: all."""
    dry_run: Annotated[bool, Role.OPERATIONAL] = False
    """Only list the trials, and estimate their hours on this machine."""

    @model_validator(mode="after")
    def _rows_are_the_papers(self) -> Self:
        if self.train or self.dev:
            raise ValueError("--train and --dev do not apply: the files are found in --data")
        for name in self.by_row:
            if getattr(self, name) != self.presets["paper"].get(name, self.trains.model_fields[name].default):
                raise ValueError(
                    f"{flag(name)} is set by each row of the paper: choose among them with --rows"
                )
        return self

    def training(self, **row: Any) -> TrainSettings:
        """Return the `train` config of a row. What the user has not changed is left to the preset."""
        size = "paper" if self.presets[self.preset] is self.presets["paper"] else "paper-small"
        start = self.trains.parse({"preset": size})
        changed = {name: getattr(self, name) for name, value in start if getattr(self, name) != value}
        return self.trains.parse(changed | {"preset": size} | row)


class ReproducePairsConfig(TrainPairsConfig, ReproduceSettings):
    """Give the tables of the paper on argument pairs."""

    paper: ClassVar = pairs.PAPER
    trains: ClassVar = TrainPairsConfig
    by_row: ClassVar = ("selection", "contrastive", "hard_samples", "reads", "cross_encoder")
    presets: ClassVar = _presets(TrainPairsConfig, dict(TrainPairsConfig.presets["tiny"]), train_ranker=False)

    preset: str = Field("paper", description=_PRESET_HELP)


class ReproduceValnovConfig(TrainValnovConfig, ReproduceSettings):
    """Give the table of the paper on validity and novelty."""

    paper: ClassVar = valnov.PAPER
    trains: ClassVar = TrainValnovConfig
    by_row: ClassVar = ("method", "nli", "multitask", "oversample")
    presets: ClassVar = _presets(TrainValnovConfig, {"epochs": 1, "max_tokens": 64})

    preset: str = Field("paper", description=_PRESET_HELP)
