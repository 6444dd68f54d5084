"""What the index keeps of one shard of a scored corpus, so that a search needs that corpus no more."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from argray.ace.embed import Embedder
from argray.claims.index.folder import REPLIES, SENTENCES, table_file, write_vectors
from argray.claims.settings import EMBEDDINGS
from argray.corpus.messages import Message
from argray.corpus.store.shards import Shard
from argray.corpus.text.sentences import all_sentence_spans
from argray.files import read_table, write_table
from argray.tasks.pairs.linker import Linker

_ROW_GROUP = 1000
_TITLE = 200
_AT_ONCE = 4096
_SHORT = 2
"""A message or a quote of so few sentences has no other point than the sentence that the link names."""

Messages = Mapping[tuple[str, str], Message]


def sentence_table(sentences: pa.Table, messages: Messages) -> pa.Table:
    """Build a shard's table of sentences."""
    titles = {
        message.thread_id: message.title or message.text[:_TITLE]
        for message in messages.values()
        if message.kind == "post"
    }
    rows = sentences.to_pylist()
    for place, row in enumerate(rows):
        key = row["thread_id"], row["message_id"]
        row |= {
            "sentence_id": row["id"],
            "title": titles.get(row["thread_id"], ""),
            "author": messages[key].author,
            "created": messages[key].created,
            "place": place,
        }
    return pa.Table.from_pylist(rows, SENTENCES)


def vote_weight(score: np.ndarray) -> np.ndarray:
    """Weigh a reply by its score: 1 for none, 1.5 for 9, 2 for 99, and the inverse if negative."""
    return (1 + np.log10(1 + np.abs(score)) / 2) ** np.sign(score)


def reply_table(links: pa.Table, messages: Messages) -> pa.Table:
    """Build a shard's table of replies. A link to the whole parent is stored under its main sentence."""
    links = links.filter((pc.field("scope") != "none") & pc.field("sentence_id").is_valid())
    keys = zip(links["thread_id"].to_pylist(), links["comment_id"].to_pylist(), strict=True)
    comments = [messages[key] for key in keys]
    score = pa.array([comment.score for comment in comments], pa.int64())
    agree, disagree, stance = (links[name].to_numpy() for name in ("p_agree", "p_disagree", "stance"))
    sure = np.select([stance == "agree", stance == "disagree"], [agree, disagree], 1 - agree - disagree)
    scope, count, start = (links[name].to_numpy() for name in ("scope", "candidates", "parent_start"))
    is_short = [len(all_sentence_spans(text)) <= _SHORT for text in links["quotation"].to_pylist()]
    opens_thread = (start == 0) & (links["parent_kind"].to_numpy() == "post")
    added = {
        "score": score,
        "author": [comment.author for comment in comments],
        "probability": sure,
        "strength": links["confidence"].to_numpy() * sure * vote_weight(score.fill_null(0).to_numpy()),
        "is_direct": np.where(
            scope == "sentence", np.array(is_short, bool), (count <= _SHORT) | opens_thread
        ),
    }
    kept = {name: links[name] for name in REPLIES.names if name not in added}
    return pa.table(kept | added, REPLIES).sort_by("sentence_id")


@dataclass(frozen=True)
class ShardEmbedder:
    scored: UPath
    out: UPath
    open: Callable[[], Linker]
    reuses: bool
    """Whether the scored folder has all its vectors, and from the same model."""

    @cached_property
    def embed(self) -> Embedder:
        return self.open().embedder

    def _vectors(self, shard: Shard, texts: list[str]) -> np.ndarray:
        if self.reuses:
            stored = read_table(table_file(self.scored, EMBEDDINGS, shard.name))
            return pc.list_flatten(stored["vector"]).to_numpy()
        some = [self.embed(texts[at : at + _AT_ONCE]) for at in range(0, len(texts), _AT_ONCE)]
        return np.concatenate(some) if some else np.empty(0)

    def __call__(self, shard: Shard) -> None:
        """Write a shard's vectors, sentences and replies. Each file marks those before it as done."""
        messages = {(message.thread_id, message.id): message for message in shard.messages()}
        if not (path := table_file(self.out, "sentences", shard.name)).exists():
            sentences = read_table(table_file(self.scored, "sentences", shard.name))
            write_vectors(self.out, shard.name, self._vectors(shard, sentences["text"].to_pylist()))
            write_table(path, sentence_table(sentences, messages), _ROW_GROUP)
        links = read_table(table_file(self.scored, "links", shard.name))
        write_table(table_file(self.out, "replies", shard.name), reply_table(links, messages), _ROW_GROUP)
