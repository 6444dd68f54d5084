"""Setting Ray Tune going: what it searches, when it stops a trial, and where the trials' drivers run."""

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
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search.optuna import OptunaSearch

from argray.runtime.progress import progress, say
from argray.runtime.sweep.callbacks import Bookkeeper, Reaper
from argray.runtime.sweep.trial_driver import GRID, run_trial
from argray.runtime.workers import Workers, possible_nodes
from argray.training.settings import SweepSettings
from argray.training.tuning.ledger import Ledger
from argray.training.tuning.space import Range, SearchSpace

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
    for key, dimension in space.dimensions.items():
        if not isinstance(dimension, Range):
            found[key] = kinds.CategoricalDistribution(range(len(dimension)))
        elif space.is_whole(key):
            found[key] = kinds.IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
        else:
            found[key] = kinds.FloatDistribution(dimension.low, dimension.high, log=dimension.log)
    return found


def _plan(config: SweepSettings, ledger: Ledger) -> tuple[dict[str, Any], dict[str, Any], int | None]:
    """Return Tune's parameter space and search options, and the count of trials if it is known."""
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
    return {}, {"search_alg": search, "num_samples": count or -1}, count


def sweep(config: SweepSettings, ledger: Ledger, workers: Workers) -> None:
    """Run the sweep's trials on Ray Tune, and record them in the ledger."""
    at_once = workers.room(possible_nodes()) // workers.count
    # A trial's driver holds no CPU, which its workers need. It asks for a sliver of this machine
    # instead, which also lets all trials share this machine's cache of prepared data.
    here = ray.tune.PlacementGroupFactory(
        [{f"node:{ray.util.get_node_ip_address()}": 0.001}],
        "PACK",
        bundle_label_selector=[{"ray.io/node-id": ray.get_runtime_context().get_node_id()}],
    )
    space, options, count = _plan(config, ledger)
    preview = 0.0
    if config.search == "optuna" and config.early_stopping:
        # The end of a trial's only epoch is too late to stop it.
        first = 1 / 3 if ledger.space.least("epochs") == 1 else 1
        options["scheduler"] = ASHAScheduler("epoch", "score", "max", 3**8, first, reduction_factor=3)
        preview = first % 1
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
            ray.tune.with_resources(
                lambda point: run_trial(point, ledger, workers, preview, Path(scratch)), here
            ),
            param_space=space,
            tune_config=ray.tune.TuneConfig(max_concurrent_trials=at_once, time_budget_s=budget, **options),
            run_config=ray.tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                progress_reporter=_Silent(),
                callbacks=[Bookkeeper(ledger, bar), reaper],
            ),
        ).fit()
