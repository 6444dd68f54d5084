"""Reading five-way and links data, and turning each kind into the other."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from upath import UPath

from argray.corpus.read.json_files import read_json_lines
from argray.corpus.read.lines import read_lines
from argray.corpus.read.reading import read_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.threads import threads_of
from argray.corpus.text.characters import storable
from argray.corpus.text.sentences import Span
from argray.errors import UserError
from argray.files import SAMPLE, digest_value
from argray.tasks.pairs.data.mining import exchanges, five_way_rows, mine_links
from argray.tasks.pairs.data.rows import Candidate, FiveWay, Link, Unquoted

Row = TypeVar("Row", bound=Link | Unquoted | FiveWay)
Checked = TypeVar("Checked", bound=BaseModel)
AnyRow = Link | Unquoted | FiveWay
_TELLING_FIELDS: dict[str, type[AnyRow]] = {
    "candidates": FiveWay,
    "scope": Unquoted,
    "target_spans": Unquoted,
    "quoted_span": Link,
}
FIELDS = 12
"""On a line of the format that parts them by '#': a quotation and five replies, each with its context."""


def _first_line(path: UPath, encoding: str) -> str:
    with closing(read_lines(path, encoding)) as lines:  # type: ignore[type-var]
        return next((line.strip("\0 \t") for _, line in lines if line.strip("\0 \t")), "")


def is_json_lines(path: UPath, encoding: str = "utf-8") -> bool:
    return _first_line(path, encoding).startswith("{")


def is_pair_data(path: UPath, encoding: str = "utf-8") -> bool:
    """Whether a file looks like JSON Lines, or like five-way rows with `#` between their fields."""
    return is_json_lines(path, encoding) or _first_line(path, encoding).count("#") >= FIELDS // 2


def _mended(value: Any) -> Any:
    """Drop a JSON value's null fields, and make its texts safe to store."""
    if isinstance(value, dict):
        return {name: _mended(item) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_mended(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def checked_row(kind: type[Checked], value: dict[str, Any], where: str) -> Checked:
    """Validate a JSON value as a row of this kind, or refuse it. A null field counts as absent."""
    try:
        return kind.model_validate(_mended(value))
    except ValidationError as error:
        fault = error.errors()[0]
        field = "".join(f"{part}: " for part in fault["loc"])
        raise UserError(f"{where}: {field}{fault['msg'].removeprefix('Value error, ')}") from None


def values_to_link(path: UPath, encoding: str) -> Generator[tuple[int, Any], None, None]:
    """Yield a file's numbered values, but for labels of an audit that have codes and no target."""
    for number, value in read_json_lines(path, encoding):
        fields = {name for name in value if value[name] is not None} if isinstance(value, dict) else set()
        if fields & _TELLING_FIELDS.keys() or not fields >= {"codes", "reply_span"}:
            yield number, value


def _json_rows(path: UPath, encoding: str) -> Iterator[AnyRow]:
    kind: type[AnyRow] | None = None
    for number, value in values_to_link(path, encoding):
        if kind is None and isinstance(value, dict):
            kind = next((told for field, told in _TELLING_FIELDS.items() if field in value), None)
        if kind is None or not isinstance(value, dict):
            raise UserError(
                f"{path}, line {number}: expected five-way data (quotation, candidates, answer), links data "
                "(parent, comment, reply_span, quoted_span) or unquoted links (with scope and target_spans). "
                "`argray mine` makes the first two from forum files."
            )
        yield checked_row(kind, value, f"{path}, line {number}")
    if kind is None:
        raise UserError(f"{path}: no row has a target. Codes alone can train and test only a codes model.")


def _twelve_field_rows(path: UPath, encoding: str) -> Iterator[FiveWay]:
    """Read `#`-separated five-way rows, and shuffle the replies, since the true one comes first."""
    for number, line in read_lines(path, encoding):
        if not line.strip():
            continue
        fields = [field.strip() for field in line.split("#")]
        if len(fields) != FIELDS:
            raise UserError(
                f"{path}, line {number}: {len(fields)} fields apart by '#', not {FIELDS}. "
                "A '#' inside a field cannot be read."
            )
        order = random.Random(digest_value(fields)).sample(range(5), 5)
        yield FiveWay(
            id=str(number),
            thread=digest_value(fields[0]),
            quotation=fields[1],
            quotation_context=fields[0],
            candidates=tuple(Candidate(reply=fields[2 + 2 * n], context=fields[3 + 2 * n]) for n in order),
            answer=order.index(0),
        )


def read_rows(path: UPath, encoding: str = "utf-8") -> list[Any]:
    """Return the rows of a five-way or a links file. All are of the first row's kind."""
    line = _first_line(path, encoding)
    if not line:
        raise UserError(f"{path} holds no rows")
    if not is_pair_data(path, encoding):
        raise UserError(
            f"{path}: expected five-way or links data as JSON Lines, or twelve fields apart by '#'"
        )
    return list((_json_rows if line.startswith("{") else _twelve_field_rows)(path, encoding))


def sample_links() -> Iterator[Link]:
    """Mine the links of the bundled threads."""
    threads = threads_of(read_messages(CorpusSettings(inputs=[str(SAMPLE / "threads.jsonl")])))
    return mine_links((exchange for thread in threads for exchange in exchanges(thread)), Counter())


def placed(argument: str, context: str) -> tuple[str, Span]:
    """Return a context that holds the argument, and where. One that lacks it gets it as a first paragraph."""
    argument = argument.strip() or "…"
    if context.startswith(argument):
        return context, (0, len(argument))
    start = context.find(f"\n{argument}") + 1 or context.find(argument)  # replies start paragraphs
    if start < 0:
        context, start = f"{argument}\n\n{context}", 0
    return context, (start, start + len(argument))


def as_link(row: FiveWay) -> Link:
    """Turn a five-way row into a link from its true reply to its quotation, without the wrong replies."""
    parent, quoted = placed(row.quotation, row.quotation_context)
    comment, reply = placed(row.candidates[row.answer].reply, row.candidates[row.answer].context)
    shared = row.model_dump(include={"id", "thread", "forum", "parent_kind"})
    return Link(**shared, parent=parent, comment=comment, reply_span=reply, quoted_span=quoted)


def rows_of_each_thread(rows: Iterable[Row]) -> list[list[Row]]:
    threads: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        threads[row.thread].append(row)
    return list(threads.values())


def both_kinds(rows: Sequence[AnyRow], seed: int) -> tuple[list[Link], list[FiveWay]]:
    """Return each quoted label once as a link, and as a five-way row where it is or can be one."""
    given = [row for row in rows if isinstance(row, FiveWay)]
    links = {_label(link): link for link in map(as_link, given)}
    asked = set(links)
    links |= {_label(row): row for row in rows if isinstance(row, Link)}
    made = itertools.chain.from_iterable(
        five_way_rows(thread, seed) for thread in rows_of_each_thread(links.values())
    )
    return list(links.values()), given + [row for row in made if _label(as_link(row)) not in asked]


def _label(link: Link) -> tuple[str, str, str]:
    """Return the key by which two rows are known to hold the same link."""
    return link.thread, link.quotation, link.reply
