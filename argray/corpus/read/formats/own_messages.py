"""The `messages/` table that argray wrote, which is not cleaned a second time."""

from argray.corpus.messages import SCHEMA, Quote
from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.times import seconds
from argray.corpus.records import Record


class OwnMessages(Format):
    name = "argray messages"

    def recognises(self, item: Item) -> bool:
        return self.path.suffix == ".parquet" and item.keys() >= set(SCHEMA.names)

    def layouts(self) -> list[tuple[list[str], list[str]]]:
        return [(SCHEMA.names, [])] if self.path.suffix == ".parquet" else []

    def record(self, message: Item) -> Record:
        quotes = tuple(Quote(**quote) for quote in message["quotes"])
        return Record(**message)._replace(created=seconds(message["created"]), quotes=quotes)
