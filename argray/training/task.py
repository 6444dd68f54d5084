"""What the training loop and the sweep need to know about one model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from torch import Tensor, nn

from argray.discovery import sibling_module
from argray.training.mapper import Mapper
from argray.training.seen import Seen, starting_from
from argray.training.settings import TrainSettings

Config = TypeVar("Config", bound=TrainSettings)
Example = TypeVar("Example")

Outputs = dict[str, Tensor]
"""What a model's `forward(examples)` returns. The first dimension of each tensor counts rows, in the
examples' order, and an example may give any number of rows. Keys and other dimensions are fixed."""
Weights = dict[str, Tensor]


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
    """The hash of each input's content, under a name such as "training data"."""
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
    """The metrics of the dev data."""


class Phase(ABC, Generic[Config, Example]):
    """One stretch of training, with its own examples, model, loss and optimiser.

    The loop starts the model from the weights of the same names that earlier phases ended with. So two
    phases that build one network train it first on the examples of one, and then on those of the other.
    """

    name = "Training"
    """The title of its progress bar."""
    metric: str
    """The key of `measure` whose highest value marks the best epoch. With no dev data, the last is best."""
    decays_to_start = False
    """Whether weight decay pulls towards the weights that the phase began with, and not towards zero."""

    def __init__(self, config: Config) -> None:
        """The loop reads the epochs, the batch size and the optimiser's settings from `config`."""
        self.config = config

    def examples(self, prepared: Prepared[Any], weights: Weights) -> Prepared[Example]:
        """Make the phase's data from the task's, and from the weights that earlier phases ended with.

        Every worker calls this, and all must get the same. `parallel.in_shares` shares out the work.
        """
        return prepared

    @abstractmethod
    def build(self, prepared: Prepared[Example]) -> nn.Module:
        """Return a model whose `forward` takes a list of examples, never empty, and returns `Outputs`.

        It puts its inputs on its own device, and holds any parameters of the loss.
        """

    @abstractmethod
    def loss(self, model: Any, outputs: Outputs, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Return the losses of one whole batch, from all workers. "loss" is minimised, and all are logged."""

    def measure(self, outputs: Outputs, prepared: Prepared[Example]) -> dict[str, float]:
        """Return metrics from the outputs for all of `prepared.dev`. A phase with dev data needs this."""
        raise NotImplementedError

    def chosen_apart(self) -> dict[str, str]:
        """Map a metric to the start of some weights' names, for networks that each keep their own best epoch.

        Each gives one column of every output, in this order.
        """
        return {}

    def cost(self, example: Example) -> float:
        """Return the example's relative work, by which a batch is shared out among the workers."""
        return 1.0

    def batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[int]]:
        """Return one epoch's batches, as indices. `random` depends on the seed and the epoch alone."""
        order, size = random.permutation(len(examples)).tolist(), self.config.batch_size
        return [order[start : start + size] for start in range(0, len(order), size)]

    def rate_factor(self, step: int, steps: int) -> float:
        """Return the share of the peak learning rate: a line up and a line down, and never zero."""
        rising = math.ceil(self.config.warmup * steps)
        return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)

    def parameter_groups(self, model: Any) -> list[dict[str, Any]]:
        """Return the groups that AdamW takes. `lr` and `weight_decay` default to the config's."""
        return [{"params": list(model.parameters())}]

    def networks(self, model: Any) -> list[nn.Module]:
        """Return the parts whose gradients are clipped, each alone."""
        return [model]


class Task(Phase[Config, Example]):
    """A model's data and export, and its last phase of training.

    A task is made anew from the config in every process, so its constructor does no work.
    """

    group_name: ClassVar[str] = "thread"

    @abstractmethod
    def inventory(self) -> Inventory:
        """Read and check the data. This runs before Ray starts, so that bad input fails at once."""

    @abstractmethod
    def prepared_from(self) -> dict[str, Any]:
        """Return the settings that `prepare` reads. With the inventory's hashes, they key its cache."""

    @abstractmethod
    def prepare(self, mapper: Mapper, cache: Path) -> Prepared[Any]:
        """Do the costly work that needs no trained weights. `cache` is a folder of this task's own."""

    def phases(self) -> Sequence[Phase[Any, Any]]:
        """Return the phases in order. The last one's scores are the run's, and its model is exported."""
        return [self]

    @abstractmethod
    def export(self, model: Any, outputs: Outputs, prepared: Prepared[Example], folder: Path) -> Exported:
        """Save the best model's files, given its dev outputs, in an empty local folder."""


def task_for(config: TrainSettings) -> Task[Any, Any]:
    """Create the training task that this config belongs to."""
    return sibling_module(type(config), "task").TASK(config)
