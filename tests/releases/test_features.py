"""The first release's signals, which its stored models read by their order and meaning."""

import json
from pathlib import Path

import numpy as np
import pytest

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.migrations.format_1.ranker import FEATURES, FirstRanker
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.ranker.documents import read_documents
from argray.tasks.pairs.ranker.features import grids
from argray.tasks.pairs.ranker.outputs import ReplyPair

V1 = Path(__file__).with_name("v1")
TEXTS = json.loads((V1 / "expected" / "feature-texts.json").read_text())


@pytest.fixture(scope="module")
def made():
    embedder = Embedder(EmbedderSettings(embedder=str(V1 / "encoder")), InferenceSettings(precision="fp32"))
    ranker, found = FirstRanker.load(V1.with_name("first_ranker")), {}
    for number, row in enumerate(TEXTS):
        documents = read_documents([row["parent"], row["comment"]], embedder, ranker.idf)
        (parent,), (comment,) = documents.values()
        ((grid, probabilities, related, *_),) = ranker.score([ReplyPair(parent, comment, row["parent_kind"])])
        first_sentence = np.arange(len(parent.sentences)) == 0
        found |= {
            f"{number}.pair": ranker.second_pass_features(grid, parent),
            f"{number}.related": grids.relatedness_features(grid, probabilities),
            f"{number}.answer": grids.answer_features(grid, probabilities, related, 0, first_sentence),
            f"{number}.chances": probabilities,
        }
    return found


def test_the_signals_are_those_that_the_release_made(made):
    expected = np.load(V1 / "expected" / "features.npz")
    assert set(made) == set(expected)
    for name, values in made.items():
        np.testing.assert_allclose(values, expected[name], atol=2e-4, err_msg=name)


def test_each_signal_has_a_name_of_its_own(made):
    for network, stored in (("second", "0.pair"), ("related", "0.related"), ("answer", "0.answer")):
        assert len(set(FEATURES[network])) == len(FEATURES[network]) == made[stored].shape[-1]


def test_a_name_says_what_its_signal_holds(made):
    signal = dict(zip(FEATURES["second"], made["0.pair"].transpose(2, 0, 1), strict=True))
    assert signal["sentence.asks"][0].tolist() == [0, 0, 1, 0, 0, 0]
    assert signal["sentence_after.asks"][0].tolist() == [0, 1, 0, 0, 0, 0]
    assert signal["sentence.has_http"][0].tolist() == [0, 0, 0, 0, 1, 0]
    assert signal["sentence.in_last_paragraph"][0].tolist() == [0, 0, 0, 0, 1, 1]
    assert signal["opening.opens_yes"][:, 0].tolist() == [0, 0, 1]
    assert signal["paragraph~sentence.bigram"][2].argmax() == 4  # "buses are different"
    assert signal["parent.is_post"].all()
