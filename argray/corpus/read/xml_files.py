"""The `<row>` elements of Stack Exchange's dumps, each as its attributes."""

import re
from collections.abc import Iterator
from typing import NoReturn
from xml.parsers import expat

from upath import UPath

from argray.corpus.read.lines import NotText, OnProgress, read_blocks
from argray.errors import UserError

_CONTROL_CHARACTER = re.compile(rb"&#x(?:0?[0-8BCEF]|1[0-9A-F]|FFF[EF]|D[89A-F][0-9A-F]{2});", re.IGNORECASE)
"""Stack Exchange's dumps hold references to control characters, though XML does not allow them."""


def read_xml_rows(
    path: UPath, encoding: str, on_progress: OnProgress | None
) -> Iterator[tuple[int, dict[str, str]]]:
    parser, rows = expat.ParserCreate("utf-8"), list[tuple[int, dict[str, str]]]()

    def refuse(*_: object) -> NoReturn:
        raise UserError(f"{path}, line {parser.CurrentLineNumber}: declares an entity, which no dump does")

    def start(name: str, attributes: dict[str, str]) -> None:
        if name == "row":
            rows.append((parser.CurrentLineNumber, attributes))

    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse
    try:
        for first, block, _ in read_blocks(path, encoding, on_progress):
            try:
                parser.Parse(_CONTROL_CHARACTER.sub(b"", block).decode())
            except UnicodeDecodeError as error:
                line = first + error.object.count(b"\n", 0, error.start)
                raise NotText.at(f"{path}, line {line}", encoding) from None
            yield from rows
            rows.clear()
        parser.Parse(b"", True)
        yield from rows
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise UserError(f"{path}, line {error.lineno}: XML that is truncated or damaged ({cause})") from None
