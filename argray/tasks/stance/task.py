"""The stance model, as the training loop sees it."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from argray.ace.embed import embedder_fingerprint, save_embedder
from argray.errors import UserError
from argray.files import digest_value, locate_input
from argray.models.layers import arrays_of
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.data.stances import SAMPLE, Row, log_priors, read_rows
from argray.tasks.pairs.light.model import joined, probes_of
from argray.tasks.pairs.light.start import for_embedder, untrained_light
from argray.tasks.pairs.light.vectors import embedded_vectors
from argray.tasks.pairs.light.words import words_of
from argray.tasks.pairs.model import EMBEDDER_FOLDER, ENCODER_FOLDER, encoder_hash
from argray.tasks.pairs.reader.reader import HEAD_FILE
from argray.tasks.pairs.settings import BUILTIN_NAME
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.tasks.stance.calibrate import calibrated
from argray.tasks.stance.classifier import Calibration
from argray.tasks.stance.data.balance import evenly
from argray.tasks.stance.data.examples import Example, example_of
from argray.tasks.stance.data.noise import noiser_of
from argray.tasks.stance.ensemble import EncodedExample, Ensemble
from argray.tasks.stance.metrics import stance_scores
from argray.tasks.stance.model import KEY, StanceModel
from argray.tasks.stance.settings import NOTHING, TrainStanceConfig
from argray.training.batches import of_like_size
from argray.training.mapper import Mapper
from argray.training.seen import Seen, seen_in, starting_from
from argray.training.split import TrainDevSplit, split_rows
from argray.training.task import Exported, Inventory, Outputs, Prepared, Task

Rows = list[tuple[Row, str]]
"""Each with its file, which is its source unless it has a `forum`."""

_PHRASE_RATE = 30
"""Times the learning rate. A phrase is seldom seen, and so must move far when it is."""
_EVEN = np.zeros(3, dtype=np.float32)


class StanceTask(Task[TrainStanceConfig, EncodedExample]):
    metric = "stance_f1"

    @property
    def learns_vectors(self) -> bool:
        """Whether the training rows are embedded, for the light model to learn from their vectors."""
        return not self.config.cross_encoder

    def _read(self, files: Sequence[str]) -> Rows:
        """Read the rows that have a stance, each tagged with its file's place, since names may repeat."""
        found = []
        for place, file in enumerate(files):
            rows = [row for row in read_rows(locate_input(file), self.config.encoding) if row.stance]
            if not rows:
                raise UserError(f"{file}: no row has a stance")
            found += [(row, f"file {place}") for row in rows]
        return found

    @property
    def _seen_before(self) -> dict[str, Any]:
        """Return the record of the data that the starting model was trained on."""
        return starting_from(self._start.address if self._start else None, bool(self._start))

    @functools.cached_property
    def _split(self) -> TrainDevSplit[tuple[Row, str]]:
        train, dev = self._read(self.config.train or [str(SAMPLE)]), self._read(self.config.dev)
        start = seen_in(self._seen_before, self.config.task)
        return split_rows(train, dev, self.group_name, start, itemgetter(0))

    @property
    def splits(self) -> tuple[Rows, Rows]:
        return self._split.train, self._split.dev

    def _labelled(self, rows: Rows, noise: Sequence[str] = ()) -> list[Example]:
        """Turn the rows into training examples, with any of the named noises."""
        seed = self.config.seed
        return [example_of(noiser_of(row).training_row(row, noise, seed), file) for row, file in rows]

    @functools.cached_property
    def _start(self) -> StanceModel | None:
        """Return the model that training starts from, or None to start from random weights."""
        return None if self.config.start == NOTHING else StanceModel.at(self.config.start)

    @functools.cached_property
    def _encoder(self) -> str:
        """Return the reader to start from: that of `--start`, unless `--encoder` names another."""
        start, encoder = self._start, self.config.encoder
        own = start.files()[0] / ENCODER_FOLDER if start and encoder == BUILTIN_NAME else None
        return str(own) if own and (own / HEAD_FILE).is_file() else encoder

    def inventory(self) -> Inventory:
        """Check the data, and return its hashes, its threads and what was left out."""
        config, (train, dev) = self.config, map(self._labelled, self.splits)
        for row, _ in self.splits[0]:
            noiser_of(row).training_conditions(config.noise)
        hashes = {
            "training data": digest_value([digest_value(example) for example in train]),
            "dev data": digest_value([digest_value(example) for example in dev]),
            "embedder": embedder_fingerprint(config),
            "encoder": encoder_hash(self._encoder) if config.cross_encoder else "",
            f"starting {KEY}": self._start.own_hash() if self._start else "",
        }
        seen = Seen.of(self.group_name, *([row for row, _ in part] for part in self.splits))
        return Inventory(hashes, seen, self._seen_before, self._split.left_out, self._split.notes)

    def prepared_from(self) -> dict[str, Any]:
        """Return the settings that key the cache of prepared data."""
        names = {"pooling", "most_rows", "noise", "seed"}
        return self.config.model_dump(include=names) | {"vectors": self.learns_vectors}

    def prepare(self, mapper: Mapper, cache: Path) -> Prepared[EncodedExample]:
        config, dev = self.config, self._labelled(self.splits[1])
        train = evenly(self._labelled(self.splits[0], config.noise), config.most_rows)
        runtime = InferenceSettings(device=config.device, threads=config.threads or 1)
        embedder, priors = (
            SharedEmbedder(config, runtime, mapper, cache),
            log_priors((example.source, example.probabilities) for example in train),
        )
        probes, labelled = probes_of(embedder), train + dev
        unread, width = 0 if self.learns_vectors else len(train), probes.shape[1]
        vectors = embedded_vectors([example.question for example in labelled[unread:]], embedder, width)
        blanks = [np.zeros((3, width), dtype=np.float16)] * unread
        examples = [
            EncodedExample(
                words_of(example.question),
                its,
                example.question.shown,
                example.probabilities,
                priors.get(example.source, _EVEN),
            )
            for example, its in zip(labelled, [*blanks, *vectors.astype(np.float16)], strict=True)
        ]
        if self._start:
            start = for_embedder(self._start.light(), probes)
        else:
            start = untrained_light(
                [example.words for example in examples[: len(train)]], probes, config.seed
            )
        return Prepared(examples[: len(train)], examples[len(train) :], start)

    def build(self, prepared: Prepared[EncodedExample]) -> Ensemble:
        return Ensemble(self.config, prepared.shared, self._encoder)

    def cost(self, example: EncodedExample) -> float:
        """Return the example's relative work, which is its number of words."""
        return len(example.words.hashes)

    def batches(self, examples: Sequence[EncodedExample], random: np.random.Generator) -> list[list[int]]:
        if not self.config.cross_encoder:
            return super().batches(examples, random)
        sizes = [example.shown.size for example in examples]
        return of_like_size(random.permutation(len(examples)), sizes, self.config.batch_size, random)

    def parameter_groups(self, model: Ensemble) -> list[dict[str, Any]]:
        if model.reader:
            return model.reader.parameter_groups(self.config.learning_rate)
        named = dict(model.light.named_parameters())
        phrases = {
            "params": [named.pop("phrases")],
            "lr": _PHRASE_RATE * self.config.learning_rate,
            "eps": 1e-4,
        }
        return [{"params": list(named.values())}, phrases]

    def loss(
        self, model: Ensemble, outputs: Outputs, examples: Sequence[EncodedExample]
    ) -> dict[str, Tensor]:
        """Return the cross-entropy of each network apart, so that their mistakes differ."""
        logits = outputs["reader" if model.reader else "light"]
        log_prior, probabilities = (
            logits.new_tensor(np.array([getattr(example, name) for example in examples]))[:, None]
            for name in ("log_prior", "probabilities")
        )
        return {
            "loss": -(probabilities * (logits + self.config.balance * log_prior).log_softmax(2)).sum(2).mean()
        }

    def _calibrated(
        self, outputs: Outputs, dev: Sequence[EncodedExample]
    ) -> tuple[Calibration, dict[str, float]]:
        """Fit the calibration to the dev outputs, and return it with the dev metrics."""
        light, labels = (
            joined(outputs["light"]).double().numpy(),
            np.array([example.probabilities for example in dev]),
        )
        reader = outputs["reader"][:, 0].double().numpy() if "reader" in outputs else None
        calibration = calibrated(light, reader, labels)
        said = calibration(light, 0.0 if reader is None else reader)
        return calibration, stance_scores(np.stack([labels.argmax(1), said.argmax(1), said.max(1)], 1))

    def measure(self, outputs: Outputs, prepared: Prepared[EncodedExample]) -> dict[str, float]:
        return self._calibrated(outputs, prepared.dev)[1]

    def export(
        self, model: Ensemble, outputs: Outputs, prepared: Prepared[EncodedExample], folder: Path
    ) -> Exported:
        config, (calibration, scores) = self.config, self._calibrated(outputs, prepared.dev)
        replace(prepared.shared, weights=arrays_of(model.light)).save(folder)
        entries = {
            "calibration": calibration._asdict(),
            "pooling": save_embedder(config, folder / EMBEDDER_FOLDER),
        }
        about = (
            "It says whether a reply agrees with what it answers, disagrees or is neutral. Give it to "
            f"`argray score` as `--stance FOLDER`. Its light model started from `{Path(config.start).name}`, "
            f"and its embedder is `{Path(config.embedder).name}`."
        )
        if model.reader:
            model.reader.save(folder / ENCODER_FOLDER)
            entries["reader"] = {"max_tokens": config.max_tokens}
            about += f" A cross-encoder, from `{Path(config.encoder).name}`, reads every link too."
        about += (
            "\n\nIts probabilities fit the dev data's shares of the stances. "
            "Its dev scores are towards the labelled targets."
        )
        if not config.train:
            about += (
                " It was trained on argray's model-written sample, and is only good for trying the commands."
            )
        return Exported(entries, about, scores)


TASK = StanceTask
