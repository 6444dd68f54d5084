"""A scored folder as a ConvoKit corpus, with each message's links and arguments in its `meta`.

ConvoKit's tree methods need each conversation to have one root, every parent, and times that can be sorted.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus.ancestry import in_cycles
from argray.corpus.store.tables import Lookup, Row, file_rows, study_columns, table_files
from argray.files import read_table, write_json, writing

_UNKNOWN_SPEAKER = "[unknown]"
_UNKNOWN_PARENT = "[unknown parent]"
_TREE_COLUMNS = ["thread_id", "id", "parent_id", "kind", "created"]


def _shared_ids(files: list[UPath]) -> tuple[bool, set[str]]:
    """Whether threads share ids of messages, and the ids that more than one thread holds or answers.

    Some forums count from 1 in each thread, and ConvoKit would keep one message for each id.
    """
    if not files:
        return False, set()
    messages = pa.concat_tables(read_table(path, ["thread_id", "id", "parent_id"]) for path in files)
    if pc.count_distinct(messages["id"]).as_py() < len(messages):
        return True, set()
    uses = pa.concat_tables(
        pa.table({"thread_id": messages["thread_id"], "id": messages[name]}) for name in ("id", "parent_id")
    )
    counts = uses.drop_null().group_by("id").aggregate([("thread_id", "count_distinct")])
    return False, set(counts.filter(pc.field("thread_id_count_distinct") > 1)["id"].to_pylist())


def _tree(thread: str, messages: Sequence[Row]) -> dict[str, str | None]:
    """Return the parent of each message and each placeholder, such that they form one tree.

    A placeholder stands for a parent that was not kept, so no message seems to answer one that it did not.
    """
    parents = {message["id"]: message["parent_id"] for message in messages}
    parents |= dict.fromkeys(in_cycles(parents))
    absent = sorted(set(parents.values()) - parents.keys() - {None})
    tops = [name for name, parent in parents.items() if parent is None]
    posts = [message["id"] for message in messages if message["kind"] == "post" and not message["parent_id"]]
    candidates = posts, [thread] if thread in absent else [], tops + absent, [_UNKNOWN_PARENT]
    root = next(some[0] for some in candidates if len(some) == 1)
    if strays := set(tops) - {root}:
        parents |= dict.fromkeys(strays, _UNKNOWN_PARENT) | {_UNKNOWN_PARENT: root}
    return parents | dict.fromkeys(absent, root) | {root: None}


def _timestamp(message: Row) -> int:
    return int(message["created"].timestamp()) if message["created"] else 0


def _placeholder_times(messages: Sequence[Row], parents: Mapping[str, str | None]) -> dict[str, int]:
    """Give a placeholder the time of its first reply, and a root that of the thread's first message."""
    times = dict.fromkeys(sorted(parents.keys() - {message["id"] for message in messages}), 0)
    for message in sorted(messages, key=_timestamp, reverse=True):
        above = parents[message["id"]]
        while above in times:
            times[above], above = _timestamp(message), parents[above]
    return times


def _utterances(out: UPath, tables: Sequence[str]) -> Iterator[tuple[Row, str]]:
    """Yield each message and placeholder as a ConvoKit utterance, with its title."""
    files, further = table_files(out, "messages"), study_columns(out)
    outlines, links = Lookup(files, _TREE_COLUMNS), Lookup(table_files(out, "links"))
    arguments = Lookup(table_files(out, "arguments") if "arguments" in tables else [])
    codes = Lookup(table_files(out, "codes") if "codes" in tables else [])
    (repeat, shared), begun = _shared_ids(files), set[str]()
    for path in files:
        threads = set(read_table(path, ["thread_id"])["thread_id"].to_pylist())
        linked, argued = links.of(threads, "comment_id"), arguments.of(threads, "message_id")
        coded = codes.of(threads, "link_id")
        for (thread, _), its in linked.items() if coded else ():
            for link in its:
                link["codes"] = coded.get((thread, link["id"]), [])
        trees, times = {}, {}
        for (thread,), messages in outlines.of(threads).items():
            trees[thread] = _tree(thread, messages)
            times[thread] = _placeholder_times(messages, trees[thread])
        placeholders = [
            {"thread_id": thread, "id": name} for thread in sorted(threads - begun) for name in times[thread]
        ]
        begun |= threads
        for row in chain(placeholders, file_rows(path)):
            thread, name = key = row["thread_id"], row["id"]
            absent = times[thread]
            own, parent = (
                f"{thread}/{end}"
                if end and (repeat or end == _UNKNOWN_PARENT or (end in absent and end in shared))
                else end
                for end in (name, trees[thread][name])
            )
            utterance = {
                "id": own,
                "conversation_id": thread,
                "reply-to": parent,
                "speaker": row.get("author") or _UNKNOWN_SPEAKER,
                "timestamp": absent[name] if name in absent else _timestamp(row),
                "text": row.get("text", ""),
                "meta": {
                    **{column: row.get(column) for column in further},
                    "links": sorted(linked.get(key, []), key=lambda link: link["reply_start"]),
                    "arguments": argued.get(key, []),
                    "is_placeholder": name in absent,
                },
                "vectors": [],
            }
            yield utterance, row.get("title", "")


def write_convokit(out: UPath, tables: Sequence[str], folder: UPath) -> None:
    """Write a scored folder's messages, links and arguments to `folder` as a ConvoKit corpus."""
    speakers: set[str] = set()
    titles: dict[str, str] = {}
    kinds: dict[str, type] = {
        "links": list,
        "arguments": list,
        "score": int,
        "deltas": int,
        "is_placeholder": bool,
    }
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
