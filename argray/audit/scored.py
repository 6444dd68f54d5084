"""What an audit reads of a scored folder: every link's predictions, and the texts of a few."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from upath import UPath

from argray.audit.exchange import Comment, LinkToLabel, Parent
from argray.audit.groups import grouped
from argray.corpus.store.scored_folder import open_scored
from argray.corpus.store.tables import stored_schema, table_files
from argray.errors import UserError
from argray.files import read_table

_COLUMNS = (
    *("id", "thread_id", "comment_id", "parent_id", "parent_kind", "reply_start", "reply_end"),
    *("parent_start", "parent_end", "source", "scope", "confidence", "stance", "p_agree", "p_disagree"),
)


def _read(scored: UPath, table: str, columns: Sequence[str], filters: Any = None) -> pa.Table:
    names = list(dict.fromkeys(columns))
    return pa.concat_tables(read_table(file, names, filters) for file in table_files(scored, table))


@dataclass(frozen=True)
class ScoredLinks:
    path: UPath
    summary: dict[str, Any]
    links: pd.DataFrame
    """The links' predictions without their texts, indexed by link id."""

    @classmethod
    def at(cls, address: str) -> Self:
        """Read the links of a scored folder, and refuse one that has none."""
        path, summary = open_scored(address)
        if not any(summary["links"].values()):
            raise UserError(f"{address} has no links")
        return cls(path, summary, _read(path, "links", _COLUMNS).sort_by("id").to_pandas().set_index("id"))

    def texts(self) -> Iterator[tuple[str, str]]:
        """Yield each message's thread and text."""
        for file in table_files(self.path, "messages"):
            table = read_table(file, ["thread_id", "text"])
            yield from zip(table["thread_id"].to_pylist(), table["text"].to_pylist(), strict=True)

    def groups(self, asked: str, flag: str) -> pd.Categorical:
        """Return each link's group. `asked` names a column of `messages`, with any cuts after a colon."""
        schema = stored_schema(table_files(self.path, "messages")[0])
        names = [field.name for field in schema if not pa.types.is_nested(field.type)]
        column, _, cuts = (asked, "", "") if asked in names or ":" not in asked else asked.rpartition(":")
        if column not in names:
            raise UserError(
                f"{flag} {asked}: messages has no such column. It has {', '.join(names)}; "
                "`argray score --keep` adds others."
            )
        messages = _read(self.path, "messages", ["thread_id", "id", column]).to_pandas()
        values = messages.set_index(["thread_id", "id"], drop=False)[column]
        replies = pd.MultiIndex.from_frame(self.links[["thread_id", "comment_id"]])
        return grouped(values[~values.index.duplicated()].reindex(replies), cuts, f"{flag} {asked}")

    def exchanges(self, ids: Sequence[str]) -> list[LinkToLabel]:
        """Read the texts that a labeller needs for the links with these ids."""
        links = self.links.loc[list(ids)]
        threads, parents = ("thread_id", "in", {*links.thread_id}), {*links.parent_id}
        wanted = [threads, ("id", "in", {*parents, *links.comment_id})]
        rows = _read(self.path, "messages", ["thread_id", "id", "text", "quotes"], wanted).to_pylist()
        messages = {(row["thread_id"], row["id"]): row for row in rows}
        spans = defaultdict(list)
        columns = ["thread_id", "message_id", "start", "end"]
        sentences = _read(self.path, "sentences", columns, [threads, ("message_id", "in", parents)])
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
