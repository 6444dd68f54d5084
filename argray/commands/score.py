"""`argray score`."""

import functools
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

from argray.commands.dry_run import dry_run
from argray.commands.ingest import ingest_into
from argray.commands.scorer import Scorer
from argray.config import ScoreConfig
from argray.corpus.read.inputs import find_inputs
from argray.corpus.store.export import export
from argray.corpus.store.shards import Corpus
from argray.files import SAMPLE, locate, read_json
from argray.pairs.loading import PairModel
from argray.report.score import write_score_report
from argray.runtime.cluster import has_cluster
from argray.runtime.mapping import Piece, finish
from argray.runtime.out_folder import open_folder, out_folder
from argray.runtime.progress import say
from argray.task_lookup import ValnovModel

SMALL_BYTES = 128 << 10
"""Of input. Less is scored before Ray would have started, so the driver does it."""


def _counts(pieces: Sequence[Piece], corpus: Corpus) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(16) as pool:  # an object store is slow to answer, and there may be thousands
        for each in pool.map(read_json, (piece.marker for piece in pieces)):
            counts.update(each)
    return corpus.counts() | {
        "comments_linked": sum(shard.comments for shard in corpus.shards),
        "links": {source: counts[source] for source in ("quote", "model", "none")},
        "arguments": counts["arguments"],
    }


def run(config: ScoreConfig) -> dict[str, Any]:
    started = time.monotonic()
    pairs = PairModel.at(config.pairs, config)
    valnov = ValnovModel(str(locate(config.valnov))) if config.valnov else None
    if config.dry_run:
        return dry_run(config, pairs, valnov)
    inputs = find_inputs(config, out_folder("score", config))
    small = sum(file.size for file in inputs.files) <= SMALL_BYTES
    alone = small and not (valnov or config.workers or has_cluster())

    with open_folder("score", config, pairs.hashes() | (valnov.hashes() if valnov else {})) as folder:
        with (
            nullcontext()
            if alone
            else folder.workers(config.workers, config.threads, config.use_gpu) as workers
        ):
            corpus = ingest_into(folder, config, inputs)
            pieces = [
                Piece(shard, folder.work / "scored" / f"{shard.name}.json", shard.comments)
                for shard in corpus.shards
            ]
            runtime = config.granted(workers.cpus, workers.gpus) if workers else config
            set_up = functools.partial(Scorer, pairs, valnov, runtime, folder.path)
            with folder.timed("score"):
                left = finish("Scoring", "comments", pieces, set_up, workers)
        rate = round(left / (time.monotonic() - started), 1)
        sample = any(file.path.parent == locate(SAMPLE) for file in inputs.files)
        summary = folder.save(
            "summary.json", _counts(pieces, corpus) | {"comments_per_second": rate, "sample": sample}
        )
        write_score_report(folder.path, summary)
        exported = export(folder.path, config.export)

    say(f"Linked {left:,} comments, {rate:,} a second." if left else "Every comment was already linked.")
    folder.announce(
        "messages/", "links/", *["arguments/"] * bool(config.valnov), *exported, "summary.json", "report.html"
    )
    return summary
