"""Opening a stance model: the built-in one, or a folder that `train stance` wrote."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from argray.ace.embed import CachingEmbedder, Embedder
from argray.ace.settings import EmbedderSettings
from argray.files import digest_files, locate, read_json
from argray.models.encoder import Encoder
from argray.models.folder import folder_address, open_model, read_manifest
from argray.models.weights import check_builtin
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.loading import BUILTIN_KEY, EMBEDDER_FOLDER, ENCODER_FOLDER, PairModel, builtin_hash
from argray.tasks.pairs.settings import BUILTIN_NAME, LinkSettings
from argray.tasks.stance.judge import Calibration, Reader, StanceClassifier
from argray.tasks.stance.light.model import Light

BUILTIN = Path(__file__).with_name("builtin")
BUILTIN_ENTRIES = BUILTIN / "stance.json"
"""What a trained model has in its manifest."""
KEY = "stance model"


@dataclass(frozen=True)
class StanceModel:
    """Where a stance model is, and the pair model whose links it judges. It can be sent to workers."""

    task = "stance"
    folder: str | None = None
    """None for the built-in one."""
    pairs: PairModel | None = None
    """None for the built-in one, whose embedder is then not downloaded until a link is asked for."""

    @classmethod
    def at(cls, name: str | None, pairs: PairModel | None = None) -> "StanceModel":
        if name is None or name == BUILTIN_NAME:
            return cls(None, pairs)
        return cls(folder_address(name, cls.task, [BUILTIN_NAME]), pairs)

    @property
    def address(self) -> str | None:
        return self.folder or (self.pairs.address if self.pairs else None)

    def own_hash(self) -> str:
        """This also checks the model."""
        if self.folder:
            return read_manifest(self.folder, self.task)["hash"]
        check_builtin(BUILTIN)
        return digest_files(sorted(BUILTIN.glob("stance.*")))

    def hashes(self) -> dict[str, str]:
        return (self.pairs.hashes() if self.pairs else {BUILTIN_KEY: builtin_hash()}) | {KEY: self.own_hash()}

    def files(self) -> tuple[Path, dict[str, Any]]:
        """A local folder, and the entries of its manifest."""
        if self.folder:
            return open_model(self.folder, self.task)
        check_builtin(BUILTIN)
        return BUILTIN, read_json(locate(BUILTIN_ENTRIES))

    def beside(self, linker: Linker, runtime: LinkSettings, caching: bool = False) -> StanceClassifier:
        """For a pair model that is open already."""
        folder, entries = self.files()
        judge = StanceClassifier(linker, Light.load(folder), Calibration(**entries["calibration"]))
        if self.folder:
            own = EmbedderSettings(embedder=str(folder / EMBEDDER_FOLDER), pooling=entries["pooling"])
            judge.embedder = (CachingEmbedder if caching else Embedder)(own, runtime)
        if reader := entries.get("reader"):
            encoder = Encoder(folder / ENCODER_FOLDER, "logits", runtime, reader["max_tokens"])
            judge.reader = Reader(encoder, reader["order"])
        return judge

    def open(self, runtime: LinkSettings, caching: bool = False) -> StanceClassifier:
        """With `caching`, the embedder keeps the vectors of the latest messages for later calls."""
        return self.beside((self.pairs or PairModel.at(None)).open(runtime, caching), runtime, caching)
