"""An epoch of the cross-encoder of pairs, against `transformers.Trainer` with the same layers frozen."""

import functools
from dataclasses import replace
from typing import Any

import torch
import transformers

from argray.models.adapters import freeze
from argray.models.checkpoint import find_checkpoint, load_pretrained
from argray.tasks.pairs.cross_encoder import losses
from argray.tasks.pairs.cross_encoder.examples import Group
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.tasks.pairs.task import PairTask
from argray.training.cache import prepare_once
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.task import Prepared, Weights
from benchmarks.papers import some_rows
from benchmarks.speed.race import FLOATS, Track, timed

_ON_GPU = torch.cuda.is_available()


class _CrossEncoderOnly(PairTask):
    """It is given the cross-encoder's examples ready made, as the rivals are."""

    def phases(self) -> list[PairTask]:
        return [self]

    def examples(self, prepared: Prepared[Any], weights: Weights) -> Prepared[Group]:
        return prepared


def _ours(config: TrainPairsConfig, prepared: Prepared[Group]) -> float:
    return timed(
        Trainer(_CrossEncoderOnly(config), prepared, torch.device("cuda" if _ON_GPU else "cpu")).fit
    )()


def _theirs(track: Track, config: TrainPairsConfig, groups: list[Group], order: str) -> float:
    """Its texts are tokenised before the clock starts."""
    folder, no_dropout = (
        find_checkpoint(config.encoder),
        ("hidden_dropout_prob", "attention_probs_dropout_prob"),
    )
    tokenizer = load_pretrained("AutoTokenizer", folder)
    model = load_pretrained("AutoModelForSequenceClassification", folder, **dict.fromkeys(no_dropout, 0))
    freeze(model.base_model, config.frozen_layers)
    rows = []
    for group in groups:
        pairs = [tokenizer(*pair, truncation=True, max_length=config.max_tokens) for pair in group.pairs]
        rows.append({"pairs": pairs, "group": group, "input_ids": max((p.input_ids for p in pairs), key=len)})

    def collate(some: list[dict[str, Any]]) -> dict[str, Any]:
        labels = [[*zip(row["group"].priors, row["group"].right, strict=True)] for row in some]
        padded = tokenizer.pad([pair for row in some for pair in row["pairs"]], return_tensors="pt")
        return {**padded, "labels": [torch.tensor(label) for label in labels]}

    def loss(outputs: Any, labels: list[torch.Tensor], **_: Any) -> torch.Tensor:
        priors, right = torch.cat(labels).T
        return losses.listwise(priors + outputs.logits[:, 0], right.bool(), [len(label) for label in labels])

    arguments = transformers.TrainingArguments(
        str(track.scratch),
        num_train_epochs=1,
        per_device_train_batch_size=config.batch_size,
        train_sampling_strategy=order,
        bf16=config.precision == "bf16",
        use_cpu=not _ON_GPU,
        save_strategy="no",
        remove_unused_columns=False,
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, arguments, collate, rows, compute_loss_func=loss)
    trainer.remove_callback(transformers.PrinterCallback)
    return timed(trainer.train)()


def training(track: Track) -> None:
    source = str(track.data / "cmv-pairs/train.jsonl.gz")
    settings = {
        "train": some_rows([source], int(130 * track.scale), track.scratch / "train.jsonl"),
        "reads": "pairs",
    }
    task = PairTask(TrainPairsConfig.parse(settings | {"threads": torch.get_num_threads()}))
    prepared = task.examples(prepare_once(task, task.inventory(), map_here, track.scratch / "cache"), {})
    prepared = replace(prepared, dev=prepared.dev[:1])
    for precision in FLOATS:
        config = TrainPairsConfig.parse(settings | {"precision": precision})
        theirs = functools.partial(_theirs, track, config, list(prepared.train))
        rivals = {
            f"argray in {precision}": functools.partial(_ours, config, prepared),
            "Trainer with dynamic padding": functools.partial(theirs, "random"),
            "Trainer, grouping by length too": functools.partial(theirs, "group_by_length"),
        }
        track.race(len(prepared.train), "lists", rivals)
