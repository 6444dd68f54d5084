"""`argray tune pairs` and `argray tune valnov`: Ray Tune over Ray Train."""

import itertools
import logging
import os
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

import optuna
import ray
import ray.tune
import yaml
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search.optuna import OptunaSearch

from argray.commands.train import checked_inventory
from argray.errors import UserError
from argray.files import digest_value, read_json, write_bytes
from argray.report.tune import write_tune_report
from argray.runtime.out_folder import Folder, open_folder
from argray.runtime.progress import progress, say
from argray.runtime.train.sweep_callbacks import Bookkeeper, Reaper
from argray.runtime.train.trial import GRID, run_trial
from argray.runtime.workers import Workers, possible_nodes
from argray.training.ledger import Ledger
from argray.training.model_folder import copy_model
from argray.training.settings import SweepSettings
from argray.training.space import Range, SearchSpace
from argray.training.task import task_for

_DEFAULT_TRIALS = 12
_RANDOM_TRIALS = 4
"""Optuna's own ten would leave a small sweep nearly all random."""
_QUIET_TUNE = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_MAX_PENDING_TRIALS_PG": "64",
    "RAY_AIR_NEW_OUTPUT": "0",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}


class _Silent(ray.tune.CLIReporter):
    def should_report(self, trials: list[Any], done: bool = False) -> bool:
        return False


def _distributions(space: SearchSpace) -> dict[str, Any]:
    kinds = optuna.distributions
    found: dict[str, Any] = {}
    for key, each in space.dimensions.items():
        if not isinstance(each, Range):
            found[key] = kinds.CategoricalDistribution(range(len(each)))
        elif space.is_whole(key):
            found[key] = kinds.IntDistribution(int(each.low), int(each.high), log=each.log)
        else:
            found[key] = kinds.FloatDistribution(each.low, each.high, log=each.log)
    return found


def _plan(config: SweepSettings, ledger: Ledger) -> tuple[dict[str, Any], dict[str, Any], int | None]:
    """Tune's parameter space and search options, and the count of trials if it is known."""
    if config.search == "grid":
        points = list(itertools.islice(ledger.space.grid(), config.trials))
        return {GRID: ray.tune.grid_search(points)}, {}, len(points)
    earlier = [dict(trial.point) for trial in ledger.trials()]
    optuna.logging.set_verbosity(logging.ERROR)
    # With the same seed, a rerun would draw the points of the first run again.
    seed = (ledger.space.base.seed + 1000 * len(earlier)) % (1 << 32)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
    count = config.trials or (None if config.minutes else _DEFAULT_TRIALS)
    search = OptunaSearch(
        _distributions(ledger.space), "score", "max", points_to_evaluate=earlier, sampler=sampler
    )
    options = {"search_alg": search, "num_samples": count or -1}
    if config.early_stopping:
        options["scheduler"] = ASHAScheduler("epoch", "score", "max", max_t=3**8, reduction_factor=3)
    return {}, options, count


def _sweep(config: SweepSettings, ledger: Ledger, workers: Workers) -> None:
    at_once = workers.room(possible_nodes()) // workers.count
    # A trial's driver holds no CPU, which its workers need. It asks for a sliver of this machine
    # instead, which also lets all trials share this machine's cache of prepared data.
    here = ray.tune.PlacementGroupFactory(
        [{f"node:{ray.util.get_node_ip_address()}": 0.001}],
        "PACK",
        bundle_label_selector=[{"ray.io/node-id": ray.get_runtime_context().get_node_id()}],
    )
    space, options, count = _plan(config, ledger)
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # the ledger tells of failed trials
    budget = config.minutes and 60 * config.minutes
    say(f"Running {at_once} trial(s) at a time, each with {workers.count} worker(s)")
    with (
        tempfile.TemporaryDirectory(prefix="argray-tune-", ignore_cleanup_errors=True) as scratch,
        patch.dict(os.environ, _QUIET_TUNE),
        progress("Tuning", count or 0, "trials") as bar,
        closing(Reaper()) as reaper,
    ):
        ray.tune.Tuner(
            ray.tune.with_resources(lambda point: run_trial(point, ledger, workers, Path(scratch)), here),
            param_space=space,
            tune_config=ray.tune.TuneConfig(max_concurrent_trials=at_once, time_budget_s=budget, **options),
            run_config=ray.tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                progress_reporter=_Silent(),
                callbacks=[Bookkeeper(ledger, bar), reaper],
            ),
        ).fit()


def _conclude(folder: Folder, ledger: Ledger) -> dict[str, Any]:
    ledger.tidy()
    table, best = ledger.table(), ledger.best()
    write_bytes(folder.path / "trials.csv", table.to_csv(index=False).encode())
    if best is None:
        errors = [trial.error for trial in ledger.trials() if trial.error]
        cause = f"The first failed: {errors[0]}" if errors else "Run the command again with more --minutes"
        raise UserError(f"no trial finished (see {folder.path / 'trials.csv'}). {cause}")
    config, files = ledger.space.config(best.point), ledger.files(best.point)
    kept = config.affecting_results() | {"train": config.train, "dev": config.dev}
    write_bytes(folder.path / "best.yaml", yaml.safe_dump(kept, sort_keys=False).encode())
    copy_model(files.model, folder.path / "model")
    result = {
        "task": config.task,
        "model": str(folder.path / "model"),
        "trials": table["status"].value_counts().to_dict(),
        "best_trial": best.number,
        "best": ledger.values(best),
        "dev": read_json(files.result)["dev"],
        "sample": not config.train,
    }
    summary = folder.save("summary.json", result)
    write_tune_report(folder.path, table, ledger.curves(), ledger.metric, ledger.space.names, summary)
    say(f"Trial {best.number} is the best: dev {ledger.metric} {ledger.score(best):.4f}")
    return summary


def run(config: Any) -> dict[str, Any]:
    """`config` is both a `SweepSettings` and a task's `TrainSettings`."""
    base = config.training()
    space = SearchSpace.of(base, config.space, grid=config.search == "grid")
    task = task_for(base)
    contents = checked_inventory(task).hashes | {"search space": digest_value(repr(space.dimensions))}
    with open_folder("tune", config, contents) as folder:
        ledger = Ledger(folder.path / "trials", space, task.metric)
        with (
            folder.workers(base.workers or 1, base.threads or 1, base.use_gpu) as workers,
            folder.timed("sweep"),
        ):
            _sweep(config, ledger, workers)
        summary = _conclude(folder, ledger)
    folder.announce("trials.csv", "best.yaml", "model/", "report.html")
    return summary
