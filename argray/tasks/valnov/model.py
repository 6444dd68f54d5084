"""How to open the parts of a validity and novelty model, and the model that picks conclusions."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from argray.models.builtins import BUILTIN_NAME
from argray.models.encoder import Encoder
from argray.models.loader import Model
from argray.models.settings import InferenceSettings
from argray.models.weights import load_arrays
from argray.tasks.valnov.builtin.classifier import BuiltinValnovClassifier
from argray.tasks.valnov.builtin.conclusion import ConclusionPicker
from argray.tasks.valnov.decisions import Decisions, Scorer

HEAD_FILE = "head.safetensors"
PICKER_KEY = "conclusion model"


def base_encoder(model: Model, runtime: InferenceSettings) -> Encoder:
    return Encoder(str(model.checkpoint()), "layers", runtime)


def _head(model: Model) -> dict[str, np.ndarray]:
    return load_arrays(model.files()[0] / HEAD_FILE)


class ConclusionModel(Model):
    task = "conclusion"

    def open(self, runtime: InferenceSettings, caching: bool = False) -> ConclusionPicker:
        return ConclusionPicker(base_encoder(self, runtime), **_head(self))


class ValnovModel(Model):
    task = "valnov"

    @classmethod
    def at(cls, name: str | Path | None) -> Self:
        """`builtin-fast` is another name for `builtin`, which is as quick as that model was."""
        return super().at(BUILTIN_NAME if name == "builtin-fast" else name)

    def open(self, runtime: InferenceSettings, caching: bool = False) -> Scorer:
        if self.address:
            from argray.tasks.valnov.classifier import ValnovClassifier

            return ValnovClassifier(self.address, runtime)
        decisions = Decisions(**self.manifest()["decisions"])
        return BuiltinValnovClassifier(base_encoder(self, runtime), decisions, **_head(self))

    def predictor(self, runtime: InferenceSettings) -> Any:
        from argray.tasks.valnov.predictor import ValnovPredictor

        predictor = ValnovPredictor(self, runtime)
        predictor.assess("Yes.", "No.")  # a broken part shows now
        return predictor


MODEL, CONCLUSIONS = ValnovModel, ConclusionModel(name=BUILTIN_NAME)
