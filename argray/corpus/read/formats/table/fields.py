"""The names under which files keep each field of a message."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from argray.corpus.read.csv_files import column_key
from argray.corpus.read.formats.base import Item, by_key, path_to, value_at

Row = dict[str, Any]
"""A row holds a message's values by field: those of `Columns`, and perhaps a `kind`."""
Paths = dict[str, list[tuple[str, ...]]]

SETTLED = "\0settled"
"""Under this key `unpack` adds to a message the fields that it has already worked out."""
LIKE_A_PARENT = re.compile(r"parent|repl(y|ies|ied)to|respon(se|ds)to|referenc|^answers$|^path$|^structure$")
"""This is found in the `column_key` of a column that may name a message's parent."""
_MOST_LAYOUTS = 1000


def keys_of(names: str) -> frozenset[str]:
    return frozenset(map(column_key, names.split()))


class Columns(NamedTuple):
    """Each field's possible names, with spaces between. The first that a file has is taken."""

    id: str = ""
    parent: str = ""
    text: str = ""
    thread: str = ""
    author: str = ""
    created: str = ""
    title: str = ""
    score: str = ""
    community: str = ""
    deltas: str = ""


NAMES_THE_POST = (
    "link_id comment_link_id comment_post_id submission_id submission story_id article_id video_id "
    "question_id post_id"
)
"""A thread column with such a name is in a table of comments, whose posts are elsewhere."""

ALIASES = (
    "author author_name username user_name display_name display_username author_display_name "
    "user_display_name owner_display_name full_name real_name first_name last_name nickname screen_name "
    "handle poster_name post_username comment_author author_email comment_author_email email"
)
"""These columns may hold another name of the author."""

# `reply_to` is left out: as often as not it holds a user's name.
USUAL = Columns(
    id="comment_id reply_id answer_id id message_id cid post_id question_id submission_id sid",
    parent="parent_id comment_parent_id parent_comment_id parent_post_id parent reply_to_id in_reply_to_id "
    "in_reply_to comment_parent reply_to_message_id parent_message_id in_reply_to_status_id",
    text="text comment_body comment_text body selftext content message comment post_text post_body "
    "raw cooked comment_content post_content",
    thread=f"thread_id topic_id conversation_id discussion_id {NAMES_THE_POST} thread",
    author="comment_author author author_name username user_name user by speaker owner author_id user_id "
    "post_author poster_id",
    created="comment_created_utc created_utc created created_at timestamp creation_date published_at "
    "date time comment_date post_date post_time",
    title="title title: thread_title topic_title post_title subject post_subject",
    score="comment_score score ups upvotes votes points like_count likes",
    community="community subreddit forum",
    deltas="deltas",
)


class Fields:
    """Takes each field of a message from the first of its columns that is not empty."""

    def __init__(self, tried: Mapping[str, list[str]]) -> None:
        self.tried = tried
        self._layouts: dict[tuple[str, ...], Paths] = {}

    def among(self, names: Iterable[str]) -> Paths:
        """Map each field to the paths of those of its possible columns that are among these names."""
        found: Paths = {}
        keyed = by_key(names)
        for field, tried in self.tried.items():
            paths = list(dict.fromkeys(filter(None, (path_to(name, keyed) for name in tried))))
            if field == "thread":
                paths = [path for path in paths if path not in found.get("id", ())]
            if paths:  # an empty parent means something, so no other column stands in for it
                found[field] = paths[:1] if field in ("id", "parent", "thread") else paths
        return found

    def row(self, message: Item) -> Row:
        """Return a message's values under the standard names of the fields."""
        if (found := self._layouts.get(names := tuple(message))) is None:
            if len(self._layouts) > _MOST_LAYOUTS:
                self._layouts.clear()
            found = self._layouts[names] = self.among(names)
        row = {}
        for field, paths in found.items():
            for path in paths:
                value = message[path[0]] if len(path) == 1 else value_at(message, path)
                row[field] = value = value if value == value else None  # pandas writes a gap as NaN
                if value is not None and value != "":
                    break
        return row | message.get(SETTLED, {})
