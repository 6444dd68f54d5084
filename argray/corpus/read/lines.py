"""Streaming a file of any compression, as bytes or as numbered lines."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import chain
from typing import IO, Any

import numpy as np
import stringzilla
from upath import UPath
from zstandard import ZstdError

from argray.corpus.read import workbooks
from argray.corpus.read.zstd_stream import ZstdStream
from argray.errors import UserError

LONGEST_LINE = 64 << 20
_CHUNK, _LARGEST_CHUNK = 1 << 18, 1 << 21
_AHEAD = 3
"""So many chunks are on order, so that the thread that decompresses never waits for its next task."""

OnProgress = Callable[[int], None]
"""This callback is told how many bytes of the stored file have been read."""


def _open_zstd(file: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(ZstdStream(file))


_DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_SIGNATURES = {
    ".zst": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    ".gz": re.compile(rb"\x1f\x8b\x08"),
    ".bz2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    ".xz": re.compile(rb"\xfd7zXZ\0"),
}
_FIRST_LINE_ENDS_AT_CR = re.compile(rb"[^\r\n]*+\r++[^\n\0]")


class NotText(UserError):
    """The bytes are not text in the encoding that was asked for."""

    @classmethod
    def at(cls, where: object, encoding: str) -> "NotText":
        return cls(
            f"{where}: not {encoding.upper()} text. Name its encoding with --encoding, such as "
            "cp1252 (Windows, Western Europe) or utf-16 (Excel's Unicode text)."
        )


class LineTooLong(UserError):
    """A line is over the limit. It may be a whole JSON document, which can still be streamed."""


def plain_name(path: UPath) -> str:
    """Give a file's name in lower case, without the ending of its compression."""
    return (path.stem if path.suffix.lower() in _DECOMPRESSORS else path.name).lower()


@contextmanager
def open_bytes(path: UPath) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Open a file, and give its decompressed stream and the stored file. Damage is a `UserError`."""
    try:
        file = path.open("rb")
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        cause = error.strerror or ("no access" if isinstance(error, PermissionError) else "no such file")
        raise UserError(f"{path}: {cause}") from None
    with file:
        start = file.read(10)
        file.seek(0)
        ending = next((name for name, mark in _SIGNATURES.items() if mark.match(start)), path.suffix.lower())
        decompress = _DECOMPRESSORS.get(ending)
        try:
            yield (decompress(file) if decompress else file), file
        except EOFError:
            raise UserError(f"{path} is truncated: it ends too early. Download it again.") from None
        except (ZstdError, lzma.LZMAError, zlib.error, OSError) as error:
            if "Allocation error" in str(error):
                raise UserError(f"{path}: too little memory for its window of up to 2 GiB") from None
            # gzip and bz2 report damage as an OSError with no number; one with a number is the disk's.
            stores = isinstance(error, ConnectionError | FileNotFoundError | PermissionError | TimeoutError)
            if not decompress or stores or getattr(error, "errno", None):
                raise
            raise UserError(f"{path} is damaged, or not a {ending} file: {error}") from None


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Turn carriage returns into line feeds, but only in a file whose first line ends with a lone one."""
    if first := next(chunks, b""):
        chunks = chain([first], chunks)
    if _FIRST_LINE_ENDS_AT_CR.match(first):
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        chunks = (newlines.decode(chunk.decode("latin-1")).encode("latin-1") for chunk in chunks)
    yield from chunks


def _read_ahead(
    read: Callable[[int], bytes], file: IO[bytes], on_progress: OnProgress | None, grows: bool
) -> Generator[bytes, None, None]:
    """Yield chunks. Once they have grown to their largest, a thread decompresses the next meanwhile.

    Large chunks are quicker, but a look at a file's start needs small ones.
    """

    def take(size: int) -> tuple[bytes, int]:
        return read(size), file.tell()

    done, size, coming = 0, _CHUNK, deque[Future[tuple[bytes, int]]]()
    with ThreadPoolExecutor(1) as pool:
        while True:
            chunk, position = coming.popleft().result() if coming else take(size)
            if not chunk:
                return
            done += len(chunk)
            if grows and (size := min(max(_CHUNK, done // 32), _LARGEST_CHUNK)) == _LARGEST_CHUNK:
                coming += [pool.submit(take, size) for _ in range(_AHEAD - len(coming))]
            if on_progress:
                on_progress(position)
            yield chunk


def read_chunks(
    path: UPath, encoding: str = "utf-8", on_progress: OnProgress | None = None, grows: bool = False
) -> Iterator[bytes]:
    """Stream a file as UTF-8 with no byte order mark, and a workbook as CSV. UTF-8 is not checked here."""
    with open_bytes(path) as (stream, file):
        if plain_name(path).endswith(workbooks.ENDINGS):
            content = stream.read()
            if content.startswith(workbooks.SIGNATURES):  # some programs give a CSV such a name
                content, encoding = workbooks.as_csv(content, str(path)), "utf-8"
            stream = io.BytesIO(content)
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            chunks = _read_ahead(stream.read, file, on_progress, grows)
        else:
            text = io.TextIOWrapper(stream, encoding, newline="")
            chunks = _read_ahead(lambda size: text.read(size).encode(), file, on_progress, grows)
        try:
            with closing(chunks):  # its thread must end before the file closes
                for index, chunk in enumerate(_with_line_feeds(chunks)):
                    yield chunk if index else chunk.removeprefix(codecs.BOM_UTF8)
        except UnicodeError:
            raise NotText.at(path, encoding) from None


def find_all(block: bytes, needle: bytes) -> np.ndarray:
    """Return the offset of each `needle`. StringZilla finds them several times as fast as `re` or NumPy."""
    gaps = np.fromiter(map(len, stringzilla.Str(block).split_iter(needle)), np.intp)
    return (gaps[:-1] + len(needle)).cumsum() - len(needle)


def read_blocks(
    path: UPath, encoding: str = "utf-8", on_progress: OnProgress | None = None
) -> Iterator[tuple[int, bytes, np.ndarray]]:
    """Yield runs of whole lines, each with the number of its first and the offset of every line's feed."""
    number, size = 1, 0
    started: list[bytes | memoryview] = []
    for chunk in read_chunks(path, encoding, on_progress, grows=True):
        end = chunk.rfind(b"\n") + 1
        size += chunk.find(b"\n") if end else len(chunk)
        if size > LONGEST_LINE:
            raise LineTooLong(f"{path}, line {number}: longer than the limit of {LONGEST_LINE >> 20} MiB")
        if not end:
            started.append(chunk)
            continue
        block = b"".join([*started, memoryview(chunk)[:end]])
        ends = find_all(block, b"\n")
        yield number, block, ends
        number += len(ends)
        started, size = [chunk[end:]], len(chunk) - end
    if size:
        yield number, b"".join([*started, b"\n"]), np.array([size])


def split_block(block: bytes) -> list[bytes]:
    """Split a block at line feeds alone, since U+2028 in a body ends no line."""
    return block.split(b"\n")[:-1]


def read_lines(
    path: UPath, encoding: str = "utf-8", on_progress: OnProgress | None = None
) -> Iterator[tuple[int, str]]:
    """Yield every line with its number."""
    for first, block, _ in read_blocks(path, encoding, on_progress):
        for number, line in enumerate(split_block(block), first):
            try:
                yield number, line.rstrip(b"\r").decode()
            except UnicodeDecodeError:
                raise NotText.at(f"{path}, line {number}", encoding) from None
