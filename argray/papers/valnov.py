"""The table and claims of Alshomary and Stahl (2022), on validity and novelty."""

from collections.abc import Sequence
from typing import Any

from argray.papers.paper import CHARACTERS_A_TOKEN, Claim, Paper, Row
from argray.tasks.valnov.settings import TrainValnovConfig

_PLAIN, _SINGLE, _MULTI, _OVER = "No NLI", "NLI", "NLI, multitask", ", oversampled"
_MODELS = {
    _PLAIN: ({"nli": False, "multitask": False}, (9, 28, 36), (13, 28, 52)),
    _SINGLE: ({"multitask": False}, (15, 52, 35), (33, 52, 64)),
    _MULTI: ({}, (42, 71, 60), (32, 71, 46)),
}
"""Each model's settings, and the paper's figures without and with oversampling."""
_LAST_LAYER = 0.2
"""About the share of an encoder's work that is left when the layers under its last are cached."""


def _rows(config: TrainValnovConfig) -> list[Row]:
    return [
        Row("task-a", name + _OVER * oversample, settings | {"oversample": oversample}, figures[oversample])
        for oversample in (False, True)
        for name, (settings, *figures) in _MODELS.items()
    ]


def _tokens(config: TrainValnovConfig, rows: Sequence[Any]) -> float:
    tokens = (min(config.max_tokens, len("".join(row.arguments[0])) / CHARACTERS_A_TOKEN) for row in rows)
    passes = (2.7 if config.oversample else 2) * (1 + config.multitask)  # for both aspects and both networks
    return sum(tokens) * passes * (_LAST_LAYER if config.last_layer_only else 1)


PAPER = Paper(
    citation="Alshomary and Stahl, 2022",
    data="ValNov task A",
    file_stem="TaskA_{}",
    sizes=(952, 520),
    metrics=("valnov_f1", "validity_f1", "novelty_f1"),
    captions={"task-a": "Macro-F1 on task A"},
    rows=_rows,
    claims=[
        Claim("Starting from NLI helps", _SINGLE, _PLAIN),
        Claim("Starting from NLI helps with oversampling", _SINGLE + _OVER, _PLAIN + _OVER),
        Claim("Multitask training helps", _MULTI, _SINGLE),
        Claim("Oversampling helps a single task", _SINGLE + _OVER, _SINGLE),
        Claim("Oversampling harms multitask training", _MULTI, _MULTI + _OVER),
    ],
    departures=[
        "The validity model and the novelty model train side by side, on the same batches.",
        "Heads first read contradiction as invalid and neutral as novel. The authors' start is unknown.",
        "A borderline row is left out of its aspect's score and of the joint one.",
    ],
    tokens=_tokens,
    pictures={},
)
