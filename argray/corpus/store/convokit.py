"""A scored folder as a ConvoKit corpus, with each message's links and arguments in its `meta`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.records import thread_key
from argray.corpus.store.tables import Row, file_rows, study_columns, table_files
from argray.files import read_table, write_json, writing

_UNKNOWN_SPEAKER = "[unknown]"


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
    links = _Lookup(table_files(out, "links"), "comment_id")
    arguments = _Lookup(table_files(out, "arguments") if "arguments" in tables else [], "message_id")
    repeat, further = _ids_repeat(table_files(out, "messages")), study_columns(out)
    for path in table_files(out, "messages"):
        threads = set(read_table(path, ["thread_id"])["thread_id"].to_pylist())
        linked, argued = links.of(threads), arguments.of(threads)
        for row in file_rows(path):
            key, created = (row["thread_id"], row["id"]), row["created"]
            prefix = f"{row['thread_id']}/" if repeat else ""
            utterance = {
                "id": prefix + row["id"],
                "conversation_id": row["thread_id"],
                "reply-to": row["parent_id"] and prefix + row["parent_id"],
                "speaker": row["author"] or _UNKNOWN_SPEAKER,
                "timestamp": int(created.timestamp()) if isinstance(created, datetime) else None,
                "text": row["text"],
                "meta": {
                    **{name: row.get(name) for name in further},
                    "links": sorted(linked.get(key, []), key=lambda link: link["reply_start"]),
                    "arguments": argued.get(key, []),
                },
                "vectors": [],
            }
            yield utterance, row["title"]


def write_convokit(out: UPath, tables: Sequence[str], folder: UPath) -> None:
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
