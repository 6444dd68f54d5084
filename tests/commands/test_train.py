import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import ray
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import argray
from argray.commands.train import checked_inventory
from argray.files import SAMPLE, cache_folder
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.training.cache import prepare_once
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.task import task_for

SETTINGS = {"preset": "tiny", "workers": 1, "epochs": 12, "precision": "fp32"}


def test_topics_in_both_train_and_dev_are_left_out_of_dev(capsys, tmp_path):
    (tmp_path / "a.csv").write_text("topic,Premise,Conclusion,Validity,Novelty\na,p,c,1,1\nb,p,c,1,1\n")
    inventory = checked_inventory(
        task_for(TrainValnovConfig(preset="tiny", train=tmp_path / "a.csv", dev=tmp_path / "a.csv"))
    )
    assert "Left out 2 dev row(s) of topics" in capsys.readouterr().err
    assert len(inventory.seen.train) == len(inventory.seen.dev - inventory.seen.train) == 1


@pytest.mark.parametrize("asked", [{"workers": 1000}, {"device": "cuda", "workers": 1000}])
def test_more_than_the_cluster_has_is_refused(ray_cluster, tmp_path, asked):
    with pytest.raises(argray.UserError, match=r"but there are \d+ CPU\(s\) and \d+ GPU"):
        argray.train("valnov", preset="tiny", out=tmp_path, **asked)


@pytest.mark.slow
def test_a_rerun_with_nothing_left_to_train_keeps_the_timings(ray_cluster, tmp_path):
    settings, file = SETTINGS | {"epochs": 1, "out": tmp_path}, tmp_path / "summary.json"
    first = argray.train("valnov", **settings)["timings"]
    assert argray.train("valnov", **settings)["timings"] == json.loads(file.read_text())["timings"] == first
    file.write_text("{")
    assert argray.train("valnov", **settings)["timings"]["train"] < first["train"]


def _kill_after_four_epochs(out):
    """Ray may not yet have recorded the last two checkpoints, since epochs here take no time."""
    flags = [f"--{name}={value}" for name, value in SETTINGS.items()]
    command = psutil.Popen(
        [sys.executable, "-m", "argray", "train", "valnov", f"--out={out}", *flags], stderr=subprocess.DEVNULL
    )
    progress = out / "_work" / "progress.json"
    while not progress.exists() or len(json.loads(progress.read_text())["history"]) < 4:
        assert command.poll() is None
        time.sleep(0.05)
    processes = [command, *command.children(recursive=True)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=5)


@pytest.mark.slow
def test_a_killed_run_resumes_even_with_more_data_than_the_object_store_holds(
    ray_cluster, tmp_path, monkeypatch
):
    _kill_after_four_epochs(tmp_path / "killed")
    assert not (tmp_path / "killed" / "model").exists()
    with pytest.raises(argray.UserError, match="--epochs was 12 and is now 13"):
        argray.train("valnov", out=tmp_path / "killed", **SETTINGS | {"epochs": 13})
    with pytest.raises(argray.UserError, match="the dev data has changed"):
        argray.train("valnov", out=tmp_path / "killed", dev=SAMPLE / "valnov-train.csv", **SETTINGS)

    out, task = tmp_path / "killed", task_for(TrainValnovConfig.parse(SETTINGS))
    prepared = prepare_once(task, task.inventory(), map_here, cache_folder())
    vars(prepared)["ballast"] = bytes(int(1.1 * ray.cluster_resources()["object_store_memory"]))
    monkeypatch.setattr("argray.commands.train.prepare_once", lambda *_: prepared)
    resumed = argray.train("valnov", out=out, **SETTINGS)
    assert resumed["history"] == [pytest.approx(each) for each in Trainer(task, prepared).fit().history]
    assert resumed["history"][1]["step"] <= resumed["resumed_at_step"] < resumed["history"][-1]["step"]
    board = EventAccumulator(str(out / "tensorboard"), {"tensors": 0}).Reload()
    assert len({each.step for each in board.Tensors("epoch/valnov_f1")}) == 12
    assert not (out / "_work" / "checkpoints").exists()
    assert argray.train("valnov", out=out, **SETTINGS)["history"] == resumed["history"]
