"""Sorting links into groups by a column of their reply's message."""

import numpy as np
import pandas as pd
from pandas.api import types

from argray.errors import UserError

MISSING = "(missing)"
_MOST_VALUES = 12
"""Numbers and times of more values than this are put in ranges."""
_PERIODS = {"day": "D", "month": "M", "year": "Y"}


def _by_time(values: pd.Series, period: str, asked: str) -> pd.Categorical:
    if period and period not in _PERIODS:
        raise UserError(f"{asked}: times are grouped by {', '.join(_PERIODS)}")
    for name in [period] if period else _PERIODS:
        groups = pd.Categorical(values.dt.tz_localize(None).dt.to_period(_PERIODS[name]))
        if len(groups.categories) <= _MOST_VALUES:
            break
    return groups.rename_categories(str)


def _by_number(values: pd.Series, cuts: str, asked: str) -> pd.Categorical:
    try:
        values = pd.to_numeric(values).astype(float)
        starts = sorted({float(cut) for cut in cuts.split(",")}) if cuts else []
        if not np.isfinite(starts).all():
            raise ValueError
    except (TypeError, ValueError):
        raise UserError(f"{asked}: the column must hold numbers, and the cuts be such as 2,10") from None
    known = values.dropna()
    if cuts:
        place = np.searchsorted(starts, values, side="right")
    else:
        ends = known.unique() if known.nunique() <= _MOST_VALUES else known.quantile([0.25, 0.5, 0.75])
        place = np.searchsorted(np.unique(ends), values)
    groups = pd.Categorical(np.where(values.isna(), np.nan, place))
    ranges = values.groupby(groups, observed=True).agg(["min", "max"]).to_numpy()
    names = (" to ".join(dict.fromkeys(f"{end:.15g}" for end in bounds)) for bounds in ranges)
    return groups.rename_categories([name.replace("-", "−") for name in names])  # a hyphen starts a formula


def grouped(values: pd.Series, cuts: str, asked: str) -> pd.Categorical:
    """Put each value in a named group: by period, by range or by itself. `cuts` sets the boundaries."""
    if types.is_datetime64_any_dtype(values):
        groups = _by_time(values, cuts, asked)
    elif cuts or (types.is_numeric_dtype(values) and not types.is_bool_dtype(values)):
        groups = _by_number(values, cuts, asked)
    else:
        groups = pd.Categorical(values.map(str, na_action="ignore").where(values != ""))
    if groups.isna().any():
        groups = groups.set_categories(list(dict.fromkeys([*groups.categories, MISSING]))).fillna(MISSING)
    return groups
