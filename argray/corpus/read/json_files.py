"""JSON Lines and whole JSON documents, as numbered values."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from upath import UPath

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
