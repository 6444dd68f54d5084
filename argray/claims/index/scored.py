"""A scored folder, as the index's input."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from upath import UPath

from argray.checksums import check_intact
from argray.claims.settings import EMBEDDINGS
from argray.corpus.store.catalogue import check_finished, open_corpus
from argray.corpus.store.scored_folder import SCORE_AGAIN, open_scored
from argray.corpus.store.shards import Corpus, Shard
from argray.errors import UserError
from argray.files import digest_value, locate_input, names_in, read_json
from argray.migrations.models import embedding_model
from argray.tasks.pairs.model import BUILTIN_KEY, PairModel
from argray.tasks.pairs.settings import MULTILINGUAL_NAME

MODEL_SETTINGS = ("pairs", "embedder", "pooling")
_MULTILINGUAL_SHARE = 0.01
"""If `builtin-multilingual` linked more of the comments than this, it embeds the whole index."""


def embedder_hashes(pairs: PairModel) -> dict[str, str]:
    """Return a model's hashes without a built-in ranker's, which does not affect the vectors."""
    return {name: digest for name, digest in pairs.hashes().items() if name != BUILTIN_KEY}


@dataclass(frozen=True)
class ScoredCorpus:
    path: UPath
    record: dict[str, Any]
    summary: dict[str, Any]
    corpus: Corpus

    @classmethod
    def at(cls, address: str) -> Self:
        """Open a scored folder, and refuse one that is unfinished or damaged."""
        path, summary = open_scored(address)
        check_finished(path)
        if not (path / "run.json").exists() or not (corpus := open_corpus(path)).shards:
            raise UserError(f"{address} lacks its run.json or _work/. Copy the whole folder.")
        check_intact(path, ["run.json"], SCORE_AGAIN)
        if not summary["sentences"]:
            raise UserError(f"{address} holds no sentence to index")
        return cls(path, read_json(path / "run.json"), summary, corpus)

    @cached_property
    def shards(self) -> list[Shard]:
        return sorted(self.corpus.shards, key=lambda shard: shard.name)

    @property
    def sentences(self) -> int:
        """Return the number of sentences in the corpus."""
        return self.summary["sentences"]

    @cached_property
    def identity(self) -> dict[str, list[str]]:
        """Return hashes of the corpus's inputs, of how their text was treated, and of each shard.

        Indexes store these hashes, so hashing another field would outdate every one of them.
        """
        return {
            "inputs": [file["hash"] for file in self.corpus.inputs],
            "text": [digest_value([self.corpus.privacy[:2], self.record["settings"].get("markup")])],
            "shards": [digest_value([shard.name, shard.slice[:6]]) for shard in self.shards],
        }

    def continues(self, earlier: dict[str, list[str]]) -> bool:
        """Whether this is the corpus with the `earlier` identity, with or without added inputs."""
        return all(set(earlier.get(name, ())) <= set(self.identity[name]) for name in ("inputs", "text"))

    def shards_since(self, earlier: dict[str, list[str]]) -> set[str]:
        """Return the names of the shards that are new or changed since the `earlier` identity."""
        known, hashes = set(earlier.get("shards", ())), self.identity["shards"]
        return {shard.name for shard, digest in zip(self.shards, hashes, strict=True) if digest not in known}

    @property
    def pair_models(self) -> dict[str, int]:
        """Count the comments that each built-in model linked, where `score` chose among them."""
        return {name: count for name, count in self.summary.get("pair_models", {}).items() if count}

    @property
    def links_hash(self) -> str:
        """Hash the settings and models that the corpus's links were made with."""
        made = self.record["settings"] | self.record["contents"]
        keys = (key for table, key in self.record["keys"].items() if table.partition("/")[0] == "links")
        return digest_value({name: made.get(name) for key in keys for name in key})

    def model_settings(self) -> dict[str, Any]:
        """Return the settings that name the embedder with which this corpus was scored."""
        found = {name: self.summary["config"][name] for name in MODEL_SETTINGS}
        found["pairs"] = embedding_model(found["pairs"])
        if self.pair_models.get(MULTILINGUAL_NAME, 0) > _MULTILINGUAL_SHARE * sum(self.pair_models.values()):
            found["pairs"] = MULTILINGUAL_NAME
        if (address := PairModel.at(found["pairs"]).address) and not locate_input(address).exists():
            raise UserError(
                f"{self.path} was scored with {found['pairs']}, which is not there. Give --pairs."
            )
        return found

    def has_vectors_of(self, pairs: PairModel) -> bool:
        """Whether the folder stores sentence vectors from this model's embedder, for reuse."""
        return (
            {f"{shard.name}.parquet" for shard in self.shards} <= names_in(self.path / EMBEDDINGS)
            and all(
                (name == MULTILINGUAL_NAME) == (pairs.name == MULTILINGUAL_NAME) for name in self.pair_models
            )
            and set(embedder_hashes(pairs).values()) <= set(self.record["contents"].values())
            and pairs.embedding.pooling == self.record["settings"]["pooling"]
        )
