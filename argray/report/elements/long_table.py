"""A sorted CSV file with more rows than memory holds."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv
from upath import UPath

from argray.corpus.store.export import no_formula
from argray.files import writing


def _no_formulas(column: pd.Series) -> pa.Array:
    """Escape the cells that a spreadsheet would run as formulas."""
    cells = pa.table({"cells": column})["cells"].combine_chunks()
    if cells.type not in (pa.string(), pa.large_string()):
        return cells
    odd = pc.match_substring_regex(cells, "^[^A-Za-z0-9]").fill_null(False)
    return pc.replace_with_mask(
        cells, odd, pa.array(map(no_formula, cells.filter(odd).to_pylist()), cells.type)
    )


class LongTable:
    """Rows wait on disk, in a file for each value of the `order` columns, of which there are few."""

    def __init__(self, scratch: Path, columns: Mapping[str, str], order: Sequence[str]) -> None:
        """`columns` maps each column's name to its heading in the file."""
        self.scratch, self.columns, self.order = scratch, columns, list(order)
        self.counts: dict[tuple[int, ...], int] = {}
        """The rows so far, by their values in the `order` columns."""
        scratch.mkdir()

    def _file(self, rank: tuple[int, ...]) -> Path:
        return self.scratch / "-".join(map(str, rank))

    def add(self, rows: pd.DataFrame) -> None:
        table = pa.table({name: _no_formulas(rows[name]) for name in self.columns})
        for values, places in rows.groupby(self.order).indices.items():
            rank = tuple(np.atleast_1d(values).astype(int).tolist())
            self.counts[rank] = self.counts.get(rank, 0) + len(places)
            with self._file(rank).open("ab") as file:
                write_csv(table.take(places), file, WriteOptions(include_header=False))

    def write(self, path: UPath) -> None:
        """Write the rows with the highest values in the `order` columns first."""
        with writing(path, "utf-8-sig") as file:
            print(*self.columns.values(), sep=",", file=file)
            for rank in sorted(self.counts, reverse=True):
                with self._file(rank).open(encoding="utf-8", newline="") as rows:
                    shutil.copyfileobj(rows, file)
