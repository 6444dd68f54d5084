"""The pair model, as the training loop sees it."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from argray.ace.embed import embedder_fingerprint, save_embedder
from argray.files import digest_value, locate_input
from argray.models.checkpoint import fingerprint
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark, five_way_marks
from argray.tasks.pairs.benchmarks.links import link_scores
from argray.tasks.pairs.cross_encoder import losses
from argray.tasks.pairs.cross_encoder.examples import Group
from argray.tasks.pairs.cross_encoder.network import PairNetwork
from argray.tasks.pairs.cross_encoder.preparation import prepare
from argray.tasks.pairs.data.noise import FiveWayNoiser
from argray.tasks.pairs.data.reading import AnyRow, read_rows, sample_links
from argray.tasks.pairs.model import (
    BUILTIN_KEY,
    EMBEDDER_FOLDER,
    ENCODER_FOLDER,
    builtin_hash,
    manifest_entries,
)
from argray.tasks.pairs.ranker.fitting.calibrate import calibrated
from argray.tasks.pairs.settings import ReadingSettings, TrainPairsConfig
from argray.training.mapper import Mapper
from argray.training.seen import Seen, seen_in, starting_from
from argray.training.split import Split, split_rows
from argray.training.task import Exported, Inventory, Outputs, Prepared, Task

Rows = list[AnyRow]


def _column(groups: Sequence[Group], name: str, like: Tensor) -> Tensor:
    return torch.tensor([value for group in groups for value in getattr(group, name)], device=like.device)


def _best_weight(logits: Tensor, groups: Sequence[Group]) -> float:
    """How far to trust the cross-encoder beside the ranker, which has seen the training rows."""
    priors, right = _column(groups, "priors", logits), _column(groups, "right", logits)
    sizes = [len(group.pairs) for group in groups]
    best = minimize_scalar(
        lambda weight: losses.listwise(priors + weight * logits, right, sizes).item(), bounds=(0, 2)
    )
    return float(best.x)


class PairTask(Task[TrainPairsConfig, Group]):
    metric = "p_at_1"
    """Of the five-way dev rows, or else of the dev links that have a target."""

    @property
    def _seen_before(self) -> dict[str, Any]:
        return starting_from(None, self.config.start == "builtin")

    @functools.cached_property
    def _split(self) -> Split[AnyRow]:
        def read(files: Sequence[str]) -> Rows:
            return [row for file in files for row in read_rows(locate_input(file), self.config.encoding)]

        train: Rows = read(self.config.train) or list(sample_links())
        start = seen_in(self._seen_before, self.config.task)
        return split_rows(train, read(self.config.dev), self.group_name, start)

    @property
    def splits(self) -> tuple[Rows, Rows]:
        return self._split.train, self._split.dev

    @functools.cached_property
    def _hashes(self) -> dict[str, str]:
        train, dev = self.splits
        return {
            "training data": digest_value([digest_value(row.model_dump()) for row in train]),
            "dev data": digest_value([digest_value(row.model_dump()) for row in dev]),
            "embedder": embedder_fingerprint(self.config),
            "encoder": fingerprint(self.config.encoder) if self.config.cross_encoder else "",
            BUILTIN_KEY: builtin_hash() if self.config.start == "builtin" else "",
        }

    def inventory(self) -> Inventory:
        FiveWayNoiser().training_conditions(self.config.noise)
        seen = Seen.of(self.group_name, *self.splits)
        return Inventory(self._hashes, seen, self._seen_before, self._split.left_out, self._split.notes)

    def prepared_from(self) -> dict[str, Any]:
        names = {*ReadingSettings.model_fields, "loss", "hard_samples", "noise", "seed", "start"}
        return self.config.model_dump(include=names - {"embedder"})

    def prepare(self, mapper: Mapper, cache: Path) -> Prepared[Group]:
        data = {name: each for name, each in self._hashes.items() if name != "encoder"}
        return prepare(*self.splits, self.config, mapper, cache, data)

    def build(self, prepared: Prepared[Group]) -> PairNetwork:
        return PairNetwork(self.config)

    def cost(self, example: Group) -> float:
        return sum(len(quotation) + len(reply) for quotation, reply in example.pairs)

    def _scores(self, logits: Tensor, groups: Sequence[Group]) -> Tensor:
        return (
            logits + _column(groups, "priors", logits)
            if self.config.ranker or not self.config.cross_encoder
            else logits
        )

    def loss(self, model: PairNetwork, outputs: Outputs, examples: Sequence[Group]) -> dict[str, Tensor]:
        scores = self._scores(outputs["logit"], examples)
        right = _column(examples, "right", scores)
        if self.config.loss == "listwise":
            ranking = losses.listwise(scores, right, [len(group.pairs) for group in examples])
        else:
            ranking = torch.nn.functional.binary_cross_entropy_with_logits(scores, right.float())
        if not self.config.contrastive:
            return {"loss": ranking}
        parts = torch.stack([ranking, losses.contrastive(outputs["vector"], right, self.config.temperature)])
        total = losses.by_uncertainty(parts, model.log_sigmas) if self.config.uncertainty else parts.sum()
        return {"loss": total, "ranking": parts[0], "contrastive": parts[1]}

    def parameter_groups(self, model: PairNetwork) -> list[dict[str, Any]]:
        return [
            {"params": list(model.encoder.parameters())},
            {"params": [model.log_sigmas], "weight_decay": 0.0},
        ]

    def measure(self, outputs: Outputs, prepared: Prepared[Group]) -> dict[str, float]:
        scores = self._scores(outputs["logit"], prepared.dev).split(
            [len(group.pairs) for group in prepared.dev]
        )
        scored = list(zip(prepared.dev, scores, strict=True))
        marks = [
            five_way_marks(each.numpy(), group.right.index(True)) for group, each in scored if group.five_way
        ]
        links = prepared.shared.settled + [
            group.right[each.argmax()] for group, each in scored if not group.five_way
        ]
        if not marks:
            return {"p_at_1": float(np.mean(links))}
        return FiveWayBenchmark.statistic(np.array(marks)) | {"recall_at_1": float(np.mean(links))}

    def export(
        self, model: PairNetwork | None, outputs: Outputs, prepared: Prepared[Group], folder: Path
    ) -> Exported:
        config, shared = self.config, prepared.shared
        rows, found = map(list, zip(*shared.links, strict=True))
        about = (
            "It says what a reply answers: a sentence of its parent, the whole parent or nothing. "
            f"Its ranker started from `{config.start}`, and its embedder is `{Path(config.embedder).name}`."
        )
        logits, reader_weight = torch.zeros(sum(len(group.pairs) for group in prepared.dev)), None
        if model is not None:
            model.encoder.save(folder / ENCODER_FOLDER)
            weight = _best_weight(outputs["logit"], prepared.dev)
            logits, reader_weight = outputs["logit"] * (weight if config.ranker else 1), weight * model.weight
            with torch.inference_mode():
                for number, group in shared.in_doubt.items():
                    found[number] = found[number].reread(weight * model.eval()([group])["logit"].numpy())
            about += f" A cross-encoder, from `{Path(config.encoder).name}`, reads what is in doubt."
        ranker = calibrated(shared.ranker, rows, found)
        ranker.save(folder)

        scores = self.measure({"logit": logits}, prepared) | link_scores(rows, found, ranker)
        if "link_accuracy" not in scores:
            about += (
                "\n\nIts dev labels are replies that followed a quote, so the scores say nothing of others."
            )
        if not config.train:
            about += (
                " It was trained on argray's model-written sample, and is only good for trying the commands."
            )
        pooling = save_embedder(config, folder / EMBEDDER_FOLDER)
        return Exported(manifest_entries(config, pooling, reader_weight), about, scores)


TASK = PairTask
