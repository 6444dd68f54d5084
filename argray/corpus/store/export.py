"""A run's tables again as CSV, JSON Lines or a ConvoKit corpus, one stored file at a time."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.messages import FIRST_SCHEMA
from argray.corpus.records import thread_key
from argray.corpus.store.graphs import GRAPHS
from argray.files import read_table, write_json, writing

FORMATS = ("csv", "jsonl", "convokit", *GRAPHS)
_UNKNOWN_SPEAKER = "[unknown]"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Row = dict[str, Any]


def _files(out: UPath, table: str) -> list[UPath]:
    return sorted((out / table).glob("[!._]*.parquet"))


def _rows(path: UPath) -> Iterator[Row]:
    for batch in read_table(path).to_batches(2000):
        yield from batch.to_pylist()


def no_formula(cell: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _write_csv(files: list[UPath], path: UPath) -> None:
    columns = [name for name in read_table(files[0]).column_names if name not in ("quotes", "quoted_ids")]
    with writing(path, "utf-8-sig") as file:  # Excel needs the mark to see UTF-8
        writer = csv.writer(file)
        writer.writerow(columns)
        for source in files:
            writer.writerows([no_formula(row[name]) for name in columns] for row in _rows(source))


def _write_jsonl(files: list[UPath], path: UPath) -> None:
    with writing(path) as file:
        for source in files:
            file.writelines(orjson.dumps(row).decode() + "\n" for row in _rows(source))


class _Lookup:
    """A table's rows for some threads. Each stored file holds one range of thread keys, so few are read."""

    def __init__(self, files: list[UPath], key: str) -> None:
        self.key, self.ranges = key, {}
        for path in files:
            if threads := read_table(path, ["thread_id"])["thread_id"].unique().to_pylist():
                keys = list(map(thread_key, threads))
                self.ranges[path] = min(keys), max(keys)

    def of(self, threads: set[str]) -> dict[tuple[str, str], list[Row]]:
        keys = list(map(thread_key, threads))
        low, high = min(keys), max(keys)
        found = defaultdict(list)
        for path in (path for path, (first, last) in self.ranges.items() if first <= high and last >= low):
            for row in read_table(path, filters=[("thread_id", "in", threads)]).to_pylist():
                found[row.pop("thread_id"), row.pop(self.key)].append(row)
        return found


def _ids_repeat(files: list[UPath]) -> bool:
    """Some forums count from 1 in each thread, and ConvoKit would keep one message for each id."""
    ids = pa.chunked_array(
        [each for path in files for each in read_table(path, ["id"])["id"].chunks], pa.string()
    )
    return bool(pc.count_distinct(ids).as_py() < len(ids))


def _utterances(out: UPath, tables: Sequence[str]) -> Iterator[tuple[Row, str]]:
    """Each message as ConvoKit has it, and its title."""
    links = _Lookup(_files(out, "links"), "comment_id")
    arguments = _Lookup(_files(out, "arguments") if "arguments" in tables else [], "message_id")
    repeat = _ids_repeat(_files(out, "messages"))
    for path in _files(out, "messages"):
        threads = set(read_table(path, ["thread_id"])["thread_id"].to_pylist())
        linked, argued = links.of(threads), arguments.of(threads)
        for row in _rows(path):
            key, created = (row["thread_id"], row["id"]), row["created"]
            prefix = f"{row['thread_id']}/" if repeat else ""
            further = {name: row[name] for name in row if name not in (*FIRST_SCHEMA.names, "quoted_ids")}
            utterance = {
                "id": prefix + row["id"],
                "conversation_id": row["thread_id"],
                "reply-to": row["parent_id"] and prefix + row["parent_id"],
                "speaker": row["author"] or _UNKNOWN_SPEAKER,
                "timestamp": int(created.timestamp()) if isinstance(created, datetime) else None,
                "text": row["text"],
                "meta": {
                    **further,
                    "links": sorted(linked.get(key, []), key=lambda link: link["reply_start"]),
                    "arguments": argued.get(key, []),
                },
                "vectors": [],
            }
            yield utterance, row["title"]


def _write_convokit(out: UPath, tables: Sequence[str], folder: UPath) -> None:
    speakers: set[str] = set()
    titles: dict[str, str] = {}
    kinds: dict[str, type] = {"links": list, "arguments": list, "score": int, "deltas": int}
    with writing(folder / "utterances.jsonl") as file:
        for utterance, title in _utterances(out, tables):
            file.write(json.dumps(utterance) + "\n")  # ASCII, since ConvoKit reads in the locale's encoding
            kinds = dict.fromkeys(utterance["meta"], str) | kinds
            speakers.add(utterance["speaker"])
            thread = utterance["conversation_id"]
            titles[thread] = titles.get(thread) or title
    write_json(folder / "speakers.json", {name: {"meta": {}, "vectors": []} for name in sorted(speakers)})
    conversations = {name: {"meta": {"title": title}, "vectors": []} for name, title in titles.items()}
    write_json(folder / "conversations.json", conversations)
    write_json(folder / "corpus.json", {})
    index = {
        "utterances-index": {name: [str(kind)] for name, kind in kinds.items()},
        "speakers-index": {},
        "conversations-index": {"title": [str(str)]},
        "overall-index": {},
        "version": 1,
        "vectors": [],
    }
    write_json(folder / "index.json", index)


def export_names(formats: Iterable[str], tables: Sequence[str]) -> list[str]:
    fixed: dict[str, Iterable[str]] = {"convokit": ["convokit"], **GRAPHS}
    return [
        f"export/{name}"
        for ending in formats
        for name in fixed.get(ending, [f"{table}.{ending}" for table in tables])
    ]


def export(
    out: UPath, formats: Iterable[str], tables: Sequence[str], scored: UPath | None = None
) -> list[str]:
    """Write `export/`, and return what to announce. Graphs are of `scored`, if that is another folder."""
    written = []
    for ending in formats:
        if ending in GRAPHS:
            for name, pieces in GRAPHS[ending].items():
                with writing(out / "export" / name) as file:
                    file.writelines(pieces(scored or out))
                written.append(f"export/{name}")
            continue
        if ending == "convokit":
            _write_convokit(out, tables, out / "export" / ending)
            written.append("export/convokit/")
            continue
        for table in tables:
            if files := _files(out, table):
                (_write_csv if ending == "csv" else _write_jsonl)(files, out / "export" / f"{table}.{ending}")
        written.append(f"export/*.{ending}")
    return written
