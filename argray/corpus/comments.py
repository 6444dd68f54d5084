"""The table with a row for each comment: its place in its thread, its length, and counts of its links."""

from collections import Counter
from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from argray.corpus.text.sentences import paragraph_spans

Key = tuple[str, str]
"""A message's thread and id."""

_COUNTED = {stance: ("stance", stance) for stance in ("agree", "disagree", "neutral")} | {
    "quoted": ("source", "quote"),
    "sentence": ("scope", "sentence"),
}
SCHEMA = pa.schema(
    dict.fromkeys(["id", "thread_id", "parent_id"], pa.string())
    | dict.fromkeys(["depth", "words", "paragraphs", *_COUNTED, "score", "deltas"], pa.int64())
)
TREE_COLUMNS = ["thread_id", "id", "parent_id", "kind"]
MESSAGE_COLUMNS = [*TREE_COLUMNS, "text", "score", "deltas"]
LINK_COLUMNS = ["thread_id", "comment_id", "stance", "source", "scope"]


def _rows(table: pa.Table, columns: list[str]) -> Iterable[tuple]:
    return zip(*table.select(columns).to_pydict().values(), strict=True)


def _depths(tree: pa.Table) -> Mapping[Key, int]:
    """Return the depth of each message that descends from a post, which has depth 0."""
    replies, waiting, depths = dict[Key, list[Key]](), [], {}
    for thread, name, parent, kind in _rows(tree, TREE_COLUMNS):
        if kind == "post":
            waiting.append(((thread, name), 0))
        else:
            replies.setdefault((thread, parent), []).append((thread, name))
    while waiting:
        key, depth = waiting.pop()
        depths[key] = depth
        waiting += ((reply, depth + 1) for reply in replies.pop(key, ()))
    return depths


def comment_table(messages: pa.Table, tree: pa.Table, links: pa.Table) -> pa.Table:
    """Describe the comments among `messages`. `tree` and `links` cover the whole of their threads."""
    comments, depths = messages.filter(pc.field("kind") == "comment"), _depths(tree)
    keys, texts = list(_rows(comments, ["thread_id", "id"])), comments["text"].to_pylist()
    columns = {name: comments[name] for name in ("id", "thread_id", "parent_id", "score", "deltas")}
    columns |= {
        "depth": [depths.get(key) for key in keys],
        "words": [len(text.split()) for text in texts],
        "paragraphs": [len(paragraph_spans(text)) for text in texts],
    }
    for name, (column, value) in _COUNTED.items():
        counts = Counter(_rows(links.filter(pc.field(column) == value), LINK_COLUMNS[:2]))
        columns[name] = [counts[key] for key in keys]
    return pa.table(columns, schema=SCHEMA)
