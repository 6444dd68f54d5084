"""The threads that the score report's browser shows, cut to fit in one small file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from argray.report.overview import Overview, batches
from argray.report.page import script_json

MOST_MESSAGES = 4000
MOST_IN_THREAD = 100
"""In a corpus of more than `MOST_MESSAGES`, unless it has too few threads to fill the page so."""
MOST_BYTES = 7_000_000
_MOST_LINKS = 60_000
_LONGEST = {"text": 40_000, "title": 300, "author": 100, "quotation": 600, "conclusion": 600, "premise": 2000}

Row = dict[str, Any]


def _among(table: Any, column: str, values: Iterable[str]) -> Any:
    return table.filter(pc.is_in(table[column], pa.array(list(values), table[column].type)))


def _choose(overview: Overview, sentences: Sequence[Row]) -> list[str]:
    """Ids, the most wanted first: the most answered sentences with replies, then thread by thread."""
    messages = overview.messages
    small = len(messages) <= MOST_MESSAGES
    wanted = [each for sentence in sentences for each in (sentence["parent_id"], *sentence["comments"][:1])]
    wanted += [each for sentence in sentences for each in sentence["comments"]]
    others = messages["thread_id"].unique()[:MOST_MESSAGES].to_pylist()
    threads = list(dict.fromkeys([sentence["thread_id"] for sentence in sentences] + others))
    messages = _among(messages, "thread_id", threads).sort_by([("kind", "descending")])  # posts first
    posts = _among(messages, "thread_id", threads[: len(sentences)]).filter(pc.field("kind") == "post")
    wanted += posts["id"][: len(sentences)].to_pylist()
    lists = messages.group_by("thread_id", use_threads=False).aggregate(
        [("id", "list"), ("parent_id", "list")]
    )
    position = {thread: index for index, thread in enumerate(lists["thread_id"].to_pylist())}
    chosen = dict.fromkeys(wanted)
    for thread in filter(position.__contains__, threads):
        if len(chosen) >= MOST_MESSAGES and not small:
            break
        ids, parents = (lists[column][position[thread]].values for column in ("id_list", "parent_id_list"))
        most = len(ids) if small else max(MOST_IN_THREAD, MOST_MESSAGES // len(threads))
        for pair in zip(parents[:most].to_pylist(), ids[:most].to_pylist(), strict=True):
            chosen |= dict.fromkeys(filter(None, pair))
    return list(chosen)


def _fetch(
    overview: Overview, table: str, key: str, ids: Sequence[str], columns: Sequence[str]
) -> Iterable[Row]:
    """The rows of those messages, with long texts cut."""
    held = _among(overview.messages, "id", ids)["shard"].unique().to_pylist()
    linked = _among(overview.links, "comment_id", ids)["shard"].unique().to_pylist()
    for index in sorted({*held, *linked}):
        path = overview.out / table / overview.shards[index]
        for batch in batches(path, [key, *columns]) if path.exists() else ():
            rows = pa.table(_among(batch, key, ids))
            for name in _LONGEST.keys() & set(columns):
                cut = pc.utf8_slice_codeunits(rows[name].cast(pa.string()), 0, _LONGEST[name] + 1)
                rows = rows.set_column(rows.column_names.index(name), name, cut)
            for row in rows.to_pylist():
                long = [name for name in _LONGEST if len(row.get(name) or "") > _LONGEST[name]]
                yield row | {name: row[name][:-1] + "…" for name in long}


def _gather(overview: Overview, ids: Sequence[str]) -> dict[str, Row]:
    columns = ["thread_id", "parent_id", "kind", "author", "created", "title", "text"]
    messages: dict[str, Row] = {
        row["id"]: row | {"created": row["created"] and f"{row['created']:%Y-%m-%d %H:%M}", "links": []}
        for row in _fetch(overview, "messages", "id", ids, columns)
    }
    ids = list(messages)
    columns = [
        "reply_start",
        "reply_end",
        "parent_start",
        "parent_end",
        "quotation",
        "source",
        "scope",
        "confidence",
    ]
    links = _fetch(overview, "links", "comment_id", ids, columns)
    for link in islice((link for link in links if link["reply_end"] <= _LONGEST["text"]), _MOST_LINKS):
        messages[link.pop("comment_id")]["links"].append(link | {"confidence": round(link["confidence"], 3)})
    for row in _fetch(
        overview, "arguments", "message_id", ids, ["conclusion", "premise", "validity", "novelty"]
    ):
        messages[row.pop("message_id")]["argument"] = row
    return messages


def excerpt(overview: Overview, sentences: Sequence[Row]) -> list[Row]:
    """Threads, each with its `id`, `title`, `size` and the `messages` that fit."""
    ids = _choose(overview, sentences)
    messages = _gather(overview, ids)
    kept: dict[str, list[Row]] = defaultdict(list)
    room = MOST_BYTES
    for message in (messages[each] for each in ids if each in messages):
        # A thread's id and title are written once more, in its own entry.
        size = len(script_json([message, message["title"], message["text"][:120], " " * 50]).encode())
        if size <= room:
            room -= size
            kept[message.pop("thread_id")].append(message)
    counts = _among(overview.messages, "thread_id", kept)["thread_id"].value_counts().to_pylist()
    sizes = {count["values"]: count["counts"] for count in counts}
    return [
        {"id": thread, "title": _title(shown), "size": sizes[thread], "messages": shown}
        for thread, shown in kept.items()
    ]


def _title(messages: Sequence[Row]) -> str:
    first = next((message for message in messages if message["kind"] == "post"), messages[0])
    return first["title"] or (first["text"][:120] + "…" if len(first["text"]) > 120 else first["text"])
