"""Stance lies in the links' files, and is made again without them."""

from functools import partial

import pandas as pd
import pytest

import argray

STANCE = ["stance", "p_agree", "p_disagree"]


@pytest.fixture
def score(sample_threads, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("argray.commands.score.has_cluster", lambda: False)  # an actor takes seconds to start
    return partial(argray.score, sample_threads, out=tmp_path, embedder=tiny_encoder, precision="fp32")


def test_another_stance_model_needs_redo_and_keeps_the_links(score, reading_model, tmp_path):
    first, before = score(), pd.read_parquet(tmp_path / "links")
    assert first["stance"] == before.stance.value_counts().to_dict()
    assert before[before.source == "quote"].stance.nunique() > 1
    with pytest.raises(
        argray.UserError, match=r"stance model has changed\. Add --redo to make the stance in"
    ):
        score(stance=reading_model)
    ran, after = score(stance=reading_model, redo=True)["stage_seconds"], pd.read_parquet(tmp_path / "links")
    assert "stance" in ran and "links" not in ran
    pd.testing.assert_frame_equal(after.drop(columns=STANCE), before.drop(columns=STANCE), check_exact=True)
    assert (after.p_agree != before.p_agree).all()
    assert not score(stance=reading_model)["stage_seconds"]


def test_a_run_that_died_between_links_and_stance_goes_on(score, tiny_encoder, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("argray.stages.stance.Stance.__call__", lambda *_: 1 / 0)
        score()
    assert "links" not in score()["stage_seconds"]
    links, text = (
        pd.read_parquet(tmp_path / "links"),
        pd.read_parquet(tmp_path / "messages").set_index("id").text,
    )
    unquoted = links.groupby("comment_id").filter(lambda own: "quote" not in set(own.source))
    first = unquoted.drop_duplicates("comment_id")
    linked = argray.load("builtin", embedder=tiny_encoder, precision="fp32").link(
        text[first.parent_id], text[first.comment_id], parent_kind=first.parent_kind
    )
    assert len(linked) > 5
    pd.testing.assert_frame_equal(linked[STANCE].set_axis(unquoted.index), unquoted[STANCE], atol=1e-4)


def test_a_pair_model_is_no_stance_model(score, tiny_encoder):
    with pytest.raises(argray.UserError, match="holds a pairs model, and a stance model is needed"):
        score(stance=tiny_encoder.with_name("pairs"))
