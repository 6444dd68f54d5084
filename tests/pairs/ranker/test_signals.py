from collections import Counter
from dataclasses import astuple

import numpy as np

from argray.pairs.ranker.documents import read_documents
from argray.pairs.ranker.judgement import Meeting
from argray.pairs.ranker.ranker import Ranker
from argray.pairs.ranker.signals import features, lexical
from argray.pairs.ranker.signals.exchange import NAMES, Signals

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
    ends = np.cumsum([len(part) for part in features.evidence(documents[PARENT][0], documents[COMMENT][0])])
    assert (ends[3], ends[-1]) == (features.SIMILARITIES, features.EVIDENCE)


def test_a_paragraph_is_expected_after_what_the_one_before_it_answers(embedder):
    text = " ".join(f"Sentence number {n}." for n in range(9))
    first = np.full((2, 9), 1 / 9)
    first[0] = np.where(np.arange(9) == 5, 0.992, 0.001)
    forward = features.joint_features(first, read_documents([text], embedder, Ranker.load().rarity)[text][0])[
        1, :, 2
    ]
    assert forward[6:].min() > forward[:5].max()


def signals_of(parent, comment, embedder):
    ranker = Ranker.load()
    (parent,), (comment,) = read_documents([parent, comment], embedder, ranker.rarity).values()
    exchange = Signals(ranker.lexicon)(*Meeting(parent, comment, "comment"))
    return {
        name: values
        for table, names in NAMES.items()
        for name, values in zip(names, np.moveaxis(getattr(exchange, table), -1, 0), strict=True)
    }


def test_a_word_matches_its_synonym(embedder):
    signal = signals_of("Ask a physician. ?! Buy an automobile.", "Cars pollute.\n\nDoctors cost.", embedder)
    assert not signal["paragraph~sentence.word"].any()
    assert signal["words_found.paragraph"].argmax(1).tolist() == [1, 0]


def test_the_comments_own_course_is_read(embedder):
    signal = signals_of(PARENT, "Trams are dear.\n\nTram fares are high. Why?\n\nMy cat sleeps.", embedder)
    first, goes_on, turns = signal["paragraph~previous.embedding"]
    assert first == 0 and goes_on > turns + 0.3
    assert signal["paragraph.ends_asking"].tolist() == [0, 1, 0]
