"""The training and dev rows of the files given, or of the bundled sample."""

from dataclasses import astuple

from argray.errors import UserError
from argray.files import SAMPLE, digest_value, locate_input
from argray.tasks.valnov.data.reading import Row, read_file
from argray.training.split import TrainDevSplit, split_rows


class Splits(TrainDevSplit[Row]):
    def hashes(self) -> dict[str, str]:
        parts = {"training data": self.train, "dev data": self.dev}
        return {name: digest_value([astuple(row) for row in rows]) for name, rows in parts.items()}


def _labelled(addresses: list[str], encoding: str) -> list[Row]:
    """Read the files' rows, and refuse a file that has no labels."""
    rows = []
    for address in addresses:
        some = read_file(locate_input(address), encoding)
        if not some[0].labels:
            raise UserError(f"{address} has no labels, and training needs its Validity and Novelty columns")
        rows += some
    return rows


def _sample(part: str) -> list[Row]:
    """Read the bundled sample's training or dev rows."""
    return _labelled([str(SAMPLE / f"valnov-{part}.csv")], "utf-8")


def _check_task_a(name: str, rows: list[Row]) -> None:
    """Refuse data that has no row with a single conclusion and two definite labels."""
    if not any(all(row.labels) and not row.compares for row in rows):
        raise UserError(f"the {name} data has no task A row (one conclusion) with both labels -1 or 1")


def read_splits(train_files: list[str], dev_files: list[str], encoding: str, method: str) -> Splits:
    train = _labelled(train_files, encoding) or _sample("train")
    if method == "paper" and any(row.compares for row in train):
        raise UserError("the paper's method trains on task A alone: leave the task B file out of --train")
    dev = _labelled(dev_files, encoding) if dev_files or train_files else _sample("dev")
    splits = Splits(**vars(split_rows(train, dev, "topic")))
    _check_task_a("training", splits.train)
    _check_task_a("dev", splits.dev)
    return splits
