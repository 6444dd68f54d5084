"""Opening a pair model: a built-in ranker, or a folder that `train pairs` wrote."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from argray.ace.embed import Embedder, IsolatingEmbedder, embedder_fingerprint
from argray.ace.settings import DEFAULT_EMBEDDER, EmbedderSettings
from argray.errors import UserError
from argray.files import digest_files, locate
from argray.inference.encoder import Encoder
from argray.pairs.linker import Linker, Reader
from argray.pairs.ranker.first_release import BUILTIN_1, FirstRanker
from argray.pairs.ranker.ranker import BUILTIN, Ranker
from argray.pairs.settings import BUILTIN_NAMES, FIRST_BUILTIN_NAME, LinkSettings, ReadingSettings
from argray.training.model_folder import open_model, read_manifest

EMBEDDER_FOLDER, ENCODER_FOLDER = "embedder", "encoder"

BUILTIN_KEY = "built-in ranker"


def builtin_ranker(embedding: EmbedderSettings) -> Ranker:
    own = Path(embedding.embedder).name == Path(DEFAULT_EMBEDDER).name and embedding.pooling in (
        "auto",
        "mean",
    )
    return replace(Ranker.load(), reads_vectors=own)


def builtin_hash(first_release: bool = False) -> str:
    return digest_files(sorted((BUILTIN_1 if first_release else BUILTIN).glob("ranker.*")))


@dataclass(frozen=True)
class PairModel:
    """Where a model is. It is small enough to send to workers, which then open it."""

    task = "pairs"
    address: str | None
    """None for a built-in ranker."""
    embedding: EmbedderSettings
    """The built-in ranker's. A trained model holds its own embedder."""
    first_release: bool = False
    """Which built-in ranker."""

    @classmethod
    def at(cls, name: str | Path | None, settings: EmbedderSettings | None = None) -> "PairModel":
        settings = settings or EmbedderSettings()
        embedding = EmbedderSettings(embedder=settings.embedder, pooling=settings.pooling)
        if name is None or name in BUILTIN_NAMES:
            return cls(None, embedding, name == FIRST_BUILTIN_NAME)
        if embedding != EmbedderSettings():
            raise UserError(
                f"{name} holds its own embedder: --embedder and --pooling are for the built-in ranker"
            )
        return cls(str(locate(name)), embedding)

    def hashes(self) -> dict[str, str]:
        """This also checks the model, and downloads the embedder."""
        if self.address:
            return {"pair model": read_manifest(self.address, "pairs")["hash"]}
        return {
            BUILTIN_KEY: builtin_hash(self.first_release),
            "embedder": embedder_fingerprint(self.embedding),
        }

    def open(self, runtime: LinkSettings, isolating: bool = False) -> Linker:
        """With `isolating`, a result depends on what one call is given, and on no earlier call."""
        embed = IsolatingEmbedder if isolating else Embedder
        if not self.address:
            builtin = FirstRanker.load() if self.first_release else builtin_ranker(self.embedding)
            return Linker(embed(self.embedding, runtime), builtin)
        folder, manifest = open_model(self.address, "pairs")
        reading = ReadingSettings(**manifest["reading"], embedder=str(folder / EMBEDDER_FOLDER))
        ranker = FirstRanker.load(folder) if manifest["format_version"] == 1 else Ranker.load(folder)
        if manifest["reader_weight"] is None:
            return Linker(embed(reading, runtime), ranker)
        encoder = Encoder(folder / ENCODER_FOLDER, "logits", runtime, reading.max_tokens)
        reader = Reader(encoder, reading, manifest["reader_weight"])
        return Linker(embed(reading, runtime), ranker, reader, runtime.doubt)


def manifest_entries(reading: ReadingSettings, pooling: str, reader_weight: float | None) -> dict[str, Any]:
    """What `PairModel.open` reads from a manifest. A model with no cross-encoder has no weight."""
    stored = reading.model_dump(include=set(ReadingSettings.model_fields) - {"embedder"})
    return {"reading": stored | {"pooling": pooling}, "reader_weight": reader_weight}
