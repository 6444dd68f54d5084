"""JSON Lines and whole JSON documents, as numbered values."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from upath import UPath

from argray.corpus.read.csv_files import column_key
from argray.corpus.read.lines import LONGEST_LINE, NotText, read_blocks, read_chunks, split_block
from argray.errors import UserError

_BETWEEN_RECORDS = re.compile(rb"[\0\r]+")
_TRUSTED_AFTER = 10_000
"""Lines. Stray bytes after so many lines of UTF-8 are damage, not another encoding."""


class Broken(NamedTuple):
    """Stands for a line that is not JSON."""

    cause: str


def _loads(content: bytes, where: str) -> Any:
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        pass
    try:  # the slower parser takes half an emoji and NaN, which real files hold
        return json.loads(content.decode(errors="surrogatepass"), strict=False)
    except RecursionError:
        raise UserError(f"{where}: JSON nested deeper than the limit of 1,024 levels") from None


def _in_other_encoding(content: bytes) -> bool:
    try:
        return content.startswith((b"\xff\xfe", b"\xfe\xff")) or bool(json.loads(content.decode("latin-1")))
    except (ValueError, RecursionError):
        return False


def parse_line(line: bytes, path: UPath, number: int) -> list[Any]:
    """The values on one line: none if it is blank, and `Broken` for what is not JSON."""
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
                if number <= _TRUSTED_AFTER and _in_other_encoding(part):
                    raise NotText.at(f"{path}, line {number}", "utf-8") from None
                values.append(Broken("not UTF-8 (see --encoding)"))
            except ValueError as error:
                values.append(Broken(f"not JSON ({getattr(error, 'msg', error)})"))
    return values


def read_json_lines(path: UPath, encoding: str = "utf-8") -> Iterator[tuple[int, Any]]:
    """Each value with its line's number. A line that is not JSON is a `UserError`."""
    for first, block in read_blocks(path, encoding):
        for number, line in enumerate(split_block(block), first):
            for value in parse_line(line, path, number):
                if isinstance(value, Broken):
                    raise UserError(f"{path}, line {number}: {value.cause}")
                yield number, value


def read_document(path: UPath, encoding: str = "utf-8", limit: int = LONGEST_LINE) -> Any:
    """The whole file as one value, or `Broken`."""
    content = bytearray()
    for chunk in read_chunks(path, encoding):
        content += chunk
        if len(content) > limit:
            return Broken(f"as one JSON document, it is over the limit of {limit >> 20} MiB")
    try:
        return _loads(bytes(content), str(path))
    except UnicodeDecodeError:
        if _in_other_encoding(bytes(content)):
            raise NotText.at(path, encoding) from None
        return Broken("not UTF-8 (see --encoding)")
    except ValueError as error:
        return Broken(f"not JSON, or truncated ({error})")


def _frame_rows(value: dict[str, Any]) -> Any:
    """The rows of what pandas writes by column, as `to_json` does unless told otherwise."""
    if isinstance(names := value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) if type(row) is list else row for row in rows]
    first, *others = columns = list(value.values()) or [None]
    if not others or any(type(each) is not type(first) for each in others):
        return value
    if type(first) is list and all(len(each) == len(first) for each in others):
        rows = [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    elif type(first) is dict and all(each.keys() == first.keys() for each in others):
        by_column = all(map(str.isdigit, first)) or set(map(column_key, value)) & {"id", "text", "body"}
        rows = [{name: cells[key] for name, cells in value.items()} for key in first if by_column]
    else:
        return value
    return rows if rows and any(isinstance(cell, str) for cell in rows[0].values()) else value


def members(value: Any) -> list[Any]:
    """An array's items, those of saved API answers included."""
    if isinstance(value, dict) and type(value.get("id", [])) in (dict, list):
        value = _frame_rows(value)
        if isinstance(value, dict) and "id" not in value and isinstance(value.get("data"), list):
            value = value["data"]
    if not isinstance(value, list):
        return [value]
    return [item for member in value for item in (member if isinstance(member, list) else [member])]
