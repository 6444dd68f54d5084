"""Opening a pair model: the built-in ranker, or a folder that `train pairs` wrote."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from argray.ace.embed import Embedder, IsolatingEmbedder, embedder_fingerprint
from argray.ace.settings import EmbedderSettings
from argray.errors import UserError
from argray.files import digest_files, locate
from argray.inference.encoder import Encoder
from argray.pairs.linker import Linker, Reader
from argray.pairs.ranker.ranker import BUILTIN, Ranker
from argray.pairs.settings import BUILTIN_NAME, LinkSettings, ReadingSettings
from argray.training.model_folder import open_model, read_manifest

EMBEDDER_FOLDER, ENCODER_FOLDER = "embedder", "encoder"


@dataclass(frozen=True)
class PairModel:
    """Where a model is. It is small enough to send to workers, which then open it."""

    task = "pairs"
    address: str | None
    """None for the built-in ranker."""
    embedding: EmbedderSettings
    """The built-in ranker's. A trained model holds its own embedder."""

    @classmethod
    def at(cls, name: str | Path | None, settings: EmbedderSettings | None = None) -> "PairModel":
        settings = settings or EmbedderSettings()
        embedding = EmbedderSettings(embedder=settings.embedder, pooling=settings.pooling)
        if name is None or name == BUILTIN_NAME:
            return cls(None, embedding)
        if embedding != EmbedderSettings():
            raise UserError(
                f"{name} holds its own embedder: --embedder and --pooling are for the built-in ranker"
            )
        return cls(str(locate(name)), embedding)

    @staticmethod
    def builtin_hash() -> str:
        return digest_files(sorted(BUILTIN.glob("ranker.*")))

    def hashes(self) -> dict[str, str]:
        """This also checks the model, and downloads the embedder."""
        if self.address:
            return {"pair model": read_manifest(self.address, "pairs")["hash"]}
        return {"built-in ranker": self.builtin_hash(), "embedder": embedder_fingerprint(self.embedding)}

    def open(self, runtime: LinkSettings, isolating: bool = False) -> Linker:
        """With `isolating`, a result depends on what one call is given, and on no earlier call."""
        embed = IsolatingEmbedder if isolating else Embedder
        if not self.address:
            return Linker(embed(self.embedding, runtime), Ranker.load())
        folder, manifest = open_model(self.address, "pairs")
        reading = ReadingSettings(**manifest["reading"], embedder=str(folder / EMBEDDER_FOLDER))
        encoder = Encoder(folder / ENCODER_FOLDER, "logits", runtime, reading.max_tokens)
        reader = Reader(encoder, reading, manifest["reader_weight"])
        return Linker(embed(reading, runtime), Ranker.load(folder), reader, runtime.doubt)


def manifest_entries(reading: ReadingSettings, pooling: str, reader_weight: float) -> dict[str, Any]:
    """What `PairModel.open` reads from a manifest."""
    stored = reading.model_dump(include=set(ReadingSettings.model_fields) - {"embedder"})
    return {"reading": stored | {"pooling": pooling}, "reader_weight": reader_weight}
