"""A model's predictions for a benchmark's rows, made in shards that a rerun does not repeat."""

import copy
import functools
from collections.abc import Callable, Mapping
from typing import Any

from upath import UPath

from argray.config import ModelConfig
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark, Prediction
from argray.files import digest_files, locate, read_json, write_json
from argray.pairs.settings import LinkSettings
from argray.runtime.mapping import Piece, finish
from argray.runtime.workers import Workers
from argray.stance.loading import StanceModel
from argray.task_lookup import Model, model_at, read_benchmark, task_of
from argray.training.model_folder import read_manifest
from argray.training.seen import seen_warnings

ROWS_A_SHARD = 40


def _pieces(benchmark: Benchmark[Any], folder: UPath) -> list[Piece]:
    pieces = []
    for start in range(0, len(benchmark.rows), ROWS_A_SHARD):
        part = copy.copy(benchmark)
        part.rows = benchmark.rows[start : start + ROWS_A_SHARD]
        pieces.append(Piece(part, folder / f"{start:09}.json", len(part.rows)))
    return pieces


def _predictor(model: Model, runtime: LinkSettings) -> Callable[[Piece], None]:
    opened = model.open(runtime, isolating=True)
    return lambda piece: write_json(piece.marker, piece.shard.predict(opened))


def models_and_data(config: ModelConfig) -> tuple[dict[str, Model], Benchmark[Any], dict[str, str]]:
    """The "model" and any "against", the data that they can read, and the hashes of all three."""
    task_of(config.model)  # a fault in the first argument is told first
    benchmark = read_benchmark(config.data, config.encoding)
    names = {"model": config.model} | ({"against": config.against} if config.against else {})
    if config.stance and benchmark.task != "stance":
        raise UserError(f"--stance: {config.data} has no stance to test it on")
    models = {role: model_at(name, config, benchmark.task, config.stance) for role, name in names.items()}
    for model in models.values():
        if model.task != benchmark.task:
            raise UserError(f"{config.data} is {benchmark.name} data, which a {model.task} model cannot read")
    contents = models["model"].hashes()
    if config.against:
        contents |= {f"{name} of --against": each for name, each in models["against"].hashes().items()}
    return models, benchmark, contents | {"data": digest_files([locate(config.data)])}


def _pairs_under(model: Model) -> str | None:
    return model.pairs.address if isinstance(model, StanceModel) and model.pairs else None


def overlap_warnings(models: Mapping[str, Model], benchmark: Benchmark[Any]) -> list[str]:
    """Warnings that the benchmark holds threads or topics that a model was trained or tuned on."""
    names = {"model": "the model", "against": "the other model"}
    return [
        warning
        for role, model in models.items()
        for address in dict.fromkeys([model.address, _pairs_under(model)])
        if address and benchmark.labelled
        for warning in seen_warnings(names[role], read_manifest(address), benchmark.groups())
    ]


def predict_all(
    model: Model,
    benchmarks: Mapping[str, Benchmark[Any]],
    runtime: LinkSettings,
    workers: Workers,
    work: UPath,
) -> dict[str, list[Prediction]]:
    """One pool of workers serves all the benchmarks. `work` is a folder of this model's own."""
    pieces = {name: _pieces(benchmark, work / name) for name, benchmark in benchmarks.items()}
    set_up = functools.partial(_predictor, model, runtime.granted(workers.cpus, workers.gpus))
    finish("Predicting", "rows", [piece for some in pieces.values() for piece in some], set_up, workers)
    return {name: [row for piece in some for row in read_json(piece.marker)] for name, some in pieces.items()}
