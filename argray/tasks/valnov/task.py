"""The validity and novelty model, as the training loop sees it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from argray.models.checkpoint import find_checkpoint, fingerprint
from argray.models.settings import InferenceSettings
from argray.tasks.valnov import metrics
from argray.tasks.valnov.data.examples import Example, synthetic_rows, weighted
from argray.tasks.valnov.data.noise import ValnovNoiser
from argray.tasks.valnov.data.reading import Argument, Row
from argray.tasks.valnov.data.train_and_dev import Splits, read_splits
from argray.tasks.valnov.decisions import Decisions, fit_margin, fit_thresholds, unlabelled_margins
from argray.tasks.valnov.networks.heads import FeatureHeads, heads_loss
from argray.tasks.valnov.networks.model_files import frozen_part, save_model
from argray.tasks.valnov.networks.nli_encoder import check_encoder
from argray.tasks.valnov.networks.paper import PaperModel, one_aspect_batches
from argray.tasks.valnov.settings import Architecture, TrainValnovConfig
from argray.training.mapper import Mapper
from argray.training.seen import Seen
from argray.training.task import Exported, Inventory, Outputs, Prepared, Task

_ARGUMENTS_A_SHARD = 48
_LIMITS = (
    "It gives each topic, premise and conclusion a score for validity and one for novelty, and compares two "
    "conclusions by their scores. It reads English. Forum text is outside its training domain. A model "
    "trained on the ValNov shared task's data is for research only, as that data is."
)


def _frozen_layers(
    encoder: str, architecture: Architecture, runtime: InferenceSettings, cache: Path
) -> Callable[[list[Argument]], list[np.ndarray]]:
    """Return a function that runs the encoder's frozen layers over arguments, through the cache."""
    runtime = runtime.model_copy(update={"threads": torch.get_num_threads()})
    frozen = frozen_part(find_checkpoint(encoder), fingerprint(encoder), architecture, runtime)
    assert frozen is not None
    return lambda arguments: frozen.inputs(arguments, cache)


def _arguments(rows: Sequence[Row]) -> list[Argument]:
    return list(dict.fromkeys(argument for row in rows for argument in row.arguments))


