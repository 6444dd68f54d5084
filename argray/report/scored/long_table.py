"""A sorted CSV file with more rows than memory holds."""

import csv
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from upath import UPath

from argray.corpus.store.export import no_formula
from argray.files import writing


class LongTable:
    """Rows wait on disk, in a file for each value of the `order` columns, of which there are few."""

    def __init__(self, scratch: Path, columns: Mapping[str, str], order: Sequence[str]) -> None:
        """`columns` gives each one's heading."""
        self.scratch, self.columns, self.order = scratch, columns, list(order)
        self.counts: dict[tuple[int, ...], int] = {}
        """The rows so far, by their values in the `order` columns."""
        scratch.mkdir()

    def _file(self, rank: tuple[int, ...]) -> Path:
        return self.scratch / "-".join(map(str, rank))

    def add(self, rows: pd.DataFrame) -> None:
        for values, some in rows.groupby(self.order):
            rank = tuple(map(int, values))
            self.counts[rank] = self.counts.get(rank, 0) + len(some)
            cells = (map(no_formula, some[name].to_numpy(object, na_value=None)) for name in self.columns)
            with self._file(rank).open("a", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(zip(*cells, strict=True))

    def write(self, path: UPath) -> None:
        """The highest first."""
        with writing(path, "utf-8-sig") as file:
            csv.writer(file).writerow(self.columns.values())
            for rank in sorted(self.counts, reverse=True):
                with self._file(rank).open(encoding="utf-8", newline="") as rows:
                    shutil.copyfileobj(rows, file)
