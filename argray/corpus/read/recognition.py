"""Which container and which format a file has, from its content."""

from itertools import islice
from typing import NamedTuple

from upath import UPath

from argray.corpus.read.containers import Container, Delimited, JsonDocument, JsonLines, Parquet, open_parquet
from argray.corpus.read.csv_files import MissingColumns, column_key, read_rows
from argray.corpus.read.formats import FORMATS, Format
from argray.corpus.read.json_files import Broken, read_document
from argray.corpus.read.lines import NotText, plain_name, read_blocks, read_chunks
from argray.corpus.settings import ReadSettings
from argray.errors import UserError

EXPECTED = (
    "Expected a Reddit dump or API listing, Tan et al.'s corpus, a ConvoKit corpus, or a table (CSV, TSV, "
    "JSON Lines, Parquet) with id, parent_id and text. --id-column, --parent-column and --text-column "
    "name other columns."
)
_ITEMS_TRIED = 1000
_CHUNKS_TRIED = 32


class Unrecognised(UserError):
    """A file of another kind. Where it was only found in a folder, it is passed over."""


class Empty(Unrecognised):
    """Passed over even where it was named, if another input has messages: a quiet month is no fault."""


class Source(NamedTuple):
    container: Container
    format: Format


def _refusal(message: str, columns_found: int) -> UserError:
    """With two of its columns it is a forum's table, and passing over it would lose messages."""
    return (UserError if columns_found >= 2 else Unrecognised)(f"{message} {EXPECTED}")


def _lacking(path: UPath, names: list[str], formats: list[Format]) -> UserError:
    required = formats[-1].layouts()[0][0]
    keys = set(map(column_key, names))
    missing = [name for name in required if column_key(name) not in keys]
    message = f"{path}: nothing is called {' or '.join(missing)}. It has: {', '.join(names)[:200]!r}."
    return _refusal(message, len(required) - len(missing))


def _parquet(path: UPath, formats: list[Format], encoding: str) -> Source:
    with open_parquet(path) as file:
        names = file.schema_arrow.names
    for each in formats:
        for required, optional in each.layouts():
            if set(map(column_key, required)) <= set(map(column_key, names)):
                return Source(Parquet(path, encoding, required + optional), each)
    raise _lacking(path, names, formats)


def _delimited(path: UPath, formats: list[Format], encoding: str) -> Source:
    refusal = UserError()
    for each in formats:
        for required, optional in each.layouts():
            try:
                next(read_rows(path, required, optional, encoding), None)
                return Source(Delimited(path, encoding, required, optional), each)
            except MissingColumns as error:
                refusal = _refusal(str(error), error.found)
            except NotText as error:
                named = plain_name(path).endswith((".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"))
                raise _refusal(str(error), 2 if named else 0) from None
    raise refusal


def _json(path: UPath, formats: list[Format], encoding: str) -> Source:
    container: Container = JsonLines(path, encoding)
    document = None
    if isinstance(next(container.items(), (0, None))[1], Broken):
        document = read_document(path, encoding)
        if not isinstance(document, Broken):
            container = JsonDocument(path, encoding)
    names: dict[str, None] = {}
    objects = others = 0
    chunks: list[int] = []
    for _, item in islice(container.items(chunks.append), _ITEMS_TRIED):
        if not isinstance(item, dict):
            others += 1
            continue
        objects += 1
        # A few whole objects among the lines of a damaged document do not make it JSON Lines.
        if not isinstance(document, Broken) or objects >= others:
            for each in formats:
                if each.recognises(item):
                    return Source(container, each)
        names |= dict.fromkeys(item)
        if len(chunks) > _CHUNKS_TRIED:
            break
    if isinstance(document, Broken):
        raise UserError(f"{path}: {document.cause}. {EXPECTED}")
    raise _lacking(path, list(names)[:1000], formats)


def recognise(path: UPath, settings: ReadSettings) -> Source:
    formats = [each(path, settings) for each in FORMATS]
    raw = next(read_chunks(path), b"")
    if raw.startswith(b"PAR1"):
        return _parquet(path, formats, settings.encoding)
    if plain_name(path).endswith((".zip", ".tar", ".tgz", ".7z", ".rar")):
        raise Unrecognised(f"{path} is an archive. Unpack it first. {EXPECTED}")
    if plain_name(path).endswith((".xlsx", ".xls", ".ods")):
        raise Unrecognised(f"{path} is a workbook. Save it as CSV in UTF-8. {EXPECTED}")
    blocks = (block.lstrip(b"\0 \t\r\n") for _, block in read_blocks(path, settings.encoding))
    if not (head := next(filter(None, blocks), b"")):
        raise Empty(f"{path} is empty. {EXPECTED}")
    if head.startswith((b"{", b"[")) and not plain_name(path).endswith((".csv", ".tsv")):
        return _json(path, formats, settings.encoding)
    try:
        return _delimited(path, formats, settings.encoding)
    except Unrecognised:
        if b'\n{"' not in head:
            raise
    return _json(path, formats, settings.encoding)  # a dump whose first line is damaged
