"""Which pair model reads which thread, and what to say when the user's choice cannot read the text."""

from collections.abc import Sequence

from argray.ace.settings import DEFAULT_EMBEDDER, EmbedderSettings
from argray.corpus.language import evenly, is_english, language_of
from argray.corpus.store.shards import Shard
from argray.files import digest_files
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import MULTILINGUAL_NAME

MULTILINGUAL_KEY = "built-in model for other languages"
MOST_MESSAGES = 1000
_MOST_SHARDS = 16


def chooses_by_language(name: str | None, settings: EmbedderSettings) -> bool:
    """Whether each thread's language picks its model, as it does unless a model or embedder is named."""
    return name is None and PairModel.at(None, settings) == PairModel.at(None)


def multilingual_hash() -> str:
    """Hash the multilingual model's own weights, which needs no download."""
    return digest_files(sorted(PairModel.at(MULTILINGUAL_NAME).files()[0].glob("*.safetensors")))


def corpus_language(shards: Sequence[Shard]) -> str | None:
    """Detect the language from a sample of the whole corpus, at the same cost whatever its size."""
    texts = [
        message.text for shard in evenly(shards, _MOST_SHARDS) for message in shard.messages()[:MOST_MESSAGES]
    ]
    return language_of(texts, MOST_MESSAGES)


def language_warnings(language: str | None, pairs: PairModel | None, valnov: bool = False) -> list[str]:
    """Warn of each English model that gets other text. `pairs` is the one that reads every thread, if any."""
    if is_english(language):
        return []
    foreign, found = f"most of the text is not English (its language is {language!r})", []
    if pairs and not pairs.address and pairs.embedding.embedder == DEFAULT_EMBEDDER:
        found.append(
            f"{foreign}, and {pairs.name} reads only English, however sure it seems: "
            f"use --pairs {MULTILINGUAL_NAME}"
        )
    if valnov:
        found.append(f"{foreign}, and validity and novelty have been measured on English alone")
    return found
