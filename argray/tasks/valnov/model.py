"""How to open the parts of a validity and novelty model."""

from pathlib import Path
from typing import Any

from argray.files import locate, read_json
from argray.models.loader import Model
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.decisions import Scorer


def heads_file(name: str) -> Path:
    return Path(ValnovModel.at(name).folder) / "heads.json"


class ValnovModel(Model):
    task = "valnov"

    def thresholds(self, settings: Any) -> dict[str, Any]:
        if not self.name:
            return super().thresholds(settings)
        return {"thresholds": [0.0, 0.0], "margins": read_json(locate(heads_file(self.name)))["margins"]}

    def open(self, runtime: InferenceSettings, caching: bool = False) -> Scorer:
        if self.address:
            from argray.tasks.valnov.classifier import ValnovClassifier

            return ValnovClassifier(self.address, runtime)
        from argray.tasks.valnov.builtin.heads import BuiltinValnovClassifier, Heads

        return BuiltinValnovClassifier(Heads.load(self.files()[0] / "heads.json"), runtime)

    def predictor(self, runtime: InferenceSettings) -> Any:
        from argray.tasks.valnov.predictor import ValnovPredictor

        predictor = ValnovPredictor(self, runtime)
        predictor.assess("Yes.", "No.")  # a broken part shows now
        return predictor


MODEL = ValnovModel
