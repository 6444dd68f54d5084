"""`argray reproduce pairs` or `valnov`: a paper's tables, with a Ray Tune trial for each row and seed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from argray.commands.evaluate import pictures_of
from argray.commands.robustness import noisy_sets
from argray.commands.train import checked_inventory
from argray.corpus.store.export import no_formula
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.evaluation.noise_settings import conditions
from argray.files import digest_files, locate, write_bytes
from argray.models.checkpoint import fingerprint
from argray.models.loader import Model, model_type
from argray.papers import cost
from argray.papers.paper import Row
from argray.papers.plan import Trials, chosen_rows, departures, points_of, read_data, short_name, trials_of
from argray.papers.results import COLUMNS, cautions, results, verdicts
from argray.papers.settings import ReproduceSettings
from argray.report.reproduce import outcome_lines, write_reproduce_report
from argray.runtime.out_folder import Folder, open_folder
from argray.runtime.predictions import predict_all, without_seen
from argray.runtime.progress import say
from argray.runtime.sweep.search import sweep
from argray.runtime.workers import Workers, live_nodes
from argray.tasks.pairs.settings import LinkSettings
from argray.training.settings import SweepSettings
from argray.training.task import task_for
from argray.training.tuning.ledger import Ledger


def _dry_run(rows: Sequence[Row], trials: Trials, data: Mapping[str, Benchmark[Any]]) -> dict[str, Any]:
    config, tokens, listed = trials.base, 0.0, []
    for point in trials.points:
        tokens += (own := cost.trial_tokens(config.paper, trials.config(point), data))
        names = [short_name(row.name) for row in rows if point in points_of(row, config)]
        listed.append({"seed": point["seed"], "rows": names, "tokens": round(own)})
        say(f"Trial {len(listed)}, seed {point['seed']}, {own / 1e6:,.1f} million tokens: {', '.join(names)}")
    hours, at_once = cost.hours(config, tokens, len(listed))
    say(f"{len(listed)} trial(s), {at_once} at a time: about {hours:,.1f} hours on this machine.")
    say("That leaves out embedding and downloads. Nothing was written.")
    try:
        task_for(trials.config(trials.points[-1])).inventory()
    except UserError as error:
        say(f"Warning: the run would be refused: {error}")
    return {"trials": listed, "hours": hours, "at_once": at_once}


def _train(folder: Folder, trials: Trials, metric: str, workers: Workers) -> Ledger:
    """Run the trials that have not finished, and write `trials.csv`."""
    ledger = Ledger(folder.path / "trials", trials, metric, keeps_all=True)
    ledger.mend(folder.path / "model")
    finished = [trial.point for trial in ledger.trials() if trial.status == "finished"]
    if waiting := [point for point in trials.points if point not in finished]:
        sweep(SweepSettings(search="grid"), replace(ledger, space=replace(trials, points=waiting)), workers)
    write_bytes(folder.path / "trials.csv", ledger.table().map(no_formula).to_csv(index=False).encode())
    return ledger


def _marks(
    folder: Folder,
    rows: Sequence[Row],
    models: Mapping[str, Sequence[Model]],
    test: Benchmark[Any],
    runtime: LinkSettings,
    workers: Workers,
) -> dict[str, list[np.ndarray]]:
    """Score each model once on the test data, and on each noisy copy that one of its rows needs."""
    rows = [row for row in rows if row.name in models]
    noises = conditions(name for row in rows for name in row.noise if name != "clean")
    sets = (
        noisy_sets(test, noises, folder, folder.config.seed, workers.count)[0] if noises else {"clean": test}
    )
    marks = {}
    for model in dict.fromkeys(model for seeds in models.values() for model in seeds):
        own = {name: sets[name] for row in rows if model in models[row.name] for name in row.noise}
        said = predict_all(model, own, runtime, workers, folder.work / "scores" / model.manifest()["hash"])
        marks[model] = {name: data.marks(said[name]) for name, data in own.items()}

    def mean(parts: list[np.ndarray]) -> np.ndarray:
        return np.mean(parts, 0) if len(parts) > 1 else parts[0]  # labels must stay integers

    return {
        row.name: [mean([marks[model][name] for name in row.noise]) for model in models[row.name]]
        for row in rows
    }


def run(config: ReproduceSettings) -> dict[str, Any]:
    paper, rows = config.paper, chosen_rows(config)
    files, data = read_data(config)
    config = config.model_copy(update={split: [files[split]] for split in files.keys() - {"test"}})
    trials = trials_of(rows, config)
    if config.dry_run:
        return _dry_run(rows, trials, data)
    by_encoder: dict[str, Any] = {dict(one)["encoder"]: one for one in map(trials.config, trials.points)}
    tasks = list(map(task_for, by_encoder.values()))
    inventory = [checked_inventory(task) for task in tasks][-1]
    test, overlap = without_seen([inventory.seen], data["test"], files["test"], "a model")
    own = {
        "encoder": fingerprint(dict(config)["encoder"]),
        "test data": digest_files([locate(files["test"])]),
    }

    with (
        open_folder("reproduce", config, inventory.hashes | own) as folder,
        folder.workers(config.workers or 1, config.threads or 1, config.use_gpu) as workers,
    ):
        with folder.timed("train"):
            ledger = _train(folder, trials, tasks[0].metric, workers)
        failed = [one for one in map(ledger.find, trials.points) if one and one.status != "finished"]
        models = {
            row.name: [model_type(config.task).at(str(ledger.files(point).model)) for point in points]
            for row in rows
            if (points := points_of(row, config)) and not any(trial.point in points for trial in failed)
        }
        runtime = LinkSettings(precision=config.precision, device=config.device)
        workers = replace(workers, count=max(1, workers.room(live_nodes())))
        with folder.timed("predict"):
            marks = _marks(folder, rows, models, test, runtime, workers)
            drawn = {
                f"{title} ({name})": pictures_of(models[name][0], test, runtime, workers)
                for title, names in paper.pictures.items()
                for name in [name for name in names if name in models][:1]
            }
        marks |= {row.name: [test.baselines()["random"]] for row in rows if row.settings is None}
        lines = results(paper, rows, marks, test, config.seed)
        write_bytes(
            folder.path / "results.csv",
            pd.DataFrame(lines, columns=COLUMNS).round(6).to_csv(index=False).encode(),
        )

        sizes = {split: len(benchmark.rows) for split, benchmark in data.items()}
        fault = failed and f"{len(failed)} trial(s) failed, and their rows are left out: {failed[0].error}"
        warnings = [*filter(None, [fault]), *cautions(paper, sizes, test, config.seeds), *overlap["warnings"]]
        about = {
            "paper": paper.citation,
            "data": test.name,
            "n": len(test.rows),
            "resampled": test.resampled(),
        }
        claims = verdicts(paper, paper.rows(config), marks, test, config.seed)
        found = {"results": lines, "claims": claims, "departures": departures(config), "warnings": warnings}
        summary = folder.save("summary.json", about | {"sizes": sizes} | overlap | found)
        write_reproduce_report(folder.path, summary, paper, paper.rows(config), drawn)
    for line in outcome_lines(summary):
        say(line)
    folder.announce("results.csv", "tables/", "plots/", "trials/", "report.html")
    if fault:
        raise UserError(f"{fault}. See {folder.path / 'trials.csv'}; a rerun tries them again.")
    return summary
