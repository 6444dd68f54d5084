"""CSV and TSV as people save them. Cells stay text, exactly as they are."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from upath import UPath

from argray.corpus.read.lines import LONGEST_LINE, OnProgress, read_lines
from argray.errors import UserError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_LONGEST_HEADER = 1 << 16
_TSV_SAMPLE = 4 << 20
_LONE_CR = "\ud800"
"""Stands for it while `csv` reads, which would end the row there. No decoded text holds this."""


class MissingColumns(UserError):
    def __init__(self, message: str, found: int = 0) -> None:
        super().__init__(message)
        self.found = found
        """How many of the required columns are there."""


class _Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    spaced: bool = False
    """Typed by hand, with a space after each delimiter."""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`Parent ID`, `parent-id` and `parentId` name the same column."""
    return re.sub(r"[\s_-]", "", name).casefold()


def _headers(path: UPath, encoding: str) -> Iterator[_Header]:
    for number, line in islice(read_lines(path, encoding), _HEADER_WITHIN):
        start = line[:_LONGEST_HEADER].replace("\r", " ")
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True), [])
            yield _Header(number, delimiter, cells, line.count(f"{delimiter} ") == len(cells) - 1 > 0)


def possible_headers(path: UPath, encoding: str) -> Iterator[list[str]]:
    """Each of the first lines, cut at each delimiter that it has."""
    return (header.cells for header in _headers(path, encoding) if len(header.cells) > 1)


def _find_header(path: UPath, required: Sequence[str], encoding: str) -> _Header:
    """The first line that names the required columns, which also settles the delimiter."""
    best, missing = _Header(1, ",", []), list(required)
    for header in _headers(path, encoding):
        keys = set(map(column_key, header.cells))
        absent = [name for name in required if column_key(name) not in keys]
        if not absent:
            return header
        if (len(absent), header.line, -len(header.cells)) < (len(missing), best.line, -len(best.cells)):
            best, missing = header, absent
    raise MissingColumns(
        f"{path}, line {best.line}: no column called {' or '.join(missing)}. The header must have "
        f"{', '.join(required)}, and has: {', '.join(best.cells)[:200]!r}.",
        len(required) - len(missing),
    )


def _quotes_cells(path: UPath, header: _Header, encoding: str) -> bool:
    """TSV comes in two kinds: quoted like CSV, or plain, where a quotation mark is just text."""
    if header.delimiter != "\t":
        return True
    lines, size = [], 0
    for _, line in islice(read_lines(path, encoding), header.line, None):
        if line and line.count("\t") != len(header.cells) - 1:
            return True  # a cell with a tab or a line break in it
        if (size := size + len(line) + 1) > _TSV_SAMPLE:
            break
        lines.append(line.replace("\r", " "))
    try:
        return sum(1 for _ in csv.reader(lines, delimiter="\t", strict=True)) == len(lines)
    except csv.Error:
        return False


def _split_rows(
    path: UPath, header: _Header, encoding: str, on_progress: OnProgress | None
) -> Iterator[tuple[int, list[str]]]:
    start, size, has_cr = header.line + 1, 0, False

    def lines() -> Iterator[str]:
        nonlocal size, has_cr
        for _, line in islice(read_lines(path, encoding, on_progress), header.line, None):
            size += len(line) + 1
            if size > LONGEST_LINE:
                raise UserError(f"{path}, line {start}: a row over the limit of {LONGEST_LINE >> 20} MiB")
            has_cr |= "\r" in line
            yield line.replace("\r", _LONE_CR) + "\n"

    csv.field_size_limit(LONGEST_LINE)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if _quotes_cells(path, header, encoding) else csv.QUOTE_NONE
    reader = csv.reader(
        lines(), delimiter=header.delimiter, quoting=quoting, skipinitialspace=header.spaced, strict=True
    )
    try:
        for cells in reader:
            yield start, [cell.replace(_LONE_CR, "\n") for cell in cells] if has_cr else cells
            start, size = header.line + reader.line_num + 1, 0
    except csv.Error as error:
        raise UserError(
            f"{path}, line {start}: a cell that opens with a quotation mark does not end with one ({error}). "
            'Either the file is truncated, or the cell needs marks around it and its own doubled: "a ""b""".'
        ) from None


def read_rows(
    path: UPath,
    required: Sequence[str],
    optional: Sequence[str] = (),
    encoding: str = "utf-8",
    on_progress: OnProgress | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, with the line where it starts.

    Keys are spelt as asked for, and an optional column that the file lacks is no key.
    """
    header = _find_header(path, required, encoding)
    keys = [column_key(cell) for cell in header.cells]
    places = {
        name: keys.index(column_key(name)) for name in (*required, *optional) if column_key(name) in keys
    }
    if twice := [name for name in places if keys.count(column_key(name)) > 1]:
        raise UserError(f"{path}, line {header.line}: two columns are called {twice[0]}")
    fewest = max(places[name] for name in required) + 1
    for number, cells in _split_rows(path, header, encoding, on_progress):
        if not any(map(str.strip, cells)) or cells == header.cells:  # files joined end to end repeat it
            continue
        if len(cells) < fewest or any(map(str.strip, cells[len(keys) :])):
            raise UserError(
                f"{path}, line {number}: {len(cells)} cell(s), but the header has {len(keys)}. A cell that "
                f"holds {header.delimiter!r} or a line break needs quotation marks around it."
            )
        cells += [""] * (len(keys) - len(cells))
        yield number, {name: cells[place] for name, place in places.items()}
