"""The threads that the page holds, cut to fit in one small file."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from argray.report.page import script_json
from argray.report.scored.parts import ScoredPart

MOST_MESSAGES = 8000
MOST_BYTES = 7_000_000
MOST_IN_THREAD = 100
"""Messages shown of one thread if the corpus does not fit. With few threads, more are shown."""
_MOST_ANSWERS = 30
_MOST_ANCESTORS = 10
LONGEST_TEXT = 40_000
_LONGEST = {"text": LONGEST_TEXT, "title": 300, "author": 100, "conclusion": 600, "premise": 2000}
_ANSWERED, _ANSWER, _CONTEXT, _REST = range(4)
"""The order in which messages get their room."""

Row = dict[str, Any]
Key = tuple[str, str]
"""A thread's id and a message's. Some forums number their messages anew in each thread."""


def _records(table: pd.DataFrame) -> list[Row]:
    """Turn a table into dicts, with long texts cut and null values left out."""
    for name in _LONGEST.keys() & set(table):
        text, most = table[name], _LONGEST[name]
        table = table.assign(**{name: text.mask(text.str.len() > most, text.str[:most] + "…")})
    columns = [table[name].to_numpy(object, na_value=None) for name in table]
    return [
        {name: value for name, value in zip(table.columns, row, strict=True) if value is not None}
        for row in zip(*columns, strict=True)
    ]


def _of(table: pd.DataFrame, column: str, keys: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `table` whose `column` names one of the messages in `keys`."""
    table = table[table["thread_id"].isin(keys["thread_id"].unique())]
    return table.merge(keys[["thread_id", "id"]].rename(columns={"id": column}))


def _reading_order(parents: Mapping[Key, Key]) -> dict[Key, int]:
    """Return each message's depth, ordered so that its replies come right after it."""
    replies = defaultdict(list)
    for key, parent in parents.items():
        replies[parent].append(key)
    depths: dict[Key, int] = {}
    roots = [key for key, parent in parents.items() if parent not in parents]
    waiting = [(key, 0) for key in reversed([*roots, *parents])]  # a cycle has no root, so all are tried
    while waiting:
        key, depth = waiting.pop()
        if key not in depths:
            depths[key] = depth
            waiting += [(reply, depth + 1) for reply in reversed(replies[key])]
    return depths


def _wanted(part: ScoredPart, top: pd.DataFrame, parents: Mapping[Key, Key]) -> dict[Key, int]:
    """Give a priority to the most answered sentences' messages, their replies and their ancestors."""
    links = part.links[part.links["source"] != "none"].merge(top[["thread_id", "parent_id", "start"]])
    answers = links.groupby(["thread_id", "parent_id", "start"]).head(_MOST_ANSWERS)
    wanted = dict.fromkeys(zip(answers["thread_id"], answers["comment_id"], strict=True), _ANSWER)
    for key in zip(top["thread_id"], top["parent_id"], strict=True):
        wanted[key] = _ANSWERED
        for _ in range(_MOST_ANCESTORS):
            wanted.setdefault(key := parents.get(key, key), _CONTEXT)
    return wanted


def _choose(part: ScoredPart, threads: Sequence[str], top: pd.DataFrame, most: int) -> pd.DataFrame:
    """Pick the threads' messages to show, in reading order, each with its `depth` and priority."""
    keys = part.messages[["thread_id", "id", "parent_id", "kind", "created"]]
    keys = keys[keys["thread_id"].isin(threads)]
    keys = keys.sort_values(["kind", "created", "id"], ascending=[False, True, True])
    ids = list(zip(*(keys[name].tolist() for name in ("thread_id", "id", "parent_id")), strict=True))
    parents = {(thread, name): (thread, parent) for thread, name, parent in ids}
    depths, wanted = _reading_order(parents), _wanted(part, top, parents)
    rows = pd.DataFrame(
        [(*key, depth, parents[key] not in parents, wanted.get(key, _REST)) for key, depth in depths.items()],
        columns=["thread_id", "id", "depth", "root", "wanted"],
    )
    place = rows.groupby("thread_id").cumcount()
    return rows[(place < most) | (rows["wanted"] < _REST)]


