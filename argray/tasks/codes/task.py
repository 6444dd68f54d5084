"""The codes model, as the training loop sees it.

A hundred labels leave none to spare for dev data. So the heads are cross-validated: each row calibrates them
through the fold that has not learnt it, and the model is the mean of the folds.
"""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.model_selection import GroupKFold
from torch import Tensor

from argray.codebook import Codebook
from argray.errors import UserError
from argray.files import SAMPLE, digest_value, locate_input, read_json
from argray.models.builtins import BUILTIN_NAME
from argray.models.cross_encoder import CrossEncoder
from argray.models.settings import InferenceSettings
from argray.models.tokens import Pair
from argray.models.weights import save_arrays
from argray.tasks.codes.evaluation import CodesNoiser
from argray.tasks.codes.features import FeatureEncoder, pieces_of
from argray.tasks.codes.heads import BLANK, HEADS_FILE, Calibration, columns_of
from argray.tasks.codes.metrics import codes_scores, labels_of
from argray.tasks.codes.network import CodesNetwork, Example, Scaler
from argray.tasks.codes.rows import CodedRow, merged, read_rows
from argray.tasks.codes.settings import WORKED_CODEBOOK, TrainCodesConfig
from argray.tasks.pairs.model import ENCODER_FOLDER, encoder_hash
from argray.tasks.pairs.reader.reader import BUILTIN
from argray.training.batches import of_like_size
from argray.training.mapper import Mapper
from argray.training.seen import Seen
from argray.training.split import TrainDevSplit, split_rows
from argray.training.task import Exported, Inventory, Outputs, Prepared, Task, Weights

FOLDS = 5
_FEW = 10
"""The user is warned of an answer that has fewer labels than this."""
_HEAD_UPDATES = 300
_ROWS_A_SHARD = 128


def _feature_worker(
    encoder: str | Path, runtime: InferenceSettings, max_tokens: int
) -> Callable[[tuple[int, Sequence[Pair]]], np.ndarray]:
    opened = FeatureEncoder(encoder, runtime, max_tokens)
    return lambda shard: opened.features(shard[1]).astype(np.float16)


def _folds(rows: Sequence[CodedRow]) -> list[int]:
    """Give each row a fold. A thread stays in one, unless there are fewer threads than folds."""
    threads, folds = [row.thread for row in rows], np.empty(len(rows), int)
    groups = threads if len(set(threads)) >= FOLDS else np.arange(len(rows))
    for fold, (_, own) in enumerate(GroupKFold(FOLDS).split(threads, groups=groups)):
        folds[own] = fold
    return folds.tolist()


