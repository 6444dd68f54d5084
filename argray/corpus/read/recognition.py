"""Which container and which format a file has, from its content."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from upath import UPath

from argray.corpus.read.containers import (
    Container,
    Delimited,
    JsonDocument,
    JsonLines,
    Mbox,
    Parquet,
    XmlRows,
    open_parquet,
)
from argray.corpus.read.csv_files import MissingColumns, column_key, possible_headers, read_rows
from argray.corpus.read.formats import FORMATS, Format, StackExchangeComments, StackExchangePosts
from argray.corpus.read.formats.base import ALONE, Beside, Glance, Item, Unfit
from argray.corpus.read.formats.listing import is_thing
from argray.corpus.read.formats.mail import Mail
from argray.corpus.read.formats.pushshift import PERMALINK, lost_parents
from argray.corpus.read.formats.table.fields import USUAL, Columns, keys_of
from argray.corpus.read.formats.table.nesting import Walker, is_flat
from argray.corpus.read.json_files import Broken, read_document
from argray.corpus.read.lines import NotText, plain_name, read_blocks, read_chunks
from argray.corpus.read.mail_files import SEPARATOR
from argray.corpus.settings import ReadSettings
from argray.errors import UserError

EXPECTED = (
    "Expected a Reddit dump or export, a ConvoKit corpus, Discourse, Hacker News, Stack Exchange, an mbox, "
    "yt-dlp's JSON, nested JSON, or a table (CSV, TSV, JSON Lines, Parquet) with id, text, and parent_id or "
    "thread_id. --id-column, --parent-column, --thread-column and --text-column name other columns."
)
_ITEMS_TRIED = 1000
_ITEMS_WALKED = 100
_CHUNKS_TRIED = 32
_XML = re.compile(rb"<\?xml|<(posts|comments)>")


class Unrecognised(UserError):
    """A file of another kind. Where it was only found in a folder, it is passed over."""


class Empty(Unrecognised):
    """Passed over even where it was named, if another input has messages: a quiet month is no fault."""


class Source(NamedTuple):
    container: Container
    format: Format
    sample: Sequence[Item]
    """Its first items."""


def _refusal(message: str, is_forum: bool) -> UserError:
    """Passing over a forum's table would lose messages."""
    return (UserError if is_forum else Unrecognised)(f"{message} {EXPECTED}")


def _first_items(container: Container) -> Iterator[Any]:
    chunks: list[int] = []
    for count, (_, item) in enumerate(islice(container.items(chunks.append), _ITEMS_TRIED), 1):
        yield item
        is_dump = isinstance(item, dict) and all(map(item.get, ("link_id", "parent_id", "body")))
        if len(chunks) > _CHUNKS_TRIED or (is_dump and count >= _ITEMS_WALKED):  # a dump needs no study
            return


