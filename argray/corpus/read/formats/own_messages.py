"""The `messages/` table that argray wrote, which is not cleaned a second time."""

from functools import cached_property

from argray.corpus.messages import FIRST_SCHEMA, SCHEMA, stored_quotes
from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.times import seconds
from argray.corpus.records import Record


class OwnMessages(Format):
    name = "argray messages"

    def fits(self) -> bool:
        return self.path.suffix == ".parquet" and set(self.glance.names) >= set(FIRST_SCHEMA.names)

    def layout(self) -> tuple[list[str], list[str]]:
        return FIRST_SCHEMA.names, list(self.glance.names)

    @cached_property
    def carried(self) -> list[str]:
        """The columns that `--keep` named when these messages were ingested."""
        return sorted(set(self.glance.names).difference(SCHEMA.names))

    def subreddit(self, message: Item) -> object:
        return message.get("community")

    def record(self, message: Item) -> Record:
        first_release: Item = {"deltas": None, "parent_source": "given" if message["parent_id"] else None}
        fields = first_release | {name: message[name] for name in SCHEMA.names if name in message}
        fields.pop("quoted_ids", None)
        kept = tuple((name, str(message[name])) for name in self.carried if message[name] is not None)
        made: Item = {"created": seconds(message["created"]), "quotes": stored_quotes(message), "kept": kept}
        return Record(**fields | made)
