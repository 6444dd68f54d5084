"""`argray extract`."""

from typing import Any

from argray.ace.embed import Embedder, embedder_fingerprint
from argray.ace.settings import AceSettings
from argray.config import ExtractConfig
from argray.errors import UserError
from argray.files import digest_files, locate
from argray.models.settings import InferenceSettings
from argray.runtime.out_folder import open_folder
from argray.runtime.stage_runner import run_stages
from argray.stages.base import Stage, keys_of
from argray.stages.contexts import Contexts, FiveWayShard
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import FiveWay

ROWS_A_SHARD = 100


def stages(config: ExtractConfig) -> list[Stage]:
    return [
        Contexts(Embedder(ace := config.only(AceSettings), config.only(InferenceSettings)), ace, config.seed)
    ]


def run(config: ExtractConfig) -> dict[str, Any]:
    rows = [row for row in read_rows(locate(config.data), config.encoding) if isinstance(row, FiveWay)]
    if not rows:
        raise UserError(f"{config.data} is not five-way data, which is all that extract takes")
    starts = range(0, len(rows), ROWS_A_SHARD)
    shards = [FiveWayShard(f"{start:09}", rows[start : start + ROWS_A_SHARD]) for start in starts]
    contents = {"data": digest_files([locate(config.data)]), "embedder": embedder_fingerprint(config)}
    with (
        open_folder("extract", config, contents, keys_of(stages(config)), redo=config.redo) as folder,
        folder.workers(config.workers, config.threads, config.use_gpu) as workers,
    ):
        chain = stages(config.granted(workers.cpus, workers.gpus))
        with folder.timed("extract"):
            done = run_stages([(chain, shards)], folder.path, workers, "Extracting", "rows")
        summary = folder.save("summary.json", {"n": len(rows), **done.counts, "stage_seconds": done.seconds})
    folder.announce("contexts/", "summary.json")
    return summary
