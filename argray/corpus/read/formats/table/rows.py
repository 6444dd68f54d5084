"""Rows, or JSON objects, to records, by a declaration of where their fields are."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from argray.corpus.ancestry import is_placeholder
from argray.corpus.messages import Kind
from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Format, Item, path_to, shape_of
from argray.corpus.read.formats.pushshift import PERMALINK, PREFIXES, full_name, parent_name
from argray.corpus.read.formats.table.fields import ALIASES, USUAL, Columns, Fields, Paths, Row, keys_of
from argray.corpus.read.formats.table.ids import made_id, table_id
from argray.corpus.read.formats.table.nesting import Node, Walker, is_flat
from argray.corpus.read.formats.table.trees import Trees
from argray.corpus.read.scores import ScoreColumn
from argray.corpus.read.times import MixedDates
from argray.corpus.records import Malformed, Record, as_count, as_name, as_text
from argray.corpus.text.markups import recognise
from argray.corpus.text.markups.pieces import joined_text
from argray.errors import UserError

_NAME_KEYS = ("username", "login", "screenname", "handle", "name", "displayname", "id", "userid")
_INNER_ALIASES = keys_of(f"{ALIASES} name login nick acct global_name")
_LINKS = ("permalink", "url", "link")
SAMPLED_MESSAGES = 1000


class TreePosition(NamedTuple):
    id: str
    thread: str | None
    parent: str | None
    kind: Kind | None


def _name(value: Any, field: str) -> str | None:
    """Read the name of an author or a community, which an API may give as an object."""
    if isinstance(value, dict):
        there = {column_key(key): inner for key, inner in value.items() if inner not in (None, "")}
        if there and not there.keys() & _NAME_KEYS:
            raise UserError(
                f"the {field} is an object with no name: it has {', '.join(value)[:100]}. Say which to take, "
                f"as in --{field}-column {field}.{next(iter(value))[:40]}"
            )
        value = next((there[key] for key in _NAME_KEYS if key in there), None)
    return as_name(value)


def reddit_position(name: str, thread: str, parent: str, is_post: bool) -> TreePosition:
    """Return a message's id, thread, parent and kind, with the ids in Reddit's full form."""
    if is_post or name.startswith("t3_"):
        return TreePosition(post := str(full_name(name, "t3_")), post, None, "post")
    post_id = full_name(thread, "t3_")
    above = None if is_placeholder(parent) else parent_name(parent, post_id)
    return TreePosition(str(full_name(name, "t1_")), post_id, above, "comment")


class Table(Format):
    """Reads rows or objects by column names. A subclass gives `signs`, `known` and perhaps `position`."""

    known: ClassVar[Columns] = USUAL
    alias_columns: ClassVar[str] = f"{ALIASES} name"
    """These columns may hold other names of the author."""
    kind: Kind | None = None
    """This is the kind of every row, in a file of only posts or only comments."""
    finds_parents = True
    """Whether a reply with no parent answers what it quotes, or else the opening post."""
    numbered: ClassVar[bool] = False
    """Whether ids are whole numbers, so that `17.0` is `17` wherever it stands."""
    deep = False
    """Whether the file nests replies under replies."""

    @cached_property
    def named(self) -> dict[str, str]:
        """Map fields to the columns that flags name and this file has. An empty name means there is none."""
        named = self.settings.named_columns()
        return {field: name for field, name in named.items() if not name or path_to(name, self.names)}

    def unnamed(self) -> dict[str, list[str]]:
        """List for each field the columns to try where no flag names one."""
        return {field: names.split() for field, names in self.known._asdict().items()}

    @cached_property
    def fields(self) -> Fields:
        """Return the reader of each field, from the columns that flags name or else the usual ones."""
        tried = self.unnamed()
        for field, name in self.named.items():
            # In nested JSON, posts and replies may have names of their own.
            tried[field] = [name, *tried[field] * self.schema.nested] if name else []
        return Fields(tried)

    @cached_property
    def found(self) -> Paths:
        """Map each field to the paths of the file's columns that hold it."""
        return self.fields.among(self.schema.names)

    @property
    def has_reddit_ids(self) -> bool:
        return self.is_reddit

    def layout(self) -> tuple[list[str], list[str]]:
        """List the columns to read from a table: those that every row must reach, and the others."""
        required = [paths[0][0] for field, paths in self.found.items() if field in ("id", "parent", "text")]
        others = [path[0] for paths in self.found.values() for path in paths]
        others += [path[0] for path in self.kept_paths(self.names).values()]
        also = keys_of(self.alias_columns).union(_LINKS)
        return required or others[:1], others + [name for key, name in self.names.items() if key in also]

    def columns(self) -> dict[str, str]:
        return {field: ".".join(paths[0]) for field, paths in self.found.items()}

    def permalink(self, message: Item) -> re.Match[str] | None:
        links = (message.get(self.names.get(name, name)) for name in _LINKS)
        return next(filter(None, (PERMALINK.fullmatch(link) for link in links if type(link) is str)), None)

    def sample_messages(self, sample: Sequence[Item]) -> list[Item]:
        """Find the first messages in a file's first items."""
        nodes = [node for item in sample for tree in self._trees(item) for node in tree if not node.is_stub]
        self.deep = any(node.above and node.above.above for node in nodes)
        return [node.fields for node in nodes[:SAMPLED_MESSAGES]]

    def study(self, sample: Sequence[Item]) -> None:
        """Settle from the first items how to read the file's parents, scores and markup."""
        messages = self.sample_messages(sample)
        self.study_messages(messages)
        self.scores = ScoreColumn(self.fields.row(message).get("score") for message in messages)
        if not (self.settings.markup or self.usual_markup or self.is_reddit):
            texts = (self.fields.row(message).get("text") for message in messages)
            self.markup = recognise([text for text in texts if isinstance(text, str)])

    def study_messages(self, messages: Sequence[Item]) -> None:
        """Let a subclass settle what only the file's first messages can show."""
        pass

    @cached_property
    def _walker(self) -> Walker:
        return Walker(self.known, Columns(**{field: column_key(name) for field, name in self.named.items()}))

    def _trees(self, item: Item) -> list[list[Node]]:
        """Return the trees of messages that are nested in an item."""
        trees = [] if is_flat(item) else list(self._walker.trees(item))
        if key := min(self._walker.passed_over, default=None):
            cause = f"the texts under {key!r} have no id, author or time, and were not taken for replies"
            self.warn("nesting", cause)
        return trees or [[Node(item, None, None, None)]]

    def unpack(self, item: Item) -> Iterator[Item | None]:
        for tree in self._trees(item):
            if len(tree) == 1 and tree[0].fields is item:
                yield item
            else:
                yield from self._placer.messages(tree, self.subreddit(tree[0].fields))

    @cached_property
    def _placer(self) -> Trees:
        """Return what gives nested messages their ids, parents and threads."""
        has_parents = "parent" in self.found or self.has("replies|children")
        return Trees(self.fields.row, self.deep, has_parents, self.has_reddit_ids)

    def _community(self, row: Row, message: Item) -> object:
        return row.get("community") or (
            link[1] if self.is_reddit and (link := self.permalink(message)) else None
        )

    def subreddit(self, message: Item) -> object:
        community = self._community(self.fields.row(message), message)
        return _name(community, "community") if isinstance(community, dict) else community

    def id_in(self, row: Row, field: str, own_id: str = "") -> str:
        """Read the id that a row has in this field, as text."""
        return table_id(
            row.get(field), self.found.get(field, [(field,)])[0][0], "0" if self.numbered else own_id
        )

    def parent(self, row: Row, name: str) -> str:
        return self.id_in(row, "parent", name)

    def position(self, row: Row, message: Item) -> TreePosition:
        """Return a message's id, thread, parent and kind."""
        name = self.id_in(row, "id")
        thread, kind = self.id_in(row, "thread", name), row.get("kind") or self.kind
        if "id" not in row and (thread or self.schema.nested):
            content = (row.get(field) for field in ("thread", "title", "text", "author", "created"))
            name = thread if kind == "post" else made_id(*content)
        if not name:
            raise Malformed(f"no {self.columns().get('id', 'id')}")
        parent = self.parent(row, name)
        if self.has_reddit_ids:
            opens = bool(row.get("title")) and thread in ("", name) and (not parent or is_placeholder(parent))
            return reddit_position(name, thread, parent, kind == "post" or opens)
        if not name.startswith(PREFIXES):  # Reddit's clients give an id bare, and the others with a prefix
            thread, parent = (
                other[3:] if other.startswith(PREFIXES) else other for other in (thread, parent)
            )
        return TreePosition(name, thread or (name if kind == "post" else None), parent or None, kind)

    def _created(self, value: Any) -> float | None:
        settings = self.settings
        try:
            return self.created(value)
        except UserError as error:
            if "created" in self.named or self.has("created") or settings.date_format:
                raise
            if settings.since or settings.until or isinstance(error, MixedDates):
                raise
            doubt = f"times in doubt, such as {shape_of(value)!r}, are left out. Give --date-format for them"
            self.warn("times", doubt)  # nobody asked for them
            return None

    @cached_property
    def _alias_names(self) -> list[str]:
        keys = keys_of(self.alias_columns)
        return [name for key, name in self.names.items() if key in keys]

    def _aliases(self, message: Item, given: Any, author: str | None) -> tuple[str, ...]:
        """Collect the author's other names.

        `given` is the author's cell, which may be an object with several.
        """
        values = [message.get(name) for name in self._alias_names]
        outer = (message.get(path[0]) for path in self.found.get("author", ()) if len(path) > 1)
        for inner in (given, *outer):
            if isinstance(inner, dict):
                values += (value for key, value in inner.items() if column_key(key) in _INNER_ALIASES)
        names = {as_text(value).strip() for value in values if type(value) is str} - {"", author}
        return tuple(sorted(name for name in names if not name.startswith(PREFIXES)))

    def record(self, message: Item) -> Record:
        row = self.fields.row(message)
        name, thread, parent, kind = self.position(row, message)
        author, community = _name(row.get("author"), "author"), self._community(row, message)
        if author and self.has_reddit_ids:  # as BDFR, PRAW and R write a deleted account
            author = None if author in ("DELETED", "None", "NA") else author.removeprefix("u/")
        return Record(
            name,
            thread,
            parent,
            kind,
            author,
            self._created(row.get("created")),
            as_text(row.get("title")),
            joined_text(row.get("text")),
            community=None if isinstance(community, list) else _name(community, "community"),
            score=self.score(row.get("score")),
            kept=self.kept(message),
            deltas=as_count(row.get("deltas")) or 0,
            markup=self.markup,
            finds_parent=self.finds_parents,
            order=0,
            aliases=self._aliases(message, row.get("author"), author),
        )
