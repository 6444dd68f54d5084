"""A model's predictions for a benchmark's rows, made in shards that a rerun does not repeat."""

import copy
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from upath import UPath

from argray.config import ModelConfig
from argray.evaluation.benchmark import Benchmark, Prediction
from argray.pairs.settings import LinkSettings
from argray.pipelines.cluster import Crew
from argray.pipelines.progress import progress
from argray.pipelines.shards import map_actors
from argray.storage import digest_files, locate, read_json, write_json
from argray.tasks import Model, model_at, read_benchmark

ROWS_A_SHARD = 40


@dataclass(frozen=True)
class _Shard:
    benchmark: Benchmark[Any]
    result: UPath


def _shards(benchmark: Benchmark[Any], folder: UPath) -> list[_Shard]:
    shards = []
    for start in range(0, len(benchmark.rows), ROWS_A_SHARD):
        part = copy.copy(benchmark)
        part.rows = benchmark.rows[start : start + ROWS_A_SHARD]
        shards.append(_Shard(part, folder / f"{start:09}.json"))
    return shards


def _predictor(model: Model, runtime: LinkSettings) -> Callable[[_Shard], None]:
    opened = model.open(runtime, isolating=True)
    return lambda shard: write_json(shard.result, shard.benchmark.predict(opened))


def models_and_data(config: ModelConfig) -> tuple[dict[str, Model], Benchmark[Any], dict[str, str]]:
    """The "model" and any "against", the data that they can read, and the hashes of all three."""
    models = {"model": model_at(config.model, config)}
    contents = models["model"].hashes()
    if config.against:
        models["against"] = model_at(config.against, config)
        contents |= {f"{name} of --against": each for name, each in models["against"].hashes().items()}
    benchmark = read_benchmark(config.data, config.encoding, *models.values())
    return models, benchmark, contents | {"data": digest_files([locate(config.data)])}


def predict_all(
    model: Model, benchmarks: Mapping[str, Benchmark[Any]], runtime: LinkSettings, crew: Crew, work: UPath
) -> dict[str, list[Prediction]]:
    """One pool of workers serves all the benchmarks. `work` is a folder of this model's own."""
    shards = {name: _shards(benchmark, work / name) for name, benchmark in benchmarks.items()}
    waiting = [shard for some in shards.values() for shard in some if not shard.result.exists()]
    total = sum(len(benchmark.rows) for benchmark in benchmarks.values())
    set_up = functools.partial(_predictor, model, runtime.granted(crew.cpus, crew.gpus))
    with progress(
        "Predicting", total, "rows", total - sum(len(each.benchmark.rows) for each in waiting)
    ) as bar:
        for shard, _ in map_actors(set_up, waiting, crew):
            bar.update(len(shard.benchmark.rows))
    return {name: [row for shard in some for row in read_json(shard.result)] for name, some in shards.items()}
