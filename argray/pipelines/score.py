"""`argray score`."""

import functools
import time
from collections import Counter
from typing import Any

from argray.config import ScoreConfig
from argray.corpus.export import export
from argray.corpus.inputs import find_inputs
from argray.corpus.shards import Corpus
from argray.pairs.models import PairModel
from argray.pipelines.cluster import cluster, hire
from argray.pipelines.dry_run import dry_run
from argray.pipelines.folder import Folder, open_folder, out_folder
from argray.pipelines.ingest import ingest_into
from argray.pipelines.progress import progress, say
from argray.pipelines.scorer import Scorer, marker
from argray.pipelines.shards import map_actors
from argray.report.score import write_score_report
from argray.storage import SAMPLE, locate, read_json
from argray.tasks import ValnovModel


def _counts(folder: Folder, corpus: Corpus) -> dict[str, Any]:
    counts = sum((Counter(read_json(marker(folder.path, shard))) for shard in corpus.shards), Counter())
    return corpus.counts() | {
        "comments_linked": sum(shard.comments for shard in corpus.shards),
        "links": {source: counts[source] for source in ("quote", "model", "none")},
        "arguments": counts["arguments"],
    }


def run(config: ScoreConfig) -> dict[str, Any]:
    if config.dry_run:
        return dry_run(config)
    started = time.monotonic()
    inputs = find_inputs(config, out_folder("score", config))
    contents = PairModel.at(config.pairs, config).hashes()
    contents |= ValnovModel(config.valnov).hashes() if config.valnov else {}

    with open_folder("score", config, contents) as folder:
        with cluster():
            crew = hire(config.workers, config.threads, use_gpu=config.use_gpu)
            corpus = ingest_into(folder, config, inputs)
            waiting = [shard for shard in corpus.shards if not marker(folder.path, shard).exists()]
            total, left = (sum(shard.comments for shard in shards) for shards in (corpus.shards, waiting))
            set_up = functools.partial(Scorer, config.portable().granted(crew.cpus, crew.gpus), folder.path)
            with folder.timed("score"), progress("Scoring", total, "comments", total - left) as bar:
                for shard, _ in map_actors(set_up, waiting, crew):
                    bar.update(shard.comments)
        rate = round(left / (time.monotonic() - started), 1)
        sample = any(file.path.parent == locate(SAMPLE) for file in inputs.files)
        summary = folder.save(
            "summary.json", _counts(folder, corpus) | {"comments_per_second": rate, "sample": sample}
        )
        write_score_report(folder.path, summary)
        exported = export(folder.path, config.export)

    say(f"Linked {left:,} comments, {rate:,} a second." if waiting else "Every comment was already linked.")
    folder.announce(
        "messages/", "links/", *["arguments/"] * bool(config.valnov), *exported, "summary.json", "report.html"
    )
    return summary
