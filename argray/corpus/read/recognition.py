"""Which container and which format a file has, from its content."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from upath import UPath

from argray.corpus.read.containers import (
    Container,
    JsonContainer,
    JsonDocument,
    JsonLines,
    LargeJsonDocument,
    Parquet,
    Streamed,
    open_parquet,
)
from argray.corpus.read.csv_files import MissingColumns, column_key, possible_headers, read_rows
from argray.corpus.read.formats import FORMATS, Format, OwnMessages
from argray.corpus.read.formats.base import NO_OTHER_INPUTS, Item, OtherInputs, SchemaSample, Unfit
from argray.corpus.read.formats.declared import Declared, built_in_sources
from argray.corpus.read.formats.mail import Mail
from argray.corpus.read.formats.pushshift import PERMALINK, lost_parents
from argray.corpus.read.formats.table.fields import USUAL, Columns, keys_of
from argray.corpus.read.formats.table.nesting import Walker, is_flat
from argray.corpus.read.json_files import Broken, members, read_document
from argray.corpus.read.lines import LineTooLong, NotText, plain_name, read_blocks, read_chunks
from argray.corpus.read.mail_files import SEPARATOR, read_mails
from argray.corpus.read.xml_files import read_xml_rows
from argray.corpus.settings import ReadSettings
from argray.errors import UserError

EXPECTED = (
    "Expected a Reddit dump or export, an mbox, the export of a chat or a network, nested JSON, or a table "
    "(CSV, TSV, xlsx, JSON Lines, Parquet) with id, text, and parent_id or thread_id. --id-column, "
    "--parent-column, --thread-column and --text-column name other columns. --source declares another source."
)
_ITEMS_TRIED = 1000
_ITEMS_WALKED = 100
_OBJECTS_TRIED = 3000
_CHUNKS_TRIED = 32
_TEXTS, _IDS = keys_of(USUAL.text), keys_of(USUAL.id)
_XML = re.compile(rb"<\?xml|<(posts|comments)>")


class Unrecognised(UserError):
    """The file is no forum file. If it was only found in a folder, it is passed over."""


class Empty(Unrecognised):
    """The file is empty. It is passed over if another input has messages, since a quiet month is no fault."""


class RecognisedFile(NamedTuple):
    container: Container
    format: Format
    sample: Sequence[Item]
    """These are the file's first items."""


def _refusal(message: str, is_forum: bool) -> UserError:
    """Make the error for an unreadable file. One that `is_forum` stops the run even if found in a folder."""
    return (UserError if is_forum else Unrecognised)(f"{message} {EXPECTED}")


def _first_items(container: Container) -> Iterator[Any]:
    chunks: list[int] = []
    for count, (_, item) in enumerate(islice(container.items(chunks.append), _ITEMS_TRIED), 1):
        yield item
        is_dump = isinstance(item, dict) and all(map(item.get, ("link_id", "parent_id", "body")))
        if len(chunks) > _CHUNKS_TRIED or (is_dump and count >= _ITEMS_WALKED):  # a dump needs no study
            return


def _layouts(items: list[Item]) -> list[tuple[str, ...]]:
    """List the keys of each kind of object in some items, but not of those inside a message."""
    found, waiting = list[tuple[str, ...]](), list[Any](items)
    for value in islice(waiting, _OBJECTS_TRIED):  # the list grows meanwhile
        if isinstance(value, list):
            waiting += value[:_ITEMS_WALKED]
        elif isinstance(value, dict):
            found.append(tuple(value))
            texts = (text for name, text in value.items() if column_key(name) in _TEXTS)
            if _IDS.isdisjoint(value) or not any(isinstance(text, str) for text in texts):
                waiting += (inner for inner in value.values() if isinstance(inner, dict | list))
    return list(dict.fromkeys(found))


