import json
from pathlib import Path

import pandas as pd
import pytest

import argray
from argray import config, discovery


@pytest.fixture
def toy_task(monkeypatch):
    """Stands for a file under argray/tasks/, where a test may not write."""
    monkeypatch.setitem(discovery.TASKS, "toy", "tests.tasks.toy")
    for name, settings in config.commands().items():
        monkeypatch.setitem(config.COMMANDS, name, settings)


def data_file(path):
    texts = [("Why is that?", True), ("That is so.", False)] * 4
    path.write_text(json.dumps([[f"{n}", f"{path.stem}{n // 2}", *row] for n, row in enumerate(texts)]))
    return path


def test_every_folder_under_tasks_has_its_commands_and_its_model():
    folders = {file.parent.name for file in Path(argray.__file__).parent.glob("tasks/*/__init__.py")}
    assert folders == set(discovery.TASKS) >= {"pairs", "stance", "valnov"}
    for task in folders:
        assert config.COMMANDS[f"train {task}"].task == config.COMMANDS[f"tune {task}"].task == task
        assert discovery.task_module(task, "model").MODEL.task == task


@pytest.mark.slow
def test_a_task_of_one_file_is_trained_tuned_evaluated_and_scored(
    toy_task, ray_cluster, sample_threads, tmp_path
):
    train, dev, test = (data_file(tmp_path / f"{name}.toy") for name in ("train", "dev", "test"))
    settings = {"train": train, "dev": dev, "epochs": 1, "batch_size": 2, "workers": 1}
    assert argray.train("toy", **settings, out=tmp_path / "train")["dev"] == {"accuracy": 1}
    model = argray.tune("toy", **settings, trials=1, out=tmp_path / "tune")["model"]
    assert argray.load(model).asks(["Really?", "No."]) == [True, False]

    tested = argray.robustness(model, test, noise=["keyboard@0.1"], workers=1, out=tmp_path / "noise")
    assert [found["metrics"]["accuracy"]["value"] for found in tested["conditions"].values()] == [1, 0.5]
    measured = argray.evaluate(model, test, workers=1, out=tmp_path / "evaluate")
    assert measured["metrics"]["accuracy"]["value"] == 1

    summary = argray.score(sample_threads, pairs="builtin-fast", toy=model, out=tmp_path / "score")
    links = pd.read_parquet(tmp_path / "score/links").set_index("id").reply
    asks = pd.read_parquet(tmp_path / "score/toy").set_index("link_id").asks
    assert summary["toy"] == len(links) and summary["provenance"]["models"]["toy"]["name"] == model
    assert asks.any() and asks.to_dict() == links.str.contains("?", regex=False).to_dict()
