import pickle
import subprocess
import sys

import numpy as np
import pytest

from argray.claims.reading.features import ngram_features
from argray.claims.reading.reader import BUILTIN, CRISP, DISPUTES, NONE, QUESTIONS, ClaimReader
from argray.models.settings import InferenceSettings

RUNTIME = InferenceSettings(threads=1, device="cpu")
CLAIMS = [
    "The death penalty does not deter crime.",
    "Rent control makes housing more expensive.",
    "Parents should not read their children's diaries.",
]
NO_CLAIMS = [
    "She is 23 years old.",
    "You keep moving the goalposts.",
    "That is simply not true.",
    "Thanks for the reply!",
    "He should apologise to his sister.",
]
KEY_POINT = "Nuclear power is safe."
SAID = {
    "Nuclear energy is very safe.": "same",
    "Nuclear power is not safe.": "denial",
    "Nuclear power is expensive.": "neither",
    "Cats should be kept indoors.": "neither",
}
PAIRS = [(sentence, KEY_POINT) for sentence in SAID]
ODD = ["", " ", "\ud83d", "[SEP]", "word " * 5000, "死刑は犯罪を抑止しない。"]


@pytest.fixture(scope="module")
def reader():
    return ClaimReader(RUNTIME)


def test_claims_are_told_from_remarks_and_facts_about_people(reader):
    found = 1 - reader.grades(CLAIMS + NO_CLAIMS)[:, NONE] >= reader.is_claim
    assert found.tolist() == [True] * len(CLAIMS) + [False] * len(NO_CLAIMS)


def test_a_claim_is_told_from_its_denial_and_from_its_topic(reader):
    found = reader.relations(PAIRS)
    assert found.sum(1) == pytest.approx(1)
    for place, least in enumerate([reader.same, reader.denial]):
        assert (found[:, place] >= least).tolist() == [
            said == QUESTIONS["relation"][place] for said in SAID.values()
        ]


def test_a_claim_that_is_wrapped_in_chatter_is_a_worse_key_point(reader):
    wrapped = "LOL, like I keep saying, rent control makes housing more expensive, and landlords know it."
    plain, chatter = reader.grades([CLAIMS[1], wrapped])[:, CRISP]
    assert plain > 0.5 > chatter


def test_a_counter_is_told_from_a_dismissal_and_from_a_quarrel_about_something_else(reader):
    replies = [
        "No, nuclear power is not safe: Chernobyl and Fukushima poisoned whole regions.",
        "Nonsense. You have no idea what you are talking about.",
        "Exactly, reactors are very safe, and only fools deny it.",
        "Cats kill far too many birds to be let outdoors.",
    ]
    argued, *others = reader.counters([(reply, KEY_POINT) for reply in replies])[:, DISPUTES]
    assert argued > max(others) + 0.1


def test_no_result_depends_on_its_batch(reader, monkeypatch):
    together = reader.grades(CLAIMS + NO_CLAIMS), reader.relations(PAIRS)
    monkeypatch.setattr("argray.claims.reading.reader._AT_ONCE", 1)
    assert reader.grades(CLAIMS + NO_CLAIMS) == pytest.approx(together[0], abs=1e-3)
    assert reader.relations(PAIRS) == pytest.approx(together[1], abs=1e-3)


def test_any_text_and_no_text_can_be_read(reader):
    assert [ask([]).shape for ask in (reader.grades, reader.relations, reader.counters)] == [
        (0, 3),
        (0, 4),
        (0, 3),
    ]
    assert np.isfinite(reader.grades(ODD)).all()
    assert np.isfinite(reader.relations([*zip(ODD, reversed(ODD), strict=True)])).all()


def test_ngrams_ignore_the_value_of_a_number_but_not_the_order_of_words():
    rows = ngram_features(["She is 23.", "She is 33.", "dogs bite men", "men bite dogs"])
    cosines = (rows @ rows.T).toarray()
    assert cosines[0, :2] == pytest.approx(1)
    assert cosines[2, 3] < 0.7


def test_a_pickled_reader_is_small_and_reads_alike_without_torch(reader):
    expected = [*reader.grades(CLAIMS)[:, 0], *reader.relations(PAIRS)[:, 0]]
    pickled = pickle.dumps(ClaimReader(RUNTIME))
    assert len(pickled) < 5000
    program = (
        "import pickle, sys; reader = pickle.load(sys.stdin.buffer);"
        f"print(*reader.grades({CLAIMS})[:, 0], *reader.relations({PAIRS})[:, 0]);"
        "sys.exit('torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], input=pickled, capture_output=True, check=True)
    assert [*map(float, done.stdout.split())] == pytest.approx(expected, abs=1e-3)


def test_other_languages_are_read_by_their_vectors(reader):
    other = ClaimReader(RUNTIME, english=False)
    claim = "Die Todesstrafe verhindert keine Verbrechen."
    found = 1 - other.grades([claim, "Sie ist 23 Jahre alt.", "Danke für deine Antwort!"])[:, NONE]
    assert (found >= other.is_claim).tolist() == [True, False, False]
    said = ["Die Todesstrafe verhindert Verbrechen nicht.", "Katzen gehören ins Haus."]
    assert (other.relations([(one, claim) for one in said])[:, 0] >= other.same).tolist() == [True, False]
    assert other.hash != reader.hash


def test_the_weights_are_small():
    assert sum(file.stat().st_size for file in BUILTIN.iterdir()) < 8.5e6
