"""An index's folder. Its sentences are numbered from 0, shard after shard; such a number is a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from argray.claims.index import isolation
from argray.concurrency import REQUESTS_AT_ONCE, map_in_threads
from argray.corpus.records import thread_key
from argray.files import read_bytes, read_table, write_bytes
from argray.migrations.format_2.index import upgraded_replies

FAISS_FILE = "index.faiss"

SENTENCES = pa.schema(
    dict.fromkeys(["sentence_id", "message_id", "thread_id", "text", "title", "author"], pa.string())
    | {"created": pa.timestamp("us", "UTC"), "start": pa.int64(), "place": pa.int64()}
)
"""`place` counts within the shard."""
REPLIES = pa.schema(
    dict.fromkeys(
        ["sentence_id", "thread_id", "comment_id", "reply", "stance", "scope", "author"], pa.string()
    )
    | dict.fromkeys(["confidence", "probability", "strength"], pa.float64())
    | dict.fromkeys(["score", "reply_start", "reply_end"], pa.int64())
    | {"is_direct": pa.bool_()}
)
"""A reply `is_direct` if it answers the sentence, or a passage with no other point."""


class IndexedShard(NamedTuple):
    """One shard of the scored corpus."""

    name: str
    sentences: int
    threads: Sequence[str]
    """Its least and greatest thread id."""
    keys: Sequence[int]
    """The least and greatest key of its threads."""

    def may_hold(self, thread: str) -> bool:
        """Whether a thread's id and hash key lie within this shard's ranges."""
        if not self.threads or not self.threads[0] <= thread <= self.threads[1]:
            return False
        return self.keys[0] <= thread_key(thread) <= self.keys[1]


def table_file(out: UPath, table: str, shard: str) -> UPath:
    return out / table / f"{shard}.parquet"


def vector_file(out: UPath, shard: str) -> UPath:
    """Return the path of a shard's vectors, which are bare rows of little-endian float16."""
    return out / "vectors" / f"{shard}.f16"


def write_vectors(out: UPath, shard: str, vectors: np.ndarray) -> None:
    write_bytes(vector_file(out, shard), vectors.astype("<f2").tobytes())


