"""Threads in units of bounded size, with the replies that are to be linked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from argray.corpus.ancestry import in_cycles
from argray.corpus.messages import Message
from argray.corpus.records import Record
from argray.corpus.tally import Tally

UNIT_MESSAGES = 2000
UNIT_CHARACTERS = 500_000

InThread = TypeVar("InThread", Message, Record)


@dataclass
class Thread:
    """A thread, or one part of a large one. Each pair, and each `new` message, is in one unit only."""

    id: str
    title: str
    messages: dict[str, Message] = field(default_factory=dict)
    """Every message of `replies` and `new`, and each that a reply's quote is `of`."""
    replies: list[tuple[Message, Message]] = field(default_factory=list)
    """Parent and comment. The replies to one parent are next to each other."""
    new: list[Message] = field(default_factory=list)


def by_thread(items: Iterable[InThread]) -> dict[str, list[InThread]]:
    groups = defaultdict(list)
    for item in items:
        groups[str(item.thread_id)].append(item)
    return dict(sorted(groups.items()))


def count_unlinked(messages: Sequence[Message], tally: Tally) -> None:
    """Count the whole thread's comments whose parent is missing, and those that are their own ancestors."""
    parents = {message.id: message.parent_id for message in messages}
    tally.noted["missing_parents"] += sum(
        m.kind == "comment" and m.parent_id not in parents for m in messages
    )
    tally.noted["cyclic_parents"] += len(in_cycles(parents))


def _pairs(everything: dict[str, Message], new_ids: set[str]) -> dict[str, Message]:
    """Return the parent of each comment of which either the comment or the parent is new."""
    cyclic = in_cycles({name: message.parent_id for name, message in everything.items()})
    return {
        name: everything[message.parent_id]
        for name, message in everything.items()
        if message.parent_id in everything and name not in cyclic
        if name in new_ids or message.parent_id in new_ids
    }


def _depth_first(
    new_ids: set[str], parents: dict[str, Message], everything: dict[str, Message]
) -> Iterator[Message]:
    """Yield messages depth first, so that a reply tends to share a unit with its parent."""
    replies = defaultdict(list)
    for name in sorted(parents, reverse=True):
        replies[parents[name].id].append(name)
    roots = (new_ids | replies.keys()) - parents.keys()
    waiting = sorted(roots, key=lambda name: (everything[name].kind != "post", name), reverse=True)
    while waiting:
        name = waiting.pop()
        waiting += replies.get(name, ())
        yield everything[name]


def units(new: Sequence[Message], earlier: Sequence[Message]) -> Iterator[Thread]:
    """Cut one thread into units of bounded size. The same messages in any order give the same units."""
    everything = {message.id: message for message in (*earlier, *new)}
    new_ids = {message.id for message in new}
    parents = _pairs(everything, new_ids)
    title = min((message.title for message in everything.values() if message.title), default="")
    unit, characters = Thread(new[0].thread_id, title), 0
    for message in _depth_first(new_ids, parents, everything):
        parent = parents.get(message.id)
        if not parent and message.id not in new_ids:
            continue
        if len(unit.messages) >= UNIT_MESSAGES or characters >= UNIT_CHARACTERS:
            yield _sorted_by_parent(unit)
            unit, characters = Thread(unit.id, title), 0
        quoted = (
            [everything.get(quote.of or "") for quote in message.quotes] if parent and message.quotes else ()
        )
        for member in filter(None, (parent, *quoted, message)):
            characters += len(member.text) * (member.id not in unit.messages)
            unit.messages[member.id] = member
        if parent:
            unit.replies.append((parent, message))
        if message.id in new_ids:
            unit.new.append(message)
    yield _sorted_by_parent(unit)


def _sorted_by_parent(unit: Thread) -> Thread:
    unit.replies.sort(key=lambda pair: pair[0].id)
    return unit


def threads_of(new: Iterable[Message], earlier: Iterable[Message] = ()) -> Iterator[Thread]:
    """Yield the units of every thread that has a `new` message, in the order of their ids."""
    before = by_thread(earlier)
    for name, messages in by_thread(new).items():
        yield from units(messages, before.get(name, []))
