"""Which sentence each forum reply answers, and whether a conclusion is valid and novel.

The names here are the whole public API. The modules below them are internal.
"""

from argray.api import (
    audit,
    demo,
    evaluate,
    extract,
    index,
    ingest,
    label,
    load,
    mine,
    reproduce,
    robustness,
    score,
    search,
    train,
    tune,
)
from argray.errors import UserError

__all__ = [
    "UserError",
    "audit",
    "demo",
    "evaluate",
    "extract",
    "index",
    "ingest",
    "label",
    "load",
    "mine",
    "reproduce",
    "robustness",
    "score",
    "search",
    "train",
    "tune",
]
