"""A model's predictions for a benchmark's rows, made in shards that a rerun does not repeat."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from upath import UPath

from argray.config import ModelConfig
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark, Prediction
from argray.evaluation.data_files import read_benchmark
from argray.files import digest_files, digest_value, locate, read_json, write_json
from argray.models.loader import Model, model_at, task_of
from argray.runtime.progress import say
from argray.runtime.runner import Job, Pool, run_jobs
from argray.runtime.workers import Workers
from argray.tasks.pairs.settings import LinkSettings
from argray.training.seen import Seen, overlap, seen_by

ROWS_A_SHARD = 40


class Evaluation(NamedTuple):
    """The models and the data that `evaluate` and `robustness` work on."""

    models: dict[str, Model]
    """The models, under their roles: "model" and any "against"."""
    benchmark: Benchmark[Any]
    """The rows that neither model was trained on."""
    contents: dict[str, str]
    """The hashes of the models and the data."""
    overlap: dict[str, Any]
    """`left_out` and `warnings`, for `metrics.json`."""


def _parts(benchmark: Benchmark[Any], folder: UPath) -> dict[UPath, Benchmark[Any]]:
    """Split a benchmark into shards, each under the path of its predictions, named by its rows' hash."""
    parts = {}
    for start in range(0, len(benchmark.rows), ROWS_A_SHARD):
        rows = benchmark.rows[start : start + ROWS_A_SHARD]
        parts[folder / f"{start:09}-{digest_value(repr(rows))}.json"] = benchmark.with_rows(rows)
    return parts


def _predictor(model: Model, runtime: LinkSettings) -> Callable[[tuple[UPath, Benchmark[Any]]], None]:
    """Open the model, and return a function that predicts one shard and writes its file."""
    opened = model.open(runtime, caching=True)
    return lambda part: write_json(part[0], part[1].predict(opened))


def without_seen(
    records: Sequence[Seen], whole: Benchmark[Any], file: str, who: str
) -> tuple[Benchmark[Any], dict[str, Any]]:
    """Leave out the threads or topics that a model was trained on. Rows with no labels test nothing."""
    trained, tuned = overlap(records if whole.labelled else [], whole.rows)
    kept = whole.with_rows([row for row in whole.rows if row.group not in trained])
    count = len(whole.rows) - len(kept.rows)
    if not kept.rows:
        raise UserError(
            f"{file}: all {count:,} rows are from {whole.unit}s that {who} was trained on, so none is left "
            f"to test it. Give data from other {whole.unit}s."
        )
    if count:
        say(f"Left out {count:,} row(s) of {len(trained):,} {whole.unit}(s) that {who} was trained on.")
    warning = (
        f"The figures flatter {who}: {len(tuned):,} of these {len(set(kept.groups())):,} {whole.unit}(s) "
        "were in the dev data that chose its epoch and thresholds."
    )
    left_out = {"rows": count, "groups": len(trained), "unit": whole.unit}
    return kept, {"left_out": left_out, "warnings": [warning] if tuned else []}


def models_and_data(config: ModelConfig) -> Evaluation:
    """Find the models and read the test data that a config names, less any rows trained on."""
    benchmark = read_benchmark(config.data, config.encoding, task_of(config.model))
    names = {"model": config.model} | ({"against": config.against} if config.against else {})
    if config.stance and benchmark.task != "stance":
        raise UserError(f"--stance: {config.data} has no stance to test it on")
    models = {role: model_at(name, config, benchmark.task) for role, name in names.items()}
    for model in models.values():
        if model.task != benchmark.task:
            raise UserError(f"{config.data} is {benchmark.name} data, which a {model.task} model cannot read")
        benchmark.prepare_for(model)
    contents = models["model"].hashes()
    if config.against:
        contents |= {f"{name} of --against": digest for name, digest in models["against"].hashes().items()}
    used = [part for model in models.values() for part in model.models_for(benchmark.name)]
    records = [record for model in used for record in seen_by(model.folder, model.task)]
    who = "a model" if len(models) > 1 else "the model"
    benchmark, left_out = without_seen(records, benchmark, config.data, who)
    return Evaluation(models, benchmark, contents | {"data": digest_files([locate(config.data)])}, left_out)


def predict_all(
    model: Model,
    benchmarks: Mapping[str, Benchmark[Any]],
    runtime: LinkSettings,
    workers: Workers,
    work: UPath,
) -> dict[str, list[Prediction]]:
    """Predict every benchmark's rows on one pool of workers, keeping finished shards in `work`."""
    parts = {name: _parts(benchmark, work / name) for name, benchmark in benchmarks.items()}
    jobs = [
        Job((file, part), len(part.rows), file.exists)
        for some in parts.values()
        for file, part in some.items()
    ]
    set_up = functools.partial(_predictor, model, runtime.granted(workers.cpus, workers.gpus))
    run_jobs("Predicting", "rows", jobs, Pool(set_up, workers))
    return {name: [row for file in some for row in read_json(file)] for name, some in parts.items()}
