import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.tasks.pairs.ranker.documents import read_documents
from argray.tasks.pairs.ranker.features import cues, grids, lexical
from argray.tasks.pairs.ranker.features.evidence import evidence
from argray.tasks.pairs.ranker.features.exchange import NAMES, exchanges_of
from argray.tasks.pairs.ranker.features.pair_batch import PairBatch, in_batches
from argray.tasks.pairs.ranker.outputs import ReplyPair
from argray.tasks.pairs.ranker.ranker import Ranker

PARENT = "Trams are cheap. Trams are quiet and clean.\n\nBuses are not cheap."
COMMENT = "Trams are never cheap. Ask anyone.\n\nBuses are fine."


def test_lexical_features_equal_plain_cosines(embedder):
    flat = np.full((len(lexical.KINDS), lexical.BUCKETS), 16, dtype=np.uint8)
    documents = read_documents([PARENT, COMMENT], embedder, flat)
    (grid,) = grids.pair_features(PairBatch([ReplyPair(*documents[PARENT], *documents[COMMENT], "comment")]))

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
    idf = Ranker.load().idf
    for document, together in zip(documents, lexical.bags_of(documents, idf), strict=True):
        (alone,) = lexical.bags_of([document], idf)
        np.testing.assert_equal(together, alone)


def test_the_named_groups_of_features_end_where_they_say(embedder):
    documents = read_documents([PARENT, COMMENT], embedder, Ranker.load().idf)
    parts = evidence(PairBatch([ReplyPair(*documents[PARENT], *documents[COMMENT], "comment")]))
    ends = np.cumsum([len(part) for part in parts])
    assert (ends[3], ends[-1]) == (grids.SIMILARITIES, grids.EVIDENCE)


def test_a_paragraph_is_expected_after_what_the_one_before_it_answers(embedder):
    text = " ".join(f"Sentence number {n}." for n in range(9))
    first = np.full((2, 9), 1 / 9)
    first[0] = np.where(np.arange(9) == 5, 0.992, 0.001)
    forward = grids.joint_features(first, read_documents([text], embedder, Ranker.load().idf)[text][0])[
        1, :, 2
    ]
    assert forward[6:].min() > forward[:5].max()


def features_of(parent, comment, embedder):
    ranker = Ranker.load()
    (parent,), (comment,) = read_documents([parent, comment], embedder, ranker.idf).values()
    (exchange,) = exchanges_of(PairBatch([ReplyPair(parent, comment, "comment")]), ranker.lexicon)
    return {
        name: values
        for table, names in NAMES.items()
        for name, values in zip(names, np.moveaxis(getattr(exchange, table), -1, 0), strict=True)
    }


def test_a_word_matches_its_synonym(embedder):
    signal = features_of("Ask a physician. ?! Buy an automobile.", "Cars pollute.\n\nDoctors cost.", embedder)
    assert not signal["paragraph~sentence.word"].any()
    assert signal["words_found.paragraph"].argmax(1).tolist() == [1, 0]


def test_the_comments_own_course_is_read(embedder):
    signal = features_of(PARENT, "Trams are dear.\n\nTram fares are high. Why?\n\nMy cat sleeps.", embedder)
    first, goes_on, turns = signal["paragraph~previous.embedding"]
    assert first == 0 and goes_on > turns + 0.3
    assert signal["paragraph.ends_asking"].tolist() == [0, 1, 0]


def test_a_feature_does_not_depend_on_the_pairs_beside_it(embedder):
    texts, ranker = [PARENT, COMMENT, "?!", "Cheap buses.\n\n...\n\nNo, you are. Why?"], Ranker.load()
    documents = [each for (each,) in read_documents(texts, embedder, ranker.idf).values()]
    pairs = [ReplyPair(a, b, kind) for a in documents for kind in ("post", "comment") for b in documents]
    for pair, together in zip(pairs, exchanges_of(PairBatch(pairs), ranker.lexicon), strict=True):
        (alone,) = exchanges_of(PairBatch([pair]), ranker.lexicon)
        for one, other in zip(together, alone, strict=True):
            np.testing.assert_allclose(one, other, atol=1e-5)

    batches = list(in_batches(pairs * 20))
    assert len(batches) > 1 and [each for batch in batches for each in batch.pairs] == pairs * 20


@given(st.text("aB9_ '’-.,“”…—éñß£❤\ufe0f😀", max_size=30))
def test_words_in_latin_letters_are_the_first_releases(text):
    assert lexical.words_of(text) == re.findall(r"[^\W_]+(?:'[^\W_]+)?", text.lower().replace("’", "'"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("मुफ़्त बसें सस्ती नहीं पड़ेंगी।", "मुफ़्त बसें सस्ती नहीं पड़ेंगी"),
        ("免费bus不对，5元。", "免 费 bus 不 对 5 元"),
        ("ไม่ดี", "ไ ม่ ดี"),
        ("Cafe\u0301 på", "café på"),
    ],
)
def test_words_of_other_scripts(text, words):
    assert lexical.words_of(text) == words.split()


@pytest.mark.parametrize(
    ("parent", "comment"),
    [
        ("我们镇花了很多钱。\n免费公交比收车费更省钱。\n司机也不用吵架。", "你说免费公交省钱，这不对吧？"),
        ("शहर बहुत खर्च करता है।\nमुफ़्त बसें सस्ती पड़ेंगी।\nचालक झगड़ना छोड़ देंगे।", "आप मानें, बसें सस्ती नहीं?"),
    ],
)
def test_word_features_work_for_chinese_and_hindi(parent, comment, embedder):
    signal = features_of(parent, comment, embedder)
    for view in ("word", "bigram", "character"):
        first, answered, last = signal[f"paragraph~sentence.{view}"][0]
        assert answered > 0.4 > max(first, last)
    assert all(signal[name][0] for name in ("opening.asks", "paragraph.has_not", "paragraph.has_you"))


@pytest.mark.parametrize(
    ("text", "unstopped"), [("बसें सस्ती", True), ("बसें सस्ती।", False), ("So ❤\ufe0f", False)]
)
def test_a_vowel_sign_is_no_stop(text, unstopped):
    assert cues.surface(text, lexical.words_of(text))[cues.SURFACE_NAMES.index("is_unstopped")] == unstopped
