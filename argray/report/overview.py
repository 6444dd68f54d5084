"""What a scored folder holds, from a bounded share of its rows."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

MOST_SHARDS = 500
MOST_ROWS = 1_000_000
"""Messages and links together. A shard that is begun is finished, so its threads are counted in full."""
MOST_ANSWERED = 20

_SENTENCE = ["thread_id", "parent_id", "parent_start"]  # a longer quote counts for its first sentence
_MESSAGE_KEYS = pa.schema(dict.fromkeys(["id", "thread_id", "parent_id", "kind"], pa.string()))
_LINK_KEYS = pa.schema(
    dict.fromkeys(["thread_id", "comment_id", "parent_id", "source"], pa.string())
    | {"parent_start": pa.int64()}
)
_SCORES = pa.schema(dict.fromkeys(["validity", "novelty"], pa.float64()))


def batches(path: UPath, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    with path.open("rb") as file:
        shard = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        if shard.metadata.num_rows:
            yield from shard.iter_batches(2048, columns=list(columns), use_threads=False)


@dataclass(frozen=True)
class Overview:
    """Keys and scores, without texts. Each table's `shard` column is a position in `shards`."""

    out: UPath
    shards: list[str]
    whole: bool
    messages: pa.Table
    links: pa.Table
    arguments: pa.Table

    def most_answered(self) -> list[dict[str, Any]]:
        """Sentences by how many comments answer them. `comments` names a few of those."""
        answers = self.links.filter(pc.field("source") != "none")
        counts = answers.group_by(_SENTENCE).aggregate([("comment_id", "count_distinct")])
        order = [("comment_id_count_distinct", "descending"), *((key, "ascending") for key in _SENTENCE)]
        sentences = counts.take(pc.select_k_unstable(counts, MOST_ANSWERED, order)) if len(counts) else counts
        found = sentences.sort_by(order).to_pylist()
        answers = answers.filter(pc.is_in(answers["parent_id"], sentences["parent_id"].combine_chunks()))
        for sentence in found:
            own = answers
            for key in _SENTENCE:
                own = own.filter(pc.field(key) == sentence[key])
            sentence["replies"] = sentence.pop("comment_id_count_distinct")
            sentence["quoted"] = len(own.filter(pc.field("source") == "quote")["comment_id"].unique())
            sentence["comments"] = own["comment_id"].unique()[:20].to_pylist()
        return found


def overview(out: UPath) -> Overview:
    """Read whole shards, in a random order that is always the same, until there are enough."""
    schemas = {"messages": _MESSAGE_KEYS, "links": _LINK_KEYS, "arguments": _SCORES}
    present = {table: {path.name for path in (out / table).glob("[!._]*.parquet")} for table in schemas}
    names = sorted(present["messages"] | present["links"])
    random.Random(0).shuffle(names)
    parts: dict[str, list[pa.Table]] = {table: [] for table in schemas}
    taken: list[str] = []
    rows = 0
    for name in names[:MOST_SHARDS]:
        if rows >= MOST_ROWS:
            break
        for table, schema in schemas.items():
            for batch in batches(out / table / name, schema.names) if name in present[table] else ():
                keys = pa.table(batch).select(schema.names).cast(schema)
                parts[table].append(keys.append_column("shard", pa.repeat(len(taken), len(keys))))
                rows += len(keys)
        taken.append(name)
    tables = {
        table: pa.concat_tables([schema.append(pa.field("shard", pa.int64())).empty_table(), *parts[table]])
        for table, schema in schemas.items()
    }
    return Overview(out, taken, len(taken) == len(names), **tables)
