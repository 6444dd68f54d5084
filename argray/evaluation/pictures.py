"""What a model can show of its inner workings, for the report to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class HeatMap:
    """An argument against the blocks of its context, in their order."""

    argument: str
    blocks: Sequence[str]
    similarities: Sequence[float]
    selected: Sequence[bool]


@dataclass(frozen=True)
class PairVectors:
    """The `[CLS]` vectors of pairs, one row each."""

    values: np.ndarray
    related: np.ndarray
    """Whether each pair's reply truly answers its quotation."""
