"""A table or nested JSON from no known tool. Its first rows show how it names the parents."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from argray.corpus.ancestry import is_placeholder
from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Item, Unfit, path_to, value_at
from argray.corpus.read.formats.pushshift import FEW_COMMENTS, PREFIXES, lost_parents
from argray.corpus.read.formats.table import ids
from argray.corpus.read.formats.table.fields import LIKE_A_PARENT, NAMES_THE_POST, Fields, Row, keys_of
from argray.corpus.read.formats.table.hidden_parents import find_parent_field
from argray.corpus.read.formats.table.rows import Table
from argray.corpus.records import Record, as_text
from argray.errors import UserError

_NUMBER = re.compile(r"\d+([.,]0+)?")
_HOLDS_REPLIES = keys_of("replies comments children")


def _cell(value: object) -> str:
    return "" if value is None else str(value).strip()


class AnyTable(Table):
    name = "table"
    usual_markup = None
    paths: Literal["id", "parent"] | None = None
    """This names the field whose values are paths from the top of the thread, if there is one."""
    placeholders: frozenset[str] = frozenset()
    _follows_reddit = False
    _has_reply_links = False

    @cached_property
    def _plain(self) -> bool:
        """Whether it has the id, parent and text columns of the settings, so that none need be guessed."""
        three = (getattr(self.settings, f"{field}_column") for field in ("id", "parent", "text"))
        has_parts = self.schema.nested or self.beside.posts_apart or self.has("id link_id body")
        return not has_parts and all(path_to(name, self.names) for name in three)

    @property
    def has_reddit_ids(self) -> bool:
        return self._follows_reddit or (self.is_reddit and not self._plain)

    @property
    def _names_the_post(self) -> bool:
        """Whether the thread column holds the id of the opening post."""
        return column_key(self.columns().get("thread", "")) in keys_of(NAMES_THE_POST)

    def unnamed(self) -> dict[str, list[str]]:
        """List for each field the columns to try where no flag names one."""
        tried = super().unnamed()
        if self._plain:
            tried |= {"id": ["id"], "parent": ["parent_id"], "text": ["text"], "thread": ["thread_id"]}
            tried |= {"title": ["title"]} | {field: [field, *tried[field]] for field in ("author", "created")}
        return tried

    def fits(self) -> bool:
        """Whether the file has enough recognisable columns to be read as messages."""
        found = self.found.keys()
        if self.has("message_id start end"):  # argray's own sentences
            return False
        if "text" not in found:
            return found >= {"id", "title"} and self.has("subreddit|num_comments|comms_num|post_id")
        return self.schema.nested or bool(found & {"id", "thread"})

    def layout(self) -> tuple[list[str], list[str]]:
        """List the columns to read, which include any that might name a parent."""
        required, others = super().layout()
        counts = Counter(map(column_key, self.schema.names))
        telling = [key for key in self.names if LIKE_A_PARENT.search(key) or key in _HOLDS_REPLIES]
        if "parent" not in self.found:  # any column may hold the parents
            telling = [key for key in self.names if counts[key] == 1]
        return required, others + [self.names[key] for key in telling]

    def _look_for_packed_replies(self, messages: Sequence[Item]) -> None:
        """Warn if replies were saved into one cell of a CSV, as pandas saves a list."""
        for name in (name for key, name in self.names.items() if key in _HOLDS_REPLIES):
            if any(type(cell := message.get(name)) is str and cell.startswith("[{") for message in messages):
                cause = f"the replies in the column {name} are not read. Save the table as JSON, which nests"
                self.warn("packed", cause)

    def _is_from_reddit(self, messages: Sequence[Item]) -> bool:
        rows = map(self.fields.row, messages)
        if any(_cell(row.get(field)).startswith(PREFIXES) for row in rows for field in ("parent", "thread")):
            return True
        marks = self.has("selftext|subreddit|comms_num|link_id|comment_link_id")
        return not self._plain and (marks or any(map(self.permalink, messages)))

    def _take(self, field: Literal["id", "parent"], path: tuple[str, ...]) -> None:
        """Use the column at this path for a field."""
        self.paths, self.found[field] = field, [path]
        self.fields = Fields({**self.fields.tried, field: [".".join(path)]})

    def _find_paths(self, messages: Sequence[Item], own: set[str]) -> None:
        """Detect a column of paths, which list a message's ancestors or count replies as `1_2_1` does."""
        given = self.found.get("parent")
        if given in (None, self.found.get("id")) and any(ids.above(name) in own for name in own):
            self.paths = "id"
            return
        for path in given or filter(None, (path_to(name, self.names) for name in ("path", "structure"))):
            cells = [_cell(value_at(message, path)) for message in messages]
            odd = (
                cell for cell in {*cells} - own if not (cell.startswith(PREFIXES) or _NUMBER.fullmatch(cell))
            )
            routes = [route for route in map(ids.steps, odd) if len(route) > 1]
            there = set(cells)
            counts = all(cells) and any(ids.above(cell) in there for cell in there - own)
            rows = zip(cells, map(self.fields.row, messages), strict=True)
            ends_in_id = all(ids.steps(cell)[-1:] == [_cell(row.get("id"))] for cell, row in rows)
            if counts and not ends_in_id:
                self._take("id", path)
            elif 2 * sum(own.issuperset(route[1:]) for route in routes) > len(routes):
                self._take("parent", path)

    def _look_for_parents(self, messages: Sequence[Item], rows: Sequence[Row], own: set[str]) -> None:
        """Keep a file that gives its parents in an unknown way from being read as a flat forum."""
        taken = {".".join(path) for paths in self.found.values() for path in paths}
        if field := find_parent_field(messages, rows, taken):
            remedy = f"--parent-column {field}" if "[" not in field else "that path as a --source's `parent`"
            raise UserError(
                f"{self.path}: no column called parent_id has the parents, but {field} holds the ids of "
                f"other messages. If it names their parents, give {remedy}. If not, give --parent-column ''."
            )
        self._has_reply_links = any(ids.linked_id(_cell(row.get("text"))) in own for row in rows)

    def _without_parents(self, rows: Sequence[Row]) -> None:
        """Decide whether a table with no parents is one of posts or a flat forum."""
        one_each = "id" not in self.found and len({_cell(row.get("thread")) for row in rows}) == len(rows)
        self.only_posts = "title" in self.found and ("thread" not in self.found or one_each)
        under_posts = self.beside.reddit and self._names_the_post
        if self.only_posts:
            self.kind = "post"
        elif (self.is_reddit or under_posts) and not (self.settings.is_flat and "thread" in self.found):
            raise lost_parents(self.path, has_ids="thread" in self.found)
        elif "thread" not in self.found:
            raise Unfit

    def _study_parents(self, rows: Sequence[Row], own: set[str]) -> None:
        """Work out which parent values mean "no parent", and whether all the rows are comments."""
        threads = defaultdict(set)
        for row in rows:
            threads[_cell(row.get("parent"))].add(_cell(row.get("thread")))
        # No message is in two threads, so a parent that is in two is none.
        spread = (name for name, some in threads.items() if len(some - {""}) > 1)
        self.placeholders = frozenset(name for name in spread if not (name in own or _NUMBER.fullmatch(name)))
        if self._names_the_post and not self.only_posts:
            has_posts = any(
                _cell(row.get("id")) == _cell(row.get("thread")) and row.get("title") for row in rows
            )
            unasked = "thread" not in self.named and "title" not in self.found
            if not (has_posts or self.schema.nested) and (self.beside.posts_apart or unasked):
                self.kind = "comment"
        has_tops = any(not name or is_placeholder(name) for name in threads)
        self._follows_reddit = self.beside.reddit and (self.kind is not None or not has_tops)
        if self.has_reddit_ids and any(name.startswith("t3_") for name in threads):
            self.finds_parents = self.settings.is_flat

    def study_messages(self, messages: Sequence[Item]) -> None:
        """Work out from the first messages how the table names parents, and whether it is from Reddit."""
        own = {_cell(self.fields.row(message).get("id")) for message in messages} - {""}
        self.is_reddit = self._is_from_reddit(messages)
        self._find_paths(messages, own)
        self._look_for_packed_replies(messages)
        rows = list(map(self.fields.row, messages))
        has_parents = any(row.get("parent") and not is_placeholder(_cell(row["parent"])) for row in rows)
        if not (has_parents or self.paths or self.deep or "parent" in self.named or self.settings.flat):
            self._look_for_parents(messages, rows, own)
        if self.schema.nested:
            self.name = "nested JSON"
        elif not self.paths and "parent" not in self.found:
            self._without_parents(rows)
        elif self.is_reddit and not (self.paths or self.settings.is_flat):
            replies = [row for row in rows if not row.get("title")]
            if len(replies) > FEW_COMMENTS and not any(row.get("parent") for row in replies):
                raise lost_parents(self.path, has_ids="thread" in self.found)
        self._study_parents(rows, own)
        if self.kind:
            self.name = f"table of {self.kind}s"

    def record(self, message: Item) -> Record:
        record = super().record(message)
        return ids.with_linked_parent(record) if self._has_reply_links else record

    def parent(self, row: Row, name: str) -> str:
        """Return the id of the parent of the row whose id is `name`, or the empty string."""
        if self.paths == "id":
            return ids.above(name)
        if self.paths == "parent":
            return next(
                (step for step in reversed(ids.steps(as_text(row.get("parent")))) if step != name), ""
            )
        parent = super().parent(row, name)
        return "" if parent in self.placeholders else parent
