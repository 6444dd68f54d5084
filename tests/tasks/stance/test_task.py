import json
import shutil

import numpy as np
import pytest

import argray
from argray.files import locate
from argray.models.folder import read_manifest
from argray.tasks.pairs.data.stances import SAMPLE, read_rows
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.ranker.outputs import softmax
from argray.tasks.pairs.reader.network import reader_network
from argray.tasks.stance.calibrate import calibrated
from argray.tasks.stance.settings import TrainStanceConfig
from argray.tasks.stance.task import StanceTask


def test_a_folder_learns_its_rows_and_gives_its_dev_scores(train_here, tiny_encoder, tmp_path):
    (dev := tmp_path / "dev.jsonl").write_text(SAMPLE.read_text().replace('"thread": "', '"thread": "copy-'))
    settings = {"start": "nothing", "epochs": 6, "batch_size": 8, "learning_rate": 0.005}
    folder, summary = train_here(**settings, train=[SAMPLE], dev=[dev], embedder=tiny_encoder)
    rows = read_rows(locate(SAMPLE))
    said = argray.load(folder, precision="fp32").stance([r.quotation for r in rows], [r.reply for r in rows])
    assert np.mean(said.stance == [row.stance for row in rows]) == summary["dev"]["stance_accuracy"] > 0.9


def test_a_moved_folder_reads_with_its_own_cross_encoder(reading_model, tmp_path):
    moved = shutil.copytree(reading_model, tmp_path / "moved")
    assert {file.suffix for file in moved.rglob("*.*")} <= {".json", ".md", ".safetensors", ".txt"}
    judge, asked = (
        argray.load(moved, task="stance", precision="fp32")._opened,
        Question.between("Yes.", "No."),
    )
    trained = reader_network(str(moved / "encoder"), TrainStanceConfig(frozen_layers=0)).eval()([asked])
    np.testing.assert_allclose(judge.read([asked]), trained["stances_P3"].detach(), atol=1e-4)
    assert judge.calibration.reader == read_manifest(moved)["calibration"]["reader"] > 0


def test_training_goes_on_from_the_reader_of_its_start(reading_model):
    assert StanceTask(TrainStanceConfig.parse({"start": reading_model}))._encoder == str(
        reading_model / "encoder"
    )


@pytest.mark.parametrize(
    ("settings", "reads"),
    [
        ({}, True),
        ({"preset": "accurate", "embedder": "x"}, True),
        ({"preset": "tiny", "cross_encoder": True}, True),
    ]
    + [
        (given, False)
        for given in ({"preset": "small"}, {"start": "nothing"}, {"dropout": 0.1}, {"cross_encoder": False})
    ],
)
def test_each_model_gets_its_own_learning_rate(settings, reads):
    config = TrainStanceConfig.parse(settings)
    assert (config.cross_encoder, config.learning_rate) == (reads, 5e-5 if reads else 1e-3)


def test_calibration_finds_the_true_weights_and_shares():
    light, reader = np.random.default_rng(0).normal(0, 2, (2, 20_000, 3))
    found = calibrated(light, reader, softmax(0.3 * light + 0.8 * reader + [0.5, 0, -0.5]))
    assert [found.light, found.reader, *found.bias] == pytest.approx([0.3, 0.8, 0.5, 0, -0.5], abs=0.01)


def test_two_files_of_one_name_are_two_sources(tmp_path):
    files = [SAMPLE, shutil.copy(SAMPLE, tmp_path)]
    train, _ = StanceTask(TrainStanceConfig.parse({"train": files})).splits
    assert len({file for _, file in train}) == 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"train": SAMPLE.with_name("valnov-dev.csv")}, "expected JSON Lines of stance data"),
        ({"noise": "no-context"}, "Stance data has no context"),
        ({"start": "builtin-slow"}, "no stance model called builtin-slow"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_ray_starts(tmp_path, settings, cause):
    with pytest.raises(argray.UserError, match=cause):
        argray.train("stance", out=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_sweeps_model_is_evaluated_with_and_without_noise(ray_cluster, tiny_encoder, tmp_path):
    tuned = argray.tune("stance", preset="tiny", trials=1, embedder=tiny_encoder, out=tmp_path / "tune")
    rows = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    rows += [row | {name: f"other {row[name]}" for name in ("id", "thread")} for row in rows]  # not left out
    (data := tmp_path / "test.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    testing = {"precision": "fp32", "workers": 1, "against": "builtin"}
    noisy = argray.robustness(tuned["model"], data, noise="delete@0.5", out=tmp_path / "noise", **testing)
    clean = argray.evaluate(tuned["model"], data, out=tmp_path / "clean", **testing)
    assert noisy["conditions"]["clean"]["metrics"] == clean["metrics"]
    assert clean["against"]["metrics"]["stance_f1"]["value"] > 0.7 and "flatter" in clean["warnings"][0]
    assert noisy["conditions"]["delete@0.5"]["drop"]["stance_f1"]["value"] > 0
