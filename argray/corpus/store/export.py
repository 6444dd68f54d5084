"""A run's tables again as CSV, JSON Lines or a ConvoKit corpus, one stored file at a time."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any

import orjson
from upath import UPath

from argray.corpus.records import thread_key
from argray.files import read_table, write_json

FORMATS = ("csv", "jsonl", "convokit")
_UNKNOWN_SPEAKER = "[unknown]"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Row = dict[str, Any]


@contextmanager
def _writing(path: UPath, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """The file takes its name only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("w", encoding=encoding, newline="") as file:
        yield file
    draft.fs.mv(draft.path, path.path)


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
    with _writing(path, "utf-8-sig") as file:  # Excel needs the mark to see UTF-8
        writer = csv.writer(file)
        writer.writerow(columns)
        for source in files:
            writer.writerows([no_formula(row[name]) for name in columns] for row in _rows(source))


def _write_jsonl(files: list[UPath], path: UPath) -> None:
    with _writing(path) as file:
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


def _utterances(out: UPath, tables: Sequence[str]) -> Iterator[tuple[Row, str]]:
    """Each message as ConvoKit has it, and its title."""
    links = _Lookup(_files(out, "links"), "comment_id")
    arguments = _Lookup(_files(out, "arguments") if "arguments" in tables else [], "message_id")
    for path in _files(out, "messages"):
        threads = set(read_table(path, ["thread_id"])["thread_id"].to_pylist())
        linked, argued = links.of(threads), arguments.of(threads)
        for row in _rows(path):
            key, created = (row["thread_id"], row["id"]), row["created"]
            utterance = {
                "id": row["id"],
                "conversation_id": row["thread_id"],
                "reply-to": row["parent_id"],
                "speaker": row["author"] or _UNKNOWN_SPEAKER,
                "timestamp": int(created.timestamp()) if isinstance(created, datetime) else None,
                "text": row["text"],
                "meta": {
                    "links": sorted(linked.get(key, []), key=lambda link: link["reply_start"]),
                    "arguments": argued.get(key, []),
                },
                "vectors": [],
            }
            yield utterance, row["title"]


def _write_convokit(out: UPath, tables: Sequence[str], folder: UPath) -> None:
    speakers: set[str] = set()
    titles: dict[str, str] = {}
    with _writing(folder / "utterances.jsonl") as file:
        for utterance, title in _utterances(out, tables):
            file.write(json.dumps(utterance) + "\n")  # ASCII, since ConvoKit reads in the locale's encoding
            speakers.add(utterance["speaker"])
            thread = utterance["conversation_id"]
            titles[thread] = titles.get(thread) or title
    write_json(folder / "speakers.json", {name: {"meta": {}, "vectors": []} for name in sorted(speakers)})
    conversations = {name: {"meta": {"title": title}, "vectors": []} for name, title in titles.items()}
    write_json(folder / "conversations.json", conversations)
    write_json(folder / "corpus.json", {})
    index = {
        "utterances-index": {"links": [str(list)], "arguments": [str(list)]},
        "speakers-index": {},
        "conversations-index": {"title": [str(str)]},
        "overall-index": {},
        "version": 1,
        "vectors": [],
    }
    write_json(folder / "index.json", index)


def export_names(formats: Iterable[str], tables: Sequence[str]) -> list[str]:
    return [
        f"export/{name}"
        for ending in formats
        for name in ([ending] if ending == "convokit" else [f"{table}.{ending}" for table in tables])
    ]


def export(out: UPath, formats: Iterable[str], tables: Sequence[str]) -> list[str]:
    """Write `export/`, and return what to announce."""
    written = []
    for ending in formats:
        if ending == "convokit":
            _write_convokit(out, tables, out / "export" / ending)
            written.append("export/convokit/")
            continue
        for table in tables:
            if files := _files(out, table):
                (_write_csv if ending == "csv" else _write_jsonl)(files, out / "export" / f"{table}.{ending}")
        written.append(f"export/*.{ending}")
    return written
