import pandas as pd
import pytest
import yaml

import argray
from argray.training.model_folder import read_manifest
from argray.valnov.settings import TrainValnovConfig

pytestmark = pytest.mark.slow


def test_a_failed_trial_does_not_end_a_grid_of_two_worker_trials(ray_cluster, tmp_path):
    (tmp_path / "space.yaml").write_text("learning_rate: [1.0e+30, 0.02]")
    out = tmp_path / "out"
    result = argray.tune(
        "valnov", preset="tiny", search="grid", space=tmp_path / "space.yaml", workers=2, out=out
    )
    trials = pd.read_csv(out / "trials.csv")
    assert trials["status"].tolist() == ["failed", "finished"]
    assert "lower --learning-rate" in trials["error"][0]
    assert result["best"] == {"learning_rate": 0.02}
    manifest = read_manifest(out / "model")
    assert manifest["dev_scores"]["valnov_f1"] == pytest.approx(trials["valnov_f1"][1])
    best = TrainValnovConfig.parse(yaml.safe_load((out / "best.yaml").read_text()))
    assert best.affecting_results() == manifest["training"]["settings"]
    assert "<svg" in (out / "report.html").read_text() or "<img" in (out / "report.html").read_text()


def test_a_rerun_keeps_ended_trials_and_adds_new_ones(ray_cluster, tmp_path):
    tables = []
    for trials in (1, 3):
        argray.tune("valnov", preset="tiny", trials=trials, out=tmp_path)
        tables.append(pd.read_csv(tmp_path / "trials.csv"))
    before, after = tables
    pd.testing.assert_frame_equal(after[:1], before)
    assert after["learning_rate"].nunique() == 3
    assert set(after["status"]) <= {"finished", "stopped"}
    assert len(list(tmp_path.glob("trials/*/model"))) == 1
