"""Assessing arguments with a trained model. No Ray."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from argray.corpus.read.csv_files import column_key
from argray.errors import UserError
from argray.files import cache_folder
from argray.inference.hardware import resolve
from argray.inference.settings import InferenceSettings
from argray.training.model_folder import open_model
from argray.valnov.data.examples import Example
from argray.valnov.data.reading import ASPECTS, ONE_CONCLUSION, TWO_CONCLUSIONS, Argument
from argray.valnov.decisions import Decisions
from argray.valnov.networks.model_files import ENCODER, frozen_part, load_trained
from argray.valnov.settings import Architecture

_HELD_AT_ONCE = 512
_BATCH = 16


class Assessment(NamedTuple):
    """Probabilities. Over one half means yes."""

    validity: float
    novelty: float


class Comparison(NamedTuple):
    """-1 where the first conclusion is ahead, 1 where the second is, and 0 for a tie."""

    validity: int
    novelty: int


def _arguments_in(table: pd.DataFrame, conclusions: Sequence[str]) -> list[Argument]:
    """Row by row. A missing value is an empty text."""
    places = {column_key(str(name)): place for place, name in enumerate(table.columns)}
    if absent := [name for name in ("Premise", *conclusions) if column_key(name) not in places]:
        raise UserError(
            f"the table has no column called {' or '.join(absent)}; it has: {list(table.columns)}"
        )

    def texts(name: str) -> list[str]:
        if column_key(name) not in places:
            return [""] * len(table)
        return ["" if pd.isna(cell) else str(cell) for cell in table.iloc[:, places[column_key(name)]]]

    rows = zip(*map(texts, ("topic", "Premise", *conclusions)), strict=True)
    return [Argument(topic, premise, each) for topic, premise, *drawn in rows for each in drawn]


class Assessor:
    """Says whether a conclusion follows from its premise (validity), and adds something to it (novelty)."""

    def __init__(self, folder: str | Path, runtime: InferenceSettings | None = None) -> None:
        runtime = runtime or InferenceSettings()
        local, manifest = open_model(folder, "valnov")
        architecture = Architecture.parse(manifest["architecture"])
        self.decisions = Decisions(**manifest["decisions"])
        self._frozen = frozen_part(local / ENCODER, manifest["encoder_hash"], architecture, runtime)
        chosen = resolve(runtime)
        torch.set_num_threads(chosen.threads or 1)
        self._trained = load_trained(local, architecture).to(chosen.device)

    def assess(self, premise: str, conclusion: str, topic: str = "") -> Assessment:
        scores = self.scores([Argument(topic, premise, conclusion)])
        return Assessment(*self.decisions.probabilities(scores)[0].tolist())

    def compare(self, premise: str, first: str, second: str, topic: str = "") -> Comparison:
        """Which of two conclusions is more valid, and which more novel."""
        one, other = self.scores([Argument(topic, premise, each) for each in (first, second)])
        return Comparison(*self.decisions.preferences(one, other).tolist())

    def assess_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """From `premise`, `conclusion` and optionally `topic`, to `validity` and `novelty` (same index)."""
        scores = self.scores(_arguments_in(table, ONE_CONCLUSION))
        return pd.DataFrame(self.decisions.probabilities(scores), table.index, list(ASPECTS))

    def compare_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """As `assess_table`, with `conclusion_1` and `conclusion_2`, and with the answers of `compare`."""
        scores = self.scores(_arguments_in(table, TWO_CONCLUSIONS))
        return pd.DataFrame(self.decisions.preferences(scores[::2], scores[1::2]), table.index, list(ASPECTS))

    @torch.no_grad()
    def scores(self, arguments: Sequence[Argument], remember: bool = False) -> np.ndarray:
        """Logits of validity and novelty. `remember` uses the disk cache of the frozen layers' outputs."""
        arguments = [argument.tidied() for argument in arguments]
        distinct = sorted(set(arguments), key=lambda each: (sum(map(len, each)), each))
        found: dict[Argument, np.ndarray] = {}
        for start in range(0, len(distinct), _HELD_AT_ONCE):
            some = distinct[start : start + _HELD_AT_ONCE]
            inputs = (
                self._frozen.inputs(some, cache_folder() / "valnov" if remember else None)
                if self._frozen
                else []
            )
            for at in range(0, len(some), _BATCH):
                batch = Example(some[at : at + _BATCH], inputs[at : at + _BATCH])
                found |= zip(batch.arguments, self._trained([batch])["scores"].cpu().numpy(), strict=True)
        return np.array([found[argument] for argument in arguments]).reshape(-1, 2)
