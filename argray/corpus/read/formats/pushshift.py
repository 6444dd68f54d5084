"""Pushshift and Arctic Shift dumps: one of Reddit's posts or comments to an item."""

from typing import Any

import numpy as np

from argray.corpus.read.formats.base import Format, Item
from argray.corpus.read.times import seconds
from argray.corpus.records import Malformed, Record, as_text


def _full_name(value: Any, prefix: str) -> str | None:
    if isinstance(value, int) and not isinstance(value, bool):
        value = np.base_repr(value, 36).lower()
    if not (name := as_text(value).strip()):
        return None
    return name if name.startswith(("t1_", "t3_")) else prefix + name


def _is_post(item: Item) -> bool:
    # In a table of both kinds, each has the other's columns, empty.
    return ("title" in item or "selftext" in item) and not (item.get("link_id") or item.get("parent_id"))


class Pushshift(Format):
    name = "Reddit dump"

    def recognises(self, item: Item) -> bool:
        keys = item.keys()
        return keys >= {"id", "title", "selftext"} or keys >= {"id", "link_id", "body"}

    def layouts(self) -> list[tuple[list[str], list[str]]]:
        others = ["author", "created_utc", "subreddit"]
        return [
            (["id", "link_id", "parent_id", "body"], ["title", "selftext", *others]),
            (["id", "title", "selftext"], others),
        ]

    def record(self, message: Item) -> Record:
        post = _is_post(message)
        if not (name := _full_name(message.get("id"), "t3_" if post else "t1_")):
            raise Malformed("no id")
        if not post and "body" not in message and "link_id" not in message:
            raise Malformed("neither a post nor a comment")
        author = as_text(message.get("author")) or None
        created = seconds(message.get("created_utc"), self.settings.date_format)
        if post:
            title, text = (
                as_text(message.get("title")),
                as_text(message.get("selftext") or message.get("body")),
            )
            return Record(name, name, None, "post", author, created, title, text)
        thread = _full_name(message.get("link_id"), "t3_")
        parent = message.get("parent_id")
        # A parent with no prefix is the post if it has the post's number.
        parent = thread if thread and _full_name(parent, "t3_") == thread else _full_name(parent, "t1_")
        return Record(name, thread, parent, "comment", author, created, "", as_text(message.get("body")))
