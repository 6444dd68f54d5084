import pytest

import argray
from argray.errors import UserError
from argray.tasks.valnov.builtin.classifier import shortened
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.model import ValnovModel
from recipes.labels.forums import is_for_training
from recipes.labels.join import read_labels
from recipes.valnov.data import FORUMS, FORUMS_TEST, forum_labels, joined, public_rows

PREMISE = "The night buses carry 40% more riders than in 2019. Fewer people now drive home drunk."


@pytest.fixture(scope="module")
def model():
    """In fp32, since the conversion to int8 takes half a minute."""
    return argray.load("builtin", task="valnov", precision="fp32", threads=1)


def test_it_tells_a_copy_from_a_denial_and_from_something_new(model):
    texts = (
        "Fewer people now drive home drunk.",
        "Night buses carry no riders.",
        "Transport makes roads safer.",
    )
    copy, denial, new = (model.assess(PREMISE, conclusion, "Night buses") for conclusion in texts)
    assert denial.validity < 0.5 < copy.validity
    assert copy.novelty < 0.5 < new.novelty
    assert model.compare(PREMISE, texts[0], texts[1], "Night buses").validity == -1


def test_any_text_gets_probabilities_and_no_text_gets_none(model):
    assert model.assess(["", "\ud83d </s>", "so long " * 300], "").notna().all(axis=None)
    assert model.assess([], []).shape == (0, 2)


def test_the_name_of_the_fast_model_opens_the_built_in_one():
    assert ValnovModel.at("builtin-fast") == ValnovModel.at("builtin")


def test_a_long_premise_keeps_the_sentence_that_the_conclusion_rests_on():
    kept = shortened(Argument("", "My aunt baked lemon cakes. " * 40 + PREMISE, "Night buses have riders."))
    assert kept.premise.endswith("cakes. The night buses carry 40% more riders than in 2019.")
    assert len(kept.premise.split()) <= 80


def test_a_task_that_does_not_fit_is_refused(predictor):
    with pytest.raises(UserError, match=r"Built in: builtin$"):
        ValnovModel.at("builtin-1")
    with pytest.raises(UserError, match="holds a valnov model"):
        argray.load(predictor._stored.address, task="pairs")
    with pytest.raises(UserError, match="task must be one of"):
        argray.load(task="novelty")


def test_training_and_test_labels_are_from_their_own_threads(real_data):
    for file, training in ((FORUMS, True), (FORUMS_TEST, False)):
        threads = [label["thread"] for label in read_labels(file) if label["forum"] != "cmv"]
        assert set(map(is_for_training, threads)) == {training}
    parts = [forum_labels(False), forum_labels(True), read_labels(FORUMS_TEST)]
    threads = [{label["thread"] for label in labels} for labels in parts]
    assert len(set.union(*threads)) == sum(map(len, threads))
    assert len(list(joined(parts[2], {"cmv": real_data / "cmv" / "test"}))) > 140
    assert {row.labels for row in public_rows(real_data)} == {(1, 0), (-1, 0)}
