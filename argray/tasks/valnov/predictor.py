"""What `argray.load` returns for a validity and novelty model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from argray.corpus.read.csv_files import column_key
from argray.corpus.text.python_values import Texts, is_many, text_rows
from argray.errors import UserError
from argray.models.loaded_model import LoadedModel
from argray.tasks.valnov.data.reading import ASPECTS, ONE_CONCLUSION, TWO_CONCLUSIONS, Argument
from argray.tasks.valnov.decisions import Scorer


class Assessment(NamedTuple):
    """Two probabilities, of which one over a half means yes."""

    validity: float
    novelty: float


class Comparison(NamedTuple):
    """-1 where the first conclusion is ahead, 1 where the second is, and 0 for a tie."""

    validity: int
    novelty: int


def _columns(table: pd.DataFrame, conclusions: Sequence[str]) -> list[Texts]:
    """Return the columns of the premise, the conclusions and the topic."""
    if not isinstance(table, pd.DataFrame):
        raise UserError(f"the table must be a DataFrame, not {type(table).__name__}")
    found = {column_key(str(name)): column for name, column in table.items()}
    names = ("Premise", *conclusions)
    if absent := [name for name in names if column_key(name) not in found]:
        raise UserError(f"the table has no column called {' or '.join(absent)}; it has: {list(table)}")
    return [*(found[column_key(name)] for name in names), found.get("topic", "")]


class ValnovPredictor(LoadedModel[Scorer]):
    """Given any sequence of texts, a method returns a DataFrame of `validity` and `novelty`."""

    def assess(self, premise: Texts, conclusion: Texts, topic: Texts = "") -> Assessment | pd.DataFrame:
        """Say whether the conclusion follows from the premise, and whether it adds something to it."""
        scores, index = self._scores(premise=premise, conclusion=conclusion, topic=topic)
        found = self._opened.decisions.probabilities(scores)
        if any(map(is_many, (premise, conclusion, topic))):
            return pd.DataFrame(found, index, list(ASPECTS))
        return Assessment(*found[0].tolist())

    def compare(
        self, premise: Texts, first: Texts, second: Texts, topic: Texts = ""
    ) -> Comparison | pd.DataFrame:
        """Say which of two conclusions is more valid, and which more novel."""
        scores, index = self._scores(premise=premise, first=first, second=second, topic=topic)
        found = self._opened.decisions.preferences(scores[::2], scores[1::2])
        if any(map(is_many, (premise, first, second, topic))):
            return pd.DataFrame(found, index, list(ASPECTS))
        return Comparison(*found[0].tolist())

    def assess_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Run `assess` on the columns `premise`, `conclusion` and optionally `topic`."""
        return self.assess(*_columns(table, ONE_CONCLUSION))

    def compare_table(self, table: pd.DataFrame) -> pd.DataFrame:
        """Run `compare` on `premise`, `conclusion_1`, `conclusion_2` and optionally `topic`."""
        return self.compare(*_columns(table, TWO_CONCLUSIONS))

    def _scores(self, **columns: Texts) -> tuple[np.ndarray, pd.Index]:
        rows, index = text_rows(**columns)
        arguments = [
            Argument(topic, premise, conclusion) for premise, *drawn, topic in rows for conclusion in drawn
        ]
        return self._opened.scores(arguments), index