class _Recogniser:
    def __init__(self, path: UPath, settings: ReadSettings, beside: OtherInputs) -> None:
        self.path, self.settings, self.beside, self.encoding = path, settings, beside, settings.encoding
        self.required = [settings.id_column, settings.parent_column or "parent_id", settings.text_column]

    def _declared(self, schema: SchemaSample) -> list[Format]:
        """Return a candidate reader for each source that is declared in YAML."""
        sources = (*self.settings.source, *built_in_sources())
        return [Declared(source, self.path, self.settings, schema, self.beside) for source in sources]

    def _coded(self, schema: SchemaSample) -> list[Format]:
        """Return a candidate reader for each format that is written in Python."""
        return [format_type(self.path, self.settings, schema, self.beside) for format_type in FORMATS]

    def _first_fit(
        self, formats: list[Format], open_for: Callable[[Format], Container]
    ) -> RecognisedFile | None:
        """Take the first format that both the file's names and its first items fit."""
        for found in formats:
            if found.fits():
                with suppress(Unfit):
                    container = open_for(found)
                    found.study(sample := found.schema.items or list(_first_items(container)))
                    return RecognisedFile(container, found, sample)
        return None

    def _check_reddit(self, names: Sequence[str]) -> None:
        """Refuse a Reddit export that has neither ids nor parents, which no flag can help."""
        keys = set(map(column_key, names))
        has_texts = keys & keys_of(USUAL.text) and keys & {"subreddit", "permalink", "link"}
        headless = len(names) > 2 and any(PERMALINK.fullmatch(name) for name in names)
        if headless or (has_texts and "score" in keys and not any(key.endswith("id") for key in keys)):
            raise lost_parents(self.path, has_ids=False)

    def _lacking(self, names: Sequence[str]) -> UserError:
        """Return the error for a file that lacks the required columns."""
        self._check_reddit(names)
        keys = set(map(column_key, names))
        missing = [name for name in self.required if column_key(name) not in keys]
        message = (
            f"{self.path}: nothing is called {' or '.join(missing)}. It has: {', '.join(names)[:200]!r}."
        )
        return _refusal(message, len(missing) < 2)

    def parquet(self) -> RecognisedFile:
        """Find the forum format of a Parquet file."""
        with open_parquet(self.path) as file:
            columns = file.schema_arrow
        schema = SchemaSample(columns.names)

        def open_for(found: Format) -> Parquet:
            required, others = found.layout()
            return Parquet(self.path, self.encoding, others + required)

        if source := self._first_fit([OwnMessages(self.path, self.settings, schema, self.beside)], open_for):
            return source
        formats = self._declared(schema)
        # Replies may be nested in a list, under any name.
        has_objects = any("struct<" in str(column.type) and column.name != "quotes" for column in columns)
        if has_objects and not set(columns.names) >= {"id", "link_id", "body"}:
            whole = Parquet(self.path, self.encoding, columns.names)
            inside = self._sample_schema(list(_first_items(whole)))
            nested = formats + self._coded(inside) if inside.nested else []
            if source := self._first_fit(nested, lambda _: whole):
                return source
        if source := self._first_fit(formats + self._coded(schema), open_for):
            return source
        raise self._lacking(columns.names)

    def delimited(self) -> RecognisedFile:
        """Find the forum format of a CSV or TSV file."""

        def open_for(found: Format) -> Streamed:
            required, others = found.layout()
            return Streamed(self.path, self.encoding, partial(read_rows, required=required, optional=others))

        try:
            for cells in possible_headers(self.path, self.encoding):
                formats = self._declared(schema := SchemaSample(cells)) + self._coded(schema)
                if source := self._first_fit(formats, open_for):
                    return source
            for cells in islice(possible_headers(self.path, self.encoding), 4):
                self._check_reddit(cells)
            next(read_rows(self.path, self.required, encoding=self.encoding), None)
        except MissingColumns as error:
            raise _refusal(str(error), error.found >= 2) from None
        except NotText as error:
            named = plain_name(self.path).endswith((".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"))
            raise _refusal(str(error), named) from None
        raise _refusal(f"{self.path} holds no messages.", is_forum=False)

    def _sample_schema(self, items: list[Item]) -> SchemaSample:
        names = dict.fromkeys(name for layout in dict.fromkeys(map(tuple, items)) for name in layout)
        named = {field: column_key(name) for field, name in self.settings.named_columns().items()}
        walker, nested = Walker(Columns(**named)), False
        for item in items[:_ITEMS_WALKED]:
            # A dump's own lines have polls and contests in them, but no replies.
            is_dumped = "subreddit_id" in item and not any(map(item.get, ("comments", "replies", "children")))
            for tree in () if is_dumped or is_flat(item) else walker.trees(item):
                nested |= len(tree) > 1 or tree[0].fields is not item
                names |= dict.fromkeys(name for node in tree for name in node.fields)
        has_lists = any(
            isinstance(item.get("comments"), list) or item.get("comments") == {} for item in items
        )
        has_lists |= "link_id" not in names and any(item.get("replies") in ([], {}) for item in items)
        return SchemaSample(list(names), items, nested or has_lists)

    def _json_container(self) -> tuple[JsonContainer, Broken | None]:
        """Tell lines from one document. If the file is no document either, also say why."""
        where = self.path, self.encoding, True
        too_long = None
        try:
            if not isinstance(next(JsonLines(*where).items(), (0, None))[1], Broken):
                return JsonLines(*where), None
        except LineTooLong as error:
            too_long = error
        if not isinstance(document := read_document(self.path, self.encoding), Broken):
            return JsonDocument(*where), None
        with suppress(UserError):
            if document.is_too_large and next(LargeJsonDocument(*where).items(), None):
                return LargeJsonDocument(*where), None
        if too_long:
            raise too_long
        return JsonLines(*where), document

    def json(self) -> RecognisedFile:
        """Find the forum format of a JSON or JSON Lines file."""
        container, broken = self._json_container()
        first = list(_first_items(container))
        # A few whole objects among the lines of a damaged document do not make it JSON Lines.
        is_lines = any(2 * sum(isinstance(item, dict) for item in first[:n]) >= n for n in (2, 4, len(first)))
        if broken and not is_lines:
            raise UserError(f"{self.path}: {broken.cause}. {EXPECTED}")
        if source := self._declared_in(container, first):
            return source
        container = replace(container, keep_pages=False)
        if isinstance(container, LargeJsonDocument):
            first = list(_first_items(container))
        items = (member for item in first for member in members(item) if isinstance(member, dict))
        schema = self._sample_schema(list(islice(items, _ITEMS_TRIED)))
        if source := self._first_fit(self._coded(schema), lambda _: container):
            return source
        if broken:
            raise UserError(f"{self.path}: {broken.cause}. {EXPECTED}")
        raise self._lacking(schema.names[:1000])

    def _declared_in(self, container: Container, first: list[Any]) -> RecognisedFile | None:
        """Find the declared source that fits a file's first items, if any does."""
        if not (items := [item for item in first if isinstance(item, dict)]):
            return None
        names = list(dict.fromkeys(name for item in items for name in item))
        layouts = [names, *_layouts(items[:_ITEMS_WALKED])]
        return self._first_fit(
            self._declared(SchemaSample(names, items, False, layouts)), lambda _: container
        )

    def xml(self, head: bytes) -> RecognisedFile:
        """Recognise an XML file as a Stack Exchange dump, or refuse it."""
        container = Streamed(self.path, self.encoding, read_xml_rows)
        if b"<row" in head and (source := self._declared_in(container, list(_first_items(container)))):
            return source
        raise _refusal(f"{self.path} is XML, but not Stack Exchange's Posts.xml or Comments.xml.", False)

    def mbox(self) -> RecognisedFile:
        """Set up the reading of an mbox file as a mailing list."""
        container = Streamed(self.path, self.encoding, read_mails)
        sample = list(islice(_first_items(container), _ITEMS_WALKED))
        schema = SchemaSample(list(dict.fromkeys(name for mail in sample for name in mail)), sample)
        found = Mail(self.path, self.settings, schema)
        found.study(sample)
        return RecognisedFile(container, found, sample)


