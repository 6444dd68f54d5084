"""Opening a pair model: a built-in ranker, or a folder that `train pairs` wrote."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from argray.ace.embed import CachingEmbedder, Embedder, embedder_fingerprint
from argray.ace.settings import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER, EmbedderSettings
from argray.ace.static import StaticEmbedder
from argray.errors import UserError
from argray.files import digest_files, digest_value
from argray.models.encoder import Encoder
from argray.models.folder import folder_address, open_model, read_manifest
from argray.models.weights import check_builtin
from argray.tasks.pairs.linker import Linker, Reader
from argray.tasks.pairs.ranker.first_release import FirstRanker
from argray.tasks.pairs.ranker.ranker import BUILTIN, Ranker
from argray.tasks.pairs.settings import (
    BUILTIN_NAME,
    BUILTIN_NAMES,
    FAST_NAME,
    FIRST_BUILTIN_NAME,
    MULTILINGUAL_NAME,
    LinkSettings,
    ReadingSettings,
)

EMBEDDER_FOLDER, ENCODER_FOLDER = "embedder", "encoder"

BUILTIN_KEY = "built-in ranker"

FITTED_FILE = "embedder.safetensors"
_FITTED = {FAST_NAME: DEFAULT_EMBEDDER, MULTILINGUAL_NAME: MULTILINGUAL_EMBEDDER}
"""Built-in models whose embedder was fitted to give `builtin`'s vectors, and the checkpoint under it."""


def builtin_ranker(embedding: EmbedderSettings) -> Ranker:
    is_default = Path(embedding.embedder).name == Path(DEFAULT_EMBEDDER).name
    return replace(Ranker.load(), reads_vectors=is_default and embedding.pooling in ("auto", "mean"))


def builtin_folder(name: str) -> Path:
    return BUILTIN.with_name(name.replace("-", "_"))


def builtin_hash(name: str = BUILTIN_NAME) -> str:
    check_builtin(builtin_folder(name))
    return digest_files(sorted(builtin_folder(name).glob("ranker.*")))


@dataclass(frozen=True)
class PairModel:
    """Where a model is. It is small enough to send to workers, which then open it."""

    task = "pairs"
    address: str | None
    """None for a built-in model."""
    embedding: EmbedderSettings
    """The checkpoint that a built-in model reads. A trained model holds its own."""
    name: str | None = None
    """Which built-in model."""

    @classmethod
    def at(cls, name: str | Path | None, settings: EmbedderSettings | None = None) -> "PairModel":
        settings = settings or EmbedderSettings()
        embedding = EmbedderSettings(embedder=settings.embedder, pooling=settings.pooling)
        if name in (None, BUILTIN_NAME, FIRST_BUILTIN_NAME):
            return cls(None, embedding, str(name or BUILTIN_NAME))
        address = None if name in _FITTED else folder_address(str(name), "pair", BUILTIN_NAMES)
        if embedding != EmbedderSettings():
            raise UserError(
                f"{name} holds its own embedder: --embedder and --pooling are for {BUILTIN_NAME} "
                f"and {FIRST_BUILTIN_NAME}"
            )
        if address:
            return cls(address, embedding)
        return cls(None, EmbedderSettings(embedder=_FITTED[str(name)]), str(name))

    @property
    def is_static(self) -> bool:
        """Whether its vectors are looked up, so that it has no use for a GPU."""
        return self.name == FAST_NAME

    @property
    def _fitted(self) -> Path | None:
        return builtin_folder(self.name) / FITTED_FILE if self.name in _FITTED else None

    def hashes(self) -> dict[str, str]:
        """This also checks the model, and downloads the embedder."""
        if self.address:
            return {"pair model": read_manifest(self.address, "pairs")["hash"]}
        ranker, embedder = builtin_hash(str(self.name)), embedder_fingerprint(self.embedding)
        if self._fitted:
            embedder = digest_value([embedder, digest_files([self._fitted])])
        return {BUILTIN_KEY: ranker, "embedder": embedder}

    def open(self, runtime: LinkSettings, caching: bool = False) -> Linker:
        """With `caching`, the embedder keeps the vectors of the latest messages for later calls."""
        embed = CachingEmbedder if caching else Embedder
        if fitted := self._fitted:
            embedder = (StaticEmbedder if self.is_static else embed)(self.embedding, runtime, fitted)
            return Linker(embedder, Ranker.load(fitted.parent))
        if not self.address:
            first = self.name == FIRST_BUILTIN_NAME
            builtin = FirstRanker.load() if first else builtin_ranker(self.embedding)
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
