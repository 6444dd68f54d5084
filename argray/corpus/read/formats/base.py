"""What a forum format must say about itself."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import orjson
from upath import UPath

from argray.corpus.messages import Kept, stored_name
from argray.corpus.read.csv_files import column_key
from argray.corpus.read.scores import ScoreColumn
from argray.corpus.read.times import TimeColumn
from argray.corpus.records import Record, as_text
from argray.corpus.settings import ReadSettings
from argray.corpus.text.markups import Markup

Item = dict[str, Any]


class Unfit(Exception):
    """The names were right for the format, but the first rows are not."""


class SchemaSample(NamedTuple):
    """The names and first items of a file, by which its format is chosen."""

    names: Sequence[str]
    """A table's columns, or the keys of a JSON file's first items and of the messages in them."""
    items: Sequence[Item] = ()
    """A JSON file's first items. A table has none here."""
    nested: bool = False
    layouts: Sequence[Sequence[str]] = ()
    """The keys of each kind of object in those items."""


class OtherInputs(NamedTuple):
    """What the other inputs tell about a file."""

    rank: int = 0
    """This is the file's place among the inputs."""
    scope: str = ""
    """This prefix sets the file's threads apart, where another file has the same ids for other messages."""
    posts_apart: bool = False
    """Whether some input holds only posts."""
    reddit: bool = False
    """Whether some input holds only posts, and some input is Reddit's."""


NO_OTHER_INPUTS = OtherInputs()


def by_key(names: Iterable[str]) -> dict[str, str]:
    """Index names by their `column_key`. If two have one key, the first is taken."""
    return {column_key(name): name for name in reversed(list(names))}


def path_to(column: str, names: dict[str, str]) -> tuple[str, ...]:
    """Find the keys that lead to a column, or none if it is absent. `a.b` may be `b` inside `a`."""
    if (key := column_key(column)) in names:
        return (names[key],)
    head, *rest = column.split(".")
    return (names[column_key(head)], *rest) if rest and column_key(head) in names else ()


def value_at(value: Any, path: Sequence[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def shape_of(value: Any) -> str:
    """Blank out a value's words for a stored warning, since in a wrong column they may be names."""
    return re.sub(r"[^\W\d]{2,}", "…", str(value)[:30])


class Format:
    """Reads the items of one file: JSON objects, or the rows of a table."""

    name: str
    signs: Sequence[str] = ()
    """A file has this format if it has every name of one of these sets. `raw|cooked` stands for either."""
    usual_markup: Markup | None = "markdown"
    date_format: ClassVar[str | None] = None
    is_reddit = False
    only_posts = False

    def __init__(
        self, path: UPath, settings: ReadSettings, schema: SchemaSample, beside: OtherInputs = NO_OTHER_INPUTS
    ) -> None:
        self.path, self.settings, self.schema, self.beside = path, settings, schema, beside
        self.names = by_key(schema.names)
        self.markup: Markup = settings.markup or self.usual_markup or "markdown"
        self.warnings: dict[str, str] = {}
        """These are shown to the user once the file is read."""
        self.times, self.scores = TimeColumn(settings.date_format, self.date_format), ScoreColumn()
        self.kept_found: set[str] = set()
        """These are the `--keep` columns that some message has had, even if empty."""

    def warn(self, about: str, message: str) -> None:
        """Note a warning, unless there already is one `about` the same matter."""
        self.warnings.setdefault(about, message)

    def has(self, sign: str, names: dict[str, str] | None = None) -> bool:
        """Whether the file, or else `names`, has each name of a sign, and none of those after a `!`."""
        there = self.names if names is None else names
        return all(
            any(column_key(name) in there for name in word.lstrip("!").split("|")) != word.startswith("!")
            for word in sign.split()
        )

    def fits(self) -> bool:
        """Whether the file's column or key names are those of this format."""
        return any(map(self.has, self.signs))

    def layout(self) -> tuple[list[str], list[str]]:
        """List the columns to read from a table: those that every row must reach, and the others."""
        raise NotImplementedError

    def study(self, sample: Sequence[Item]) -> None:
        """Settle what only the first items can show. Raises `Unfit` if they are not of this format."""

    def columns(self) -> dict[str, str]:
        """Say which column was taken for each field, where there was a choice."""
        return {}

    def unpack(self, item: Item) -> Iterator[Item | None]:
        """Yield the messages in an item, with None for each stub of comments that were not fetched."""
        yield item

    def subreddit(self, message: Item) -> object:
        return message.get("subreddit")

    def record(self, message: Item) -> Record:
        """Convert one message from `unpack`. Raises `Malformed` if it is none."""
        raise NotImplementedError

    def score(self, value: Any) -> int | None:
        """Parse a message's vote score, or warn and return None if it is no whole number."""
        if (count := self.scores.count(value)) is None and value and str(value) not in ("NA", "nan"):
            self.warn("scores", f"a score such as {shape_of(value)!r} is no whole number, and is left out")
        return count

    def created(self, value: Any) -> float | None:
        """Parse a message's time as seconds since 1970, and warn of an impossible one."""
        found = self.times.seconds(value)
        if found is None and self.times.impossible:
            cause = "is before 1973 or in the future, and is left out. '--date-format seconds' keeps it"
            self.warn("impossible times", f"a time such as {shape_of(value)!r} {cause}")
        return found

    def kept_paths(self, names: dict[str, str]) -> dict[str, tuple[str, ...]]:
        """Map each `--keep` column that is among these names to the keys that lead to it."""
        return {column: path for column in self.settings.keep if (path := path_to(column, names))}

    def kept(self, message: Item) -> Kept:
        """Return a message's values in the `--keep` columns."""
        if not self.settings.keep:
            return ()
        paths = self.kept_paths(by_key(message))
        for column in paths.keys() - self.kept_found:
            *outer, last = paths[column]
            if isinstance(inner := value_at(message, outer), dict) and last in inner:
                self.kept_found.add(column)
        cells = ((stored_name(column), _as_cell(value_at(message, path))) for column, path in paths.items())
        return tuple((name, cell) for name, cell in cells if cell)


def _as_cell(value: Any) -> str:
    if not isinstance(value, bool | dict | list | bytes):
        return as_text(value)
    try:
        return orjson.dumps(value, default=str).decode()
    except orjson.JSONEncodeError:  # half an emoji, or a number of over 64 bits
        return ascii(value)
