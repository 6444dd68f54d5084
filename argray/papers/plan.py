"""What a run of `reproduce` reads and trains, and how that departs from the paper."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark
from argray.evaluation.data_files import read_benchmark
from argray.files import locate_input, names_in
from argray.papers.paper import Row
from argray.papers.settings import ReproduceSettings
from argray.settings import Role, flag
from argray.training.settings import TrainSettings
from argray.training.tuning.space import Point, SearchSpace

_NO_DEPARTURE = {"preset", "seed", "encoding", "train_ranker"}


def short_name(name: str) -> str:
    """Spell a row's name so that a shell needs no quotes for it."""
    return "-".join(re.findall(r"[a-z0-9.]+", name.lower()))


def chosen_rows(config: ReproduceSettings) -> list[Row]:
    """Return the rows that `--rows` names, with the baseline, in the paper's order."""
    rows, asked = config.paper.rows(config), {short_name(name): name for name in config.rows}
    known = [*config.paper.captions, *(short_name(row.name) for row in rows if row.settings is not None)]
    if unknown := [given for name, given in asked.items() if name not in known]:
        raise UserError(f"--rows {unknown[0]!r}: there are {', '.join(known)}")
    return [
        row
        for row in rows
        if not asked or row.settings is None or asked.keys() & {row.table, short_name(row.name)}
    ]


def read_data(config: ReproduceSettings) -> tuple[dict[str, str], dict[str, Benchmark[Any]]]:
    """Find and read the files of `--data`. Returns each split's address, and its rows."""
    folder, files = locate_input(config.data), {}
    if not folder.is_dir():
        raise UserError(f"--data {config.data}: there is no such folder")
    for split in ("train", "dev", "test"):
        stem = config.paper.file_stem.format(split)
        found = sorted(name for name in names_in(folder) if name.split(".")[0].lower() == stem.lower())
        if len(found) > 1 or not (found or split == "dev"):
            raise UserError(
                f"{folder} must hold one file called {stem}.*, and has {' and '.join(found) or 'none'}"
            )
        if found:
            files[split] = str(folder / found[0])
    data = {split: read_benchmark(file, config.encoding) for split, file in files.items()}
    for split, benchmark in data.items():
        if benchmark.name != config.paper.data or not benchmark.labelled:
            found_kind = f"{'' if benchmark.labelled else 'unlabelled '}{benchmark.name}"
            raise UserError(
                f"{files[split]} is {found_kind} data, and must be labelled {config.paper.data} data"
            )
    return files, data


@dataclass(frozen=True)
class Trials(SearchSpace):
    """A point is a seed and the settings that a row changes, so rows that train alike share a trial."""

    base: ReproduceSettings
    points: Sequence[Point] = ()

    @property
    def names(self) -> list[str]:
        return [*dict.fromkeys(name for point in self.points for name in point)]

    def config(self, point: Point) -> TrainSettings:
        return self.base.training(**point)

    def grid(self) -> Iterator[Point]:
        return iter(self.points)


def points_of(row: Row, config: ReproduceSettings) -> list[Point]:
    """Return a row's trial for each seed."""
    if row.settings is None:
        return []
    changed = {name: value for name, value in row.settings.items() if value != getattr(config, name)}
    return [{"seed": config.seed + offset} | changed for offset in range(config.seeds)]


def trials_of(rows: Sequence[Row], config: ReproduceSettings) -> Trials:
    """Return the rows' distinct trials, with every row's first seed before any second."""
    points = {tuple(sorted(point.items())): point for row in rows for point in points_of(row, config)}
    return Trials(config, {}, sorted(points.values(), key=lambda point: point["seed"]))


def _shown(value: object) -> str:
    """Spell a setting's value, and a model's name without its folder."""
    return {"True": "on", "False": "off", "None": "none"}.get(str(value), str(value).rpartition("/")[2])


def departures(config: ReproduceSettings) -> list[str]:
    """List each setting that is not the paper's, and then what argray always does otherwise."""
    ours, theirs = config.training(), config.trains.parse({"preset": "paper"})
    changed = [
        f"{flag(name)} is {_shown(getattr(ours, name))}, where the paper's recipe has {_shown(value)}."
        for name, value in theirs
        if getattr(ours, name) != value
        and name not in _NO_DEPARTURE
        and (name in ("encoder", "embedder") or not ours.has_role(name, Role.OPERATIONAL))
    ]
    return [*changed, *config.paper.departures]
