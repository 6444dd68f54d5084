"""The `messages/` table that argray wrote, which is not cleaned a second time."""

from argray.corpus.messages import FIRST_SCHEMA, SCHEMA, stored_quotes
from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.times import seconds
from argray.corpus.records import Record


class OwnMessages(Format):
    name = "argray messages"

    def recognises(self, item: Item) -> bool:
        return self.path.suffix == ".parquet" and item.keys() >= set(FIRST_SCHEMA.names)

    def layouts(self) -> list[tuple[list[str], list[str]]]:
        return [(FIRST_SCHEMA.names, SCHEMA.names)] if self.path.suffix == ".parquet" else []

    def record(self, message: Item) -> Record:
        fields = {name: message[name] for name in Record._fields if name in message}
        return Record(**fields)._replace(created=seconds(message["created"]), quotes=stored_quotes(message))
