"""Opening a validity and novelty model: a built-in one, or a folder that `train valnov` wrote."""

from dataclasses import dataclass
from pathlib import Path

from argray.files import digest_files, digest_value
from argray.models.checkpoint import fingerprint
from argray.models.folder import folder_address, read_manifest
from argray.models.settings import InferenceSettings
from argray.models.weights import check_builtin
from argray.tasks.valnov.decisions import Scorer
from argray.tasks.valnov.settings import BUILTIN_ENCODERS


def heads_file(name: str) -> Path:
    return Path(__file__).with_name("builtin") / f"{name}.json"


@dataclass(frozen=True)
class ValnovModel:
    """Where a model is. It is small enough to send to workers, which then open it."""

    task = "valnov"
    address: str | None
    """None for a built-in model."""
    builtin: str = ""
    """Which one."""

    @classmethod
    def at(cls, name: str) -> "ValnovModel":
        if name in BUILTIN_ENCODERS:
            return cls(None, name)
        return cls(folder_address(name, cls.task, BUILTIN_ENCODERS))

    def hashes(self) -> dict[str, str]:
        """This also checks the model, and downloads a built-in one's NLI model."""
        if self.address:
            return {"valnov model": read_manifest(self.address, self.task)["hash"]}
        check_builtin(heads_file(self.builtin).parent)
        parts = [digest_files([heads_file(self.builtin)]), fingerprint(BUILTIN_ENCODERS[self.builtin])]
        return {"valnov model": digest_value(parts)}

    def open(self, runtime: InferenceSettings, caching: bool = False) -> Scorer:
        """This model has no embedder, so `caching` changes nothing."""
        if self.address:
            from argray.tasks.valnov.assessor import ValnovClassifier

            return ValnovClassifier(self.address, runtime)
        from argray.tasks.valnov.builtin.heads import BuiltinValnovClassifier, Heads

        return BuiltinValnovClassifier(Heads.load(heads_file(self.builtin)), runtime)
