"""How the built-in reader departs from the training of other pair models."""

from typing import Any

from argray.tasks.pairs.ranker.fitting.phases import Schedule, UnquotedPhase
from argray.tasks.pairs.task import PairTask
from argray.training.seen import starting_from
from argray.training.task import Phase


class ReaderTask(PairTask):
    @property
    def _seen_before(self) -> dict[str, Any]:
        """The held-out labels are dev data, though the starting ranker has seen others of their threads."""
        return starting_from(None, False)

    def phases(self) -> list[Phase[Any, Any]]:
        """The starting ranker knows the quoted links already."""
        return [UnquotedPhase(self.config, Schedule(4, 1.2e-3, 32)), super().phases()[-1]]
