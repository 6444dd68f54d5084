"""How to open the parts of a stance model, and the pair model whose links it classifies."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from argray.ace.embed import CachingEmbedder, Embedder
from argray.ace.settings import EmbedderSettings
from argray.files import digest_value, locate, read_json
from argray.migrations.format_2.stance import pair_logits
from argray.models.deltas import base_of
from argray.models.loader import Model, is_builtin, task_of
from argray.tasks.pairs.light.model import Light
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.model import BUILTIN_KEY, EMBEDDER_FOLDER, ENCODER_FOLDER, PairModel, builtin_hash
from argray.tasks.pairs.reader.reader import BUILTIN, Reader
from argray.tasks.pairs.settings import BUILTIN_NAME, FAST_NAME, LinkSettings
from argray.tasks.stance.classifier import Calibration, StanceClassifier, reader_logits

KEY = "stance model"
CALIBRATION_FILE = "stance.json"
"""It holds the built-in model's calibration, which a trained model has in its manifest."""


@dataclass(frozen=True)
class StanceModel(Model):
    task = "stance"
    builds_on = "pairs"
    pairs: PairModel | None = None
    """None means `builtin`, whose embedder is then not downloaded until a link is asked for."""

    @classmethod
    def at(cls, name: str | Path | None, pairs: PairModel | None = None) -> Self:
        """Find the stance model of this name, with the pair model whose links it classifies.

        With no name, a pair model that has no reader stays quick, with the light model alone.
        """
        return replace(super().at(name or (FAST_NAME if pairs and not pairs.reader else None)), pairs=pairs)

    @classmethod
    def configured(cls, name: str, settings: Any) -> Self:
        """Find the stance model and its pair model. `name` may be either, and --stance is the other."""
        if is_builtin(name) or task_of(name) != cls.task:
            return cls.at(settings.stance, PairModel.at(name, settings))
        pairs = PairModel.at(None, settings)
        return replace(
            super().configured(name, settings), pairs=None if pairs == PairModel.at(None) else pairs
        )

    def checkpoint(self) -> None:
        """Return no base checkpoint, since the built-in model reads the pair model's vectors."""

    @property
    def reads(self) -> bool:
        """Whether a cross-encoder votes beside the light model."""
        return self.name == BUILTIN_NAME or bool(self.address and self.manifest().get("reader"))

    @property
    def shares_pass(self) -> bool:
        """Whether that is the pair model's reader. `builtin` takes any that knows the stances."""
        return self.name == BUILTIN_NAME and (self.pairs or PairModel.at(None)).gives_stance

    def light(self) -> Light:
        return Light.load((self if self.address else self.at(FAST_NAME)).files()[0])

    def own_hash(self) -> str:
        """Return the hash of the stance model alone, without its pair model."""
        own = self.manifest()["hash"]
        return (
            digest_value([own, self.at(FAST_NAME).own_hash(), builtin_hash()])
            if self.name == BUILTIN_NAME
            else own
        )

    def hashes(self) -> dict[str, str]:
        return (self.pairs.hashes() if self.pairs else {BUILTIN_KEY: builtin_hash()}) | {KEY: self.own_hash()}

    def provenance(self, settings: Any) -> dict[str, Any]:
        return super().provenance(settings) | (
            {"reader": base_of(BUILTIN)} if self.name == BUILTIN_NAME else {}
        )

    def models_for(self, data: str) -> list[Model]:
        """Return the models that predict this kind of data: links need the pair model too."""
        return [self] if data == "stance" else [self, self.pairs or PairModel.at(None)]

    def open_with(self, linker: Linker, runtime: LinkSettings, caching: bool = False) -> StanceClassifier:
        """Load the weights, for a pair model that is open already."""
        folder, manifest = self.files()
        entries = manifest if self.address else read_json(locate(folder / CALIBRATION_FILE))
        classifier = StanceClassifier(linker, self.light(), Calibration(**entries["calibration"]))
        if self.address:
            own = EmbedderSettings(embedder=str(folder / EMBEDDER_FOLDER), pooling=entries["pooling"])
            classifier.embedder = (CachingEmbedder if caching else Embedder)(own, runtime)
        stored, own_reader = entries.get("reader"), folder / ENCODER_FOLDER
        if stored and "order" in stored:
            classifier.read = pair_logits(own_reader, stored, runtime)
        elif stored:
            classifier.read = partial(reader_logits, Reader(own_reader, runtime, stored["max_tokens"]))
        elif self.reads:
            shared = linker.reader if self.shares_pass else None
            classifier.read = partial(reader_logits, shared or Reader(BUILTIN, runtime))
            classifier.shares_pass = bool(shared)
        return classifier

    def open(self, runtime: LinkSettings, caching: bool = False) -> StanceClassifier:
        return self.open_with((self.pairs or PairModel.at(None)).open(runtime, caching), runtime, caching)

    def predictor(self, runtime: LinkSettings) -> Any:
        from argray.tasks.stance.predictor import StancePredictor

        predictor = StancePredictor(self, runtime)
        (predictor.link if self.pairs else predictor.stance)("Yes.", "No.")  # a broken part shows now
        return predictor


MODEL = StanceModel
