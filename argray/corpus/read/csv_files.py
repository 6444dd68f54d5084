"""CSV and TSV as people save them. Cells stay text, exactly as they are."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from upath import UPath

from argray.corpus.read.lines import LONGEST_LINE, OnProgress, read_chunks, read_lines
from argray.errors import UserError

_DELIMITERS = ",;\t| "
_HEADER_WITHIN = 30
_LONGEST_HEADER = 1 << 16
_TSV_SAMPLE = 4 << 20
_LONE_CR = "\ud800"
"""This stands for a lone carriage return while `csv` reads, since that would end the row there."""
_QUOTED_NA = "\ud801"
"""Marks an `NA` that had quotation marks, which `csv` does not report."""
_ALL_QUOTED = re.compile(r'"[^"]*"(?:[,;\t| ]"[^"]*")+')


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
    """Whether it was typed by hand, with a space after each delimiter."""
    quoted: bool = False
    """Whether each name has quotation marks, as R writes them."""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Normalise a column's name, so that `Parent ID`, `parent-id` and `parentId` are the same."""
    return re.sub(r"[\s_-]", "", name).casefold()


def _headers(path: UPath, encoding: str) -> Iterator[_Header]:
    """Yield each way to read one of the file's first lines as a header, by each delimiter."""
    for number, line in islice(read_lines(path, encoding), _HEADER_WITHIN):
        start = line[:_LONGEST_HEADER].replace("\r", " ")
        quoted = bool(_ALL_QUOTED.fullmatch(start))
        for delimiter in _DELIMITERS if quoted and '" "' in start else _DELIMITERS[:-1]:
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=delimiter != " "), [])
            yield _Header(number, delimiter, cells, line.count(f"{delimiter} ") == len(cells) - 1 > 0, quoted)


def possible_headers(path: UPath, encoding: str) -> Iterator[list[str]]:
    """Split each of a file's first lines at each delimiter that it has."""
    return (header.cells for header in _headers(path, encoding) if len(header.cells) > 1)


def _find_header(path: UPath, required: Sequence[str], encoding: str) -> _Header:
    """Find the first line that names the required columns, which also settles the delimiter."""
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


def column_names(path: UPath, required: Sequence[str], encoding: str) -> list[str]:
    """Return the names in the header that has the required columns."""
    return _find_header(path, required, encoding).cells


def _quotes_cells(path: UPath, header: _Header, encoding: str) -> bool:
    """Whether a table quotes its cells. In plain TSV a quotation mark is just text."""
    if header.delimiter != "\t" or (header.quoted and _escapes_quotes(path, header, encoding)):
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


def _escapes_quotes(path: UPath, header: _Header, encoding: str) -> bool:
    """Whether a quotation mark in a cell follows a backslash, as in R's `write.table`, and is not doubled."""
    if not header.quoted or header.delimiter == " ":
        return header.quoted
    start = b"".join(islice(read_chunks(path, encoding), 16))
    return bool(re.search(rb'\\"[^"\r\n%b]' % re.escape(header.delimiter).encode(), start))


def _split_rows(
    path: UPath, header: _Header, encoding: str, on_progress: OnProgress | None
) -> Iterator[tuple[int, list[str]]]:
    start, size, has_cr, first_line = header.line + 1, 0, False, ""
    escapes = _escapes_quotes(path, header, encoding)

    def lines() -> Iterator[str]:
        nonlocal size, has_cr, first_line
        for _, line in islice(read_lines(path, encoding, on_progress), header.line, None):
            size += len(line) + 1
            if size > LONGEST_LINE:
                raise UserError(f"{path}, line {start}: a row over the limit of {LONGEST_LINE >> 20} MiB")
            first_line = first_line or line
            has_cr |= "\r" in line
            if header.quoted:
                line = (line.replace('\\"', '""') if escapes else line).replace('"NA"', f'"{_QUOTED_NA}NA"')
            yield line.replace("\r", _LONE_CR) + "\n"

    row_names = None
    csv.field_size_limit(LONGEST_LINE)
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if _quotes_cells(path, header, encoding) else csv.QUOTE_NONE
    reader = csv.reader(
        lines(), delimiter=header.delimiter, quoting=quoting, skipinitialspace=header.spaced, strict=True
    )
    try:
        for cells in reader:
            if header.quoted and row_names is None and any(cells):  # `write.table` gives them no heading
                row_names = len(cells) == len(header.cells) + 1 and bool(cells[-1] or header.delimiter == " ")
                row_names &= first_line.startswith('"')
            if header.quoted:  # among quoted texts, a bare NA is a missing value
                cells = [
                    "" if cell == "NA" else cell.replace(_QUOTED_NA, "") for cell in cells[bool(row_names) :]
                ]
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
    """Yield each row that is not empty, with the line where it starts.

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
