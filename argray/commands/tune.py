"""`argray tune pairs`, `stance`, `codes` or `valnov`: Ray Tune over Ray Train."""

from typing import Any

import yaml

from argray.commands.train import checked_inventory
from argray.corpus.store.export import no_formula
from argray.errors import UserError
from argray.files import digest_value, read_json, write_bytes
from argray.models.folder import copy_model
from argray.report.methods import sweep_outcome
from argray.report.tune import write_tune_report
from argray.runtime.out_folder import Folder, open_folder
from argray.runtime.progress import say
from argray.runtime.sweep.search import sweep
from argray.training.task import task_for
from argray.training.tuning.ledger import Ledger
from argray.training.tuning.space import SearchSpace


def _conclude(folder: Folder, ledger: Ledger, dev_rows: int) -> dict[str, Any]:
    """Finish a sweep: write `trials.csv` and keep the best trial's model, or refuse if none finished."""
    ledger.tidy()
    table, best = ledger.table(), ledger.best()
    write_bytes(folder.path / "trials.csv", table.map(no_formula).to_csv(index=False).encode())
    if best is None:
        errors = [trial.error for trial in ledger.trials() if trial.error]
        cause = f"The first failed: {errors[0]}" if errors else "Run the command again with more --minutes"
        raise UserError(f"no trial finished (see {folder.path / 'trials.csv'}). {cause}")
    config, files = ledger.space.config(best.point), ledger.files(best.point)
    write_bytes(folder.path / "best.yaml", yaml.safe_dump(config.to_repeat(), sort_keys=False).encode())
    copy_model(files.model, folder.path / "model")
    result = {
        "task": config.task,
        "model": str(folder.path / "model"),
        "trials": table["status"].value_counts().to_dict(),
        "best_trial": best.number,
        "best": ledger.values(best),
        "standing": ledger.standing(best, dev_rows),
        "space": ledger.space.as_dict(),
        "dev": read_json(files.result)["dev"],
        "sample": not config.train,
    }
    summary = folder.save("summary.json", result)
    write_tune_report(folder.path, table, ledger.curves(), ledger.space.names, summary)
    say(sweep_outcome(summary))
    return summary


def run(config: Any) -> dict[str, Any]:
    """Search a task's training settings, and keep the best model."""
    base = config.training()
    space = SearchSpace.of(base, config.space, grid=config.search == "grid")
    task = task_for(base)
    inventory = checked_inventory(task)
    contents = inventory.hashes | {"search space": digest_value(repr(space.dimensions))}
    with open_folder("tune", config, contents) as folder:
        ledger = Ledger(folder.path / "trials", space, task.metric)
        with (
            folder.workers(base.workers or 1, base.threads or 1, base.use_gpu) as workers,
            folder.timed("sweep"),
        ):
            ledger.mend(folder.path / "model")
            sweep(config, ledger, workers)
            while ledger.mend(folder.path / "model"):  # the best is now a trial whose model was not kept
                sweep(config, ledger, workers)
        summary = _conclude(folder, ledger, inventory.seen.dev_rows)
    folder.announce("trials.csv", "best.yaml", "model/", "report.html")
    return summary
