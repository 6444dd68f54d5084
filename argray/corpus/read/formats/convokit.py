"""A ConvoKit corpus's `utterances.jsonl`, under today's field names or the earlier ones."""

from functools import cached_property
from typing import Any

from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.json_files import Broken, read_document
from argray.corpus.read.times import seconds
from argray.corpus.records import Malformed, Record, as_text
from argray.errors import UserError

_LARGEST_CONVERSATIONS = 1 << 30


def _either(item: Any, *names: str) -> Any:
    fields = item if isinstance(item, dict) else {}
    return next((fields[name] for name in names if fields.get(name) is not None), None)


class ConvoKit(Format):
    name = "ConvoKit corpus"

    def recognises(self, item: Item) -> bool:
        keys = item.keys()
        return all(
            keys & names
            for names in ({"id"}, {"text"}, {"conversation_id", "root"}, {"reply-to", "reply_to"})
        )

    @cached_property
    def _titles(self) -> dict[str, str]:
        """ConvoKit keeps a title with the conversation, not with its first utterance."""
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

    def subreddit(self, message: Item) -> object:
        return _either(message.get("meta"), "subreddit")

    def record(self, message: Item) -> Record:
        if not (name := as_text(message.get("id"))):
            raise Malformed("no id")
        thread = as_text(_either(message, "conversation_id", "root")) or None
        parent = as_text(_either(message, "reply-to", "reply_to")) or None
        speaker = _either(message, "speaker", "user")
        author = as_text(speaker.get("id") if isinstance(speaker, dict) else speaker) or None
        created = seconds(message.get("timestamp"), self.settings.date_format or "seconds")
        title = (
            ""
            if parent
            else as_text(self._titles.get(thread or name) or _either(message.get("meta"), "title"))
        )
        text = as_text(message.get("text"))
        if title and text.partition("\n\n")[0] == title:
            text = text[len(title) :]
        return Record(name, thread, parent, None, author, created, title, text)
