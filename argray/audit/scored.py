"""What an audit reads of a scored folder: every link's predictions, and the texts of a few."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from upath import UPath

from argray.audit.exchange import Comment, LinkToLabel, Parent
from argray.audit.groups import grouped
from argray.corpus.comments import SCHEMA as COMMENTS
from argray.corpus.store.scored_folder import open_scored, read_comments
from argray.corpus.store.tables import read_whole, stored_schema, table_files
from argray.errors import UserError
from argray.files import read_table

_COLUMNS = (
    *("id", "thread_id", "comment_id", "parent_id", "parent_kind", "reply_start", "reply_end"),
    *("parent_start", "parent_end", "source", "scope", "confidence", "stance", "p_agree", "p_disagree"),
)


@dataclass(frozen=True)
class ScoredLinks:
    path: UPath
    summary: dict[str, Any]
    links: pd.DataFrame
    """The links' predictions without their texts, indexed by link id. `weight` is what each counts for."""

    @classmethod
    def at(cls, address: str) -> Self:
        """Read the links of a scored folder, and refuse one that has none."""
        path, summary = open_scored(address)
        if not any(summary["links"].values()):
            raise UserError(f"{address} has no links")
        links = read_whole(path, "links", _COLUMNS).sort_by("id").to_pandas().set_index("id")
        return cls(path, summary, links.assign(weight=1.0))

    def texts(self) -> Iterator[tuple[str, str]]:
        """Yield each message's thread and text."""
        for file in table_files(self.path, "messages"):
            table = read_table(file, ["thread_id", "text"])
            yield from zip(table["thread_id"].to_pylist(), table["text"].to_pylist(), strict=True)

    def by_comment(self) -> Self:
        """Weight the links so that each comment counts once."""
        sizes = self.links.groupby(["thread_id", "comment_id"]).weight.transform("size")
        return replace(self, links=self.links.assign(weight=1 / sizes))

    @cached_property
    def _message_columns(self) -> list[str]:
        schema = stored_schema(table_files(self.path, "messages")[0])
        return [field.name for field in schema if not pa.types.is_nested(field.type)]

    @cached_property
    def comments(self) -> pa.Table:
        return read_comments(self.path, self.summary)

    def column(self, name: str, asked: str, hint: str = "") -> pd.Series:
        """Return each link's value in a column of `messages` or else of `comments`, for the reply's row."""
        if name not in (names := dict.fromkeys([*self._message_columns, *COMMENTS.names])):
            raise UserError(
                f"{asked}: messages has no such column as {name}, nor has comments. They have "
                f"{', '.join(names)}; `argray score --keep` and --join add others.{hint}"
            )
        wanted = list(dict.fromkeys(["thread_id", "id", name]))
        table = read_whole(self.path, "messages", wanted) if name in self._message_columns else self.comments
        values = table.select(wanted).to_pandas().set_index(["thread_id", "id"], drop=False)[name]
        replies = pd.MultiIndex.from_frame(self.links[["thread_id", "comment_id"]])
        return values[~values.index.duplicated()].reindex(replies)

    def split(self, asked: str) -> tuple[str, str]:
        """Return the column that a `--by` names, and any cuts after its colon."""
        is_plain = asked in self._message_columns or ":" not in asked
        return (asked, "") if is_plain else asked.rpartition(":")[::2]

    def groups(self, asked: str, flag: str) -> pd.Categorical:
        """Return each link's group."""
        column, cuts = self.split(asked)
        return grouped(self.column(column, f"{flag} {asked}"), cuts, f"{flag} {asked}")

    def exchanges(self, ids: Sequence[str]) -> list[LinkToLabel]:
        """Read the texts that a labeller needs for the links with these ids."""
        links = self.links.loc[list(ids)]
        threads, parents = ("thread_id", "in", {*links.thread_id}), {*links.parent_id}
        wanted = [threads, ("id", "in", {*parents, *links.comment_id})]
        rows = read_whole(self.path, "messages", ["thread_id", "id", "text", "quotes"], wanted).to_pylist()
        messages = {(row["thread_id"], row["id"]): row for row in rows}
        spans = defaultdict(list)
        columns = ["thread_id", "message_id", "start", "end"]
        sentences = read_whole(self.path, "sentences", columns, [threads, ("message_id", "in", parents)])
        for row in sentences.to_pylist():
            spans[row["thread_id"], row["message_id"]].append((row["start"], row["end"]))
        found, above, below = [], dict[Any, Parent](), dict[Any, Comment]()
        for link in links.itertuples():
            parent, comment = (link.thread_id, link.parent_id), (link.thread_id, link.comment_id)
            if parent not in above:
                above[parent] = Parent(link.parent_kind, messages[parent]["text"], sorted(spans[parent]))
            if comment not in below:
                quotes = [(quote["before"], quote["text"]) for quote in messages[comment]["quotes"]]
                below[comment] = Comment(messages[comment]["text"], quotes)
            span = (link.reply_start, link.reply_end)
            found.append(LinkToLabel(link.Index, link.thread_id, above[parent], below[comment], span))
        return found
