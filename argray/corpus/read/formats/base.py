"""What a forum format must say about itself."""

from collections.abc import Iterator
from typing import Any, ClassVar

from upath import UPath

from argray.corpus.records import Record
from argray.corpus.settings import ReadSettings

Item = dict[str, Any]


class Format:
    """Reads the items of one file: JSON objects, or the rows of a table."""

    name: ClassVar[str]

    def __init__(self, path: UPath, settings: ReadSettings) -> None:
        self.path, self.settings = path, settings

    def recognises(self, item: Item) -> bool:
        raise NotImplementedError

    def layouts(self) -> list[tuple[list[str], list[str]]]:
        """Required and optional columns, for a format that can come as a table."""
        return []

    def unpack(self, item: Item) -> Iterator[Item | None]:
        """The messages in an item, with None for each stub of comments that were not fetched."""
        yield item

    def subreddit(self, message: Item) -> object:
        return message.get("subreddit")

    def record(self, message: Item) -> Record:
        """Raises `Malformed` for what is no message."""
        raise NotImplementedError
