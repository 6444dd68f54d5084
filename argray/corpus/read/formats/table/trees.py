"""The id, parent and thread that a nested message has by where it stands."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from argray.corpus.ancestry import is_placeholder
from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Item
from argray.corpus.read.formats.table.fields import NAMES_THE_POST, SETTLED, USUAL, Row, keys_of
from argray.corpus.read.formats.table.ids import made_id, table_id
from argray.corpus.read.formats.table.nesting import Node
from argray.corpus.records import Malformed


def _given_parent(row: Row) -> object:
    parent = row.get("parent")
    return None if not parent or is_placeholder(str(parent)) else parent


def _from_group(group: Item, row: Row) -> Row | None:
    """Take a top message's thread and title from the object around it.

    A message with a title of its own gets None, since what is around it is then a forum.
    """
    around = {column_key(key): value for key, value in group.items() if value}
    title = str(next((around[key] for key in map(column_key, USUAL.title.split()) if key in around), ""))
    if row.get("title") and not (title and str(row["title"]).endswith(title)):
        return None
    key = next((key for key in map(column_key, [*USUAL.thread.split(), "id"]) if key in around), None)
    found = {"thread": row.get("thread") or (around[key] if key else made_id(title)), "title": title}
    return found | {"kind": "comment"} if key in keys_of(NAMES_THE_POST) and not title else found


@dataclass(frozen=True)
class Trees:
    row: Callable[[Item], Row]
    deep: bool
    """Whether the file nests replies under replies."""
    has_parents: bool
    prefixed: bool
    """Whether a post's id will differ from any comment's by a prefix."""
    firsts: dict[str, object] = field(default_factory=dict)
    """For the ids 0 and 1, this holds the title or text of the first post that had that id."""

    def _names(self, rows: dict[Node, Row]) -> dict[Node, str]:
        """Give each nested message an id: its own, its key, or one made from its content."""
        names: dict[Node, str] = {}
        for node, row in rows.items():
            with suppress(Malformed):
                names[node] = table_id(row.get("id"), "id") or node.name or ""
            if not names.get(node):
                content = (row.get(key) for key in ("title", "text", "author", "created"))
                names[node] = made_id(node.above and names[node.above], *content)
        return names

    def _root(self, node: Node, row: Row, name: str) -> Row:
        """Work out the thread of a tree's top message."""
        if node.group and (found := _from_group(node.group, row)):
            return found
        if row.get("thread") or _given_parent(row):
            return {"thread": row.get("thread")}
        said = row.get("title") or row.get("text")
        if name in ("0", "1") and self.firsts.setdefault(name, said) != said:  # each thread counts anew
            name = made_id(row.get("title"), row.get("text"))
        return {"thread": name, "parent": None, "kind": "post"}

    def messages(self, tree: list[Node], community: object) -> Iterator[Item | None]:
        """Yield a tree's messages, each with its parent, its thread and an id that no other of them has."""
        rows = {node: self.row(node.fields) for node in tree}
        names, (root, *replies) = self._names(rows), tree
        given = names[root]
        top = self._root(root, rows[root], given) | ({"community": community} if community else {})
        if not self.prefixed and any(names[node] == given for node in replies):
            names[root] = f"post-{given}"
        yield root.fields | {SETTLED: top | {"id": names[root]}}
        shared = {key: top[key] for key in ("thread", "community") if key in top} | {"kind": "comment"}
        texts: dict[str, object] = {}
        for node in replies:
            if node.is_stub:
                yield None
                continue
            parent: object = names[node.above or root]
            if texts.setdefault(names[node], text := rows[node].get("text")) != text and self.deep:
                names[node] = f"{parent}.{names[node]}"
            if node.above is root:  # where a flat list of all the comments may stand too
                if (said := _given_parent(rows[node])) and not (self.deep and str(said) == given):
                    parent = said
                elif not (self.deep or self.has_parents):
                    parent = None
            yield node.fields | {SETTLED: shared | {"id": names[node], "parent": parent}}
