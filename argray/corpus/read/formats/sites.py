"""Discourse, Hacker News, Stack Exchange and yt-dlp, as their exports and APIs write them."""

from collections.abc import Iterator

from argray.corpus.read.formats.base import Item, value_at
from argray.corpus.read.formats.table.fields import SETTLED, Columns, Row
from argray.corpus.read.formats.table.rows import Place, Table
from argray.corpus.records import Malformed, OtherKind, Record, as_count

_LIKE, _SMALL_ACTION, _WHISPER = 2, 3, 4
_TOPIC_SIZE = "\0size"


def _is_true(value: object) -> bool:
    return str(value).casefold() in ("true", "t", "1", "1.0")


class Discourse(Table):
    """A post is known by its topic and number, as in its address, since replies and quotes name those."""

    name = "Discourse"
    signs = ("post_number raw|cooked topic_id|post_stream|posts",)
    known = Columns(
        id="post_number",
        parent="reply_to_post_number",
        text="raw cooked",
        thread="topic_id",
        author="username user_id",
        created="created_at",
        title="topic_title title",
        score="like_count",  # `score` is Discourse's own ranking
        community="category_name category category_id",
    )
    also = "post_type hidden user_deleted deleted_at"
    numbered = True

    def unpack(self, item: Item) -> Iterator[Item | None]:
        listed = value_at(item, ("post_stream", "stream"))
        size = {_TOPIC_SIZE: len(listed)} if isinstance(listed, list) else {}
        return (message and message | size for message in super().unpack(item))

    def _withheld(self, message: Item) -> str | None:
        """Why a post is not for readers. A member of staff's export has the words of such posts."""
        kind = as_count(self.other(message, "post_type"))
        if kind in (_SMALL_ACTION, _WHISPER):  # a small action is such as "closed this topic"
            return "whisper" if kind == _WHISPER else "other_kind"
        if _is_true(self.other(message, "user_deleted")):
            return "deleted"
        is_deleted = str(self.other(message, "deleted_at"))[:1].isdigit()
        return "removed" if is_deleted or _is_true(self.other(message, "hidden")) else None

    def place(self, row: Row, message: Item) -> Place:
        found = super().place(row, message)
        if self.named.keys() & {"id", "parent"} and self.named.get("id") != self.names["postnumber"]:
            return found._replace(kind=None)
        name, thread, parent, _ = found
        if not thread or not name.isdigit():
            raise Malformed("no topic_id, or no post_number")
        topic = "" if "id" in self.named else f"{thread}/"
        above = topic + parent if parent and as_count(parent) else None
        return Place(topic + name, thread, above, "post" if name == "1" else "comment")

    def record(self, message: Item) -> Record:
        record = super().record(message)._replace(thread_size=message.get(_TOPIC_SIZE))
        if reason := self._withheld(message):
            is_post = record.kind == "post" and reason in ("deleted", "removed")  # which keeps its title
            return record._replace(text=f"[{reason}]", withheld=None if is_post else reason)
        if record.score is None and isinstance(actions := message.get("actions_summary"), list):
            likes = (
                each.get("count")
                for each in actions
                if isinstance(each, dict) and as_count(each.get("id")) == _LIKE
            )
            record = record._replace(score=as_count(next(likes, 0)) or 0)
        is_cooked = record.text == self.other(message, "cooked")
        return record._replace(markup="html") if is_cooked and not self.settings.markup else record


class HackerNews(Table):
    """Items of the site's API or of its table in BigQuery, and Algolia's items and hits."""

    name = "Hacker News"
    signs = ("id by time type|parent|kids", "id|objectID created_at_i")
    known = Columns(
        id="id objectID",
        parent="parent parent_id poll",
        text="text comment_text story_text",
        thread="story_id",
        author="by author",
        created="time created_at_i",
        title="title",
        score="score points",
    )
    also = "deleted"
    usual_markup = "html"
    numbered, finds_parents = True, False

    def place(self, row: Row, message: Item) -> Place:
        name, thread, parent, _ = super().place(row, message)
        return Place(name, thread, parent, "comment") if parent else Place(name, name, None, "post")

    def record(self, message: Item) -> Record:
        record = super().record(message)
        is_deleted = _is_true(self.other(message, "deleted"))
        return record._replace(text="[deleted]") if is_deleted and not record.text else record


class StackExchangePosts(Table):
    """`Posts.xml`, and the same columns from the Data Explorer or BigQuery, whole or as two tables."""

    name = "Stack Exchange posts"
    signs = ("Id Body PostTypeId", "Id Body CreationDate OwnerUserId")
    known = Columns(
        id="Id",
        parent="ParentId",
        text="Body",
        author="OwnerUserId OwnerDisplayName",
        created="CreationDate",
        title="Title",
        score="Score",
        community="Site",
    )
    also = "PostTypeId"
    usual_markup = "html"
    numbered, finds_parents = True, False

    def place(self, row: Row, message: Item) -> Place:
        if (as_count(self.other(message, "PostTypeId")) or 1) > 2:  # a tag's wiki page, and the like
            raise OtherKind
        name, _, parent, _ = super().place(row, message)
        if parent and as_count(parent):
            return Place(name, parent, parent, "comment")
        return Place(name, name, None, "post")


class StackExchangeComments(Table):
    name = "Stack Exchange comments"
    signs = ("Id PostId Text CreationDate UserId|UserDisplayName|Score",)
    known = StackExchangePosts.known._replace(parent="PostId", text="Text", author="UserId UserDisplayName")
    numbered, finds_parents = True, False

    def fits(self) -> bool:
        return super().fits() and not self.has("parent_id|PostHistoryTypeId")

    def place(self, row: Row, message: Item) -> Place:
        name, _, parent, _ = super().place(row, message)
        return Place(f"comment-{name}", None, parent, "comment")  # comments and posts each count from 1


class YtDlp(Table):
    """The `.info.json` of `--write-comments`. The video's title and description are the post."""

    name = "yt-dlp"
    signs = ("id title extractor|extractor_key|webpage_url", "id title comments parent description|uploader")
    known = Columns(
        id="id",
        parent="parent",
        text="text description",
        author="author uploader_id uploader",
        created="timestamp",
        title="title",
        score="like_count",
        community="channel uploader",
    )
    alias_columns = "author_id uploader channel"
    usual_markup = "plain"

    def fits(self) -> bool:
        return bool(self.glance.items) and super().fits()

    def unpack(self, item: Item) -> Iterator[Item | None]:
        waiting = [item]
        while waiting:
            if isinstance(entries := (video := waiting.pop()).get("entries"), list):
                waiting += (each for each in entries if isinstance(each, dict))
                continue
            own = {key: value for key, value in video.items() if not isinstance(value, dict | list)}
            yield from super().unpack({"description": ""} | own | {"comments": video.get("comments")})

    def place(self, row: Row, message: Item) -> Place:
        if message.get("_type") == "playlist":
            raise OtherKind
        return super().place(row if SETTLED in message else row | {"kind": "post"}, message)
