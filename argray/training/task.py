"""What the training loop and the sweep need to know about one model."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from torch import Tensor, nn

from argray.training.mapper import Mapper
from argray.training.seen import Seen, starting_from
from argray.training.settings import TrainSettings

Config = TypeVar("Config", bound=TrainSettings)
Example = TypeVar("Example")

Outputs = dict[str, Tensor]
"""What a model's `forward(examples)` returns. The first dimension of each tensor counts rows, in the
examples' order, and an example may give any number of rows. Keys and other dimensions are fixed."""


@dataclass(frozen=True)
class Prepared(Generic[Example]):
    train: Sequence[Example]
    dev: Sequence[Example]
    shared: Any = None
    """Whatever else `build`, `measure` and `export` need."""


@dataclass(frozen=True)
class Inventory:
    """What is known of the data before any costly work."""

    hashes: dict[str, str]
    """Of each input's content, under a name such as "training data"."""
    seen: Seen
    """The training and dev data's threads or topics."""
    seen_before: dict[str, Any] = field(default_factory=lambda: starting_from(None, False))
    """The lineage of the model that the training starts from."""
    dev_left_out: int = 0
    notes: tuple[str, ...] = ()
    """What the user is told of the dev data."""


@dataclass(frozen=True)
class Exported:
    """What a task adds to the manifest and the card of its model folder."""

    manifest: dict[str, Any]
    about: str
    """Markdown: what the model does, what it started from and was trained on, and its limits."""
    scores: Mapping[str, float]
    """On the dev data."""


class Task(ABC, Generic[Config, Example]):
    """Made anew from the config in every process, so the constructor does no work."""

    metric: ClassVar[str]
    """The key of `measure` whose highest value marks the best epoch."""
    group_name: ClassVar[str] = "thread"

    def __init__(self, config: Config) -> None:
        self.config = config

    @abstractmethod
    def inventory(self) -> Inventory:
        """Read and check the data. This runs before Ray starts, so that bad input fails at once."""

    @abstractmethod
    def prepared_from(self) -> dict[str, Any]:
        """The settings that `prepare` depends on. With the inventory's hashes, they key its cached result."""

    @abstractmethod
    def prepare(self, mapper: Mapper, cache: Path) -> Prepared[Example]:
        """`cache` is a folder of this task's own, for parts that outlive a change of key."""

    @abstractmethod
    def build(self, prepared: Prepared[Example]) -> nn.Module:
        """A model whose `forward` takes a list of examples, never empty, and returns `Outputs`.

        It puts its inputs on its own device, and holds any parameters of the loss.
        """

    @abstractmethod
    def loss(self, model: Any, outputs: Outputs, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Of one whole batch, from all workers. "loss" is minimised; other keys are only logged."""

    @abstractmethod
    def measure(self, outputs: Outputs, prepared: Prepared[Example]) -> dict[str, float]:
        """Metrics from the outputs for all of `prepared.dev`, on the CPU."""

    @abstractmethod
    def export(self, model: Any, outputs: Outputs, prepared: Prepared[Example], folder: Path) -> Exported:
        """Save the best model's files, given its dev outputs, in an empty local folder."""

    def cost(self, example: Example) -> float:
        """Relative work, by which a batch is shared out among the workers."""
        return 1.0

    def batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[int]]:
        """One epoch's batches, as indices. `random` depends on the seed and the epoch alone."""
        order, size = random.permutation(len(examples)).tolist(), self.config.batch_size
        return [order[start : start + size] for start in range(0, len(order), size)]

    def parameter_groups(self, model: Any) -> list[dict[str, Any]]:
        """As AdamW takes them. `lr` and `weight_decay` default to the config's."""
        return [{"params": list(model.parameters())}]

    def networks(self, model: Any) -> list[nn.Module]:
        """Parts that learn apart from each other, so that each one's gradient is clipped alone."""
        return [model]


def task_for(config: TrainSettings) -> Task[Any, Any]:
    return importlib.import_module(f"argray.tasks.{config.task}.task").TASK(config)
