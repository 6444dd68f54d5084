"""A scored folder, as parts that each hold whole threads and fit in memory."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from argray.concurrency import map_in_threads
from argray.corpus.records import key_range, thread_key
from argray.corpus.store.tables import footer, stored_schema, table_files
from argray.files import read_table

PART_MESSAGES = 50_000
PART_BYTES = 48 << 20


def _schema(texts: str, counts: str = "", shares: str = "") -> pa.Schema:
    kinds = ((f"thread_id {texts}", pa.string()), (counts, pa.int64()), (shares, pa.float64()))
    return pa.schema([(name, kind) for names, kind in kinds for name in names.split()])


_SCHEMAS = {
    "messages": _schema("id parent_id kind author title text community parent_source", "score deltas").append(
        pa.field("created", pa.timestamp("us", "UTC"))
    ),
    "sentences": _schema("id", "start end"),
    "links": _schema(
        "id comment_id parent_id sentence_id source scope stance",
        "reply_start reply_end parent_start parent_end",
        "confidence p_agree p_disagree",
    ),
    "arguments": _schema("message_id conclusion premise", shares="validity novelty"),
}
_ORDER = ("thread_id", "comment_id", "message_id", "reply_start", "id")
"""Rows are sorted by these, so that the page does not depend on how they were dealt to files."""
_CODES = pa.schema(dict.fromkeys(["link_id", "code", "answer"], pa.string()) | {"probability": pa.float64()})


class ScoredPart(NamedTuple):
    messages: pd.DataFrame
    sentences: pd.DataFrame
    links: pd.DataFrame
    """Each has `kind` (`quote`, or else the scope), `sure` (its stance's probability), and the `start` and
    `end` of the sentence that it answers."""
    arguments: pd.DataFrame
    codes: pd.DataFrame
    """Each has the thread, the comment and the span of its link."""


class _File(NamedTuple):
    path: UPath
    rows: int
    size: int
    low: int
    high: int
    """The range of its threads' keys."""


def _described(path: UPath) -> _File:
    """Summarise a Parquet file: its rows, its size and its range of thread keys."""
    stored, threads = footer(path), read_table(path, ["thread_id"])["thread_id"]
    size = sum(stored.row_group(at).total_byte_size for at in range(stored.num_row_groups))
    keys = list(map(thread_key, threads.unique().to_pylist()))
    return _File(path, len(threads), size, min(keys, default=0), max(keys, default=-1))


def _batches(path: UPath, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Yield a Parquet file's rows. A column that an earlier format did not store is null."""
    with path.open("rb") as file:
        stored = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for batch in stored.iter_batches(8192, columns=schema.names, use_threads=False):
            there = batch.schema.names
            columns = [batch[name] if name in there else pa.nulls(len(batch)) for name in schema.names]
            yield pa.record_batch(columns, schema.names).cast(schema)


def _in_range(batch: pa.RecordBatch, low: int, high: int) -> pa.RecordBatch:
    """Keep the rows whose thread keys lie between `low` and `high`."""
    threads = batch["thread_id"]
    wanted = [thread for thread in threads.unique().to_pylist() if low <= thread_key(thread) <= high]
    return batch.filter(pc.is_in(threads, pa.array(wanted, threads.type)))


def _completed(links: pd.DataFrame, sentences: pd.DataFrame) -> pd.DataFrame:
    """Add to the links the columns that `ScoredPart.links` describes."""
    sides = links["p_agree"], links["p_disagree"]
    links = links.assign(
        kind=links["scope"].mask(links["source"] == "quote", "quote"),
        sure=np.select([links["stance"] == "agree", links["stance"] == "disagree"], sides, 1 - sum(sides)),
    )
    spans = sentences.drop_duplicates("id").set_index("id").reindex(links["sentence_id"])
    links[["start", "end"]] = spans[["start", "end"]].to_numpy(float)
    return links.fillna({"start": 0, "end": 0}).astype({"start": int, "end": int})


class ScoredParts:
    """A reader of a scored folder, which yields it a range of whole threads at a time."""

    def __init__(self, out: UPath, with_arguments: bool = False, with_codes: bool = False) -> None:
        """Without `with_arguments`, a folder called `arguments/` is the user's, and is not read."""
        self._files = {
            name: list(map_in_threads(_described, table_files(out, name)))
            if name != "arguments" or with_arguments
            else []
            for name in _SCHEMAS
        }
        self.messages = sum(file.rows for file in self._files["messages"])
        # A code names only its link. A shard's file of codes has the threads of its file of links.
        shards = {file.path.name: file for file in self._files["links"]}
        self._files["codes"] = [
            shards.get(path.name, _File(path, 0, 0, *key_range(0, 1)))._replace(path=path)
            for path in (table_files(out, "codes") if with_codes else [])
            if set(_CODES.names) <= set(stored_schema(path).names)
        ]

    def _rows(self, name: str, schema: pa.Schema, low: int, high: int) -> Iterator[pa.RecordBatch]:
        files = (file for file in self._files[name] if file.low <= high and low <= file.high)
        return (batch for file in files for batch in _batches(file.path, schema))

    def _read(self, name: str, *keys: int) -> pd.DataFrame:
        batches = [_in_range(batch, *keys) for batch in self._rows(name, _SCHEMAS[name], *keys)]
        table = pa.Table.from_batches(batches, _SCHEMAS[name])
        order = [(column, "ascending") for column in _ORDER if column in table.column_names]
        return table.sort_by(order).to_pandas(use_threads=False)

    def _codes(self, links: pd.DataFrame, *keys: int) -> pd.DataFrame:
        spans = links.set_index("id")[["thread_id", "comment_id", "reply_start", "reply_end"]]
        batches = chain([_CODES.empty_table()], self._rows("codes", _CODES, *keys))
        found = (batch.to_pandas().join(spans, on="link_id", how="inner") for batch in batches)
        return pd.concat(found).dropna(subset="answer").sort_values(["code", "link_id"], ignore_index=True)

    def parts(self) -> Iterator[ScoredPart]:
        size = sum(file.size for file in self._files["messages"])
        count = max(-(-self.messages // PART_MESSAGES), -(-size // PART_BYTES))
        for keys in (key_range(index, count) for index in range(count)):
            if len(messages := self._read("messages", *keys)):
                sentences = self._read("sentences", *keys)
                links = _completed(self._read("links", *keys), sentences)
                arguments = self._read("arguments", *keys)
                yield ScoredPart(messages, sentences, links, arguments, self._codes(links, *keys))
