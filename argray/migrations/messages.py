"""What the stored messages of formats 1 and 2 lack. Nothing is written."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.privacy import PSEUDONYM, Privacy
from argray.files import names_in


def with_parent_source(table: pa.Table) -> pa.Table:
    """Add the column that format 1 lacked. That format knew only the parents that a forum gave."""
    if "parent_source" in table.column_names:
        return table
    return table.append_column("parent_source", pc.if_else(table["parent_id"].is_valid(), "given", None))


def upgraded_message(row: dict[str, Any]) -> dict[str, Any]:
    """Complete one row of format 1, which did not count deltas either."""
    return {"deltas": None, "parent_source": "given" if row["parent_id"] else None} | row


def upgraded_privacy(privacy: Privacy, authors: Iterable[str]) -> Privacy:
    """Tell from the names whether --keep-authors was given, which formats 1 and 2 did not record."""
    return privacy if any(privacy) or all(map(PSEUDONYM.fullmatch, authors)) else Privacy(keep_authors=True)


def has_unfinished_round(rounds: UPath, additions: int) -> bool:
    """Whether a run of format 1 or 2 planned a further addition of inputs, and did not end."""
    return f"r{additions:03}.plan.json" in names_in(rounds)
