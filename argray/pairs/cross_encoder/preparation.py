"""From labelled rows to what the training loop is fed. The costly parts are cached apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from argray.ace.embed import Embedder
from argray.errors import UserError
from argray.files import cached
from argray.inference.settings import InferenceSettings
from argray.pairs.benchmark import as_reply
from argray.pairs.cross_encoder.examples import Group, Question, five_way_questions, groups, link_questions
from argray.pairs.data.noise import training_rows
from argray.pairs.data.reading import both_kinds
from argray.pairs.data.rows import FiveWay, Link
from argray.pairs.linker import Reply, Shortlist, five_way_arguments
from argray.pairs.ranker.calibrate import shortlist_of
from argray.pairs.ranker.documents import Documents, read_documents
from argray.pairs.ranker.fit import fit_ranker, with_wrong_parents
from argray.pairs.ranker.ranker import Ranker
from argray.pairs.settings import LinkSettings, TrainPairsConfig
from argray.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import Mapper
from argray.training.task import Prepared


@dataclass(frozen=True)
class Ranked:
    """The ranker, adapted to the training data, and what it makes of each split's rows."""

    ranker: Ranker
    train: list[Question]
    dev: list[Question]
    dev_links: list[Link]
    shortlists: list[tuple[Reply, Shortlist]]
    """Of the dev links, and then of their comments under wrong parents."""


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
    ranker = fit_ranker(*splits[0], documents, start, seed)
    train_questions, dev_questions = (
        five_way_questions(rows, documents, ranker) + link_questions(links, documents, ranker)
        for links, rows in splits
    )
    checked = splits[1][0] + with_wrong_parents(splits[1][0], seed)
    shortlists = [(as_reply(link), shortlist_of(link, documents, ranker)) for link in checked]
    return Ranked(ranker, train_questions, dev_questions, splits[1][0], shortlists)


@dataclass(frozen=True)
class Beside:
    """What the dev scores and the export need besides the examples."""

    ranker: Ranker
    settled: list[bool]
    """Whether the ranker is right on each dev link that the cross-encoder is not asked about."""
    dev_links: list[Link]
    shortlists: list[Shortlist]
    in_doubt: dict[int, Group]
    """What the finished model's cross-encoder reads of the shortlists. The calibration follows it."""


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
    key = [data_key, embedder.file.name, config.seed, config.noise]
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

    doubted = {
        number: Question(each.arguments(reply)[:count], [False] * count, [0.0] * count, five_way=False)
        for number, (reply, each) in enumerate(ranked.shortlists)
        if (count := each.contenders(LinkSettings().doubt)) > 1
    }
    in_doubt = dict(zip(doubted, groups(list(doubted.values()), embedder, config, hard=0), strict=True))
    shortlists = [each for _, each in ranked.shortlists]

    found = list(groups(taught + asked, embedder, config, hard=len(taught) if config.hard_samples else 0))
    examples = (
        found[: len(taught)] if listwise else [one for group in found[: len(taught)] for one in group.apart()]
    )
    return Prepared(
        examples, found[len(taught) :], Beside(ranked.ranker, settled, ranked.dev_links, shortlists, in_doubt)
    )
