"""`argray extract`."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from argray.ace.embed import Embedder
from argray.ace.extract import extract
from argray.ace.select import select
from argray.config import ExtractConfig
from argray.errors import UserError
from argray.files import digest_files, locate, write_table
from argray.inference.checkpoint import fingerprint
from argray.pairs.data.reading import read_rows
from argray.pairs.data.rows import FiveWay
from argray.runtime.mapping import Piece, finish
from argray.runtime.out_folder import open_folder

ROWS_A_SHARD = 100
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("side", pa.string()),
        ("block", pa.int64()),
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("text", pa.string()),
        ("similarity", pa.float32()),
        ("selected", pa.bool_()),
    ]
)


def _block_rows(
    rows: Sequence[FiveWay], embedder: Embedder, config: ExtractConfig
) -> Iterator[dict[str, Any]]:
    sides = []
    for row in rows:
        sides.append((row, "quotation", row.quotation, row.quotation_context))
        sides += [(row, f"reply_{n}", each.reply, each.context) for n, each in enumerate(row.candidates)]
    extractions = extract(
        embedder, [(argument, context) for _, _, argument, context in sides], config.block_tokens
    )
    for (row, side, _, _), found in zip(sides, extractions, strict=True):
        seed = f"{config.seed} {row.id} {side}"
        kept = select(found.similarities, config.blocks, row.selection or config.selection, seed)
        for block, (start, end) in enumerate(found.blocks.spans):
            values = (
                row.id,
                side,
                block,
                start,
                end,
                found.blocks.text(block),
                found.similarities[block],
                block in kept,
            )
            yield dict(zip(SCHEMA.names, values, strict=True))


def _extractor(config: ExtractConfig) -> Callable[[Piece], None]:
    embedder = Embedder(config, config)
    return lambda piece: write_table(
        piece.marker, pa.Table.from_pylist(list(_block_rows(piece.shard, embedder, config)), SCHEMA)
    )


def run(config: ExtractConfig) -> dict[str, Any]:
    rows = read_rows(locate(config.data), config.encoding)
    if not isinstance(rows[0], FiveWay):
        raise UserError(f"{config.data} is links data, and extract takes five-way data")
    contents = {"data": digest_files([locate(config.data)]), "embedder": fingerprint(config.embedder)}
    with (
        open_folder("extract", config, contents) as folder,
        folder.workers(config.workers, config.threads, config.use_gpu) as workers,
    ):
        shards = {start: rows[start : start + ROWS_A_SHARD] for start in range(0, len(rows), ROWS_A_SHARD)}
        pieces = [
            Piece(some, folder.path / "contexts" / f"{start:09}.parquet", len(some))
            for start, some in shards.items()
        ]
        set_up = functools.partial(_extractor, config.granted(workers.cpus, workers.gpus))
        with folder.timed("extract"):
            finish("Extracting", "rows", pieces, set_up, workers)
        summary = folder.save("summary.json", {"n": len(rows)})
    folder.announce("contexts/", "summary.json")
    return summary
