"""Pushshift and Arctic Shift dumps: one of Reddit's posts or comments to an item."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from upath import UPath

from argray.corpus.read.formats.base import Format, Item, value_at
from argray.corpus.read.scores import ScoreColumn
from argray.corpus.records import Malformed, Record, as_name, as_text
from argray.errors import UserError

PREFIXES = ("t1_", "t3_")
PERMALINK = re.compile(r"(?:https?://[^/\s]+)?/r/(\w+)/comments/([0-9a-z]+)\S*")
"""This matches the address of a Reddit thread. Its groups are the subreddit and the post's id."""
_POST = ["id", "title", "selftext"]
_COMMENT = ["id", "link_id", "parent_id", "body"]
FEW_COMMENTS = 10
"""This many comments may all lack a parent by chance."""


def full_name(value: Any, prefix: str) -> str | None:
    """Write an id as Reddit does in full: in base 36, after `t1_` for a comment or `t3_` for a post."""
    if type(value) is not str or not value.isascii():
        value = np.base_repr(value, 36).lower() if type(value) is int else as_text(value)
    if not (name := value.strip()):
        return None
    return name if name.startswith(PREFIXES) else prefix + name


def parent_name(value: Any, post: str | None) -> str | None:
    """Write a parent's id in full. One with no prefix is the post if it has the post's number."""
    name = post if value == post else full_name(value, "t3_")
    return name if name in (post, value) else full_name(value, "t1_")


def lost_parents(path: UPath, has_ids: bool) -> UserError:
    """Return the error for a Reddit export that has no parent ids."""
    flat = " Or give --flat: a comment then answers the one that it quotes, or else the post."
    return UserError(
        f"{path} is an export from Reddit with no parent ids, so no comment's parent can be known. Export "
        "the comments again with id, link_id, parent_id and body, and the posts with id, title and selftext, "
        f"or give the dump itself.{flat * has_ids}"
    )


def _is_post(item: Item) -> bool:
    # In a table of both kinds, each has the other's columns, empty.
    return ("title" in item or "selftext" in item) and not (item.get("link_id") or item.get("parent_id"))


def _crossposted(post: Item) -> Any:
    """Find the words of the post that a crosspost shows."""
    originals = post.get("crosspost_parent_list")
    return value_at(originals[0], ["selftext"]) if originals and type(originals) is list else None


class Pushshift(Format):
    """Reads Reddit's dumps by their fixed field names, for speed. Other spellings are left to `AnyTable`."""

    name = "Reddit dump"
    is_reddit = True

    def _holds(self, names: list[str]) -> bool:
        """Whether the file has all of these fields."""
        return set(names) <= set(self.schema.names) if self.schema.items else self.has(" ".join(names))

    def fits(self) -> bool:
        if self.schema.nested or (self.has("created|created_at|timestamp") and not self.has("created_utc")):
            return False
        return self._holds(_COMMENT) or (self._holds(_POST) and not self.has("body|link_id|parent_id"))

    @cached_property
    def _columns(self) -> tuple[str, str]:
        """Return the names of the community column and the score column."""
        named = {field: name for field, name in self.settings.named_columns().items() if self.has(name)}
        return named.get("community", "subreddit"), named.get("score", "score")

    def layout(self) -> tuple[list[str], list[str]]:
        """List the columns to read from a table: those that every row must reach, and the others."""
        kept = [path[0] for path in self.kept_paths(self.names).values()]
        others = [*kept, *_POST, "author", "created_utc", "subreddit", *self._columns]
        return _COMMENT if self._holds(_COMMENT) else _POST, others

    def study(self, sample: Sequence[Item]) -> None:
        """Check the dump's first items, and settle from them how to read its scores."""
        comments = [item for item in sample if not _is_post(item)]
        self.only_posts = not comments
        self.scores = ScoreColumn(item.get(self._columns[1]) for item in sample)
        # In a few lines of a dump, a null parent is a fault of those lines.
        enough = len(comments) > FEW_COMMENTS * bool(self.schema.items)
        if enough and not (self.settings.flat or any(item.get("parent_id") for item in comments)):
            raise lost_parents(self.path, has_ids=True)

    def unpack(self, item: Item) -> Iterator[Item | None]:
        """Yield a message and any replies nested in it, which may first occur far down a dump."""
        waiting = [item]
        while waiting:
            yield (message := waiting.pop())
            if type(below := message.get("replies") or message.get("comments")) is list:
                waiting += (reply for reply in below if type(reply) is dict)

    def record(self, message: Item) -> Record:
        get, post, settings = message.get, _is_post(message), self.settings
        community, score = self._columns
        if not (name := full_name(get("id"), "t3_" if post else "t1_")):
            raise Malformed("no id")
        if not post and "body" not in message and "link_id" not in message:
            raise Malformed("neither a post nor a comment")
        thread = name if post else full_name(get("link_id"), "t3_")
        record = Record(
            name,
            thread,
            None if post else parent_name(get("parent_id"), thread),
            "post" if post else "comment",
            as_text(get("author")) or None,
            self.created(get("created_utc")),
            as_text(get("title")) if post else "",
            as_text((post and (get("selftext") or _crossposted(message))) or get("body")),
            None,
            as_name(get(community)),
            self.score(get(score)),
            self.kept(message) if settings.keep else (),
            0,
            self.markup,
        )
        return record._replace(finds_parent=True, order=0) if settings.flat else record
