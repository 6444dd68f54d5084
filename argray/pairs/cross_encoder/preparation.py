"""From labelled rows to what the training loop is fed. The costly parts are cached apart."""

import functools
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from argray.ace.embed import MAX_TOKENS, Embedder, pooling_of
from argray.ace.settings import EmbedderSettings
from argray.errors import UserError
from argray.files import cached, digest_value, locate, write_bytes
from argray.inference.checkpoint import fingerprint
from argray.inference.settings import InferenceSettings
from argray.inference.tokens import Vocabulary
from argray.pairs.cross_encoder.examples import Group, Question, five_way_questions, groups, link_questions
from argray.pairs.data.noise import training_rows
from argray.pairs.data.reading import both_kinds
from argray.pairs.data.rows import FiveWay, Link
from argray.pairs.linker import five_way_arguments
from argray.pairs.ranker.calibrate import calibrated
from argray.pairs.ranker.documents import Documents, read_documents
from argray.pairs.ranker.fit import fit_ranker
from argray.pairs.ranker.ranker import Ranker
from argray.pairs.settings import TrainPairsConfig
from argray.training.mapper import Mapper
from argray.training.task import Prepared

_TEXTS_A_SHARD = 4000


class SharedEmbedder(Embedder):
    """Embeds in the mapper's workers, and keeps each shard's vectors for later runs."""

    def __init__(
        self, settings: EmbedderSettings, runtime: InferenceSettings, mapper: Mapper, cache: Path
    ) -> None:
        self.set_up = functools.partial(Embedder, settings, runtime)
        self.vocabulary, self.on_gpu = Vocabulary(settings.embedder, MAX_TOKENS), False
        self.mapper = mapper
        self.folder = cache / "vectors" / f"{fingerprint(settings.embedder)}-{pooling_of(settings)}"

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        shards = [tuple(distinct[n : n + _TEXTS_A_SHARD]) for n in range(0, len(distinct), _TEXTS_A_SHARD)]
        files = {shard: self.folder / digest_value(shard) for shard in shards}
        for shard, vectors in self.mapper(self.set_up, [each for each in shards if not files[each].exists()]):
            write_bytes(locate(files[shard]), pickle.dumps(vectors))
        place = {text: number for number, text in enumerate(distinct)}
        return np.concatenate([pickle.loads(files[shard].read_bytes()) for shard in shards])[
            [place[t] for t in texts]
        ]


@dataclass(frozen=True)
class Ranked:
    """The ranker, adapted to the training data, and what it makes of each split's rows."""

    ranker: Ranker
    train: list[Question]
    dev: list[Question]


def texts_of(links: Sequence[Link], rows: Sequence[FiveWay]) -> list[str]:
    asked = [each.context for row in rows for pair in five_way_arguments(row) for each in pair]
    return [text for link in links for text in (link.parent, link.comment)] + asked


def _rank(
    train: Sequence[Link | FiveWay], dev: Sequence[Link | FiveWay], embedder: Embedder, seed: int
) -> Ranked:
    splits = both_kinds(train, seed), both_kinds(dev, seed=0)
    if not splits[1][1]:
        raise UserError("the dev data needs five-way rows, or a thread with five links or more")
    start = Ranker.load()
    documents: Documents = read_documents(
        [t for split in splits for t in texts_of(*split)], embedder, start.rarity
    )
    ranker = calibrated(fit_ranker(*splits[0], documents, start, seed), splits[1][0], documents, seed)
    train_questions, dev_questions = (
        five_way_questions(rows, documents, ranker) + link_questions(links, documents, ranker)
        for links, rows in splits
    )
    return Ranked(ranker, train_questions, dev_questions)


@dataclass(frozen=True)
class Beside:
    """What the dev scores and the export need besides the examples."""

    ranker: Ranker
    settled: list[bool]
    """Whether the ranker is right on each dev link that the cross-encoder is not asked about."""


def prepare(
    train: Sequence[Link | FiveWay],
    dev: Sequence[Link | FiveWay],
    config: TrainPairsConfig,
    mapper: Mapper,
    cache: Path,
    data_key: Any,
) -> Prepared[Group]:
    train = training_rows(train, config.noise, config.seed) if config.noise else train
    runtime = InferenceSettings(device=config.device, threads=config.threads or 1)
    embedder = SharedEmbedder(config, runtime, mapper, cache)
    key = [data_key, embedder.folder.name, config.seed, config.noise]
    ranked: Ranked = cached(cache / "ranked", key, lambda: _rank(train, dev, embedder, config.seed))

    listwise = config.loss == "listwise"
    taught = [each for each in ranked.train if listwise or each.five_way]
    if config.ranker:
        taught = [narrow for each in taught if (narrow := each.narrowed()).is_open] or taught
    taught = [each for each in taught if any(each.right)]
    if not taught:
        raise UserError("the training data needs five-way rows, or a thread with five links or more")
    asked = [each for each in ranked.dev if each.five_way or (listwise and each.is_open)]
    settled = [each.right[0] for each in ranked.dev if listwise and not each.five_way and not each.is_open]

    found = list(groups(taught + asked, embedder, config, hard=len(taught) if config.hard_samples else 0))
    examples = (
        found[: len(taught)] if listwise else [one for group in found[: len(taught)] for one in group.apart()]
    )
    return Prepared(examples, found[len(taught) :], Beside(ranked.ranker, settled))
