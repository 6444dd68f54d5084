"""The ways that items are laid out in a file: JSON Lines, one JSON document, a table, XML, an mbox."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from argray.corpus.read.csv_files import column_key
from argray.corpus.read.json_files import Broken, members, parse_line, read_document, read_pieces
from argray.corpus.read.line_filter import LineFilter
from argray.corpus.read.lines import OnProgress, open_bytes, read_blocks, split_block
from argray.errors import UserError


class Skipped(NamedTuple):
    """This takes the place of lines that a filter ruled out before they were parsed."""

    lines: int


Items = Iterator[tuple[int, Any]]


@dataclass(frozen=True)
class Container:
    path: UPath
    encoding: str
    unit = "line"

    def items(self, on_progress: OnProgress | None = None, wanted: LineFilter | None = None) -> Items:
        """Yield each item with its number. Lines that `wanted` rules out may come as `Skipped`."""
        raise NotImplementedError


@dataclass(frozen=True)
class JsonContainer(Container):
    keep_pages: bool = False
    """Whether an API's answer stays whole, since a declared source may need what stands beside its data."""


class JsonLines(JsonContainer):
    def items(self, on_progress: OnProgress | None = None, wanted: LineFilter | None = None) -> Items:
        for first, block, ends in read_blocks(self.path, self.encoding, on_progress):
            if wanted:
                chosen = wanted(block, ends)
                numbered = [(first + n, block[ends[n - 1] + 1 if n else 0 : ends[n]]) for n in chosen]
                yield first, Skipped(len(ends) - len(chosen))
            else:
                numbered = list(enumerate(split_block(block), first))
            for number, line in numbered:
                for value in parse_line(line, self.path, number):
                    for item in members(value, self.keep_pages):
                        yield number, item


class JsonDocument(JsonContainer):
    unit = "item"

    def items(self, on_progress: OnProgress | None = None, wanted: LineFilter | None = None) -> Items:
        document = read_document(self.path, self.encoding)
        if isinstance(document, Broken):
            raise UserError(f"{self.path}: {document.cause}")
        return enumerate(members(document, self.keep_pages), 1)


class LargeJsonDocument(JsonContainer):
    unit = "item"

    def items(self, on_progress: OnProgress | None = None, wanted: LineFilter | None = None) -> Items:
        pieces = read_pieces(self.path, self.encoding, on_progress, self.keep_pages)
        return enumerate((item for piece in pieces for item in members(piece, self.keep_pages)), 1)


@dataclass(frozen=True)
class Streamed(Container):
    """A table, XML or an mbox, whose reader takes a path, and an encoding and `on_progress` by name."""

    read: Callable[..., Items]

    def items(self, on_progress: OnProgress | None = None, wanted: LineFilter | None = None) -> Items:
        return self.read(self.path, encoding=self.encoding, on_progress=on_progress)


@contextmanager
def open_parquet(path: UPath) -> Iterator[pq.ParquetFile]:
    with open_bytes(path) as (stream, file):
        try:
            # Parquet is read from its end, and a compressed stream cannot seek.
            source = stream if stream is file else io.BytesIO(stream.read())
            yield pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            if getattr(error, "errno", None):
                raise
            raise UserError(f"{path} is truncated or damaged: {error}") from None


@dataclass(frozen=True)
class Parquet(Container):
    columns: list[str] = field(default_factory=list)
    unit = "row"

    def items(self, on_progress: OnProgress | None = None, wanted: LineFilter | None = None) -> Items:
        spelling = {column_key(name): name for name in self.columns}
        with open_parquet(self.path) as file:
            columns = [name for name in file.schema_arrow.names if column_key(name) in spelling]
            size, done = self.path.stat().st_size, 0
            for batch in file.iter_batches(2000, columns=columns, use_threads=False):
                rows = batch.rename_columns([spelling[column_key(name)] for name in batch.column_names])
                if on_progress:
                    on_progress(size * (done + len(rows)) // file.metadata.num_rows)
                yield from enumerate(rows.to_pylist(), done + 1)
                done += len(rows)
