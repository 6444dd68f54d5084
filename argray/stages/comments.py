"""Messages and their links to a row for each comment."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.corpus import comments
from argray.corpus.messages import Message
from argray.corpus.store.catalogue import MessageFile, read_catalogue
from argray.files import read_table
from argray.stages.base import Batch, Stage


class Comments(Stage):
    """It runs after the chain, on `WholeThreads`, since a comment's ancestors may come in later shards."""

    name = "comments"
    needs = ("links", "stance")
    schema = comments.SCHEMA

    def __call__(self, batch: Batch) -> pa.Table:
        return comments.comment_table(batch["messages"], batch["tree"], batch["links"])


@dataclass(frozen=True)
class WholeThreads:
    """A file of messages, with all that the corpus has of their threads. Added inputs outdate its tables."""

    out: UPath
    file: MessageFile
    overlapping: Sequence[MessageFile]

    @classmethod
    def all_in(cls, out: UPath) -> list["WholeThreads"]:
        files = read_catalogue(out).files
        return [cls(out, file, [f for f in files if f.overlaps(file.low, file.high)]) for file in files]

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def size(self) -> int:
        return sum(cut.messages for cut in self.file.slices)

    def tables(self) -> dict[str, pa.Table]:
        messages = read_table(self.file.path(self.out), comments.MESSAGE_COLUMNS)
        own = pc.field("thread_id").isin(messages["thread_id"].unique())
        trees = (read_table(file.path(self.out), comments.TREE_COLUMNS, own) for file in self.overlapping)
        links = [
            read_table(self.out / "links" / f"{cut.name}.parquet", comments.LINK_COLUMNS, own)
            for file in self.overlapping
            for cut in file.slices
        ]
        none = pa.schema(dict.fromkeys(comments.LINK_COLUMNS, pa.string())).empty_table()
        return {
            "messages": messages,
            "tree": pa.concat_tables(trees),
            "links": pa.concat_tables(links) if links else none,
        }

    def messages(self) -> Sequence[Message]:
        """Return no message, since the tables hold all that is needed."""
        return ()
