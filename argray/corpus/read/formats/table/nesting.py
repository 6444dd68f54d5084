"""Finding the messages in nested JSON: under any key, in lists or in maps by id, with no recursion."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Item
from argray.corpus.read.formats.table.fields import LIKE_A_PARENT, USUAL, Columns, keys_of
from argray.corpus.text.markups.pieces import are_pieces

_REPLIES = keys_of("replies comments children answers responses kids reply")
_OF_A_THREAD = keys_of("posts messages post_stream")
_OF_A_SITE = _OF_A_THREAD | keys_of("threads topics discussions submissions entries data items results hits")
_HEADS = keys_of(
    "post submission submission_metadata story question article topic thread op root comment node"
)
_NO_REPLIES = keys_of(
    "attachments author crosspost_parent_list edits entities history links media options parent poll_data "
    "polls preview quotes reactions related_topics revisions suggested_topics tags user "
    "annotations footnotes paragraphs segments sentences spans tokens translations versions"
)
"""An object under one of these keys may have an id and a text, but is no reply."""
_INNER = (dict, list)
_FEW_WORDS = 3


@dataclass(eq=False)
class Node:
    fields: Item
    name: str | None
    """This is the message's key, if it stands in a map by id."""
    above: "Node | None"
    group: Item | None
    """For a top message, this is the object around it that stands for its thread."""
    is_stub: bool = False
    key: str = ""


class _Step(NamedTuple):
    value: Any
    key: str = ""
    """This is the key under which the value stands in the nearest message or wrapper."""
    name: str | None = None
    above: Node | None = None
    group: Item | None = None
    alone: bool = False
    """Whether it is a message's own field, as its author is, and not one of a collection."""


def is_flat(item: Item) -> bool:
    return not any(value and isinstance(value, _INNER) for value in item.values())


class Walker:
    def __init__(self, *known: Columns) -> None:
        fields = Columns(*map(" ".join, zip(USUAL, *known, strict=True)))
        self.ids, self.texts, self.titles = keys_of(fields.id), keys_of(fields.text), keys_of(fields.title)
        self.threads = keys_of(fields.thread)
        self.of_a_message = self.ids | self.titles | self.threads | _REPLIES
        self.of_a_message |= keys_of(f"{fields.author} {fields.parent} {fields.created}")
        self.passed_over: set[str] = set()
        """Under these keys a message held sentences with no sign that they are replies."""

    def _has_text(self, fields: Item) -> bool:
        texts = (value for key, value in fields.items() if column_key(key) in self.texts)
        return any(not isinstance(text, _INNER) or (text and are_pieces(text)) for text in texts)

    def _with_head(self, fields: Item) -> Item:
        """Merge a wrapper such as `{"post": {...}, "comments": [...]}` into one post with its comments."""
        heads = [key for key, value in fields.items() if column_key(key) in _HEADS and type(value) is dict]
        if not heads or self._has_text(fields) or "id" in fields:
            return fields
        head = max(heads, key=lambda key: self._has_text(fields[key]))
        rest = {key: value for key, value in fields.items() if key not in heads}
        return fields[head] | {key: value for key, value in rest.items() if key not in fields[head]}

    def _is_message(self, fields: Item, step: _Step) -> bool:
        keys = set(map(column_key, fields))
        if step.alone and step.key not in _REPLIES:
            return False
        holds = {column_key(key) for key, value in fields.items() if isinstance(value, _INNER)}
        if self._has_text(fields):
            recurs = step.above and (step.name or step.key in holds or step.key == step.above.key)
            if keys & self.of_a_message or step.key in _REPLIES or recurs:
                return True
            if step.above and any(str(value).count(" ") > _FEW_WORDS for value in fields.values()):
                self.passed_over.add(step.key)
            return False
        if step.above:  # what is left of a deleted reply, whose own replies hang from it
            is_reply = step.key in _REPLIES or step.key in holds
            return is_reply and bool(keys & self.ids or (step.name and holds & (_REPLIES | {step.key})))
        if holds & _OF_A_SITE:
            return False
        return bool(keys & self.titles and holds) or bool("id" in keys and holds & _REPLIES)

    def _group(self, fields: Item, step: _Step) -> Item | None:
        """Return the object that describes the thread around a message, if there is one."""
        keys = set(map(column_key, fields))
        is_thread = keys & self.threads or (keys & _OF_A_THREAD and keys & (self.titles | {"id"}))
        return fields if is_thread and not step.above else step.group

    def _below(self, fields: Item, step: _Step, node: Node | None) -> Iterable[_Step]:
        """Yield the nested values of an object that may hold further messages."""
        group = None if node else self._group(fields, step)
        is_map = not node and all(type(value) is dict for value in fields.values())
        for name, value in fields.items():
            if not value or not isinstance(value, _INNER) or (key := column_key(name)) in _NO_REPLIES:
                continue
            if (
                node
                and key not in _REPLIES
                and (LIKE_A_PARENT.search(key) or key in ("ancestors", "textentities"))
            ):
                continue  # a message that it embeds in this way is its parent
            if node and key in self.texts and are_pieces(value):
                continue
            if node:
                yield _Step(value, key, None, node, alone=True)
            elif is_map and key not in _OF_A_SITE | _REPLIES:
                yield _Step(value, step.key, name, step.above, group)
            else:
                yield _Step(value, step.key if step.key in _REPLIES else key, None, step.above, group)

    def trees(self, item: Item) -> Iterator[list[Node]]:
        """Yield each outermost message with all that are below it, in the order of the file."""
        tree: list[Node] = []
        waiting = [_Step(item)]
        while waiting:
            step = waiting.pop()
            if isinstance(step.value, list):
                members: Iterable[Any] = reversed(step.value)
                if step.above and step.key in _REPLIES:  # bare texts are replies, and bare ids are not
                    members = (
                        {"text": member} if type(member) is str and " " in member else member
                        for member in members
                    )
                waiting += (
                    step._replace(value=member, alone=False)
                    for member in members
                    if isinstance(member, _INNER)
                )
                continue
            fields, node = self._with_head(step.value), None
            if self._is_message(fields, step):
                if tree and not step.above:
                    yield tree
                    tree = []
                is_stub = "count" in fields and "children" in fields and not self._has_text(fields)
                tree.append(node := Node(fields, step.name, step.above, step.group, is_stub, step.key))
            elif step.above and fields.get("kind") == "more":
                tree.append(Node(fields, None, step.above, None, is_stub=True))
                continue
            waiting += reversed(list(self._below(fields, step, node)))
        if tree:
            yield tree
