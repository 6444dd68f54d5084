"""Whether a folder is a whole result of `score`, as `index` and `audit` need."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from upath import UPath

from argray.checksums import check_intact, json_if_intact
from argray.concurrency import map_in_threads
from argray.corpus import comments
from argray.corpus.store.tables import footer, read_whole, table_files
from argray.errors import UserError
from argray.files import check_version, locate_input

SCORE_AGAIN = "Run its `argray score` command again, with the same --out."


def open_scored(address: str) -> tuple[UPath, dict[str, Any]]:
    """Check that a folder is a whole result of `score`, and return its path and its summary."""
    path = locate_input(address)
    if not path.exists():
        raise UserError(f"{address}: no such folder")
    check_intact(path, ["messages", "sentences", "links", "summary.json"], SCORE_AGAIN)
    summary = json_if_intact(path / "summary.json")
    if "comments_linked" not in summary:
        if json_if_intact(path / "run.json").get("command") == "score":
            raise UserError(f"{address} is unfinished. {SCORE_AGAIN}")
        raise UserError(f"{address} is not a folder that `argray score` wrote")
    check_version(summary, path)
    counts = {
        "messages": summary["kept"],
        "sentences": summary["sentences"],
        "links": sum(summary["links"].values()),
    }
    for table, count in counts.items():
        footers = list(map_in_threads(footer, table_files(path, table)))
        if (rows := sum(metadata.num_rows for metadata in footers)) != count:
            raise UserError(
                f"{address} has {rows:,} {table}, and its summary counts {count:,}. {SCORE_AGAIN}"
            )
        if table == "links" and any("stance" not in metadata.schema.names for metadata in footers):
            raise UserError(f"{address} has links with no stance. {SCORE_AGAIN}")
    return path, summary


def read_comments(path: UPath, summary: Mapping[str, Any]) -> pa.Table:
    """Read `comments/`, or work it out for a folder that an earlier release scored."""
    if "comments" in summary:
        check_intact(path, ["comments"], SCORE_AGAIN)
        return read_whole(path, "comments", comments.SCHEMA.names)
    messages = read_whole(path, "messages", comments.MESSAGE_COLUMNS)
    return comments.comment_table(messages, messages, read_whole(path, "links", comments.LINK_COLUMNS))
