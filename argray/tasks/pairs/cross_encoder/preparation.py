"""The cross-encoder's examples, which are the choices that the trained ranker is in doubt about."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from argray.ace.embed import Embedder
from argray.errors import UserError
from argray.tasks.pairs.cross_encoder.examples import Choice, Group, five_way_choice, groups, link_choice
from argray.tasks.pairs.data.rows import FiveWay
from argray.tasks.pairs.ranker.fitting.corpus import LinkCorpus
from argray.tasks.pairs.ranker.outputs import Shortlist
from argray.tasks.pairs.settings import LinkSettings, TrainPairsConfig
from argray.training.parallel import in_shares
from argray.training.task import Prepared


@dataclass(frozen=True)
class ForScoring:
    """What the dev scores and the export need besides the examples."""

    corpus: LinkCorpus
    shortlists: list[Shortlist]
    """The ranker's shortlist for each dev link."""
    in_doubt: dict[int, Group]
    """What the finished model's cross-encoder reads of `shortlists`. The calibration follows it."""
    settled: list[bool]
    """Whether the ranker is right on each dev link that the cross-encoder is not asked about in training."""


def _five_way_choices(corpus: LinkCorpus, rows: Sequence[FiveWay]) -> list[Choice]:
    return list(map(five_way_choice, rows, in_shares(corpus.five_way_scores, rows)))


def _training_choices(corpus: LinkCorpus, config: TrainPairsConfig) -> list[Choice]:
    """Return the sets of candidates to train on. With a ranker, only those it is unsure of are kept."""
    choices, links = _five_way_choices(corpus, corpus.train.five_way), corpus.train.links
    if config.loss == "listwise":
        choices += map(link_choice, links, in_shares(corpus.shortlists, links))
    if config.ranker:
        choices = [narrow for choice in choices if (narrow := choice.narrowed()).is_open] or choices
    return choices


def training_groups(choices: Sequence[Choice], embedder: Embedder, config: TrainPairsConfig) -> list[Group]:
    """Return the training examples of these choices: whole lists, or for a pointwise loss single pairs."""
    if not (choices := [choice for choice in choices if any(choice.right)]):
        raise UserError("the training data needs five-way rows, or a thread with five links or more")
    read = functools.partial(groups, embedder=embedder, config=config, hard=config.hard_samples)
    lists = in_shares(read, choices)
    return lists if config.loss == "listwise" else [one for group in lists for one in group.apart()]


def cross_encoder_data(
    corpus: LinkCorpus, embedder: Embedder, config: TrainPairsConfig, train: Sequence[Group] = ()
) -> Prepared[Group]:
    """Make the cross-encoder's dev examples from the corpus and its ranker, and `train` if it is empty."""
    train = train or training_groups(_training_choices(corpus, config), embedder, config)
    listwise, shortlists = config.loss == "listwise", in_shares(corpus.shortlists, corpus.dev.links)
    listed = list(zip(corpus.dev.links, shortlists, strict=True))
    links = [link_choice(row, shortlist) for row, shortlist in listed if row.target_spans]
    asked = _five_way_choices(corpus, corpus.dev.five_way)
    is_asked = [listwise and link.is_open for link in links]
    if not asked and not any(is_asked):
        is_asked = [any(link.right) for link in links]
    asked += [link for link, wanted in zip(links, is_asked, strict=True) if wanted]
    settled = [link.right[0] for link, wanted in zip(links, is_asked, strict=True) if not wanted]
    if not asked:
        raise UserError("the dev data is too small: give more with --dev")
    doubted = {
        number: link_choice(row, shortlist, count)
        for number, (row, shortlist) in enumerate(listed)
        if (count := shortlist.contenders(LinkSettings().doubt)) > 1
    }

    read = functools.partial(groups, embedder=embedder, config=config)
    in_doubt = dict(zip(doubted, in_shares(read, list(doubted.values())), strict=True))
    return Prepared(train, in_shares(read, asked), ForScoring(corpus, shortlists, in_doubt, settled))
