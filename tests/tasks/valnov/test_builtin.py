import numpy as np
import pytest

import argray
from argray.errors import UserError
from argray.models.builtins import builtin_names
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.builtin.features import FEATURES, BuiltinFeatures, shortened
from argray.tasks.valnov.builtin.heads import Heads
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.model import ValnovModel, heads_file
from recipes.conclusion.data import TEST, TRAINING, joined
from recipes.labels.forums import is_for_training
from recipes.labels.join import read_labels

PREMISE = "The night buses carry 40% more riders than in 2019. Fewer people now drive home drunk."
FP32 = InferenceSettings(precision="fp32", threads=1)


@pytest.fixture(scope="module")
def fast():
    """In fp32, since the conversion to int8 takes half a minute."""
    return argray.load("builtin-fast", task="valnov", precision="fp32", threads=1)


def test_the_fast_model_tells_a_copy_from_a_denial_and_from_something_new(fast):
    copy, denial, new = (
        fast.assess(PREMISE, conclusion, "Night buses")
        for conclusion in (
            "Fewer people now drive home drunk.",
            "Night buses carry no riders.",
            "Public transport makes roads safer.",
        )
    )
    assert denial.validity < 0.5 < copy.validity
    assert copy.novelty < 0.5 < new.novelty


def test_any_text_gets_probabilities_and_no_text_gets_none(fast):
    assert fast.assess(["", "\ud83d </s>", "so long " * 300], "").notna().all(axis=None)
    assert fast.assess([], []).shape == (0, 2)


@pytest.mark.parametrize("name", builtin_names("valnov"))
def test_the_shipped_heads_read_todays_features_in_the_expected_directions(name):
    heads = Heads.load(heads_file(name))
    assert (heads.encoder, tuple(heads.weights)) == (ValnovModel.at(name).checkpoint(), FEATURES)
    assert heads.weights["entailment"][0] > 0 > heads.weights["contradiction"][0]
    assert heads.weights["log_count_new"][1] > 0
    assert min(heads.margins) > 0


def test_features_follow_the_checkpoints_label_order_and_are_cached(nli_checkpoints, tmp_path):
    arguments = [Argument("", PREMISE, "Buses help."), Argument("Buses", "They run.", "They run at night.")]
    ours, rotated = (BuiltinFeatures(str(nli_checkpoints[name]), FP32) for name in ("ours", "rotated"))
    first = ours(arguments, tmp_path)
    np.testing.assert_allclose(rotated(arguments, tmp_path), first, atol=1e-5)
    again = BuiltinFeatures(str(nli_checkpoints["ours"]), FP32)
    assert np.array_equal(again(arguments, tmp_path), first)
    assert "encoder" not in vars(again)


def test_a_long_premise_keeps_the_sentence_that_the_conclusion_rests_on():
    kept = shortened(Argument("", "My aunt baked lemon cakes. " * 40 + PREMISE, "Night buses have riders."))
    assert kept.premise.endswith("cakes. The night buses carry 40% more riders than in 2019.")
    assert len(kept.premise.split()) <= 80


def test_a_task_that_does_not_fit_is_refused(predictor):
    with pytest.raises(UserError, match=r"Built in: builtin, builtin-fast$"):
        ValnovModel.at("builtin-1")
    with pytest.raises(UserError, match="holds a valnov model"):
        argray.load(predictor._stored.address, task="pairs")
    with pytest.raises(UserError, match="task must be one of"):
        argray.load(task="novelty")


def test_a_dry_run_times_both_models_and_downloads_neither(sample_threads, tmp_path, monkeypatch):
    monkeypatch.setattr(ValnovModel, "checkpoint", lambda self: str(tmp_path / "no such model"))
    found = argray.score(sample_threads, out=tmp_path / "out", valnov="builtin", dry_run=True, workers=1)
    seconds = found["valnov_seconds"]
    assert found["estimated_seconds"] > seconds["builtin"] > seconds["builtin-fast"]


def test_training_and_test_labels_are_from_their_own_threads(real_data):
    for file, training in ((TRAINING, True), (TEST, False)):
        threads = [each["thread"] for each in read_labels(file) if each["forum"] != "cmv"]
        assert set(map(is_for_training, threads)) == {training}
    assert not {each["thread"] for each in read_labels(TRAINING)} & {
        each["thread"] for each in read_labels(TEST)
    }
    labelled = list(joined(TEST, {"cmv": real_data / "cmv" / "test"}))
    assert len(labelled) > 140
    assert all(each.row().premise for each in labelled if "premise" in each.label)