def _cut(part: ScoredPart, chosen: pd.DataFrame, answered: pd.DataFrame) -> dict[str, list[Row]]:
    """Return the chosen messages by thread, in the form that the page's script reads."""
    rows = chosen.merge(part.messages[part.messages["thread_id"].isin(chosen["thread_id"].unique())])
    rows = rows.drop(columns="title").astype({"score": "Int64", "deltas": "Int64"})
    rows["created"] = rows["created"].dt.strftime("%Y-%m-%d %H:%M")
    messages: dict[Key, Row] = {
        (row.pop("thread_id"), row["id"]): row | {"links": [], "answered": []} for row in _records(rows)
    }

    links = _of(part.links, "comment_id", chosen).sort_values("reply_start")
    links = links[links["reply_end"] <= LONGEST_TEXT].rename(columns={"start": "sentence"})
    spans = ["reply_start", "reply_end", "parent_start", "parent_end", "sentence"]
    links = links[["thread_id", "comment_id", "parent_id", *spans, "kind", "confidence", "stance", "sure"]]
    for row in _records(links.round({"confidence": 4, "sure": 2})):
        messages[row.pop("thread_id"), row.pop("comment_id")]["links"].append(row)

    sentences = _of(answered[answered["end"] <= LONGEST_TEXT], "parent_id", chosen).sort_values("start")
    counts = ["replies", "agree", "disagree", "doubtful"]
    for row in _records(sentences[["thread_id", "parent_id", "start", "end", *counts]]):
        messages[row.pop("thread_id"), row.pop("parent_id")]["answered"].append(row)
    for row in _records(_of(part.arguments, "message_id", chosen).round({"validity": 2, "novelty": 2})):
        messages[row.pop("thread_id"), row.pop("message_id")]["argument"] = row

    threads = defaultdict(list)
    for (thread, _), message in messages.items():
        threads[thread].append(message)
    return threads


class Excerpt:
    """The threads that the page shows: those of the most answered sentences, then a random sample."""

    def __init__(self, messages: int) -> None:
        self.corpus = messages
        self.featured: dict[str, Row] = {}
        self.others: dict[str, Row] = {}
        self.room = MOST_MESSAGES

    def add(self, part: ScoredPart, threads: pd.DataFrame, answered: pd.DataFrame, top: pd.DataFrame) -> None:
        """Take threads from one part. `top` has the most answered sentences so far, in any part."""
        likely_threads = len(threads) * self.corpus // len(part.messages)
        fits = self.corpus <= MOST_MESSAGES
        most = MOST_MESSAGES if fits else max(MOST_IN_THREAD, MOST_MESSAGES // likely_threads)
        sizes = threads["size"].clip(upper=most).sample(frac=1, random_state=0)
        others = sizes[sizes.cumsum() - sizes < self.room]
        self.room -= others.sum()
        own = top[top["thread_id"].isin(threads.index)]
        made: dict[str, Row] = {}
        if names := list(dict.fromkeys([*own["thread_id"], *others.index])):
            messages = _cut(part, _choose(part, names, own, most), answered)
            facts = _records(threads.loc[names].reset_index(names="id"))
            made = {row["id"]: row | {"messages": messages[row["id"]]} for row in facts}
        self.others |= {name: made[name] for name in others.index}
        self.featured = {name: made.get(name) or self.featured[name] for name in top["thread_id"]}

    def threads(self) -> list[Row]:
        """Return each thread with its counts and as many of its `messages` as fit in the page."""
        threads = (self.featured | self.others).values()
        waiting = [
            (thread, at, message) for thread in threads for at, message in enumerate(thread["messages"])
        ]
        kept: dict[str, dict[int, Row]] = {}
        room = MOST_BYTES
        for thread, at, message in sorted(waiting, key=lambda entry: entry[2]["wanted"])[:MOST_MESSAGES]:
            wanted = message.pop("wanted")
            heading: Row | None = None if thread["id"] in kept else thread | {"messages": []}
            if (size := len(script_json([message, heading]).encode(errors="replace"))) <= room:
                room -= size
                kept.setdefault(thread["id"], {})[at] = message
            elif wanted == _REST:
                break  # shorter messages would still fit, but apart from their threads
        return [
            thread | {"messages": [message for _, message in sorted(kept[thread["id"]].items())]}
            for thread in threads
            if thread["id"] in kept
        ]
