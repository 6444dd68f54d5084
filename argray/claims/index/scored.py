"""A scored folder, as the index's input."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from upath import UPath

from argray.claims.settings import EMBEDDINGS
from argray.corpus.store.catalogue import check_finished, open_corpus
from argray.corpus.store.scored_folder import open_scored
from argray.corpus.store.shards import Corpus, Shard
from argray.errors import UserError
from argray.files import digest_value, locate_input, names_in, read_json
from argray.pairs.loading import BUILTIN_KEY, PairModel

MODEL_SETTINGS = ("pairs", "embedder", "pooling")


def embedder_hashes(pairs: PairModel) -> dict[str, str]:
    """A built-in ranker may change while its vectors stay the same."""
    return {name: each for name, each in pairs.hashes().items() if name != BUILTIN_KEY}


@dataclass(frozen=True)
class ScoredCorpus:
    path: UPath
    record: dict[str, Any]
    summary: dict[str, Any]
    corpus: Corpus

    @classmethod
    def at(cls, address: str) -> Self:
        path, summary = open_scored(address)
        check_finished(path)
        if not (path / "run.json").exists() or not (corpus := open_corpus(path)).shards:
            raise UserError(f"{address} lacks its run.json or _work/. Copy the whole folder.")
        if not summary["sentences"]:
            raise UserError(f"{address} holds no sentence to index")
        return cls(path, read_json(path / "run.json"), summary, corpus)

    @property
    def shards(self) -> list[Shard]:
        return self.corpus.shards

    @property
    def sentences(self) -> int:
        return self.summary["sentences"]

    @cached_property
    def identity(self) -> dict[str, list[str]]:
        """Lists that added inputs lengthen, and that differ for any other corpus."""
        return {
            "inputs": [each["hash"] for each in self.corpus.inputs],
            "text": [digest_value([self.corpus.privacy, self.record["settings"].get("markup")])],
            "shards": [digest_value([each.name, each.slice]) for each in self.shards],
        }

    @property
    def links_hash(self) -> str:
        made = self.record["settings"] | self.record["contents"]
        keys = (key for table, key in self.record["keys"].items() if table.partition("/")[0] == "links")
        return digest_value({name: made.get(name) for key in keys for name in key})

    def model_settings(self) -> dict[str, Any]:
        """Those that name its embedder."""
        found = {name: self.summary["config"][name] for name in MODEL_SETTINGS}
        if (address := PairModel.at(found["pairs"]).address) and not locate_input(address).exists():
            raise UserError(
                f"{self.path} was scored with {found['pairs']}, which is not there. Give --pairs."
            )
        return found

    def has_vectors_of(self, pairs: PairModel) -> bool:
        return (
            {f"{shard.name}.parquet" for shard in self.shards} <= names_in(self.path / EMBEDDINGS)
            and embedder_hashes(pairs).items() <= self.record["contents"].items()
            and pairs.embedding.pooling == self.record["settings"]["pooling"]
        )
