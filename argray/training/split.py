"""Dev data that shares no thread or topic with the training data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from argray.errors import UserError
from argray.files import digest_value
from argray.training.seen import GroupedRow, Seen, overlap

DEV_SHARE = 0.15

Row = TypeVar("Row")


@dataclass(frozen=True)
class TrainDevSplit(Generic[Row]):
    train: list[Row]
    dev: list[Row]
    left_out: int = 0
    """The number of given dev rows that were left out, since their groups are training data."""
    notes: tuple[str, ...] = ()
    """What the user is told of the split."""


def held_out(groups: Iterable[str], group_name: str, seen: Iterable[str] = ()) -> frozenset[str]:
    """Return the threads or topics that become dev data. No seed moves them, so that runs can be compared.

    Those that the starting model has `seen` are held out only where there are no others.
    """
    names, seen = sorted(set(groups), key=digest_value), set(seen)
    if len(names) < 2:
        raise UserError(
            f"the training data has only one {group_name}, so none can be held out: "
            f"give --dev with other {group_name}s"
        )
    unseen = [name for name in names if name not in seen]
    return frozenset((unseen or names)[: max(1, round(DEV_SHARE * len(names)))])


def split_rows(
    train: list[Row],
    given: list[Row],
    unit: str,
    start: Sequence[Seen] = (),
    row_of: Callable[[Any], GroupedRow] = lambda row: row,
) -> TrainDevSplit[Row]:
    """Take the `given` dev rows that are of no training group, or else hold some groups out.

    `start` has the records of the model that the training starts from.
    """

    def groups_in(records: Sequence[Seen], rows: list[Row]) -> set[str]:
        return overlap(records, list(map(row_of, rows)))[0]

    def outside(groups: Iterable[str], rows: list[Row]) -> list[Row]:
        names = set(groups)
        return [row for row in rows if row_of(row).group not in names]

    dev, notes = outside(groups_in([Seen.of(unit, list(map(row_of, train)))], given), given), []
    dev = outside(groups_in(start, dev), dev) or dev
    if left_out := len(given) - len(dev):
        instead = "" if dev else f" Some training {unit}s are held out in their place."
        notes.append(f"Left out {left_out:,} dev row(s) of {unit}s that the model is trained on.{instead}")
    if not dev:
        held = held_out((row_of(row).group for row in train), unit, groups_in(start, train))
        train, dev = outside(held, train), [row for row in train if row_of(row).group in held]
    if groups_in(start, dev):
        notes.append(
            f"Warning: the starting model was trained on every {unit} that could be dev data, which "
            f"flatters dev scores. Give --dev with other {unit}s."
        )
    return TrainDevSplit(train, dev, left_out, tuple(notes))
