"""The pair model, as the training loop sees it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from argray.ace.embed import Embedder, embedder_fingerprint, save_embedder
from argray.errors import UserError
from argray.files import cache_folder, digest_value, locate_input
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark, five_way_marks
from argray.tasks.pairs.benchmarks.links import link_scores
from argray.tasks.pairs.benchmarks.marks import is_right
from argray.tasks.pairs.cross_encoder import losses
from argray.tasks.pairs.cross_encoder.examples import Group, five_way_choice
from argray.tasks.pairs.cross_encoder.network import PairNetwork
from argray.tasks.pairs.cross_encoder.preparation import cross_encoder_data, training_groups
from argray.tasks.pairs.data import stances
from argray.tasks.pairs.data.noise import FiveWayNoiser, training_rows
from argray.tasks.pairs.data.reading import AnyRow, read_rows, sample_links
from argray.tasks.pairs.model import (
    BUILTIN_KEY,
    EMBEDDER_FOLDER,
    ENCODER_FOLDER,
    builtin_hash,
    builtin_ranker,
    encoder_hash,
    manifest_entries,
)
from argray.tasks.pairs.ranker.documents import Embedded, embed_texts
from argray.tasks.pairs.ranker.fitting.calibrate import calibrated
from argray.tasks.pairs.ranker.fitting.corpus import Labels, LinkCorpus, untrained_ranker
from argray.tasks.pairs.ranker.fitting.phases import ranker_phases
from argray.tasks.pairs.ranker.outputs import Shortlist
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.reader.phase import ReaderPhase, blended
from argray.tasks.pairs.settings import BUILTIN_NAME, ReadingSettings, TrainPairsConfig
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import Mapper, map_here
from argray.training.seen import Seen, seen_in, starting_from
from argray.training.split import TrainDevSplit, split_rows
from argray.training.task import Exported, Inventory, Outputs, Phase, Prepared, Task, Weights

Rows = list[Any]


def _column(groups: Sequence[Group], name: str, like: Tensor) -> Tensor:
    """Join one list field of all the groups into a tensor, on the device of `like`."""
    return torch.tensor([value for group in groups for value in getattr(group, name)], device=like.device)


def _best_weight(logits: Tensor, groups: Sequence[Group]) -> float:
    """Return how far to trust the cross-encoder beside the ranker, which has seen the training rows."""
    priors, right = _column(groups, "priors", logits), _column(groups, "right", logits)
    sizes = [len(group.pairs) for group in groups]
    best = minimize_scalar(
        lambda weight: losses.listwise(priors + weight * logits, right, sizes).item(), bounds=(0, 2)
    )
    return float(best.x)


def _dev_scores(five_way: Sequence[Any], links: Sequence[bool]) -> dict[str, float]:
    """Return the metrics, given the marks of the five-way rows and whether each link is right."""
    if not five_way:
        return {"p_at_1": float(np.mean(links))}
    return FiveWayBenchmark.statistic(np.array(five_way)) | {"recall_at_1": float(np.mean(links))}


class PairTask(Task[TrainPairsConfig, Group]):
    """As a phase, it trains the paper's cross-encoder of pairs."""

    name, metric = "Cross-encoder", "p_at_1"
    """It is measured on the five-way dev rows, or else on the dev links that have a target."""

    def __init__(self, config: TrainPairsConfig) -> None:
        super().__init__(config)
        self.has_reader = config.cross_encoder and config.reads == "exchanges"
        if self.has_reader:
            self.metric = ReaderPhase.metric

    def _rows(self, files: Sequence[str]) -> Rows:
        """Read links and five-way rows. A reader learns from stance data too, whose file may be its forum."""
        rows, encoding = Rows(), self.config.encoding
        for place, path in enumerate(map(locate_input, files)):
            kind = stances.kind_of_file(path, encoding) if self.has_reader else None
            found = (stances.read_rows if kind else read_rows)(path, encoding)
            if kind is stances.StanceRow:
                found = [
                    row.model_copy(update={"forum": row.forum or str(place)}) for row in found if row.stance
                ]
            rows += found
        return rows

    @property
    def _seen_before(self) -> dict[str, Any]:
        """Return the record of the data that the starting model was trained on."""
        return starting_from(None, self.config.start == "builtin")

    @functools.cached_property
    def _split(self) -> TrainDevSplit[AnyRow]:
        train, dev = self._rows(self.config.train) or list(sample_links()), self._rows(self.config.dev)
        start = seen_in(self._seen_before, self.config.task) if self.config.train_ranker else []
        return split_rows(train, dev, self.group_name, start)

    @property
    def splits(self) -> tuple[Rows, Rows]:
        return self._split.train, self._split.dev

    @functools.cached_property
    def _hashes(self) -> dict[str, str]:
        """Hash the data and the base models, by which a rerun knows that they are unchanged."""
        train, dev = self.splits
        return {
            "training data": digest_value([digest_value(row.model_dump()) for row in train]),
            "dev data": digest_value([digest_value(row.model_dump()) for row in dev]),
            "embedder": embedder_fingerprint(self.config),
            "encoder": encoder_hash(self.config.encoder) if self.config.cross_encoder else "",
            BUILTIN_KEY: builtin_hash() if self.config.start == "builtin" else "",
        }

    def inventory(self) -> Inventory:
        """Check the data, and return its hashes, its threads and what was left out."""
        FiveWayNoiser().training_conditions(self.config.noise)
        seen = Seen.of(self.group_name, *self.splits)
        return Inventory(self._hashes, seen, self._seen_before, self._split.left_out, self._split.notes)

    def prepared_from(self) -> dict[str, Any]:
        """Return the settings that key the cache of prepared data."""
        composed = () if self.config.train_ranker else (*ReadingSettings.model_fields, "hard_samples")
        return self.config.model_dump(include={"pooling", "noise", "seed", "start", *composed})

    def embedder(self, mapper: Mapper, cache: Path) -> Embedder:
        runtime = InferenceSettings(device=self.config.device, threads=self.config.threads or 1)
        return SharedEmbedder(self.config, runtime, mapper, cache)

    def starting_ranker(self, train: Labels, embedded: Mapping[str, Embedded], embedder: Embedder) -> Ranker:
        if self.config.start == "nothing":
            return untrained_ranker(train, embedded, embedder, self.config.seed)
        return builtin_ranker(self.config)

    def prepare(self, mapper: Mapper, cache: Path) -> Prepared[Any]:
        config, (rows, dev_rows) = self.config, self.splits
        if config.noise:
            whole = [row for row in rows if isinstance(row, stances.StanceRow)]
            links = [row for row in rows if not isinstance(row, stances.StanceRow)]
            rows = [*training_rows(links, config.noise, config.seed), *whole]
        train, dev = Labels.of(rows, config.seed), Labels.of(dev_rows, 0)
        if not train.links:
            raise UserError("the training data has stances and no links: use `train stance`")
        if not any(row.target_spans for row in dev.links):
            raise UserError("no row of the dev data has a target")
        if config.start == "nothing" and not (train.five_way and train.unquoted):
            raise UserError(
                "--start nothing needs unquoted links, and a thread with five quoted links or more"
            )
        embedder = self.embedder(mapper, cache)
        if not config.train_ranker:  # the inputs then wait for no weights, so trials can share them
            choices = [five_way_choice(row, np.zeros(len(row.candidates))) for row in train.five_way]
            rows, train = training_groups(choices, embedder, config), Labels([], [], [])
        embedded = embed_texts(train.texts() + dev.texts(), embedder)
        start = self.starting_ranker(train, embedded, embedder)
        return Prepared(rows, dev_rows, LinkCorpus(train, dev, embedded, start))

    def phases(self) -> Sequence[Phase[Any, Any]]:
        """Return the phases of training: the ranker's, and then the cross-encoder's if there is one."""
        last = ReaderPhase(self.config) if self.has_reader else self
        return [*ranker_phases(self.config) * self.config.train_ranker, *[last] * self.config.cross_encoder]

    def examples(self, prepared: Prepared[Any], weights: Weights) -> Prepared[Group]:
        embedder = self.embedder(map_here, cache_folder() / self.config.task)
        composed = () if self.config.train_ranker else prepared.train
        return cross_encoder_data(prepared.shared.after(weights), embedder, self.config, composed)

    def build(self, prepared: Prepared[Group]) -> PairNetwork:
        return PairNetwork(self.config)

    def cost(self, example: Group) -> float:
        """Return the example's relative work, which is the length of its texts."""
        return sum(len(quotation) + len(reply) for quotation, reply in example.pairs)

    def _scores(self, logits: Tensor, groups: Sequence[Group]) -> Tensor:
        """Add the ranker's scores to the cross-encoder's logits, if the model uses the ranker."""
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
        rate = self.config.sigma_learning_rate or self.config.learning_rate
        return [
            {"params": list(model.encoder.parameters())},
            {"params": [model.log_sigmas], "lr": rate, "weight_decay": 0.0},
        ]

    def measure(self, outputs: Outputs, prepared: Prepared[Group]) -> dict[str, float]:
        scores = self._scores(outputs["logit"], prepared.dev).split(
            [len(group.pairs) for group in prepared.dev]
        )
        scored = list(zip(prepared.dev, scores, strict=True))
        marks = [
            five_way_marks(own.numpy(), group.right.index(True)) for group, own in scored if group.five_way
        ]
        links = prepared.shared.settled + [
            group.right[own.argmax()] for group, own in scored if not group.five_way
        ]
        return _dev_scores(marks, links)

    def _export_cross_encoder(
        self, model: PairNetwork, outputs: Outputs, prepared: Prepared[Group], folder: Path
    ) -> tuple[float, dict[str, float], list[Shortlist]]:
        """Save the cross-encoder, and return its weight, the dev scores and the reranked shortlists."""
        model.encoder.save(folder / ENCODER_FOLDER)
        weight, found = _best_weight(outputs["logit"], prepared.dev), list(prepared.shared.shortlists)
        with torch.inference_mode():
            for number, group in prepared.shared.in_doubt.items():
                found[number] = found[number].reread(weight * model.eval()([group])["logit"].numpy())
        scores = self.measure({"logit": outputs["logit"] * (weight if self.config.ranker else 1)}, prepared)
        return weight * model.weight, scores, found

    def export(self, model: Any, outputs: Outputs, prepared: Prepared[Any], folder: Path) -> Exported:
        config, reader_weight, reader = self.config, None, None
        about = (
            "It says what a reply answers: a sentence of its parent, the whole parent or nothing. "
            f"Its ranker started from `{config.start}`, and its embedder is `{Path(config.embedder).name}`."
        )
        if self.has_reader:
            corpus, scores = prepared.shared.corpus, ReaderPhase(config).measure(outputs, prepared)
            model.save(folder / ENCODER_FOLDER)
            blend, links, found = blended(outputs, prepared)
            corpus = replace(corpus, dev=corpus.dev._replace(quoted=links, unquoted=[]))
            labels = [*corpus.train.unquoted, *corpus.train.stances]
            knows_stance = config.encoder == BUILTIN_NAME or any(row.stance for row in labels)
            reader = {"blend": blend._asdict(), "gives_stance": knows_stance}
            about += f" A cross-encoder, from `{Path(config.encoder).name}`, reads every exchange."
        elif config.cross_encoder:
            corpus = prepared.shared.corpus
            reader_weight, scores, found = self._export_cross_encoder(model, outputs, prepared, folder)
            about += f" A cross-encoder, from `{Path(config.encoder).name}`, reads what is in doubt."
        else:
            corpus = prepared.shared.after(model.state_dict())
            found = corpus.shortlists(corpus.dev.links)
            listed = zip(corpus.dev.links, found, strict=True)
            hits = [is_right(row, best.sentences[0][0]) for row, best in listed if row.target_spans]
            five_way = corpus.dev.five_way
            marks = map(five_way_marks, corpus.five_way_scores(five_way), (row.answer for row in five_way))
            scores = _dev_scores(list(marks), hits)
        ranker = calibrated(corpus.ranker, corpus.dev.links, found)
        ranker.save(folder)

        scores |= link_scores(corpus.dev.links, found, ranker)
        if "link_accuracy" not in scores:
            about += (
                "\n\nIts dev labels are replies that followed a quote, so the scores say nothing of others."
            )
        if not config.train:
            about += (
                " It was trained on argray's model-written sample, and is only good for trying the commands."
            )
        pooling = save_embedder(config, folder / EMBEDDER_FOLDER)
        return Exported(manifest_entries(config, pooling, reader_weight) | {"reader": reader}, about, scores)


TASK = PairTask