class ValnovTask(Task[TrainValnovConfig, Example]):
    """A dev example is one distinct argument, and `shared` holds the dev rows."""

    metric = "valnov_f1"
    group_name = "topic"

    @functools.cached_property
    def splits(self) -> Splits:
        config = self.config
        return read_splits(config.train, config.dev, config.encoding, config.method)

    @property
    def architecture(self) -> Architecture:
        return Architecture(**self.config.model_dump(include=set(Architecture.model_fields)))

    @property
    def paper(self) -> bool:
        """Whether the run uses the paper's method, which fine-tunes an encoder for each aspect."""
        return self.config.method == "paper"

    def inventory(self) -> Inventory:
        """Check the data and the encoder, and return their hashes and the data's topics."""
        ValnovNoiser().training_conditions(self.config.noise)
        check_encoder(find_checkpoint(self.config.encoder), self.architecture)
        splits, encoder = self.splits, {"encoder": fingerprint(self.config.encoder)}
        seen = Seen.of(self.group_name, splits.train, splits.dev)
        return Inventory(splits.hashes() | encoder, seen, dev_left_out=splits.left_out, notes=splits.notes)

    def prepared_from(self) -> dict[str, Any]:
        """Return the settings that key the cache of prepared data."""
        names = {
            *Architecture.model_fields,
            "precision",
            "device",
            "made_weight",
            "comparison_weight",
            "balance",
            "noise",
        }
        names |= {"seed"} if self.config.noise else set()
        return self.config.model_dump(include=names - self.config.unused())

    def _training_rows(self) -> list[Row]:
        config, rows = self.config, self.splits.train
        if config.noise:
            rows = [ValnovNoiser().training_row(row, config.noise, config.seed) for row in rows]
        if self.paper:
            return rows
        labelled = [row for row in rows if not row.compares]
        compared = [row for row in rows if row.compares and config.comparison_weight]
        labelled += synthetic_rows(rows, config.made_weight) if config.made_weight else []
        count = len(labelled) + len(compared)
        return weighted(labelled, config.balance, count) + weighted(
            compared, 0, count * config.comparison_weight
        )

    def prepare(self, mapper: Mapper, cache: Path) -> Prepared[Example]:
        rows, dev = self._training_rows(), self.splits.dev
        inputs: dict[Argument, np.ndarray] = {}
        if not self.paper or self.config.last_layer_only:
            waiting = sorted(_arguments(rows + dev), key=lambda argument: len(argument.pair[0]))
            shards = [
                waiting[at : at + _ARGUMENTS_A_SHARD] for at in range(0, len(waiting), _ARGUMENTS_A_SHARD)
            ]
            runtime = InferenceSettings(precision=self.config.precision, device=self.config.device)
            set_up = functools.partial(_frozen_layers, self.config.encoder, self.architecture, runtime, cache)
            for shard, outputs in mapper(set_up, shards):
                inputs |= zip(shard, outputs, strict=True)

        def example(arguments: list[Argument], row: Row | None = None, aspect: int | None = None) -> Example:
            return Example(arguments, [inputs[argument] for argument in arguments if inputs], row, aspect)

        if self.paper:
            train = [
                example(row.arguments, row, aspect) for aspect in (0, 1) for row in rows if row.labels[aspect]
            ]
        else:
            train = [example(row.arguments, row) for row in rows]
        return Prepared(train, [example([argument]) for argument in _arguments(dev)], dev)

    def build(self, prepared: Prepared[Example]) -> nn.Module:
        config = self.config
        if self.paper:
            discounts = (config.validity_discount, config.novelty_discount) if config.multitask else (0, 0)
            return PaperModel(find_checkpoint(config.encoder), self.architecture, discounts, config.lora_rank)
        features = np.stack([example.inputs[0] for example in prepared.train if len(example.inputs) == 1])
        heads = FeatureHeads(features.shape[1])
        heads.standardise_on(features)
        return heads

    def batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[int]]:
        if self.paper:
            return one_aspect_batches(examples, self.config.batch_size, self.config.oversample, random)
        return super().batches(examples, random)

    def networks(self, model: Any) -> list[nn.Module]:
        """Return the parts whose gradients are clipped, each alone."""
        return list(model.networks) if self.paper else [model]

    def chosen_apart(self) -> dict[str, str]:
        return {"validity_f1": "networks.0.", "novelty_f1": "networks.1."} if self.paper else {}

    def parameter_groups(self, model: Any) -> list[dict[str, Any]]:
        if not self.paper:
            return super().parameter_groups(model)
        config, groups = self.config, []
        rates = (config.learning_rate, config.novelty_learning_rate)
        for network, rate in zip(model.networks, rates, strict=True):
            groups.append({"params": network.encoder.parameters(), "lr": rate})
            groups.append({"params": network.heads.parameters(), "lr": config.head_learning_rate or rate})
        return groups

    def loss(self, model: Any, outputs: Outputs, examples: Sequence[Example]) -> dict[str, Tensor]:
        if self.paper:
            return model.loss(outputs["scores"], examples)
        return heads_loss(model, outputs["scores"], examples, self.config.penalty)

    def _decide(self, outputs: Outputs, prepared: Prepared[Example]) -> tuple[Decisions, dict[str, float]]:
        """Fit the thresholds and margins to the dev outputs, and return them with the dev metrics."""
        scores = dict(
            zip((example.arguments[0] for example in prepared.dev), outputs["scores"].numpy(), strict=True)
        )

        def table(compares: bool) -> tuple[np.ndarray, np.ndarray]:
            rows = [row for row in prepared.shared if row.compares == compares]
            found = [[scores[argument] for argument in row.arguments] for row in rows]
            return np.array(found).reshape(len(rows), 1 + compares, 2), np.array([row.labels for row in rows])

        (singles, labels), (pairs, preferred) = table(False), table(True)
        thresholds = [0.0, 0.0] if self.paper else fit_thresholds(singles[:, 0], labels)
        if len(pairs):
            margins = list(map(fit_margin, (pairs[:, 1] - pairs[:, 0]).T, preferred.T))
        else:
            margins = unlabelled_margins(outputs["scores"].numpy(), [argument.premise for argument in scores])
        decisions = Decisions(thresholds, margins)
        figures = metrics.task_a_metrics(labels, decisions.labels(singles[:, 0]))
        if len(pairs):
            said = decisions.preferences(pairs[:, 0], pairs[:, 1])
            figures["task_b_f1"] = metrics.task_b_metrics(preferred, said)["task_b_f1"]
        return decisions, figures

    def measure(self, outputs: Outputs, prepared: Prepared[Example]) -> dict[str, float]:
        return self._decide(outputs, prepared)[1]

    def export(self, model: Any, outputs: Outputs, prepared: Prepared[Example], folder: Path) -> Exported:
        config = self.config
        save_model(model, find_checkpoint(config.encoder), self.architecture, folder)
        decisions, figures = self._decide(outputs, prepared)
        manifest = {
            "architecture": self.architecture.model_dump(),
            "encoder_hash": fingerprint(config.encoder),
            "decisions": asdict(decisions),
            "sample": not config.train,
        }
        data = (
            "the files named below"
            if config.train
            else "the bundled model-labelled sample: no figure here is a benchmark"
        )
        return Exported(manifest, f"Trained from `{config.encoder}` on {data}.\n\n{_LIMITS}", figures)


TASK = ValnovTask
