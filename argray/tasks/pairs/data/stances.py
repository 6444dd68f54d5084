"""Labelled rows: stance files, and unquoted links that have a stance."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from statistics import NormalDist
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from upath import UPath

from argray import files
from argray.errors import UserError
from argray.tasks.pairs.data.reading import checked_row, is_json_lines, values_to_link
from argray.tasks.pairs.data.rows import STANCES, Stance, Unquoted

SAMPLE = files.SAMPLE / "stance.jsonl"

_RATING_CUT = NormalDist(1.0, 0.7)
"""A rating is a mean over a few people, so one near the cut might have fallen on its other side."""

_Probability = Annotated[float, Field(ge=0, le=1)]


def _tidied(label: object) -> str | None:
    return None if label is None else str(label).strip().lower() or None


_Label = Annotated[Stance | None, BeforeValidator(_tidied)]


class StanceRow(BaseModel):
    """A reply, and the passage that it answers."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str
    thread: str
    forum: str | None = None
    quotation: str
    reply: str
    stance: _Label = None
    rating: Annotated[float, Field(ge=-5, le=5)] | None = None
    """People's mean rating, from -5 for disagreement to 5 for agreement."""
    p_agree: _Probability | None = None
    p_disagree: _Probability | None = None
    """A teacher's probabilities. Training learns from these in place of the label."""

    @property
    def group(self) -> str:
        """Return the row's thread, by which training and dev data are kept apart."""
        return self.thread

    @property
    def texts(self) -> tuple[str, ...]:
        return self.quotation, self.reply

    @model_validator(mode="after")
    def _probabilities_are_whole(self) -> Self:
        """Refuse `p_agree` and `p_disagree` unless they come together and add up to at most 1."""
        if (self.p_agree is None) != (self.p_disagree is None):
            raise ValueError("p_agree and p_disagree come together")
        if (self.p_agree or 0) + (self.p_disagree or 0) > 1.001:
            raise ValueError("p_agree and p_disagree add up to more than 1")
        return self


class LinkedRow(Unquoted):
    """An unquoted link, whose stance is checked."""

    stance: _Label = None


Row = StanceRow | LinkedRow


def labelled_stances(row: StanceRow | Unquoted) -> np.ndarray:
    """Return the probability that a row gives each of `STANCES`. All are 0 if it has no stance."""
    probabilities = np.array([row.stance == stance for stance in STANCES], dtype=float)
    if isinstance(row, StanceRow) and row.p_agree is not None and row.p_disagree is not None:
        return np.array([row.p_agree, row.p_disagree, max(0, 1 - row.p_agree - row.p_disagree)])
    if isinstance(row, StanceRow) and row.rating is not None:
        sides = [_RATING_CUT.cdf(row.rating), _RATING_CUT.cdf(-row.rating)]
        return 0.1 * probabilities + 0.9 * np.array([*sides, 1 - sum(sides)])
    return probabilities


def log_priors(labels: Iterable[tuple[str, Sequence[float] | np.ndarray]]) -> dict[str, np.ndarray]:
    """Return the logarithm of each stance's share in each source, given each label with its source.

    Training adds it to the logits, so that the network need not learn it from a source's topics.
    """
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.ones(3))
    for source, probabilities in labels:
        totals[source] += probabilities
    return {source: np.log(total / total.sum()).astype(np.float32) for source, total in totals.items()}


def _kind(value: Any) -> type[Row] | None:
    """Tell a JSON row's type from its fields, or return None if it is no stance data."""
    if not isinstance(value, dict) or value.keys() & {"candidates", "quoted_span"}:
        return None
    if value.keys() & {"scope", "target_spans"} and "reply_span" in value:
        return LinkedRow
    return StanceRow if value.keys() & {"quotation", "reply"} else None


def kind_of_file(path: UPath, encoding: str = "utf-8") -> type[Row] | None:
    """Return the kind of the file's first row, or None for data of another task."""
    if not is_json_lines(path, encoding):
        return None
    with closing(value for _, value in values_to_link(path, encoding)) as values:
        return _kind(next(values, None))


def read_rows(path: UPath, encoding: str = "utf-8") -> list[Any]:
    """Read a file of stance rows or of unquoted links. A row with no id gets its line's number.

    One with no thread has a hash of its texts, so that it is known again in another file.
    """
    if not (kind := kind_of_file(path, encoding)):
        raise UserError(
            f"{path}: expected JSON Lines of stance data (quotation, reply, stance), "
            "or of unquoted links with a stance"
        )
    rows = []
    for number, value in values_to_link(path, encoding):
        if not isinstance(value, dict):
            raise UserError(f"{path}, line {number}: expected a JSON object")
        texts = [value.get(name) for name in ("quotation", "reply", "parent", "comment")]
        defaults = {"id": number, "thread": files.digest_value(texts)}
        missing = {name: default for name, default in defaults.items() if value.get(name) is None}
        rows.append(checked_row(kind, value | missing, f"{path}, line {number}"))
    return rows
