"""From labelled rows to what the training loop is fed. The costly parts are cached apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from argray.ace.embed import Embedder
from argray.errors import UserError
from argray.models.cache import cached
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.benchmarks.marks import as_reply
from argray.tasks.pairs.cross_encoder.examples import (
    Group,
    Question,
    five_way_questions,
    groups,
    link_question,
)
from argray.tasks.pairs.data.noise import training_rows
from argray.tasks.pairs.data.reading import AnyRow
from argray.tasks.pairs.data.rows import Labelled
from argray.tasks.pairs.linker import shortlists
from argray.tasks.pairs.model import builtin_ranker
from argray.tasks.pairs.ranker.documents import read_documents
from argray.tasks.pairs.ranker.fitting.fit import Labels, fit_ranker, untaught_ranker
from argray.tasks.pairs.ranker.judgement import Shortlist
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.settings import LinkSettings, TrainPairsConfig
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import Mapper
from argray.training.task import Prepared


@dataclass(frozen=True)
class Ranked:
    """The ranker, fitted to the training data, and what it makes of the rows."""

    ranker: Ranker
    train: list[Question]
    dev_five_way: list[Question]
    dev_links: list[tuple[Labelled, Shortlist]]


def _rank(train: Labels, dev: Labels, embedder: Embedder, config: TrainPairsConfig) -> Ranked:
    start = builtin_ranker(config) if config.start == "builtin" else untaught_ranker(train, embedder)
    documents = read_documents(train.texts() + dev.texts(), embedder, start.rarity)
    ranker = fit_ranker(train, documents, start, config.seed)

    def listed(rows: Sequence[Labelled]) -> list[tuple[Labelled, Shortlist]]:
        found = shortlists([as_reply(row) for row in rows], documents, ranker)
        return [(row, each) for row, (each,) in zip(rows, found, strict=True)]

    questions = []
    if config.cross_encoder:
        questions = five_way_questions(train.five_way, documents, ranker)
        questions += [link_question(*each) for each in listed(train.quoted + train.unquoted)]
    five_way = five_way_questions(dev.five_way, documents, ranker)
    return Ranked(ranker, questions, five_way, listed(dev.quoted + dev.unquoted))


@dataclass(frozen=True)
class ForScoring:
    """What the dev scores and the export need besides the examples."""

    ranker: Ranker
    links: list[tuple[Labelled, Shortlist]]
    in_doubt: dict[int, Group]
    """What the finished model's cross-encoder reads of `links`. The calibration follows it."""
    settled: list[bool]
    """Whether the ranker is right on each dev link that the cross-encoder is not asked about in training."""


def prepare(
    train: Sequence[AnyRow],
    dev: Sequence[AnyRow],
    config: TrainPairsConfig,
    mapper: Mapper,
    cache: Path,
    data_key: Any,
) -> Prepared[Group]:
    """With no cross-encoder there are no training examples, and the dev ones hold no text."""
    train = training_rows(train, config.noise, config.seed) if config.noise else train
    runtime = InferenceSettings(device=config.device, threads=config.threads or 1)
    embedder = SharedEmbedder(config, runtime, mapper, cache)
    key = [data_key, embedder.file.name, config.seed, config.noise, config.start, config.cross_encoder]
    ranked: Ranked = cached(
        cache / "ranked",
        key,
        lambda: _rank(Labels.of(train, config.seed), Labels.of(dev, 0), embedder, config),
    )
    links = [link_question(row, each) for row, each in ranked.dev_links if row.target_spans]
    if not links:
        raise UserError("no row of the dev data has a target")
    if not config.cross_encoder:
        blank = [Group([("", "")] * len(each.right), *each[1:]) for each in ranked.dev_five_way]
        return Prepared(
            [], blank, ForScoring(ranked.ranker, ranked.dev_links, {}, [each.right[0] for each in links])
        )

    listwise = config.loss == "listwise"
    taught = [each for each in ranked.train if listwise or each.five_way]
    if config.ranker:
        taught = [narrow for each in taught if (narrow := each.narrowed()).is_open] or taught
    taught = [each for each in taught if any(each.right)]
    if not taught:
        raise UserError("the training data needs five-way rows, or a thread with five links or more")
    is_asked = [listwise and each.is_open for each in links]
    if not ranked.dev_five_way and not any(is_asked):
        is_asked = [any(each.right) for each in links]
    asked = ranked.dev_five_way + [each for each, wanted in zip(links, is_asked, strict=True) if wanted]
    settled = [each.right[0] for each, wanted in zip(links, is_asked, strict=True) if not wanted]
    if not asked:
        raise UserError("the dev data is too small: give more with --dev")
    doubted = {
        number: link_question(row, each, count)
        for number, (row, each) in enumerate(ranked.dev_links)
        if (count := each.contenders(LinkSettings().doubt)) > 1
    }

    questions = [*taught, *asked, *doubted.values()]
    found = groups(questions, embedder, config, hard=len(taught) if config.hard_samples else 0)
    examples, dev_examples = (list(islice(found, len(each))) for each in (taught, asked))
    examples = examples if listwise else [one for group in examples for one in group.apart()]
    in_doubt = dict(zip(doubted, found, strict=True))
    return Prepared(examples, dev_examples, ForScoring(ranked.ranker, ranked.dev_links, in_doubt, settled))
