"""Sorting more rows than memory holds."""

import heapq
import marshal
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

_AT_ONCE = 200
_KEY = itemgetter(0)


class SortedRows:
    """Tuples of built-in types, which wait in a scratch file and come back in the order of their first item.

    Those with equal keys keep the order in which they were added.
    """

    def __init__(self, scratch: Path) -> None:
        self._path = scratch
        self._runs: list[tuple[int, int]] = []
        scratch.touch()

    def add(self, rows: Iterable[tuple[Any, ...]]) -> None:
        run = sorted(rows, key=_KEY)
        with self._path.open("ab") as file:
            start = file.tell()
            for at in range(0, len(run), _AT_ONCE):
                marshal.dump(marshal.dumps(run[at : at + _AT_ONCE]), file)  # bytes are read back in one call
            self._runs.append((start, file.tell()))

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        with self._path.open("rb") as file:

            def run(at: int, end: int) -> Iterator[tuple[Any, ...]]:
                while at < end:
                    file.seek(at)
                    rows, at = marshal.loads(marshal.load(file)), file.tell()
                    yield from rows

            yield from heapq.merge(*(run(*span) for span in self._runs), key=_KEY)
