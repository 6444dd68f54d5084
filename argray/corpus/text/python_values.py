"""Texts that a Python caller gives: one, a sequence of them, or a DataFrame's column."""

from collections.abc import Mapping, Set
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like, is_scalar

from argray.corpus.text.characters import storable
from argray.errors import UserError

Texts = Any
"""One text, or a list, tuple, Series or array of them."""

_BYTES = (bytes, bytearray, memoryview)


def one_text(value: object, name: str) -> str:
    """Convert a caller's value to text. A missing value is empty, and a number or date is written out."""
    if isinstance(value, _BYTES):
        raise UserError(f"{name} must be text, not bytes: decode it first")
    if not isinstance(value, str) and not is_scalar(value):
        raise UserError(f"{name} must be text, not {type(value).__name__}")
    return "" if pd.isna(value) else storable(str(value))


def is_many(value: object) -> bool:
    return is_list_like(value) and not isinstance(value, _BYTES)


def many_texts(values: Texts, name: str) -> list[str]:
    if not is_many(values) or isinstance(values, Mapping | Set) or getattr(values, "ndim", 1) != 1:
        raise UserError(f"{name} must be a list, Series or flat array of texts, not {type(values).__name__}")
    return [one_text(value, f"{name}[{place}]") for place, value in enumerate(values)]


def text_rows(**columns: Texts) -> tuple[list[tuple[str, ...]], pd.Index]:
    """Pair sequences of texts by position. A single text goes with every row.

    The index is that of the first Series, and else counts the rows.
    """
    many = {name: many_texts(values, name) for name, values in columns.items() if is_many(values)}
    count = max(map(len, many.values()), default=1)
    if any(len(texts) != count for texts in many.values()):
        lengths = ", ".join(f"{name} has {len(texts)}" for name, texts in many.items())
        raise UserError(f"the sequences differ in length: {lengths}")
    filled = [many[name] if name in many else [one_text(one, name)] * count for name, one in columns.items()]
    indexes = (values.index for values in columns.values() if isinstance(values, pd.Series))
    return list(zip(*filled, strict=True)), next(indexes, pd.RangeIndex(count))
