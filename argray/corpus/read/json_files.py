"""JSON Lines and whole JSON documents, as numbered values."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import ijson
import orjson
from upath import UPath

from argray.corpus.read.csv_files import column_key
from argray.corpus.read.lines import LONGEST_LINE, NotText, OnProgress, read_blocks, read_chunks, split_block
from argray.errors import UserError

_BETWEEN_RECORDS = re.compile(rb"[\0\r]+")
_PIECE = 2 << 20
"""A large document is cut wherever an array has gathered so many bytes."""
_DEEPEST_STREAMED = 200
_LONGEST_STRING = 4 << 20


class Broken(NamedTuple):
    """This takes the place of a line or document that is not JSON."""

    cause: str
    is_too_large: bool = False


def _loads(content: bytes, where: str) -> Any:
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        pass
    try:  # the slower parser takes half an emoji and NaN, which real files hold
        return json.loads(content.decode(errors="surrogatepass"), strict=False)
    except RecursionError:
        raise UserError(f"{where}: JSON nested deeper than the limit of 1,024 levels") from None


def parse_line(line: bytes, path: UPath, number: int) -> list[Any]:
    """Parse the values on one line. A blank line has none, and what is not JSON becomes `Broken`."""
    try:
        return [orjson.loads(line)]
    except orjson.JSONDecodeError:
        pass
    values = []
    for part in _BETWEEN_RECORDS.split(line, maxsplit=100_000):
        if part := part.removeprefix(b"\xef\xbb\xbf").strip(b" \t,\x1a"):
            try:
                values.append(_loads(part, f"{path}, line {number}"))
            except UnicodeDecodeError:
                raise NotText.at(f"{path}, line {number}", "utf-8") from None
            except ValueError as error:
                values.append(Broken(f"not JSON ({getattr(error, 'msg', error)})"))
    return values


def read_json_lines(path: UPath, encoding: str = "utf-8") -> Iterator[tuple[int, Any]]:
    """Yield each value with its line's number. A line that is not JSON is a `UserError`."""
    for first, block, _ in read_blocks(path, encoding):
        for number, line in enumerate(split_block(block), first):
            for value in parse_line(line, path, number):
                if isinstance(value, Broken):
                    raise UserError(f"{path}, line {number}: {value.cause}")
                yield number, value


def read_document(path: UPath, encoding: str = "utf-8", limit: int = LONGEST_LINE) -> Any:
    """Parse a whole file as one value. It gives `Broken` if that is not JSON, or is over `limit` bytes."""
    content = bytearray()
    for chunk in read_chunks(path, encoding):
        content += chunk
        if len(content) > limit:
            return Broken(f"as one JSON document, it is over the limit of {limit >> 20} MiB", True)
    try:
        return _loads(bytes(content), str(path))
    except UnicodeDecodeError:
        raise NotText.at(path, encoding) from None
    except ValueError as error:
        return Broken(f"not JSON, or truncated ({error})")


def _without_arrays(value: Any) -> Any:
    if type(value) is not dict:
        return [] if type(value) is list else value
    return {key: _without_arrays(inner) for key, inner in value.items()}


def _emptied(path: list[Any]) -> list[Any]:
    """Copy a chain of containers, each the last value of the one before, without what their arrays held."""
    copies = list(map(_without_arrays, path))
    for outer, inner in pairwise(copies):
        outer.append(inner) if type(outer) is list else outer.update({next(reversed(outer)): inner})
    return copies


def read_pieces(
    path: UPath, encoding: str, on_progress: OnProgress | None, cut_inside: bool
) -> Iterator[Any]:
    """Stream a document that is too large to hold, as copies of it that each have a part of its arrays.

    Unless `cut_inside`, only an array that is the whole document is cut.
    """
    events = ijson.sendable_list()
    parser, key, position, last_event = ijson.basic_parse_coro(events), "", 0, 0
    opened: list[Any] = [[]]
    starts = [0]
    try:
        for chunk in read_chunks(path, encoding, on_progress):
            parser.send(chunk)
            position += len(chunk)
            last_event = position if events else last_event
            if position - starts[0] > LONGEST_LINE or position - last_event > _LONGEST_STRING:
                raise UserError(f"{path}: a part of its JSON is over the limit of {LONGEST_LINE >> 20} MiB")
            for event, value in events:
                if event == "map_key":
                    key = value
                elif event in ("end_map", "end_array"):
                    del opened[-1], starts[-1]
                    may_cut = type(opened[-1]) is list and (
                        len(opened) > 1 if cut_inside else len(opened) == 2
                    )
                    if may_cut and position - starts[-1] > _PIECE:
                        yield opened[0][0]
                        opened, starts = _emptied(opened), [position] * len(opened)
                else:
                    outer = opened[-1]
                    if event in ("start_map", "start_array"):
                        opened.append(value := {} if event == "start_map" else [])
                        starts.append(position)
                        if len(opened) > _DEEPEST_STREAMED:
                            raise UserError(f"{path}: JSON nested deeper than the limit for a large document")
                    outer.append(value) if type(outer) is list else outer.__setitem__(key, value)
            events.clear()
        parser.close()
    except (ijson.JSONError, UnicodeDecodeError) as error:
        if "utf8" in str(error).lower().replace("-", ""):
            raise NotText.at(path, encoding) from None
        raise UserError(f"{path}: not JSON, or truncated, near byte {position:,}") from None
    yield from opened[0]


def _frame_rows(value: dict[str, Any]) -> Any:
    """Turn JSON that pandas wrote by column into rows. Any other object is returned as it is."""
    if isinstance(names := value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) if type(row) is list else row for row in rows]
    first, *others = columns = list(value.values()) or [None]
    if not others or any(type(column) is not type(first) for column in others):
        return value
    if type(first) is list and all(len(column) == len(first) for column in others):
        rows = [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    elif type(first) is dict and all(column.keys() == first.keys() for column in others):
        by_column = all(map(str.isdigit, first)) or set(map(column_key, value)) & {"id", "text", "body"}
        rows = [{name: cells[key] for name, cells in value.items()} for key in first if by_column]
    else:
        return value
    return rows if rows and any(isinstance(cell, str) for cell in rows[0].values()) else value


def members(value: Any, keep_pages: bool = False) -> list[Any]:
    """List an array's items. An API's answer gives those under its `data`, unless `keep_pages`."""
    if isinstance(value, dict) and type(value.get("id", [])) in (dict, list):
        value = _frame_rows(value)
        if (
            not keep_pages
            and isinstance(value, dict)
            and "id" not in value
            and type(value.get("data")) is list
        ):
            value = value["data"]
    if not isinstance(value, list):
        return [value]
    return [item for member in value for item in (member if isinstance(member, list) else [member])]
