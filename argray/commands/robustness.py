"""`argray robustness`."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

from upath import UPath

from argray.checksums import checksum_of
from argray.config import RobustnessConfig
from argray.discovery import task_module
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.evaluation.data_files import read_benchmark
from argray.evaluation.noise_sets import Noiser, measure_conditions
from argray.evaluation.noise_settings import Condition, conditions
from argray.files import SAMPLE, digest_value, locate, read_json, write_bytes, write_json
from argray.models.loader import Model
from argray.report.robustness import write_robustness_report
from argray.runtime.out_folder import Folder, open_folder
from argray.runtime.predictions import models_and_data, predict_all
from argray.runtime.progress import say
from argray.runtime.runner import Job, Pool, outcomes
from argray.runtime.workers import Workers, plan_workers


def _noiser(benchmark: Benchmark[Any]) -> Noiser[Any]:
    return task_module(benchmark.task, "evaluation").noiser_for(benchmark)


def _reads_blocks(model: Model) -> bool:
    """Whether the model has a cross-encoder that reads blocks of context."""
    manifest = model.manifest()
    return manifest.get("reader_weight") is not None and manifest["reading"]["selection"] != "none"


def _plan(
    noises: list[str], noiser: Noiser[Any], models: Iterable[Model]
) -> tuple[list[Condition], dict[str, str]]:
    """Return the conditions to run, and the reason for each kind of noise that is skipped."""
    reasons = {} if any(map(_reads_blocks, models)) else {"least-similar": "The model selects no blocks."}
    reasons |= noiser.skipped
    asked = conditions(noises)
    skipped = {kind: reasons[kind] for kind, _ in asked if kind in reasons}
    if planned := [condition for condition in asked if condition.kind not in skipped]:
        return planned, skipped
    raise UserError(f"--noise {', '.join(skipped)} does not apply. {' '.join(skipped.values())}")


def _write_set(
    noiser: Noiser[Any], rows: list[Any], seed: int, paths: Mapping[Condition, UPath], condition: Condition
) -> float:
    """Write one noisy copy of the rows, and return the share of words that changed."""
    noisy, changed = noiser.test_set(rows, condition, seed)
    write_bytes(paths[condition], noiser.file(noisy))
    return changed


def _make_sets(
    clean: Benchmark[Any], paths: Mapping[Condition, UPath], seed: int, workers: Workers, notes: UPath
) -> dict[Condition, float]:
    """Write the sets that are missing or damaged. Returns each one's share of changed words."""
    records, rows = (
        {condition: notes / f"{condition}.json" for condition in paths},
        digest_value(repr(clean.rows)),
    )

    def stamp(condition: Condition) -> dict[str, Any]:
        return {"rows": rows, **checksum_of(paths[condition])}

    def is_made(condition: Condition) -> bool:
        note = read_json(records[condition]) if records[condition].exists() else None
        return isinstance(note, dict) and paths[condition].exists() and note["stamp"] == stamp(condition)

    jobs = [Job(condition, 1, functools.partial(is_made, condition)) for condition in paths]
    work = functools.partial(_write_set, _noiser(clean), clean.rows, seed, paths)
    for condition, changed in outcomes("Adding noise", "sets", jobs, Pool(lambda: work, workers)):
        write_json(records[condition], {"changed": changed, "stamp": stamp(condition)})
    return {condition: read_json(record)["changed"] for condition, record in records.items()}


def noisy_sets(
    clean: Benchmark[Any], planned: Iterable[Condition], folder: Folder, seed: int, workers: int | None
) -> tuple[dict[str, Benchmark[Any]], dict[Condition, float]]:
    """Write `noisy/`. Returns the clean and the noisy sets by name, and each one's share of changed words."""
    paths = {one: folder.path / "noisy" / f"{one}{_noiser(clean).suffix}" for one in planned}
    with folder.timed("noise"):
        changed = _make_sets(clean, paths, seed, plan_workers(workers, 1), folder.work / "changed")
    # The saved files are what is scored, so `evaluate` gives the same figures on them.
    noisy = {
        str(one): clean.with_rows(read_benchmark(str(path), "utf-8").rows) for one, path in paths.items()
    }
    return {"clean": clean} | noisy, changed


def _print_results(result: dict[str, Any]) -> None:
    for name, condition in result["conditions"].items():
        metric, figure = next(iter(condition["metrics"].items()))
        line = f"{name:<18} {metric} {figure['value']:.3f}"
        if drop := condition.get("drop", {}).get(metric):
            line += f", drop {drop['value']:z.3f} (95%: {drop['low']:z.3f} to {drop['high']:z.3f})"
        say(line)
    for kind, reason in result["skipped"].items():
        say(f"{kind:<18} skipped. {reason}")
    for warning in result["warnings"]:
        say(f"Warning: {warning}")


def run(config: RobustnessConfig, sample: bool = False) -> dict[str, Any]:
    """Test a model on noisy copies of the data, and write a report. `sample` marks the bundled data."""
    models, clean, contents, overlap = models_and_data(config)
    if not clean.labelled:
        raise UserError(f"{config.data} has no labels, so there is no score for noise to lower")
    noiser = _noiser(clean)
    planned, skipped = _plan(config.noise, noiser, models.values())

    with (
        open_folder("robustness", config, contents) as folder,
        folder.workers(config.workers, config.threads, config.use_gpu) as workers,
    ):
        sets, changed = noisy_sets(clean, planned, folder, config.seed, config.workers)
        marks = {}
        with folder.timed("predict"):
            for role, model in models.items():
                predictions = predict_all(model, sets, config, workers, folder.work / role)
                marks[role] = {name: data.marks(predictions[name]) for name, data in sets.items()}
        with folder.timed("measure"):
            figures = measure_conditions(clean, marks["model"], marks.get("against", {}), config.seed)
        figures["clean"]["changed"] = 0.0
        for condition in planned:
            figures[str(condition)] |= condition._asdict() | {"changed": changed[condition]}
        sample = sample or locate(config.data).parent == locate(SAMPLE)
        about = {"data": clean.name, "n": len(clean.rows), "sample": sample, **overlap}
        about |= {"groups": len(set(clean.groups())), "resampled": clean.resampled()}
        result = folder.save("metrics.json", about | {"conditions": figures, "skipped": skipped})
        examples = {name: noiser.example(clean.rows, sets[name].rows) for name in map(str, planned)}
        write_robustness_report(folder.path, result, examples)
    _print_results(result)
    folder.announce("noisy/", "metrics.json", "report.html")
    return result
