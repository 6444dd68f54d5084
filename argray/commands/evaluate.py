"""`argray evaluate`."""

from typing import Any

from argray.config import EvaluateConfig
from argray.evaluation.benchmark import Benchmark, measure
from argray.evaluation.pictures import HeatMap, PairVectors
from argray.files import SAMPLE, locate, write_bytes
from argray.models.loader import Model
from argray.report.evaluate import write_evaluate_report
from argray.runtime.out_folder import open_folder
from argray.runtime.predictions import models_and_data, predict_all
from argray.runtime.progress import say
from argray.runtime.runner import Job, Pool, outcomes
from argray.runtime.workers import Workers
from argray.tasks.pairs.cross_encoder import pictures
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import LinkSettings


def pictures_of(
    model: Model, benchmark: Benchmark[Any], runtime: LinkSettings, workers: Workers
) -> tuple[list[HeatMap], PairVectors | None]:
    """Compute a trained pair model's heat maps and pair vectors, for the report."""
    pairs = model.models_for(benchmark.name)[-1]
    if not isinstance(pairs, PairModel) or pairs.manifest()["reader_weight"] is None:
        return [], None
    runtime = runtime.granted(workers.cpus, workers.gpus)
    rows = benchmark.rows[:: -(-len(benchmark.rows) // pictures.ROWS)]
    pool = Pool(lambda: lambda rows: pictures.pictures(rows, pairs.open(runtime)), workers)
    ((_, drawn),) = outcomes("Drawing", "rows", [Job(rows, len(rows))], pool)
    return drawn


def _print_results(result: dict[str, Any]) -> None:
    for name, figure in result["metrics"].items():
        line = f"{name} {figure['value']:.3f} (95%: {figure['low']:.3f} to {figure['high']:.3f})"
        if "against" in result:
            gain = result["against"]["difference"][name]
            line += f", {gain['value']:+.3f} against the other model (p = {gain['p']:.3f})"
        say(line)
    if 0 < result.get("groups", 0) < 10:
        say(f"The rows are from only {result['groups']} thread(s) or topic(s), and say little of others.")
    if not result["metrics"]:
        say("The rows have no labels, so there are predictions and no metrics.")
    for warning in result["warnings"]:
        say(f"Warning: {warning}")


def run(config: EvaluateConfig, sample: bool = False) -> dict[str, Any]:
    """Test a model on labelled data, and write metrics and a report. `sample` marks the bundled data."""
    models, benchmark, contents, overlap = models_and_data(config)
    with (
        open_folder("evaluate", config, contents) as folder,
        folder.workers(config.workers, config.threads, config.use_gpu) as workers,
    ):
        with folder.timed("predict"):
            predictions = {
                name: predict_all(model, {name: benchmark}, config, workers, folder.work)[name]
                for name, model in models.items()
            }
        name, content = benchmark.prediction_file(predictions["model"])
        write_bytes(folder.path / name, content)
        with folder.timed("measure"):
            figures = measure(benchmark, predictions["model"], predictions.get("against"), config.seed)
        sample = sample or locate(config.data).parent == locate(SAMPLE)
        result = folder.save("metrics.json", figures | overlap | {"sample": sample})
        mistakes = benchmark.mistakes(predictions["model"]) if benchmark.labelled else []
        write_evaluate_report(
            folder.path, result, mistakes, *pictures_of(models["model"], benchmark, config, workers)
        )
    _print_results(result)
    folder.announce("metrics.json", name, "report.html")
    return result
