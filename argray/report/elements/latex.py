"""A table that pdflatex compiles with `booktabs` alone, and that fits a page of the `article` class."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from textwrap import wrap

import pandas as pd

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"}
    # After a row's closing backslashes, LaTeX would read these two as options.
    | {"[": "{[}", "*": "{*}"}
)
SAFE = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿŒœ¡¿–—‘’“”…−"
"""What pdflatex sets, beyond ASCII, in its default fonts."""
_UNSAFE = re.compile(f"[^ -~{SAFE}]+")

# In characters of \footnotesize, and in its lines.
_WIDTH, _GAP, _HEIGHT = 76, 1.5, 44
_LONGEST_WORD, _LONGEST_CELL = 14, 200


def _for_any_engine(found: re.Match[str]) -> str:
    """Return LaTeX for special characters: themselves for XeTeX and LuaTeX, a stand-in for pdflatex."""
    nearest = (unicodedata.normalize("NFKD", character)[0] for character in found[0])
    plain = "".join(
        character if character.isascii() and character.isalnum() else "?" for character in nearest
    )
    return rf"\ifdefined\Umathchar {found[0]}\else {plain}\fi{{}}"


def _escaped(text: str) -> str:
    text = "".join(filter(str.isprintable, unicodedata.normalize("NFC", " ".join(text.split()))))
    return _UNSAFE.sub(_for_any_engine, text.translate(_ESCAPES))


def _lines(text: str, width: int) -> list[str]:
    """Wrap a cell's text, counting a capital as half as wide again as a small letter."""
    broad = sum(character.isupper() or character in "@%&#<=>+—…" for character in text) / max(1, len(text))
    width = max(1, round(width / (1 + broad / 2))) if broad > 0.2 and len(text) > _LONGEST_WORD else width
    return wrap(text, width, break_on_hyphens=False) or [""]


def _widths(header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[int]:
    """Fit the columns to the page: narrow headings first, then the widest texts, then intervals."""
    columns = [[row[at] for row in rows] for at in range(len(header))]
    cells = [max(map(len, column), default=1) for column in columns]
    words = [max(map(len, re.split(r"\s|(?<=_)", name))) for name in header]
    intervals = [
        max((len(part) for cell in column for part in cell.split(" ", 1)), default=1) for column in columns
    ]
    texts = [
        cell if is_number else min(cell, _LONGEST_WORD)
        for cell, is_number in zip(cells, numeric, strict=True)
    ]
    least = [
        part if is_number else min(text, 6)
        for text, part, is_number in zip(texts, intervals, numeric, strict=True)
    ]
    widths = [max(1, len(name), cell) for name, cell in zip(header, cells, strict=True)]
    for floors in (map(max, cells, words), map(max, texts, words), map(max, least, words), least):
        floor = [max(1, width) for width in floors]
        while sum(widths) + _GAP * len(widths) > _WIDTH:
            if not (wide := [at for at, width in enumerate(widths) if width > floor[at]]):
                break
            at = max(wide, key=widths.__getitem__)
            widths[at] = floor[at] if numeric[at] else widths[at] - 1
    return widths


def _stacked(cells: Sequence[list[str]], alignments: str) -> list[str]:
    """Return a row's cells as LaTeX, each with its lines one above another."""
    texts = (r"\\".join(map(_escaped, lines)) for lines in cells)
    return [
        text if len(lines) == 1 else rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        for text, lines, side in zip(texts, cells, alignments, strict=True)
    ]


def _pages(rows: Sequence[list[list[str]]]) -> Iterator[list[list[list[str]]]]:
    """Split a table's rows into runs that each fit on a page."""
    page: list[list[list[str]]] = []
    used = 0
    for row in rows:
        if page and used + max(map(len, row)) > _HEIGHT:
            yield page
            page, used = [], 0
        page.append(row)
        used += max(map(len, row))
    yield page


def latex_table(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]
) -> str:
    """Typeset a table as a LaTeX float, or as several if it is too long for one page."""
    rows = [
        [cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…" for cell in row] for row in rows
    ]
    widths, sides = _widths(header, rows, numeric), "".join("lr"[is_number] for is_number in numeric)

    def broken(cell: str, width: int, is_number: bool) -> list[str]:
        return cell.split(" ", 1) if is_number and len(cell) > width else _lines(cell, width)

    names = [
        [line.replace("_ ", "_") for line in _lines(name.replace("_", "_ "), width)]
        if len(name) > width
        else [name]
        for name, width in zip(header, widths, strict=True)
    ]
    lines = [r"% Needs \usepackage{booktabs}"]
    for number, page in enumerate(_pages([list(map(broken, row, widths, numeric)) for row in rows])):
        frame = pd.DataFrame([_stacked(row, sides) for row in page], columns=_stacked(names, sides))
        lines += [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            frame.style.hide().to_latex(column_format=sides, hrules=True).rstrip(),
            rf"\caption{{{_escaped('Continued.' if number else caption)}}}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""])
