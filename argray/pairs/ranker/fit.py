"""Fitting the ranker on links, one network after another."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from argray.pairs.data.reading import rows_of_each_thread
from argray.pairs.data.rows import FiveWay, Link
from argray.pairs.ranker import features
from argray.pairs.ranker.documents import Document, Documents, holding
from argray.pairs.ranker.fit_network import Case, Recipe, fit_network
from argray.pairs.ranker.ranker import Ranker, answer_rows

RECIPES = {
    "similar": Recipe(hidden=0, epochs=12, learning_rate=1e-2),
    "first": Recipe(hidden=32, epochs=8),
    "second": Recipe(hidden=64, epochs=8),
    "related": Recipe(hidden=32, epochs=10),
    "answer": Recipe(hidden=16, epochs=10),
}


def with_wrong_parents(links: Sequence[Link], seed: int) -> list[Link]:
    """Each comment set against a parent that it does not answer: of its own thread, where there is one."""
    answered = {(link.parent, link.comment) for link in links}
    chance, wrong = random.Random(seed), []
    for thread in rows_of_each_thread(links):
        chosen: dict[str, Link | None] = {}
        for link in thread:
            if link.comment not in chosen:
                drawn = [*chance.choices(thread, k=20), *chance.choices(links, k=20)]
                fair = (
                    o for o in drawn if o.parent != link.comment and (o.parent, link.comment) not in answered
                )
                chosen[link.comment] = next(fair, None)
            if other := chosen[link.comment]:
                wrong.append(
                    link.model_copy(update=other.model_dump(include={"parent", "parent_kind", "quoted_span"}))
                )
    return wrong


def _meetings(links: Sequence[Link], documents: Documents) -> dict[tuple[Document, Document], list[Link]]:
    """Links by the parent and comment that they join, whose features are then made once."""
    met: dict[tuple[Document, Document], list[Link]] = {}
    for link in links:
        parent = holding(documents[link.parent], link.quoted_span[0])
        met.setdefault((parent, holding(documents[link.comment], link.reply_span[0])), []).append(link)
    return met


def _sentence_cases(links: Sequence[Link], documents: Documents, first: Ranker | None) -> list[Case]:
    """With the features of the first pass; or of the second, given a ranker that can make the first."""
    cases = []
    for (parent, comment), some in _meetings(links, documents).items():
        grid = features.pair_features(parent, comment, some[0].parent_kind)
        grid = first.second_pass_features(grid, parent) if first else grid
        for link in some:
            right = parent.sentences_in(link.quoted_span)
            if right.any() and not right.all():
                cases.append(Case(grid[comment.paragraph_at(link.reply_span[0])].copy(), right))
    return cases


def _related_cases(
    links: Sequence[Link], documents: Documents, ranker: Ranker, related: bool
) -> Iterator[Case]:
    for (parent, comment), some in _meetings(links, documents).items():
        grid = features.pair_features(parent, comment, some[0].parent_kind)
        rows = features.relatedness_features(grid, ranker.chances(grid, parent, some[0].parent_kind))
        for link in some:
            yield Case(rows[[comment.paragraph_at(link.reply_span[0])]], np.array([related]))


def _refitted(ranker: Ranker, name: str, cases: Sequence[Case], seed: int) -> Ranker:
    """A network that the ranker has is adapted, and one that it lacks is fitted from nothing."""
    network = fit_network(cases, RECIPES[name], seed, ranker.networks.get(name))
    return replace(ranker, networks=ranker.networks | {name: network})


def fit_sentence_choice(links: Sequence[Link], documents: Documents, ranker: Ranker, seed: int) -> Ranker:
    """The networks that say which sentence a paragraph answers."""
    cases = _sentence_cases(links, documents, None)
    similar = [Case(rows[:, : features.SIMILARITIES], right) for rows, right in cases]
    ranker = _refitted(_refitted(ranker, "similar", similar, seed), "first", cases, seed)
    return _refitted(ranker, "second", _sentence_cases(links, documents, ranker), seed)


def fit_ranker(
    links: Sequence[Link], rows: Sequence[FiveWay], documents: Documents, ranker: Ranker, seed: int
) -> Ranker:
    ranker = fit_sentence_choice(links, documents, ranker, seed)
    if wrong := list(_related_cases(with_wrong_parents(links, seed), documents, ranker, False)):
        ranker = _refitted(ranker, "related", [*_related_cases(links, documents, ranker, True), *wrong], seed)
    rows = sorted(rows, key=lambda row: (row.thread, row.quotation_context))  # so that judgements are reused
    asked = zip(rows, answer_rows(rows, documents, ranker), strict=True)
    return _refitted(
        ranker, "answer", [Case(each, np.arange(len(each)) == row.answer) for row, each in asked], seed
    )
