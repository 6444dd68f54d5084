"""Metrics as a reader knows them."""

from collections.abc import Mapping
from typing import Any

from argray.report.tables import Cell, Estimate

_TITLES = {
    "p_at_1": "P@1",
    "mrr": "MRR",
    "recall_at_1": "R@1",
    "recall_at_3": "R@3",
    "valnov_f1": "Joint F1",
    "validity_f1": "Validity F1",
    "novelty_f1": "Novelty F1",
    "task_b_f1": "Task B F1",
}


def title(metric: str) -> str:
    return _TITLES.get(metric, metric.replace("_", " "))


def estimates(figures: Mapping[str, Any], metrics: list[str]) -> list[Cell]:
    return [Estimate.of(figures[name]) if name in figures else None for name in metrics]
