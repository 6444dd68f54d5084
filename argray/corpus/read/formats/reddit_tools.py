"""What corpora and scrapers make of Reddit's threads."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from argray.corpus.read.formats.base import Item
from argray.corpus.read.formats.pushshift import PERMALINK, PREFIXES, lost_parents
from argray.corpus.read.formats.table import ids
from argray.corpus.read.formats.table.fields import SETTLED, USUAL, Columns, Fields, Row
from argray.corpus.read.formats.table.rows import Table, TreePosition
from argray.corpus.records import Malformed, as_text


def _by_path(row: Row) -> TreePosition:
    """Place a RedditExtractoR row. Its thread is known by its address, and comment `1_2` answers `1`."""
    if not (url := as_text(row.get("thread")).strip()):
        raise Malformed("no url")
    thread = f"t3_{link[2]}" if (link := PERMALINK.fullmatch(url)) else url
    if row.get("kind") == "post" or not (path := as_text(row.get("id")).strip()):
        return TreePosition(thread, thread, None, "post")
    if not path.replace("_", "").isdigit():
        return TreePosition(f"t1_{path}", thread, None, "comment")
    parent = f"{thread}/{above}" if (above := ids.above(path)) else thread
    return TreePosition(f"{thread}/{path}", thread, parent, "comment")


class Tan(Table):
    """Reads the ChangeMyView corpus of Tan et al. (WWW 2016): a post to a line, its comments in a list."""

    name = "Tan et al. corpus"
    signs = ("id title selftext comments parent_id body",)
    known = USUAL._replace(id="id", parent="parent_id", text="selftext body", thread="link_id submission")
    is_reddit = True
    finds_parents = False

    def fits(self) -> bool:
        return self.schema.nested and super().fits()


class Bdfr(Tan):
    """Reads the Bulk Downloader for Reddit's archive of a post or a comment, with the replies nested."""

    name = "BDFR archive"
    signs = ("id submission parent_id body replies is_submitter",)

    def fits(self) -> bool:
        return bool(self.schema.items) and Table.fits(self)


class RedditExtractor(Table):
    """Reads the table of threads and the table of comments that RedditExtractoR 3 writes."""

    name = "RedditExtractoR"
    signs = ("url comment comment_id", "url title text subreddit timestamp")
    known = Columns(
        id="comment_id",
        text="comment text",
        thread="url",
        author="author",
        created="timestamp date",
        title="title",
        score="score",
        community="subreddit",
    )
    is_reddit = True

    def fits(self) -> bool:
        return super().fits() and not (self.schema.nested or self.has("id|post_id|parent_id"))

    def study_messages(self, messages: Sequence[Item]) -> None:
        """Tell from the first rows whether the table holds only posts, and check its comments' paths."""
        self.only_posts = "id" not in self.found
        paths = [as_text(self.fields.row(message).get("id")) for message in messages]
        if paths and not self.only_posts and not any(path.replace("_", "").isdigit() for path in paths):
            if not self.settings.is_flat:  # another script's columns, with Reddit's own ids
                raise lost_parents(self.path, has_ids=True)
            self.name = "table of comments"

    def position(self, row: Row, message: Item) -> TreePosition:
        """Return a row's id, thread, parent and kind, from its address and its path such as `1_2`."""
        return _by_path(row)


class WithPosts(Table):
    """Reads a table of comments in which each row repeats its post."""

    name = "table of comments with their posts"
    signs = ("comment_id comment_body|comment_text|comment|body post_id|submission_id title|post_title",)
    known = Columns(
        id="comment_id",
        parent=USUAL.parent,
        text="comment_body comment_text comment body",
        thread="post_id submission_id",
        author="comment_author author",
        created="comment_created_utc comment_created created_utc created",
        score="comment_score score",
        community=USUAL.community,
    )
    of_post = Columns(
        text="selftext post_text post_body post_selftext text",
        author="post_author",
        created="post_created_utc post_created",
        title="title post_title",
        score="post_score",
    )
    usual_markup = None
    kind = "comment"
    _last: object = None

    def fits(self) -> bool:
        return super().fits() and not self.schema.nested

    @cached_property
    def _post_fields(self) -> Fields:
        return Fields({field: names.split() for field, names in self.of_post._asdict().items()})

    def layout(self) -> tuple[list[str], list[str]]:
        """List the columns to read, which include those of the post that each row repeats."""
        required, others = super().layout()
        found = self._post_fields.among(self.schema.names)
        return required, others + [path[0] for paths in found.values() for path in paths]

    def study_messages(self, messages: Sequence[Item]) -> None:
        """Tell from the first rows whether the table is from Reddit, and check that it has parents."""
        parents = [str(self.fields.row(message).get("parent") or "") for message in messages]
        self.is_reddit = self.has("subreddit|selftext") or any(
            parent.startswith(PREFIXES) for parent in parents
        )
        if self.is_reddit and "parent" not in self.found and not self.settings.is_flat:
            raise lost_parents(self.path, has_ids=True)

    @property
    def has_reddit_ids(self) -> bool:
        return self.is_reddit or self.beside.reddit

    def unpack(self, item: Item) -> Iterator[Item | None]:
        """Yield a row's comment, and before it the post if the row starts another thread."""
        row = self.fields.row(item)
        if row.get("thread") and (row["thread"] != self._last or not row.get("id")):
            self._last = row["thread"]
            post = dict.fromkeys(("text", "author", "created", "score", "parent")) | self._post_fields.row(
                item
            )
            if not row.get("id"):  # the post has a row of its own
                post = {field: post.get(field) or row.get(field) for field in post}
            yield item | {SETTLED: post | {"id": row["thread"], "kind": "post"}}
        if row.get("id") or not row.get("thread"):
            yield item


class OldRedditExtractor(WithPosts):
    """Reads the one table that RedditExtractoR 2 writes."""

    name = "RedditExtractoR"
    signs = ("structure comment post_text comm_date URL",)
    known = RedditExtractor.known._replace(
        id="structure", author="user", created="comm_date", title="", score="comment_score"
    )
    of_post = Columns(
        text="post_text", author="author", created="post_date", title="title", score="post_score"
    )
    date_format = "%d-%m-%y"
    is_reddit = True

    def study_messages(self, messages: Sequence[Item]) -> None:
        pass

    def position(self, row: Row, message: Item) -> TreePosition:
        """Return a row's id, thread, parent and kind, from its address and its path such as `1_2`."""
        return _by_path(row)