@dataclass(frozen=True)
class Store:
    """A reader of an index's sentences, vectors and replies. It holds none, so it is cheap to send."""

    out: UPath
    parts: Sequence[IndexedShard]
    width: int

    @classmethod
    def of(cls, out: UPath, manifest: dict[str, Any]) -> Self:
        return cls(out, [IndexedShard(**part) for part in manifest["parts"]], manifest["width"])

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def starts(self) -> np.ndarray:
        """Return each shard's first row number, and last the total."""
        return np.cumsum([0, *(part.sentences for part in self.parts)])

    @cached_property
    def _files(self) -> list[UPath]:
        return [vector_file(self.out, part.name) for part in self.parts]

    @cached_property
    def _paths(self) -> list[str]:
        return [file.path for file in self._files]

    def _floats(self, content: bytes) -> np.ndarray:
        """Decode stored float16 vectors, with FAISS where possible: it is several times as fast as NumPy."""
        if isolation.CLASHES:
            return np.frombuffer(content, "<f2").reshape(-1, self.width).astype(np.float32)
        codes = np.frombuffer(content, np.uint8).reshape(-1, 2 * self.width)
        quantizer = isolation.faiss.ScalarQuantizer
        return quantizer(self.width, quantizer.QT_fp16).decode(codes)

    def part_numbers(self, rows: np.ndarray) -> np.ndarray:
        """Return the number of the shard that holds each row."""
        return np.searchsorted(self.starts, rows, "right") - 1

    def _by_part(self, rows: np.ndarray) -> Iterator[tuple[int, list[int]]]:
        """Group sorted rows by shard, and yield each shard's number with the rows' places in it."""
        numbers = self.part_numbers(rows)
        places = (rows - self.starts[numbers]).tolist()
        present, firsts = (array.tolist() for array in np.unique(numbers, return_index=True))
        for number, first, end in zip(present, firsts, [*firsts[1:], len(rows)], strict=False):
            yield number, places[first:end]

    def vectors_of(self, number: int) -> np.ndarray:
        """Read all the vectors of the shard with this number."""
        return self._floats(read_bytes(self._files[number]))

    def all_vectors(self) -> Iterator[np.ndarray]:
        return map(self.vectors_of, range(len(self.parts)))

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        wanted, order = np.unique(rows, return_inverse=True)
        size, found = 2 * self.width, list[bytes]()
        if self.out.protocol:  # one request for each file, however many of its rows
            asked = list(self._by_part(wanted))
            spans = [(self._paths[n], places[0] * size, (places[-1] + 1) * size) for n, places in asked]
            for start in range(0, len(asked), REQUESTS_AT_ONCE):
                paths, starts, ends = map(list, zip(*spans[start : start + REQUESTS_AT_ONCE], strict=True))
                contents = self.out.fs.cat_ranges(paths, starts, ends, on_error="raise")
                for (_, places), content in zip(asked[start:], contents, strict=False):
                    found += [content[at : at + size] for at in (np.array(places) - places[0]) * size]
        else:
            for number, places in self._by_part(wanted):
                with open(self._paths[number], "rb", buffering=0) as file:  # noqa: PTH123
                    for place in places:
                        file.seek(place * size)
                        found.append(file.read(size))
        return self._floats(b"".join(found))[order]

    def sentences(self, rows: np.ndarray, columns: list[str] | None = None) -> pa.Table:
        """Read the sentences with these row numbers, in the order given."""
        wanted, order = np.unique(rows, return_inverse=True)
        columns = columns or SENTENCES.names
        tables = [
            read_table(
                table_file(self.out, "sentences", self.parts[n].name), columns, [("place", "in", some)]
            )
            for n, some in self._by_part(wanted)
        ]
        empty = SENTENCES.empty_table().select(columns)
        return pa.concat_tables([empty, *tables]).take(order)

    def tables(self, name: str, columns: list[str] | None = None) -> Iterator[pd.DataFrame]:
        """Read a table one shard at a time."""
        return (read_table(table_file(self.out, name, part.name), columns).to_pandas() for part in self.parts)

    def sample(self, count: int, seed: int) -> np.ndarray:
        """Return the vectors of sentences drawn by a hash of their ids, which no sharding changes."""
        share, kept = min(1, (2 * count + 100) / len(self)), []
        for start, shard in zip(self.starts, self.tables("sentences", ["sentence_id"]), strict=False):
            hashes = pd.util.hash_array(shard["sentence_id"].to_numpy(object), hash_key=f"{seed:016}"[-16:])
            draws = pd.Series(hashes / 2.0**64, start + np.arange(len(hashes)))
            kept.append(draws[draws <= share])
        return self.vectors(pd.concat(kept).sort_values().index[:count].to_numpy())

    def replies(self, sentences: Iterable[dict[str, Any]]) -> pa.Table:
        """Read the replies to these sentences, from every shard that may hold their threads."""
        asked = [(sentence["thread_id"], sentence["sentence_id"]) for sentence in sentences]
        tables = [
            read_table(table_file(self.out, "replies", part.name), filters=[("sentence_id", "in", ids)])
            for part in self.parts
            if (ids := [sentence for thread, sentence in asked if part.may_hold(thread)])
        ]
        return pa.concat_tables(
            [REPLIES.empty_table(), *(upgraded_replies(table, REPLIES) for table in tables)]
        )


def _part(out: UPath, shard: str) -> IndexedShard:
    """Describe one stored shard: its number of sentences and its range of threads."""
    own, answered = (
        read_table(table_file(out, name, shard), ["thread_id"])[0] for name in ("sentences", "replies")
    )
    if not (threads := sorted({*own.unique().to_pylist(), *answered.unique().to_pylist()})):
        return IndexedShard(shard, 0, [], [])
    keys = sorted(map(thread_key, threads))
    return IndexedShard(shard, len(own), [threads[0], threads[-1]], [keys[0], keys[-1]])


def gathered(out: UPath, shards: Sequence[str]) -> Store:
    """Open the shards that have been embedded into `out` as a `Store`."""
    parts = list(map_in_threads(partial(_part, out), shards))
    filled = next(part for part in parts if part.sentences)
    return Store(out, parts, vector_file(out, filled.name).stat().st_size // (2 * filled.sentences))
