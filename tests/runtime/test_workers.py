import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import ray
import torch
import yaml

from argray.errors import UserError
from argray.runtime.workers import ClusterNode, Workers, fitted, launchable_nodes, plan_workers

CLUSTER = Path(__file__).parents[2] / "cluster.yaml"
LAUNCHER = yaml.safe_load(CLUSTER.read_text())


def test_cluster_yaml_meets_rays_schema_and_keeps_the_dashboard_closed():
    jsonschema.validate(LAUNCHER, json.loads((files(ray) / "autoscaler" / "ray-schema.json").read_text()))
    assert all("ImageId" in kind["node_config"] for kind in LAUNCHER["available_node_types"].values())
    start = LAUNCHER["head_start_ray_commands"][-1]
    assert "--dashboard-host=127.0.0.1" in start and "ARGRAY_STORAGE=s3://" in start
    assert start.startswith(f"cd {next(iter(LAUNCHER['file_mounts']))} ")
    assert all(f":{ray.__version__}-" in LAUNCHER["docker"][f"{kind}_image"] for kind in ("head", "worker"))


@pytest.mark.parametrize(
    ("nodes", "asked", "workers"),
    [
        ([ClusterNode(8, 0)], (None, None, None), Workers(8, 1, 0)),
        ([ClusterNode(8, 0)], (2, None, None), Workers(2, 4, 0)),
        ([ClusterNode(3, 0)] * 2, (None, 2, None), Workers(2, 2, 0)),
        ([ClusterNode(0, 0), ClusterNode(1, 0), ClusterNode(1, 0)], (1, None, None), Workers(1, 1, 0)),
        ([ClusterNode(64, 0), ClusterNode(4, 2)], (None, None, None), Workers(2, 2, 1)),
        (launchable_nodes(LAUNCHER), (None, None, None), Workers(8, 4, 1)),
        (launchable_nodes(LAUNCHER), (None, 1, False), Workers(38, 1, 0)),
    ],
)
def test_a_worker_must_fit_on_one_node(nodes, asked, workers):
    assert fitted(nodes, *asked) == workers


def test_cpus_that_add_up_but_lie_apart_are_refused():
    with pytest.raises(
        UserError, match=r"need 6 CPU\(s\), but there are 6 CPU\(s\) and 0 GPU\(s\) on 2 nodes"
    ):
        fitted([ClusterNode(3, 0)] * 2, 3, 2, None)


def test_a_job_on_a_launched_head_may_ask_for_nodes_that_are_yet_to_start(ray_cluster, tmp_path, monkeypatch):
    (tmp_path / "ray_bootstrap_config.yaml").write_text(CLUSTER.read_text())
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    assert plan_workers(8, None, True) == Workers(8, 4, 1)
    with pytest.raises(UserError, match=r"38 CPU\(s\) and 8 GPU"):
        plan_workers(9, None, True)


@pytest.mark.slow
@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that can use no GPU")
def test_on_a_ray_that_is_told_of_a_gpu(tmp_path):
    declared = os.environ | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1, "CPU": 3}'}
    command = [sys.executable, "-m", "tests.runtime.declared_gpu", tmp_path]
    run = subprocess.run(command, cwd=CLUSTER.parent, env=declared, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("Running on CPUs, since torch cannot use the GPU") == 1
