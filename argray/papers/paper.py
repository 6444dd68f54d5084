"""What `reproduce` needs to know about a paper."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Row(NamedTuple):
    """A row of a paper's table, or a point of one of its curves."""

    table: str
    name: str
    settings: Mapping[str, Any] | None
    """How its training differs from the preset. None is the random baseline, which needs none."""
    reported: Sequence[float] = ()
    """The paper's figures in percent, for as many of its `metrics` as it gives."""
    noise: Sequence[str] = ("clean",)
    """The conditions of the test data. A row's marks are their mean."""


class Claim(NamedTuple):
    """The paper finds that the row `better` beats the row `worse` on its first metric."""

    text: str
    better: str
    worse: str


@dataclass(frozen=True)
class Paper:
    citation: str
    data: str
    """The name of the benchmark that its files must be read as."""
    file_stem: str
    """A file's name without its suffixes, with `{}` for train, dev or test."""
    sizes: tuple[int, int]
    """The paper's number of training and dev rows together, and of test rows."""
    metrics: Sequence[str]
    captions: Mapping[str, str]
    """The caption of each table, under its name."""
    rows: Callable[[Any], list[Row]]
    """The rows for a config, whose size decides the points of a curve."""
    claims: Sequence[Claim]
    departures: Sequence[str]
    """Where argray differs from the paper under any settings."""
    tokens: Callable[[Any, Sequence[Any]], float]
    """About how many tokens the whole encoder reads in an epoch of these rows, under this config."""
    pictures: Mapping[str, Sequence[str]]
    """For each t-SNE plot, the rows whose model it may show, in order of preference."""


CHARACTERS_A_TOKEN = 4.5