class _Recogniser:
    def __init__(self, path: UPath, settings: ReadSettings, beside: Beside) -> None:
        self.path, self.settings, self.beside, self.encoding = path, settings, beside, settings.encoding
        self.required = [settings.id_column, settings.parent_column or "parent_id", settings.text_column]
        self.is_forum = False

    def _format(self, glance: Glance, formats: Iterable[type[Format]] = FORMATS) -> Format | None:
        tried = (each(self.path, self.settings, glance, self.beside) for each in formats)
        return next((each for each in tried if each.fits()), None)

    def _studied(self, container: Container, found: Format) -> Source | None:
        sample = found.glance.items or list(_first_items(container))
        try:
            found.study(sample)
        except Unfit as unfit:
            self.is_forum = unfit.is_forum
            return None
        return Source(container, found, sample)

    def _check_reddit(self, names: Sequence[str]) -> None:
        """No flag can help an export that has neither ids nor parents."""
        keys = set(map(column_key, names))
        has_texts = keys & keys_of(USUAL.text) and keys & {"subreddit", "permalink", "link"}
        headless = len(names) > 2 and any(PERMALINK.fullmatch(name) for name in names)
        if headless or (has_texts and "score" in keys and not any(key.endswith("id") for key in keys)):
            raise lost_parents(self.path, has_ids=False)

    def _lacking(self, names: Sequence[str]) -> UserError:
        self._check_reddit(names)
        keys = set(map(column_key, names))
        missing = [name for name in self.required if column_key(name) not in keys]
        message = (
            f"{self.path}: nothing is called {' or '.join(missing)}. It has: {', '.join(names)[:200]!r}."
        )
        return _refusal(message, self.is_forum or len(missing) < 2)

    def parquet(self) -> Source:
        with open_parquet(self.path) as file:
            schema = file.schema_arrow
        # Replies may be nested in a list, under any name.
        lists = [each.name for each in schema if "struct<" in str(each.type) and each.name != "quotes"]
        glance = Glance(schema.names)
        if lists and not set(schema.names) >= {"id", "link_id", "body"}:
            whole = Parquet(self.path, self.encoding, schema.names)
            inside = self._glance(list(_first_items(whole)))
            if inside.nested and (found := self._format(inside)) and (source := self._studied(whole, found)):
                return source
        if found := self._format(glance):
            required, others = found.layout()
            if source := self._studied(Parquet(self.path, self.encoding, others + required), found):
                return source
        raise self._lacking(schema.names)

    def delimited(self) -> Source:
        try:
            for cells in possible_headers(self.path, self.encoding):
                if found := self._format(Glance(cells)):
                    if source := self._studied(Delimited(self.path, self.encoding, *found.layout()), found):
                        return source
                    break
            for cells in islice(possible_headers(self.path, self.encoding), 4):
                self._check_reddit(cells)
            next(read_rows(self.path, self.required, encoding=self.encoding), None)
        except MissingColumns as error:
            raise _refusal(str(error), self.is_forum or error.found >= 2) from None
        except NotText as error:
            named = plain_name(self.path).endswith((".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson"))
            raise _refusal(str(error), named) from None
        raise _refusal(f"{self.path} holds no messages.", is_forum=False)

    def _glance(self, items: list[Item]) -> Glance:
        names = dict.fromkeys(name for layout in dict.fromkeys(map(tuple, items)) for name in layout)
        named = {field: column_key(name) for field, name in self.settings.named_columns().items()}
        walker, nested = Walker(Columns(**named)), False
        for item in items[:_ITEMS_WALKED]:
            # A dump's own lines have polls and contests in them, but no replies.
            is_dumped = "subreddit_id" in item and not any(map(item.get, ("comments", "replies", "children")))
            for tree in () if is_dumped or is_flat(item) or is_thing(item) else walker.trees(item):
                nested |= len(tree) > 1 or tree[0].fields is not item
                names |= dict.fromkeys(name for node in tree for name in node.fields)
        has_lists = any(
            isinstance(item.get("comments"), list) or item.get("comments") == {} for item in items
        )
        has_lists |= "link_id" not in names and any(item.get("replies") in ([], {}) for item in items)
        return Glance(list(names), items, nested or has_lists)

    def json(self) -> Source:
        container: Container = JsonLines(self.path, self.encoding)
        document = None
        if isinstance(next(container.items(), (0, None))[1], Broken):
            document = read_document(self.path, self.encoding)
            if not isinstance(document, Broken):
                container = JsonDocument(self.path, self.encoding)
        first = list(_first_items(container))
        glance = self._glance([item for item in first if isinstance(item, dict)])
        # A few whole objects among the lines of a damaged document do not make it JSON Lines.
        is_lines = any(2 * sum(isinstance(each, dict) for each in first[:n]) >= n for n in (2, 4, len(first)))
        found = self._format(glance) if is_lines or not isinstance(document, Broken) else None
        if found and (source := self._studied(container, found)):
            return source
        if isinstance(document, Broken) and not found:
            raise UserError(f"{self.path}: {document.cause}. {EXPECTED}")
        raise self._lacking(glance.names[:1000])

    def xml(self, head: bytes) -> Source:
        container = XmlRows(self.path, self.encoding)
        if b"<row" in head:
            glance = self._glance(list(_first_items(container)))
            if found := self._format(glance, [StackExchangePosts, StackExchangeComments]):
                found.study(glance.items)
                return Source(container, found, glance.items)
        raise _refusal(f"{self.path} is XML, but not Stack Exchange's Posts.xml or Comments.xml.", False)

    def mbox(self) -> Source:
        container = Mbox(self.path, self.encoding)
        sample = list(islice(_first_items(container), _ITEMS_WALKED))
        glance = Glance(list(dict.fromkeys(name for mail in sample for name in mail)), sample)
        found = Mail(self.path, self.settings, glance)
        found.study(sample)
        return Source(container, found, sample)


def recognise(path: UPath, settings: ReadSettings, beside: Beside = ALONE) -> Source:
    """`settings` are this file's own."""
    file = _Recogniser(path, settings, beside)
    if (raw := next(read_chunks(path), b"")).startswith(b"PAR1"):
        return file.parquet()
    if SEPARATOR.match(raw.lstrip()):
        return file.mbox()
    if plain_name(path).endswith((".zip", ".tar", ".tgz", ".7z", ".rar")):
        raise Unrecognised(f"{path} is an archive. Unpack it first. {EXPECTED}")
    if plain_name(path).endswith((".xlsx", ".xls", ".ods")):
        raise Unrecognised(f"{path} is a workbook. Save it as CSV in UTF-8. {EXPECTED}")
    blocks = (block.lstrip(b"\0 \t\r\n") for _, block in read_blocks(path, settings.encoding))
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
