"""A run's tables again in the formats of `--export`, one stored file at a time."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from upath import UPath

from argray.corpus.store.convokit import write_convokit
from argray.corpus.store.graphs import GRAPHS
from argray.corpus.store.tables import file_rows, table_files
from argray.files import read_table, writing

FORMATS = ("csv", "jsonl", "convokit", "deposit", *GRAPHS)
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def no_formula(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _write_csv(files: list[UPath], path: UPath) -> None:
    columns = [name for name in read_table(files[0]).column_names if name not in ("quotes", "quoted_ids")]
    with writing(path, "utf-8-sig") as file:  # Excel needs the mark to see UTF-8
        writer = csv.writer(file)
        writer.writerow(columns)
        for source in files:
            writer.writerows([no_formula(row[name]) for name in columns] for row in file_rows(source))


def _write_jsonl(files: list[UPath], path: UPath) -> None:
    with writing(path) as file:
        for source in files:
            file.writelines(orjson.dumps(row).decode() + "\n" for row in file_rows(source))


def export_names(formats: Iterable[str], tables: Sequence[str]) -> list[str]:
    """Return the paths that exporting these tables in these formats would write."""
    fixed: dict[str, Iterable[str]] = {"convokit": ["convokit"], "deposit": ["deposit"], **GRAPHS}
    return [
        f"export/{name}"
        for ending in formats
        for name in fixed.get(ending, [f"{table}.{ending}" for table in tables])
    ]


def export(
    out: UPath, formats: Iterable[str], tables: Sequence[str], scored: UPath | None = None
) -> list[str]:
    """Write `export/`, and return what to announce. Graphs are of `scored`, if that is another folder.

    The deposit is written by `report.deposit`, since it needs the methods paragraph.
    """
    written = []
    for ending in formats:
        if ending == "deposit":
            written.append("export/deposit/")
            continue
        if ending in GRAPHS:
            for name, pieces in GRAPHS[ending].items():
                with writing(out / "export" / name) as file:
                    file.writelines(pieces(scored or out))
                written.append(f"export/{name}")
            continue
        if ending == "convokit":
            write_convokit(out, tables, out / "export" / ending)
            written.append("export/convokit/")
            continue
        for table in tables:
            if files := table_files(out, table):
                (_write_csv if ending == "csv" else _write_jsonl)(files, out / "export" / f"{table}.{ending}")
        written.append(f"export/*.{ending}")
    return written
