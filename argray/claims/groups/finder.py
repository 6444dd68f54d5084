"""The steps from an index's sentences to groups. A step's file is its own done-marker.

The vectors are cut into cells by k-means, and a job groups one cell. Key points then meet in their two
nearest cells, which joins a claim that lies on a border. So no job sees more than a cell's sentences.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from argray.claims.groups.candidates import (
    CANDIDATES,
    fitness,
    statements,
    vectors_in,
    without_copies,
)
from argray.claims.groups.given import GivenClaims
from argray.claims.groups.key_points import KeyPoints
from argray.claims.index import nearest
from argray.claims.index.folder import SENTENCES, Store, table_file
from argray.claims.index.isolation import isolated_function
from argray.claims.reading.reader import CRISP, NONE, ClaimReader
from argray.files import read_table, write_table
from argray.models.tokens import Pair

VERSION = 3
"""The version of the grouping. Raise it when the groups change, so that a rerun makes them again."""
CELL_SENTENCES = 15_000
"""The corpus has a cell for every so many sentences."""
MEMBER_SHARE = 0.5
"""A member needs only this share of a key point's probability of being a claim, since it is read too."""
_BUNDLES = 256
"""The most jobs that find candidates, since each cell reads from the file of each."""
_PAIRS_A_JOB = 4000
_GIVEN = -1
"""The cell of the sentences that make or deny one of the user's claims."""
_RELATIONS = pa.schema({"one": pa.string(), "other": pa.string(), "is_denial": pa.bool_()})

Ask = Callable[[ClaimReader, Sequence[Pair]], np.ndarray]
"""One of the reader's questions about pairs."""


def _write(path: UPath, frames: Iterable[pd.DataFrame], schema: pa.Schema = CANDIDATES) -> None:
    tables = [pa.Table.from_pandas(frame, schema, preserve_index=False) for frame in frames if len(frame)]
    table = pa.concat_tables([schema.empty_table(), *tables]).sort_by(
        "cell" if schema is CANDIDATES else "one"
    )
    write_table(path, table, 500)


def _read(paths: Iterable[UPath], schema: pa.Schema = CANDIDATES, cell: int | None = None) -> pd.DataFrame:
    tables = (read_table(path, filters=None if cell is None else [("cell", "=", cell)]) for path in paths)
    return pa.concat_tables([schema.empty_table(), *tables]).to_pandas()


@dataclass(frozen=True)
class ClaimFinder:
    """The steps that group sentences, as sent to workers."""

    store: Store
    work: UPath
    centres: np.ndarray
    reader: ClaimReader
    given: GivenClaims

    @staticmethod
    def cell_count(store: Store) -> int:
        return max(1, round(len(store) / CELL_SENTENCES))

    @cached_property
    def _search(self) -> nearest.Search:
        return isolated_function(nearest.among)

    def _file(self, step: str, number: int) -> UPath:
        return self.work / f"{step}-{number}.parquet"

    def bundles(self) -> dict[UPath, Sequence[int]]:
        """Return the file of each job that finds candidates, with the numbers of its shards."""
        parts = [number for number, part in enumerate(self.store.parts) if part.sentences]
        return {self._file("candidates", at): parts[at::_BUNDLES] for at in range(min(_BUNDLES, len(parts)))}

    def _candidates(self, part: int) -> pd.DataFrame:
        path = table_file(self.store.out, "sentences", self.store.parts[part].name)
        if (rows := statements(read_table(path, SENTENCES.names).to_pandas())).empty:
            return rows
        rows = rows.reset_index(drop=True)
        texts, vectors = list(rows["text"]), self.store.vectors_of(part)[rows["place"]]
        codes, distinct = pd.factorize(np.array(texts, object))
        grades = self.reader.grades(distinct.tolist())[codes]
        cells = self._search(vectors, self.centres, 2)[1]
        rows = rows.join(self.given.matches(texts, vectors, self.reader)).assign(
            row=self.store.starts[part] + rows["place"],
            claimness=1 - grades[:, NONE],
            crispness=grades[:, CRISP],
            vector=[vector.tobytes() for vector in vectors.astype("<f2")],
            next_cell=cells[:, -1],
            breadth=0.0,
        )
        rows["cell"] = np.where(rows["key"].isna(), cells[:, 0], _GIVEN)
        return rows[(rows["claimness"] >= MEMBER_SHARE * self.reader.is_claim) | rows["key"].notna()]

    def find_candidates(self, path: UPath, parts: Sequence[int]) -> None:
        """Store the sentences of these shards that are claims, each with its cell."""
        _write(path, map(self._candidates, parts))

    def cells(self) -> dict[UPath, int]:
        return {self._file("groups", cell): cell for cell in range(len(self.centres))}

    def group(self, path: UPath, cell: int) -> None:
        """Match a cell's sentences to key points, and store those that are not alone."""
        if (rows := without_copies(_read(self.bundles(), cell=cell))).empty:
            return _write(path, [])
        distinct = rows.drop_duplicates("wording").set_index("wording").sort_index()
        points = KeyPoints(list(distinct["text"]), vectors_in(distinct), self.reader, self._search)
        keys, probabilities, breadth = points.match(
            fitness(distinct, self.reader.is_claim), rows.groupby("wording")["person"].nunique().to_numpy()
        )
        at = distinct.index.get_indexer(pd.Index(rows["wording"]))
        rows = rows.assign(key=distinct["sentence_id"].to_numpy()[keys[at]], probability=probabilities[at])
        return _write(path, [rows[rows.duplicated("key", keep=False)].assign(breadth=breadth)])

    def members(self) -> pd.DataFrame:
        """Read every sentence that has a key point."""
        given = without_copies(_read(self.bundles(), cell=_GIVEN))
        return pd.concat([given[CANDIDATES.names], _read(self.cells())], ignore_index=True)

    def meetings(self, keys: pd.DataFrame) -> dict[UPath, pd.DataFrame]:
        """Return the file of each job that compares key points, with those that meet in its cell."""
        guests = keys[keys["next_cell"] != keys["cell"]]
        both = pd.concat([keys.assign(guest=False), guests.assign(guest=True, cell=guests["next_cell"])])
        return {self._file("relations", cell): some for cell, some in both.sort_index().groupby("cell")}

    def compare(self, path: UPath, keys: pd.DataFrame) -> None:
        """Store which of these key points make the same claim, and which deny each other."""
        points, ids = (
            KeyPoints(list(keys["text"]), vectors_in(keys), self.reader, self._search),
            list(keys["key"]),
        )
        related = points.relations(keys["guest"].to_numpy(), keys["breadth"].median())
        found = [(ids[one], ids[other], no) for one, other, no in related]
        _write(path, [pd.DataFrame(found, columns=_RELATIONS.names)], _RELATIONS)

    def relations(self, paths: Iterable[UPath]) -> pd.DataFrame:
        return _read(paths, _RELATIONS)

    def readings(self, step: str, pairs: Sequence[Pair]) -> dict[UPath, Sequence[Pair]]:
        """Return the file of each job that reads some of these pairs."""
        return {
            self._file(step, at): pairs[at : at + _PAIRS_A_JOB] for at in range(0, len(pairs), _PAIRS_A_JOB)
        }

    def read(self, path: UPath, pairs: Sequence[Pair], ask: Ask) -> None:
        """Store the reader's answers for some pairs."""
        write_table(path, pa.table({"answers": ask(self.reader, pairs).tolist()}))

    def answers(self, paths: Iterable[UPath], ask: Ask) -> np.ndarray:
        found = (read_table(path)["answers"].to_pylist() for path in paths)
        return np.vstack([ask(self.reader, []), *found])