class CodesTask(Task[TrainCodesConfig, Example]):
    metric = "codes_f1"

    @functools.cached_property
    def codebook(self) -> Codebook:
        config = self.config
        if config.codebook or not config.train:
            return Codebook.read(config.codebook or WORKED_CODEBOOK, config.encoding)
        for name in ("summary.json", "metrics.json"):
            with suppress(FileNotFoundError, LookupError, TypeError, UserError):
                recorded = read_json(locate_input(config.train[0]).parent / name)["codebook"]
                return Codebook.from_dict(recorded["codes"])
        raise UserError(f"{config.train[0]}: give the --codebook that these labels follow")

    def _read(self, files: Sequence[str]) -> list[CodedRow]:
        found = []
        for file in files:
            rows = read_rows(locate_input(file), self.config.encoding)
            if not any(row.codes for row in rows.values()):
                raise UserError(
                    f"{file}: no row has a code. `audit` and `label` ask for them with --codebook."
                )
            found += [row.checked(self.codebook, where) for where, row in rows.items()]
        return merged(found)

    @functools.cached_property
    def split(self) -> TrainDevSplit[CodedRow]:
        """The training rows, and any given dev rows. With none, the folds stand in for them."""
        train, dev = map(self._read, (self.config.train or [str(SAMPLE / "codes.jsonl")], self.config.dev))
        if len(train) < FOLDS:
            raise UserError(f"only {len(train)} row(s) have a code. Label a hundred or more.")
        return split_rows(train, dev, self.group_name) if dev else TrainDevSplit(train, [])

    @functools.cached_property
    def _counted(self) -> Counter[tuple[str, str]]:
        return Counter(label for row in self.split.train for label in row.codes.items())

    @property
    def codes(self) -> Codebook:
        """The codes that are trained: all but those that every row leaves blank."""
        labelled = {name for name, _ in self._counted}
        return Codebook({name: code for name, code in self.codebook.items() if name in labelled})

    def _warnings(self) -> Iterator[str]:
        for name in (name for name in self.codebook if name not in self.codes):
            yield f"Warning: no training row has {name}, so the model leaves that code out."
        for name, code in self.codes.items():
            if few := [
                f"{a} ({self._counted[name, a]})" for a in code.answers if self._counted[name, a] < _FEW
            ]:
                yield f"Warning: {name} has too few labels to learn these answers well: {', '.join(few)}."

    def inventory(self) -> Inventory:
        split = self.split
        CodesNoiser().training_conditions(self.config.noise)
        hashes = {
            "codebook": digest_value([self.codebook.digest, self.codebook.in_words()]),
            "training data": digest_value([row.model_dump() for row in split.train]),
            "dev data": digest_value([row.model_dump() for row in split.dev]),
            "encoder": encoder_hash(self.config.encoder),
        }
        seen = Seen.of(self.group_name, split.train, split.dev or split.train)
        return Inventory(hashes, seen, dev_left_out=split.left_out, notes=(*split.notes, *self._warnings()))

    def prepared_from(self) -> dict[str, Any]:
        names = {"max_tokens", "precision", "noise", *["seed"] * bool(self.config.noise)}
        return self.config.model_dump(include=names)

    @property
    def _checkpoint(self) -> str | Path:
        return BUILTIN if self.config.encoder == BUILTIN_NAME else self.config.encoder

    def prepare(self, mapper: Mapper, cache: Path) -> Prepared[Example]:
        """Run the frozen encoder over each row, once for every epoch, fold and trial."""
        config, train, dev = self.config, self.split.train, self.split.dev
        rows = [CodesNoiser().training_row(row, config.noise, config.seed) for row in train] + dev
        pairs = [(row.quotation, row.reply) for row in rows]
        runtime = InferenceSettings(
            device=config.device, threads=config.threads or 1, precision=config.precision
        )
        shards = [
            (start, pairs[start : start + _ROWS_A_SHARD]) for start in range(0, len(pairs), _ROWS_A_SHARD)
        ]
        found = mapper(
            functools.partial(_feature_worker, self._checkpoint, runtime, config.max_tokens), shards
        )
        features = np.concatenate([part for _, part in sorted(found, key=lambda done: done[0][0])])
        folds = [-1] * len(train) + [0] * len(dev) if dev else _folds(train)
        labels = labels_of((row.codes for row in rows), self.codes)
        examples = list(map(Example, (pieces_of(*pair) for pair in pairs), features, labels, folds))
        held = [example for example in examples if example.fold >= 0]
        return Prepared(examples[: len(train)], held, Scaler.fitted(features[: len(train)]))

    def phases(self) -> Sequence["CodesTask"]:
        if not self.config.lora_rank:
            return [self]
        heads = CodesTask(self.config.for_heads())
        heads.name = "Heads"
        return [heads, self]

    def examples(self, prepared: Prepared[Example], weights: Weights) -> Prepared[Example]:
        """All folds would share the adapters, so with those the first fold is the only dev data."""
        if not self.config.lora_rank:
            return prepared
        train, dev = [e for e in prepared.train if e.fold != 0], [e for e in prepared.dev if e.fold == 0]
        return Prepared(train, dev, prepared.shared)

    def _encoder(self) -> CrossEncoder:
        names = {"max_tokens", *["lora_rank", "frozen_layers"] * bool(self.config.lora_rank)}
        return CrossEncoder(
            self._checkpoint, dropout=0, all_tokens=True, **self.config.model_dump(include=names)
        )

    def _counts(self, examples: Sequence[Example]) -> list[np.ndarray]:
        """Count the labels of each code's answers."""
        labels = np.array([example.labels for example in examples]).T
        return [
            np.bincount(own[own != BLANK], minlength=len(code.answers))
            for own, code in zip(labels, self.codes.values(), strict=True)
        ]

    def build(self, prepared: Prepared[Example]) -> CodesNetwork:
        folds = 1 if any(example.fold < 0 for example in prepared.train) else FOLDS
        encoder, counts = self._encoder() if self.config.lora_rank else None, self._counts(prepared.train)
        return CodesNetwork(prepared.shared, np.concatenate(counts), folds, len(prepared.train), encoder)

    def cost(self, example: Example) -> float:
        return 1 + sum(len(piece) for side in example.pieces for piece in side) * bool(self.config.lora_rank)

    def batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[int]]:
        if self.config.lora_rank:
            sizes = list(map(self.cost, examples))
            return of_like_size(random.permutation(len(examples)), sizes, self.config.batch_size, random)
        batches, count = list[list[int]](), -(-len(examples) // self.config.batch_size)
        while len(batches) < _HEAD_UPDATES:
            batches += [part.tolist() for part in np.array_split(random.permutation(len(examples)), count)]
        return batches

    def loss(self, model: CodesNetwork, outputs: Outputs, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Return the cross-entropy of each fold's heads on the other folds' rows, with the penalty."""
        logits, labels = outputs["logits"], np.array([example.labels for example in examples])
        own = np.array([example.fold for example in examples])[:, None] == np.arange(model.folds)
        wanted = torch.tensor(np.where(own[:, None], BLANK, labels[:, :, None]), device=logits.device)
        cross_entropy = functools.partial(
            torch.nn.functional.cross_entropy, ignore_index=BLANK, reduction="sum"
        )
        fit = sum(
            cross_entropy(logits[:, :, columns].transpose(1, 2), wanted[:, place])
            for place, columns in enumerate(columns_of(self.codes))
        )
        penalty = self.config.penalty * model.penalty()
        return {"loss": (fit / len(examples) + penalty / model.rows) / model.folds}

    def calibrated(
        self, outputs: Outputs, prepared: Prepared[Example]
    ) -> tuple[Calibration, dict[str, float]]:
        """Fit the calibration to the held-out logits, and return it with their metrics."""
        codes, labels = self.codes, np.array([example.labels for example in prepared.dev])
        logits = outputs["logits"].double().numpy()[np.arange(len(labels)), [e.fold for e in prepared.dev]]
        shares = np.concatenate([counts / max(1, counts.sum()) for counts in self._counts(prepared.train)])
        calibration = Calibration.fitted(codes, logits, labels, shares)
        said = np.array(list(calibration(codes, logits))).transpose(2, 0, 1)
        return calibration, codes_scores(np.dstack([labels, said]), codes)

    def measure(self, outputs: Outputs, prepared: Prepared[Example]) -> dict[str, float]:
        return self.calibrated(outputs, prepared)[1]

    def export(
        self, model: CodesNetwork, outputs: Outputs, prepared: Prepared[Example], folder: Path
    ) -> Exported:
        config, (calibration, scores) = self.config, self.calibrated(outputs, prepared)
        save_arrays(folder / HEADS_FILE, model.arrays() | calibration._asdict())
        (model.encoder or self._encoder()).save(folder / ENCODER_FOLDER)
        labellers = Counter(row.labeller or "unmarked" for row in self.split.train)
        entries = {
            "trained_codes": list(self.codes),
            "labellers": dict(labellers),
            "max_tokens": config.max_tokens,
        }
        about = (
            "It answers these codes for a paragraph and its target. Give it to `argray score` as "
            f"`--codes FOLDER`.\n\n```\n{self.codes.in_words()}\n```\n\nIts encoder is "
            f"`{Path(config.encoder).name}`{', with adapters' * bool(config.lora_rank)}. "
            "Its rows by labeller are "
            f"{', '.join(f'{name} {count:,}' for name, count in labellers.items())}, and it repeats their "
            "labellers' errors. Each answer is chosen about as often as it was labelled."
        )
        if not config.train:
            about += (
                " It was trained on argray's model-written sample, and is only good for trying the commands."
            )
        return Exported(self.codebook.record() | entries, about, scores)


TASK = CodesTask
