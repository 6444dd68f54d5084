from collections import Counter
from dataclasses import astuple

import numpy as np
import pytest

from argray.pairs.cross_encoder.preparation import texts_of
from argray.pairs.ranker import features, lexical
from argray.pairs.ranker.calibrate import shortlist_of
from argray.pairs.ranker.documents import read_documents
from argray.pairs.ranker.fit import fit_ranker, with_wrong_parents
from argray.pairs.ranker.fit_network import Case, Recipe, fit_network
from argray.pairs.ranker.ranker import Ranker

PARENT = "Trams are cheap. Trams are quiet and clean.\n\nBuses are not cheap."
COMMENT = "Trams are never cheap. Ask anyone.\n\nBuses are fine."


def test_lexical_features_equal_plain_cosines(embedder):
    flat = np.full((len(lexical.KINDS), lexical.BUCKETS), 16, dtype=np.uint8)
    documents = read_documents([PARENT, COMMENT], embedder, flat)
    grid = features.pair_features(documents[PARENT][0], documents[COMMENT][0], "comment")

    def cosine(one, other):
        a, b = Counter(lexical.words_of(one)), Counter(lexical.words_of(other))
        return (
            sum(a[word] * b[word] for word in a)
            / np.linalg.norm([*a.values()])
            / np.linalg.norm([*b.values()])
        )

    sentences = ["Trams are cheap.", "Trams are quiet and clean.", "Buses are not cheap."]
    expected = [[cosine(paragraph, each) for each in sentences] for paragraph in COMMENT.split("\n\n")]
    np.testing.assert_allclose(grid[..., 5] ** 2, expected, atol=1e-5)
    opening = embedder(["Trams are never cheap."]) @ embedder(sentences).T
    np.testing.assert_allclose(grid[:1, :, 0], opening, atol=0.04)


def test_a_bag_does_not_depend_on_the_documents_beside_it():
    documents = [
        [lexical.words_of(each) for each in text.split(".")] for text in (PARENT, "?", COMMENT, PARENT)
    ]
    rarity = Ranker.load().rarity
    for document, together in zip(documents, lexical.bags_of(documents, rarity), strict=True):
        (alone,) = lexical.bags_of([document], rarity)
        np.testing.assert_equal([astuple(each) for each in together], [astuple(each) for each in alone])


def test_the_named_groups_of_features_end_where_they_say(embedder):
    documents = read_documents([PARENT, COMMENT], embedder, Ranker.load().rarity)
    ends = np.cumsum([len(part) for part in features._evidence(documents[PARENT][0], documents[COMMENT][0])])
    assert (ends[3], ends[-1]) == (features.SIMILARITIES, features.EVIDENCE)


def test_a_paragraph_is_expected_after_what_the_one_before_it_answers(embedder):
    text = " ".join(f"Sentence number {n}." for n in range(9))
    first = np.full((2, 9), 1 / 9)
    first[0] = np.where(np.arange(9) == 5, 0.992, 0.001)
    forward = features.joint_features(first, read_documents([text], embedder, Ranker.load().rarity)[text][0])[
        1, :, 2
    ]
    assert forward[6:].min() > forward[:5].max()


def test_a_network_learns_which_feature_marks_the_right_candidate():
    drawn = np.random.default_rng(0).normal(size=(300, 4, 3)).astype(np.float32)
    cases = [Case(rows, rows[:, 1] == rows[:, 1].max()) for rows in drawn]
    network = fit_network(cases[:200], Recipe(hidden=4, epochs=20, learning_rate=0.03), seed=0)
    assert np.mean([case.right[network(case.rows).argmax()] for case in cases[200:]]) > 0.9


def test_a_wrong_parent_is_never_a_true_one(sample_rows):
    links = sample_rows[0]
    wrong = with_wrong_parents(links, seed=0)
    assert len(wrong) == len(links)
    assert not {(each.parent, each.comment) for each in wrong} & {
        (each.parent, each.comment) for each in links
    }


def test_a_ranker_fitted_from_nothing_is_the_same_once_stored(sample_rows, embedder, tmp_path):
    links, rows = sample_rows
    blank = Ranker({}, lexical.count_rarity(link.parent for link in links))
    documents = read_documents(texts_of(links, rows), embedder, blank.rarity)
    ranker = fit_ranker(links, rows, documents, blank, seed=0)
    ranker.save(tmp_path)
    found = [shortlist_of(link, documents, ranker) for link in links]
    starts = [each.sentences[0][0] for each in found]
    assert (
        np.mean([start in range(*link.quoted_span) for start, link in zip(starts, links, strict=True)]) > 0.4
    )
    assert shortlist_of(links[0], documents, Ranker.load(tmp_path)).chance == pytest.approx(found[0].chance)
