"""Whether a folder is a whole result of `score`, as `index` and `audit` need."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow.parquet as pq
from upath import UPath

from argray.checksums import check_intact
from argray.corpus.store.tables import table_files
from argray.errors import UserError
from argray.files import check_version, locate_input, read_json

_AGAIN = "Run its `argray score` command again, with the same --out."


def footer(file: UPath) -> pq.FileMetaData:
    with file.open("rb") as stream:
        return pq.read_metadata(stream)


def _stored(path: UPath) -> dict[str, Any]:
    found = read_json(path) if path.is_file() else None
    return found if isinstance(found, dict) else {}


def open_scored(address: str) -> tuple[UPath, dict[str, Any]]:
    """Its path and its summary."""
    path = locate_input(address)
    if not path.exists():
        raise UserError(f"{address}: no such folder")
    check_intact(path, ["messages", "sentences", "links", "summary.json"], _AGAIN)
    summary = _stored(path / "summary.json")
    if "comments_linked" not in summary:
        if _stored(path / "run.json").get("command") == "score":
            raise UserError(f"{address} is unfinished. {_AGAIN}")
        raise UserError(f"{address} is not a folder that `argray score` wrote")
    check_version(summary, path)
    counts = {
        "messages": summary["kept"],
        "sentences": summary["sentences"],
        "links": sum(summary["links"].values()),
    }
    with ThreadPoolExecutor(16) as pool:  # an object store is slow to answer
        for table, count in counts.items():
            footers = list(pool.map(footer, table_files(path, table)))
            if (rows := sum(each.num_rows for each in footers)) != count:
                raise UserError(f"{address} has {rows:,} {table}, and its summary counts {count:,}. {_AGAIN}")
            if table == "links" and any("stance" not in each.schema.names for each in footers):
                raise UserError(f"{address} has links with no stance. {_AGAIN}")
    return path, summary
