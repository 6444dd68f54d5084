"""How to open the parts of a pair model: its embedder, its ranker and any cross-encoder."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from argray.ace.embed import CachingEmbedder, Embedder, embedder_fingerprint
from argray.ace.settings import DEFAULT_EMBEDDER, EmbedderSettings
from argray.ace.static import StaticEmbedder
from argray.errors import UserError
from argray.files import digest_value
from argray.migrations.models import load_ranker
from argray.models.builtins import BUILTIN_NAME
from argray.models.checkpoint import fingerprint
from argray.models.deltas import base_of
from argray.models.encoder import Encoder
from argray.models.folder import open_model
from argray.models.loader import Model
from argray.tasks.pairs.light.model import Light
from argray.tasks.pairs.linker import Linker, Reranker
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.reader.cascade import LIGHT, Cascade
from argray.tasks.pairs.reader.reader import BUILTIN, Blend, Reader
from argray.tasks.pairs.settings import LinkSettings, ReadingSettings

EMBEDDER_FOLDER, ENCODER_FOLDER = "embedder", "encoder"
FITTED_FILE = "embedder.safetensors"
"""The weights by which a built-in model's embedder gives the default embedder's vectors."""
BUILTIN_KEY = "built-in ranker"


@dataclass(frozen=True)
class PairModel(Model):
    task = "pairs"
    embedding: EmbedderSettings = field(default_factory=EmbedderSettings)
    """The checkpoint that a built-in model reads. A trained model holds its own."""

    @classmethod
    def at(cls, name: str | Path | None, settings: EmbedderSettings | None = None) -> Self:
        model = super().at(name)
        embedding = settings.only(EmbedderSettings) if settings else model.embedding
        if model.name == BUILTIN_NAME:
            return replace(model, embedding=embedding)
        if embedding != model.embedding:
            raise UserError(f"{name} holds its own embedder: --embedder and --pooling are for {BUILTIN_NAME}")
        if model.address:
            return model
        return replace(model, embedding=EmbedderSettings(embedder=model.manifest()["base"]["checkpoint"]))

    @classmethod
    def configured(cls, name: str, settings: Any) -> Self:
        """Find the pair model of this name, with the embedder that the settings choose."""
        return cls.at(name, settings)

    @property
    def is_static(self) -> bool:
        """Whether its vectors are looked up, so that it has no use for a GPU."""
        return not self.address and self.manifest().get("static", False)

    @cached_property
    def reader(self) -> dict[str, Any] | None:
        """Return what the manifest says of a reader. With another embedder, `builtin` has none.

        The text is then likely to be in another language, and the reader knows only English.
        """
        return self.manifest().get("reader") if self.address or _is_default(self.embedding) else None

    @property
    def gives_stance(self) -> bool:
        """Whether its reader has learnt the stances too."""
        return bool(self.reader and self.reader["gives_stance"])

    def provenance(self, settings: Any) -> dict[str, Any]:
        reader = {"reader": base_of(BUILTIN)} if self.reader and not self.address else {}
        return super().provenance(settings) | reader

    def checkpoint(self) -> str | None:
        return None if self.address else self.embedding.embedder

    def hashes(self) -> dict[str, str]:
        """A built-in model's embedder has a hash of its own, so that an index outlives the ranker."""
        manifest = self.manifest()
        if self.address:
            return {"pair model": manifest["hash"]}
        if self.reader:
            base_of(BUILTIN)  # so that a download fails before any work
        embedder = embedder_fingerprint(self.embedding)
        if fitted := manifest["checksums"].get(FITTED_FILE):
            embedder = digest_value([embedder, fitted["sha256"]])
        return {BUILTIN_KEY: manifest["hash"], "embedder": embedder}

    def thresholds(self, settings: Any) -> dict[str, Any]:
        """Return the decision thresholds that a run records, with `doubt` if the model is a cascade."""
        doubts = self.manifest()["reader_weight"] is not None or (self.reader and not self.address)
        return super().thresholds(settings) | ({"doubt": getattr(settings, "doubt", None)} if doubts else {})

    def open(self, runtime: LinkSettings, caching: bool = False) -> Linker:
        folder, manifest = self.files()
        embed = CachingEmbedder if caching else Embedder
        if FITTED_FILE in manifest["files"]:
            embedder = (StaticEmbedder if self.is_static else embed)(
                self.embedding, runtime, folder / FITTED_FILE
            )
            return Linker(embedder, Ranker.load(folder))
        parts: dict[str, Any] = {}
        if stored := self.reader:
            own = folder / ENCODER_FOLDER if self.address else folder
            parts = {"reader": Reader(own, runtime), "blend": Blend(**stored["blend"])}
        if stored and not self.address:  # a trained reader may mean by a stance what the light model does not
            parts["cascade"] = Cascade(Light.load(open_model(str(LIGHT), "stance")[0]), runtime.doubt)
        if not self.address:
            return Linker(embed(self.embedding, runtime), builtin_ranker(self.embedding), **parts)
        reading = ReadingSettings(**manifest["reading"], embedder=str(folder / EMBEDDER_FOLDER))
        reranker = None
        if (weight := manifest["reader_weight"]) is not None:
            encoder = Encoder(folder / ENCODER_FOLDER, "logits", runtime, reading.max_tokens)
            reranker = Reranker(encoder, reading, weight)
        ranker, finds_pasted = load_ranker(folder, manifest), manifest.get("finds_pasted", True)
        return Linker(embed(reading, runtime), ranker, reranker, runtime.doubt, finds_pasted, **parts)


def _is_default(embedding: EmbedderSettings) -> bool:
    return Path(embedding.embedder).name == Path(DEFAULT_EMBEDDER).name


def builtin_ranker(embedding: EmbedderSettings) -> Ranker:
    """Load `builtin`'s ranker. With any but the default embedder, it reads cosines and no vectors."""
    ranker = Ranker.load(PairModel.at(None).files()[0])
    return replace(ranker, reads_vectors=_is_default(embedding) and embedding.pooling in ("auto", "mean"))


def builtin_hash() -> str:
    return PairModel.at(None).manifest()["hash"]


def encoder_hash(encoder: str) -> str:
    """Hash what `--encoder` names."""
    return builtin_hash() if encoder == BUILTIN_NAME else fingerprint(encoder)


def manifest_entries(reading: ReadingSettings, pooling: str, reader_weight: float | None) -> dict[str, Any]:
    """Return what `PairModel.open` reads from a manifest. A model with no cross-encoder has no weight."""
    stored = reading.model_dump(include=set(ReadingSettings.model_fields) - {"embedder"})
    return {"reading": stored | {"pooling": pooling}, "reader_weight": reader_weight}


MODEL = PairModel
