import pandas as pd
import pytest
import ray
import yaml

import argray
from argray.files import SAMPLE
from argray.models.folder import read_manifest
from argray.tasks.valnov.settings import TrainValnovConfig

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
    assert "Trial 2 was the only one to finish" in (out / "report.html").read_text()
    manifest = read_manifest(out / "model")
    assert manifest["dev_scores"]["valnov_f1"] == pytest.approx(trials["valnov_f1"][1])
    best = TrainValnovConfig.parse(yaml.safe_load((out / "best.yaml").read_text()))
    assert best.affecting_results() == manifest["training"]["settings"]
    assert "<svg" in (out / "report.html").read_text() or "<img" in (out / "report.html").read_text()


def test_a_rerun_keeps_ended_trials_and_asha_stops_one_within_its_only_epoch(ray_cluster, tmp_path):
    """The seed's first rate learns at once, and its second is so low that the weights stay at zero."""
    (tmp_path / "space.yaml").write_text("learning_rate: {low: 1.0e-60, high: 0.03, log: true}")
    tables, out = [], tmp_path / "out"
    long_epoch = {
        "train": [SAMPLE / "valnov-train.csv"] * 20,
        "dev": SAMPLE / "valnov-dev.csv",
        "batch_size": 1,
    }
    settings = {
        "preset": "tiny",
        "epochs": 1,
        "space": tmp_path / "space.yaml",
        "seed": 4,
        "out": out,
    } | long_epoch
    for trials in (1, 2):
        argray.tune("valnov", trials=trials, **settings)
        tables.append(pd.read_csv(out / "trials.csv"))
    before, after = tables
    pd.testing.assert_frame_equal(after[:1], before, check_dtype=False)
    assert after["status"].tolist() == ["finished", "stopped"]
    assert after["epochs_run"].tolist() == [1, 0.33]
    assert after["valnov_f1"][0] == pytest.approx(read_manifest(out / "model")["dev_scores"]["valnov_f1"])
    assert len(list(out.glob("trials/*/model"))) == 1
    assert {group["state"] for group in ray.util.placement_group_table().values()} == {"REMOVED"}
