"""The reader and whole commands on GPUs. The embedder in half precision is in `models/`, and FAISS in `ace/`.

The tests that are not slow need no Ray and no download, and `benchmarks.speed.gpu` runs them.
"""

import functools

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

import argray
from argray.files import SAMPLE
from argray.models.cross_encoder import CrossEncoder
from argray.models.encoder import Encoder
from argray.models.settings import InferenceSettings
from benchmarks.speed.gpu import measure
from benchmarks.speed.random_reader import TINY, made_up_examples, train, write_reader

GPUS = torch.cuda.device_count()
ON_A_GPU = pytest.mark.skipif(not GPUS, reason="needs a GPU")
PRECISIONS = [
    ("cpu", "fp32"),
    *(pytest.param("cuda", name, marks=ON_A_GPU) for name in ("fp32", "fp16", "bf16")),
]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return write_reader(tmp_path_factory.mktemp("reader"), TINY)


@pytest.mark.parametrize(("device", "precision"), PRECISIONS)
def test_padded_batches_are_scored_as_a_cpu_reads_each_pass(reader, device, precision):
    inputs = [example.shown.pieces for example in made_up_examples(12)]
    found = Encoder(
        reader, "tokens", InferenceSettings(device=device, precision=precision, threads=1)
    ).pieces(inputs)
    network = CrossEncoder(reader, all_tokens=True).eval().requires_grad_(False)
    expected = torch.cat([network.pieces([one])[0] for one in inputs]).numpy()
    assert np.vstack(found) == pytest.approx(
        expected, abs={"fp32": 1e-3, "fp16": 0.02, "bf16": 0.15}[precision]
    )


@pytest.mark.parametrize(("device", "precision"), PRECISIONS)
def test_the_reader_learns_a_few_passes(reader, device, precision):
    settings = {"precision": precision, "epochs": 12 if device == "cpu" else 40, "learning_rate": 1e-3}
    history = train(reader, made_up_examples(2), device, len, **settings).history
    assert history[-1]["loss"] < 0.8 * history[0]["loss"]


@pytest.mark.slow
def test_the_gpu_benchmark_times_every_rival(tmp_path, capsys):
    torch.set_num_threads(1)
    assert measure(tmp_path, small=True, seconds=0.01) == []
    assert capsys.readouterr().out.count("tokens a second") >= 5


@pytest.mark.slow
@ON_A_GPU
def test_scoring_in_half_precision_gives_the_cpus_links(ray_cluster, pair_model, sample_threads, tmp_path):
    argray.score(sample_threads, pairs=pair_model, device="cuda", out=tmp_path / "gpu")
    argray.score(sample_threads, pairs=pair_model, device="cpu", precision="fp32", out=tmp_path / "cpu")
    gpu, cpu = (pd.read_parquet(tmp_path / name / "links") for name in ("gpu", "cpu"))
    assert (gpu.parent_start == cpu.parent_start).mean() > 0.95
    assert (gpu.probability - cpu.probability).abs().mean() < 0.01


@pytest.mark.slow
@ON_A_GPU
def test_attention_is_fused(pair_model):
    model = argray.load(pair_model, device="cuda")
    with torch.profiler.profile() as profile:
        model.rank("Trams should be free.", ["No.", "Free trams cost too much."])
    kernels = {each.name for each in profile.events() if "_scaled_dot_product" in each.name}
    assert kernels
    assert not any("math" in name for name in kernels)


@pytest.mark.slow
@ON_A_GPU
@pytest.mark.parametrize("precision", ["auto", "fp16"])
@pytest.mark.parametrize("task", ["pairs", "stance", "valnov"])
def test_training_in_mixed_precision_learns(ray_cluster, tmp_path, task, precision):
    settings = {"preset": "tiny", "epochs": 4, "workers": 1, "precision": precision}
    trained = argray.train(task, device="cuda", out=tmp_path, **settings)
    assert trained["history"][-1]["loss"] < trained["history"][0]["loss"]
    if task == "valnov":
        figures = argray.evaluate(trained["model"], SAMPLE / "valnov-dev.csv", out=tmp_path / "evaluate")
        assert figures["metrics"]["valnov_f1"]["value"] > 0


@pytest.mark.slow
@pytest.mark.skipif(GPUS < 2, reason="needs two GPUs")
def test_two_gpus_over_nccl_end_with_one_gpus_weights(ray_cluster, tmp_path):
    train = functools.partial(argray.train, "pairs", preset="tiny", device="cuda", precision="fp32")
    one, two = (
        load_file(f"{train(workers=count, out=tmp_path / str(count))['model']}/encoder/model.safetensors")
        for count in (1, 2)
    )
    torch.testing.assert_close(one, two, atol=1e-4, rtol=0)
