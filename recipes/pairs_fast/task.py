"""How `builtin-fast` departs from the training of other pair models."""

from pathlib import Path

from argray.ace.embed import Embedder
from argray.ace.static import StaticEmbedder
from argray.tasks.pairs.ranker.fitting.phases import QuotedPhase, Schedule, UnquotedPhase
from argray.training.mapper import Mapper
from recipes.pairs.other_embedder import RUNTIME, MovedPairTask


class FastTask(MovedPairTask):
    def embedder(self, mapper: Mapper, cache: Path) -> Embedder:
        return StaticEmbedder(self.config, RUNTIME, self.fitted)

    def phases(self) -> list[QuotedPhase]:
        return [
            QuotedPhase(self.config, Schedule(2, 1e-3, 64, distils=True)),
            UnquotedPhase(self.config, Schedule(2, 1e-3, 64)),
        ]
