"""Every message of a scored folder, as the pieces from which the page shows threads and searches."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from argray.report.pieces import store
from argray.report.pieces.search_index import SearchIndex
from argray.report.pieces.sorting import SortedRows
from argray.report.scored.parts import ScoredPart

ORDERS = ("size", "disagree", "agree", "deltas")
_MESSAGE = ["id", "parent_id", "kind", "author", "created", "text", "parent_source", "score", "deltas"]
_LINK = ["parent_id", "reply_start", "reply_end", "parent_start", "parent_end", "start", "end"]
_ROW_BYTES = 250
"""About what a message takes beside its text, with its links."""


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {name: table[name].to_numpy(object, na_value=None).tolist() for name in table}


def _hundredths(shares: pd.Series) -> pd.Series:
    """Round down, so that what is under a threshold stays under it."""
    return (100 * shares + 1e-9) // 1 / 100


class ThreadPieces:
    """Messages are numbered thread after thread. A piece holds a range of them, and all that they carry."""

    def __init__(self, pieces: store.Pieces, scratch: Path) -> None:
        self._pieces, self._index = pieces, SearchIndex(scratch / "terms")
        self._ranked = {order: SortedRows(scratch / order) for order in ORDERS}
        self._count = 0
        self.orders = {"size"}
        """The orders by which some thread ranks above zero."""

    def add(self, part: ScoredPart, threads: pd.DataFrame) -> None:
        messages = part.messages.sort_values(
            ["thread_id", "kind", "created", "id"], ascending=[True, False, True, True]
        )
        messages.index = pd.RangeIndex(self._count, self._count + len(messages))
        self._count += len(messages)
        numbers = messages[["thread_id", "id"]].reset_index(names="message")
        firsts = numbers.drop_duplicates("thread_id").set_index("thread_id")["message"]
        threads = threads.loc[firsts.index].assign(first=firsts).reset_index(names="id")

        def numbered(table: pd.DataFrame, column: str) -> pd.DataFrame:
            table = table.merge(numbers.rename(columns={"id": column}), on=["thread_id", column])
            return table.sort_values("message", kind="stable")

        links, codes = numbered(part.links, "comment_id"), numbered(part.codes, "comment_id")
        arguments = numbered(part.arguments, "message_id").drop(columns=["thread_id", "message_id"])
        carried = {
            "links": links[["message", *_LINK, "kind", "stance"]].assign(
                confidence=_hundredths(links["confidence"]), sure=links["sure"].round(2)
            ),
            "codes": codes[["message", "reply_start", "code", "answer"]].assign(
                probability=codes["probability"].round(2)
            ),
            "arguments": arguments.round({"validity": 2, "novelty": 2}),
        }
        self._cut(messages, threads, carried)

        self._index.add_texts(messages.index[0], messages["text"])
        for name in ("id", "thread_id", "author"):
            self._index.add_names(messages[name])
        self._index.add_terms(threads.set_index("first")["id"], "#{}".format)
        self._index.add_terms(pd.Series("", threads["first"]), "^{}".format)  # where each thread starts
        coded = codes.set_index("message")
        self._index.add_terms(coded["code"] + "\n" + coded["answer"], "%{}".format, coded["reply_start"])
        for order, ranked in self._ranked.items():
            values = threads[order].fillna(0)
            ranked.add(zip((-values).tolist(), threads["first"].tolist(), strict=True))
            self.orders |= {order} if values.any() else set()

    def _cut(self, messages: pd.DataFrame, threads: pd.DataFrame, carried: dict[str, pd.DataFrame]) -> None:
        """Write the messages in pieces of about equal size, each with the threads that it touches."""
        sizes = (messages["text"].str.len() + _ROW_BYTES).cumsum() // store.PIECE_BYTES
        bounds = [*sizes.drop_duplicates().index.tolist(), self._count]
        minutes = np.datetime_as_string(messages["created"].dt.tz_localize(None).to_numpy(), "m")
        messages = messages.astype({"score": "Int64", "deltas": "Int64"})
        messages["created"] = pd.Series(minutes, messages.index).where(messages["created"].notna())
        tables = {"messages": messages[_MESSAGE], "threads": threads, **carried}
        # The first and the last message that each row concerns.
        spans = {name: (table["message"].to_numpy(),) * 2 for name, table in carried.items()} | {
            "messages": (messages.index.to_numpy(),) * 2,
            "threads": (threads["first"].to_numpy(), (threads["first"] + threads["size"] - 1).to_numpy()),
        }
        columns = {name: _columns(table) for name, table in tables.items()}
        for start, end in pairwise(bounds):
            piece: dict[str, Any] = {"first": start}
            for name, (lows, highs) in spans.items():
                rows = slice(highs.searchsorted(start), lows.searchsorted(end))
                piece[name] = {column: values[rows] for column, values in columns[name].items()}
            self._pieces.add("messages", start, piece)

    def finish(self) -> None:
        """Write the search index, and for each order the threads' first messages."""
        self._index.write(self._pieces)
        for order in sorted(self.orders):
            self._pieces.add_rows(order, (first for _, first in self._ranked[order]))
