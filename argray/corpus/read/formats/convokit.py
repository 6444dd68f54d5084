"""A ConvoKit corpus's `utterances.jsonl`, under today's field names or the earlier ones."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from argray.corpus.read.formats.base import Item, path_to
from argray.corpus.read.formats.table.fields import Columns
from argray.corpus.read.formats.table.rows import Table
from argray.corpus.read.json_files import Broken, read_document
from argray.corpus.records import Record, as_text
from argray.errors import UserError

_LARGEST_CONVERSATIONS = 1 << 30


def _either(item: Any, *names: str) -> Any:
    """Return the item's value under the first of these names that has one."""
    fields = item if isinstance(item, dict) else {}
    return next((fields[name] for name in names if fields.get(name) is not None), None)


class ConvoKit(Table):
    name = "ConvoKit corpus"
    signs = ("id text conversation_id|root reply_to",)
    known = Columns(
        id="id",
        parent="reply_to",
        text="text",
        thread="conversation_id root",
        author="speaker user",
        created="timestamp",
        title="meta.title",
        score="meta.score meta.ups",
        community="meta.community meta.subreddit",
        deltas="meta.deltas",
    )
    usual_markup = None
    date_format = "seconds"

    @cached_property
    def _titles(self) -> dict[str, str]:
        """Read each conversation's title from `conversations.json`, where ConvoKit keeps it."""
        path = self.path.with_name("conversations.json")
        if not path.exists():
            return {}
        conversations = read_document(path, self.settings.encoding, _LARGEST_CONVERSATIONS)
        if not isinstance(conversations, dict):
            cause = conversations.cause if isinstance(conversations, Broken) else "expected an object"
            raise UserError(f"{path}: {cause}. Move it away to read the corpus without titles.")
        titles = {
            name: _either(_either(about, "meta") or about, "title", "op-title")
            for name, about in conversations.items()
        }
        return {name: title for name, title in titles.items() if isinstance(title, str)}

    def kept_paths(self, names: dict[str, str]) -> dict[str, tuple[str, ...]]:
        inside = {column: path for column in self.settings.keep if (path := path_to(f"meta.{column}", names))}
        return inside | super().kept_paths(names)

    def unpack(self, item: Item) -> Iterator[Item | None]:
        yield item  # what its `meta` holds is no message

    def record(self, message: Item) -> Record:
        record = super().record(message)
        title = "" if record.parent_id else self._titles.get(record.thread_id or record.id) or record.title
        repeated = title and record.text.partition("\n\n")[0] == title
        return record._replace(
            title=as_text(title), text=record.text[len(title) :] if repeated else record.text
        )