def recognise(path: UPath, settings: ReadSettings, beside: OtherInputs = NO_OTHER_INPUTS) -> RecognisedFile:
    """Find a file's container and format. `settings` already include its `--per-file` entries."""
    file = _Recogniser(path, settings, beside)
    if (raw := next(read_chunks(path), b"")).startswith(b"PAR1"):
        return file.parquet()
    if SEPARATOR.match(raw.lstrip()):
        return file.mbox()
    if plain_name(path).endswith((".zip", ".tar", ".tgz", ".7z", ".rar")):
        raise Unrecognised(f"{path} is an archive. Unpack it first. {EXPECTED}")
    if raw.lstrip().startswith((b"{", b"[")) and b"\n" not in raw:  # one line may hold a large document
        return file.json()
    blocks = (block.lstrip(b"\0 \t\r\n") for _, block, _ in read_blocks(path, settings.encoding))
    if not (head := next(filter(None, blocks), b"")):
        raise Empty(f"{path} is empty. {EXPECTED}")
    if _XML.match(head):
        return file.xml(head + next(blocks, b""))
    if head.startswith((b"{", b"[")) and not plain_name(path).endswith((".csv", ".tsv")):
        return file.json()
    try:
        return file.delimited()
    except Unrecognised:
        if b'\n{"' not in head:
            if plain_name(path).endswith(".json"):
                start = head.partition(b"\n")[0][:40].decode(errors="replace")
                raise Unrecognised(f"{path}, line 1: JSON cannot start with {start!r}. {EXPECTED}") from None
            raise
    return file.json()  # a dump whose first line is damaged
