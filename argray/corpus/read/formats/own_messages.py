"""The `messages/` table that argray wrote, which is not cleaned a second time."""

from functools import cached_property

from argray.corpus.messages import CORE_SCHEMA, SCHEMA, stored_name, stored_quotes
from argray.corpus.privacy import Privacy
from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.times import seconds
from argray.corpus.records import Record
from argray.files import read_table
from argray.migrations.messages import upgraded_message, upgraded_privacy


class OwnMessages(Format):
    name = "argray messages"

    def fits(self) -> bool:
        return self.path.suffix == ".parquet" and set(self.schema.names) >= set(CORE_SCHEMA.names)

    def layout(self) -> tuple[list[str], list[str]]:
        """List the columns to read: those that every row must have, and the others."""
        return CORE_SCHEMA.names, list(self.schema.names)

    @cached_property
    def carried(self) -> list[str]:
        """Return the columns that `--keep` named when these messages were ingested."""
        return sorted(set(self.schema.names).difference(SCHEMA.names))

    @cached_property
    def privacy(self) -> Privacy:
        """Return how the names in this file were hidden when it was written."""
        table = read_table(self.path, ["author"])
        return upgraded_privacy(Privacy.of(table.schema), table["author"].drop_null().unique().to_pylist())

    def subreddit(self, message: Item) -> object:
        return message.get("community")

    def record(self, message: Item) -> Record:
        row = upgraded_message(message)
        fields = {name: row[name] for name in SCHEMA.names if name in row and name in Record._fields}
        kept = tuple((name, str(message[name])) for name in self.carried if message[name] is not None)
        self.kept_found.update(
            column for column in self.settings.keep if {column, stored_name(column)} & message.keys()
        )
        quotes = stored_quotes(message["quotes"], message.get("quoted_ids"))
        made: Item = {"created": seconds(message["created"]), "quotes": quotes, "kept": kept}
        return Record(**fields | made, hidden=not self.privacy.keep_authors)
