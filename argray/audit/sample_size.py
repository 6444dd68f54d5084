"""How many more labels would narrow a share's interval to a given width.

The squared width has a part that falls with the number of labels, and a floor that stays when every link is
labelled, since the threads are a sample too. The floor is taken from the model's own answers.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from argray.audit.shares import LabelledSample, ThreadTotals, estimate
from argray.audit.study import Study

Json = dict[str, Any]


def more_labels(now: float, floor: float, wanted: float, labelled: int, links: int) -> int | None:
    """Return the labels to add, rounded up to tens, or None if labelling every link would not do."""
    if now <= wanted:
        return 0
    if floor >= wanted or labelled >= links:
        return None
    left = (wanted**2 - floor**2) / (now**2 - floor**2)
    needed = 1 / (1 / links + left * (1 / labelled - 1 / links))
    return min(links - labelled, 10 * math.ceil((needed - labelled) / 10))


def _floors(study: Study, name: str, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the widths that these links' shares would have with a label for each."""
    if name not in study.predicted:
        return 2 * 1.96 * np.sqrt(values * (1 - values) / len(rows))
    said = np.eye(len(values))[study.predicted[name].cat.codes.to_numpy()[rows]]
    thread, weight = pd.factorize(study.links.thread.to_numpy()[rows])[0], study.links.weight.to_numpy()[rows]
    totals = ThreadTotals.of(said, thread, thread.max() + 1, weight)
    return estimate(LabelledSample(said, said, thread, weight), totals).width_K


def labels_needed(study: Study, result: Json, groupings: Mapping[str, pd.Categorical], width: float) -> Json:
    """Say for each share, of all links and of each group, how many labels the same draw should add."""

    def of_part(figures: Json, rows: np.ndarray) -> Json:
        found = {}
        for name, indicators in study.indicators.items():
            shares = {key: figures["metrics"].get(key) for key in map("share_{}".format, indicators)}
            if not all(shares.values()):
                continue
            labelled = study.labels[name].dropna().index.nunique()
            floors = _floors(study, name, rows, np.array([share["value"] for share in shares.values()]))
            for (key, share), floor in zip(shares.items(), floors.tolist(), strict=True):
                now = share["high"] - share["low"]
                more = more_labels(now, floor, width, labelled, len(study.links))
                found[key] = {"now": now, "floor": min(floor, now), "more": more}
        return found

    by = {}
    for column, groups in groupings.items():
        parts = pd.Series(groups).groupby(groups, observed=True).indices
        by[column] = {
            group: of_part(figures, parts[group]) for group, figures in result["by"][column].items()
        }
    return {"width": width, "shares": of_part(result, np.arange(len(study.links))), "by": by}
