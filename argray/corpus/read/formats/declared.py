"""Reading a source by its declaration."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from importlib.resources import files
from itertools import islice
from typing import Any

import yaml
from jmespath.exceptions import JMESPathError

from argray.corpus.ancestry import is_placeholder
from argray.corpus.declarations import FIELDS_OF_A_ROW, Declaration, named_in, search
from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Item, Unfit, by_key
from argray.corpus.read.formats.roster import Roster, listed_users
from argray.corpus.read.formats.table.fields import ALIASES, SETTLED, Columns, Row
from argray.corpus.read.formats.table.ids import with_linked_parent
from argray.corpus.read.formats.table.rows import SAMPLED_MESSAGES, Table, TreePosition, reddit_position
from argray.corpus.records import Malformed, OtherKind, Record, as_count, as_text

_MOST_REMEMBERED = 100_000
"""How many ids are kept in order to skip embedded copies. A copy that is missed counts as a duplicate."""


@cache
def built_in_sources() -> list[Declaration]:
    text = files(__package__).joinpath("sources.yaml").read_text("utf-8")
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return list(map(Declaration.model_validate, yaml.load(text, loader)))


def _objects(value: Any) -> list[Item]:
    """List the objects that a value is or holds, through lists of lists."""
    found, waiting = [], [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            found.append(value)
        elif isinstance(value, list):
            waiting += reversed(value)
    return found


class Declared(Table):
    """A file of a declared source. A column flag takes the place of the declared path for its field."""

    known = Columns()
    alias_columns = ALIASES.removeprefix("author ")
    numbered, finds_parents = True, False

    def __init__(self, source: Declaration, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.source, self.name, self.signs = source, source.name, source.has
        self.is_reddit = source.reddit_ids
        self.usual_markup = source.markup or (None if source.text else "html")
        self.markup = self.settings.markup or self.usual_markup or "plain"
        self.names = by_key([*self.schema.names, *(name for keys in self.schema.layouts for name in keys)])
        self._remembered: set[str] = set()
        self._sampled_ids: set[str] = set()

    def fits(self) -> bool:
        """Whether the file has the keys by which the declaration recognises its source."""
        layouts = self.schema.layouts or [self.schema.names]
        return not self.signs or any(
            self.has(sign, keys) for keys in map(by_key, layouts) for sign in self.signs
        )

    @cached_property
    def _spelling(self) -> dict[str, str]:
        """For each column or key of the file that a path names, how the path spells it."""
        declared = {name for path in self.source.paths() for name in named_in(path, "field")}
        keyed = by_key(sorted(declared - {"_outer", "_top", "_folder", "_type"}))
        names = (name for name in self.schema.names if column_key(name) in keyed)
        return {name: name if name in declared else keyed[column_key(name)] for name in names}

    def layout(self) -> tuple[list[str], list[str]]:
        """List the columns to read from a table: those that every row must reach, and the others."""
        required, others = super().layout()
        if not self._spelling:
            raise Unfit
        return required or list(self._spelling)[:1], [*others, *self._spelling]

    def columns(self) -> dict[str, str]:
        taken = {}
        for field in Columns._fields:
            names = getattr(self.source, field, "").split(" || ")
            there = [name for name in names if column_key(name) in self.names]
            if there and all(map(str.isidentifier, names)):
                taken[field] = there[0]
        return taken | super().columns()

    @cached_property
    def _row_path(self) -> str:
        """One JMESPath for all the fields, since each call of the interpreter is slow to start."""
        paths = {field: getattr(self.source, field) for field in FIELDS_OF_A_ROW if field not in self.named}
        paths["aliases"] = f"[{', '.join(self.source.aliases)}]" if self.source.aliases else ""
        if self.source.drop:
            paths["drop"] = "[" + ", ".join(f"!({path})" for path in self.source.drop.values()) + "]"
        return "{" + ", ".join(f"{field}: {path}" for field, path in paths.items() if path) + "}"

    @cached_property
    def _roster(self) -> Roster:
        return Roster(listed_users(self.path, self.source, self.settings.encoding))

    @cached_property
    def _folder(self) -> str | None:
        """Return the name of the file's folder, or None if the export's list of users is not above it."""
        listed = self.source.users_file
        return None if listed and not (self.path.parent.parent / listed).exists() else self.path.parent.name

    def _row(self, scope: Item) -> Row | None:
        """Find an object's fields, or None if it is no message."""
        if self.source.when and search(f"!({self.source.when})", scope):
            return None
        found = search(self._row_path, scope)
        row = {field: None if value is False or value != value else value for field, value in found.items()}
        says_something = any(row.get(field) is not None for field in ("text", "html", "title", "parent"))
        if not self.source.when and (row.get("id", "") is None or not (says_something or self.named)):
            return None
        holding = (
            reason
            for reason, kept in zip(self.source.drop, row.pop("drop", None) or (), strict=True)
            if not kept
        )
        return row | {"withheld": next(holding, None)}

    def _walk(self, item: Item) -> Iterator[Item]:
        """Yield the messages in an item, in the order of the file, each with its fields under `SETTLED`."""
        source, top = self.source, {self._spelling.get(name, name): value for name, value in item.items()}
        waiting: list[tuple[Item, Item | None, bool]] = [(top, None, False)]
        while waiting:
            fields, outer, is_copy = waiting.pop()
            scope = fields | {"_outer": outer, "_top": top, "_folder": self._folder}
            try:
                row = self._row(scope)
                inside = [search(path, scope) for path in (source.records if row is None else source.replies)]
                copies = [search(path, scope) for path in source.embedded] if row else []
            except (JMESPathError, TypeError):
                row, inside, copies = {"fault": "a field has a type that its path cannot take"}, [], []
            except Malformed as error:
                row, inside, copies = {"fault": str(error)}, [], []
            if row is None and all(value is None for value in inside):
                inside = [] if is_copy else list(fields.values())
            elif row is not None:
                if (name := str(row.get("id"))) in self._remembered and is_copy:
                    continue
                if source.embedded:
                    self._remembered.add(name)
                yield (item if fields is top else fields) | {SETTLED: row}
            waiting += ((below, scope, False) for below in reversed(_objects(inside)))
            waiting += ((copy, scope, True) for copy in _objects(copies))

    def sample_messages(self, sample: Sequence[Item]) -> list[Item]:
        messages = list(
            islice((message for item in sample for message in self._walk(item)), SAMPLED_MESSAGES)
        )
        self._remembered.clear()
        rows = [
            row for row in map(self.fields.row, messages) if row.get("id") is not None and "fault" not in row
        ]
        if not any(self._prefix(row) is not None for row in rows):
            raise Unfit
        if not (self.signs or any(row.get("text") or row.get("html") for row in rows)):
            raise Unfit
        self._sampled_ids = {str(row["id"]) for row in rows}
        self._meet(messages)
        return messages

    def _meet(self, messages: Sequence[Item]) -> None:
        """Note who writes in a chat, before any of these messages is read."""
        for row in map(self.fields.row, messages) if self.source.chat else ():
            self._roster.add([[row.get("author"), *row.get("aliases", ())], *(row.get("mentioned") or ())])

    def unpack(self, item: Item) -> Iterator[Item | None]:
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        self._meet(messages := list(self._walk(item)))
        for message in messages or [item]:
            yield None if message.get(SETTLED, {}).get("withheld") == "more_stubs" else message

    def _prefix(self, row: Row) -> object:
        """Return the prefix that the source puts before its ids, unless a flag names the id column."""
        return "" if "id" in self.named else row.get("prefix", "")

    def position(self, row: Row, message: Item) -> TreePosition:
        """Return a message's id, thread, parent and kind, or raise `Malformed`."""
        if "fault" in row:
            raise Malformed(row["fault"])
        name, thread, parent = (self.id_in(row, field) for field in ("id", "thread", "parent"))
        if not name or (prefix := self._prefix(row)) is None:
            raise Malformed("no id")
        if self.is_reddit:
            return reddit_position(name, thread, parent, bool(row.get("is_post")))
        if parent == name or (is_placeholder(parent) and parent not in self._sampled_ids):
            parent = ""
        name, parent = f"{prefix}{name}", parent and f"{prefix}{parent}"
        if row.get("is_post", not parent and thread in ("", name)):
            return TreePosition(name, thread or name, None, "post")
        return TreePosition(name, thread or None, parent or None, "comment")

    def record(self, message: Item) -> Record:
        if SETTLED not in message:
            is_cut_short = not self.schema.items or not self.source.when
            raise Malformed(f"no {self.columns().get('id', 'id')}") if is_cut_short else OtherKind
        row, record = self.fields.row(message), super().record(message)
        changes: Item = {"thread_size": as_count(row.get("thread_size"))}
        if record.kind == "comment" and not record.parent_id and not self.is_reddit:
            changes["finds_parent"] = bool(self.source.is_post or not self.source.parent)
        if record.text in ("", row.get("html")) and row.get("html"):
            changes |= {"text": as_text(row["html"]), "markup": self.settings.markup or "html"}
        if reason := row.get("withheld"):
            keeps_title = record.kind == "post" and reason in ("deleted", "removed")
            changes |= {"text": f"[{reason}]", "withheld": None if keeps_title else reason}
        aliases = (as_text(name).strip() for name in row.get("aliases", ()) if isinstance(name, str))
        changes["aliases"] = tuple(sorted({*record.aliases, *aliases} - {"", record.author}))
        record = record._replace(**changes, order=None if self.source.unique_ids else 0)
        record = with_linked_parent(record) if self.source.reply_links else record
        return self._roster.with_mentions(record, row.get("mentioned"))
