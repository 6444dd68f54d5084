"""Whole commands on GPUs. Half precision alone is in `inference/`, and FAISS on a GPU in `ace/`."""

import functools

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

import argray
from argray.files import SAMPLE

GPUS = torch.cuda.device_count()
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not GPUS, reason="needs a GPU")]


def test_scoring_in_half_precision_gives_the_cpus_links(ray_cluster, pair_model, sample_threads, tmp_path):
    argray.score(sample_threads, pairs=pair_model, device="cuda", out=tmp_path / "gpu")
    argray.score(sample_threads, pairs=pair_model, device="cpu", precision="fp32", out=tmp_path / "cpu")
    gpu, cpu = (pd.read_parquet(tmp_path / name / "links") for name in ("gpu", "cpu"))
    assert (gpu.parent_start == cpu.parent_start).mean() > 0.95
    assert (gpu.probability - cpu.probability).abs().mean() < 0.01


def test_attention_is_fused(pair_model):
    model = argray.load(pair_model, device="cuda")
    with torch.profiler.profile() as profile:
        model.rank("Trams should be free.", ["No.", "Free trams cost too much."])
    kernels = {each.name for each in profile.events() if "_scaled_dot_product" in each.name}
    assert kernels
    assert not any("math" in name for name in kernels)


@pytest.mark.parametrize("precision", ["auto", "fp16"])
@pytest.mark.parametrize("task", ["pairs", "stance", "valnov"])
def test_training_in_mixed_precision_learns(ray_cluster, tmp_path, task, precision):
    settings = {"preset": "tiny", "epochs": 4, "workers": 1, "precision": precision}
    trained = argray.train(task, device="cuda", out=tmp_path, **settings)
    assert trained["history"][-1]["loss"] < trained["history"][0]["loss"]
    if task == "valnov":
        figures = argray.evaluate(trained["model"], SAMPLE / "valnov-dev.csv", out=tmp_path / "evaluate")
        assert figures["metrics"]["valnov_f1"]["value"] > 0


@pytest.mark.skipif(GPUS < 2, reason="needs two GPUs")
def test_two_gpus_over_nccl_end_with_one_gpus_weights(ray_cluster, tmp_path):
    train = functools.partial(argray.train, "pairs", preset="tiny", device="cuda", precision="fp32")
    one, two = (
        load_file(f"{train(workers=count, out=tmp_path / str(count))['model']}/encoder/model.safetensors")
        for count in (1, 2)
    )
    torch.testing.assert_close(one, two, atol=1e-4, rtol=0)
