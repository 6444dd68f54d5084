import os
import subprocess
import sys

import pytest

import argray
from argray.pairs.data.noise import FiveWayNoiser, LinksNoiser

ONE_OF_EACH = ["least-similar@1", "swap@0.3", "crop@0.3", "delete@0.3", "keyboard@0.5"]
ONE_OF_EACH += ["lowercase@0.5", "off-topic@0.5", "no-context@1"]


@pytest.fixture
def five_way(tmp_path, sample_rows):
    path = tmp_path / "five-way.jsonl"
    path.write_bytes(FiveWayNoiser().file(sample_rows[1][::3][:8]))
    return path


def noisy_sets(out):
    return {path.name: path.read_bytes() for path in (out / "noisy").iterdir()}


@pytest.mark.slow
def test_evaluate_gives_the_same_figures_on_a_saved_set(ray_cluster, pair_model, five_way, tmp_path):
    out = tmp_path / "out"
    settings = {"against": "builtin", "noise": ["least-similar@1", "delete@0.9"], "workers": 1, "out": out}
    result = argray.robustness(pair_model, five_way, **settings)
    assert list(result["conditions"]) == ["clean", "least-similar@1", "delete@0.9"]
    clean, _, noisy = result["conditions"].values()
    assert 0.8 < noisy["changed"] < 0.9  # each piece of a context keeps a word
    drop = clean["metrics"]["mrr"]["value"] - noisy["metrics"]["mrr"]["value"]
    assert noisy["drop"]["mrr"]["value"] == pytest.approx(drop) and drop > 0
    assert "delete@0.9" in (out / "report.html").read_text(encoding="utf-8")

    alone = argray.evaluate("builtin", out / "noisy" / "delete@0.9.jsonl", workers=1, out=tmp_path / "alone")
    assert alone["metrics"] == noisy["against"]["metrics"]

    before = noisy_sets(out)
    (out / "noisy" / "delete@0.9.jsonl").unlink()
    assert argray.robustness(pair_model, five_way, **settings)["conditions"] == result["conditions"]
    assert noisy_sets(out) == before


@pytest.mark.slow
def test_noisy_sets_do_not_depend_on_workers_or_the_hash_seed(five_way, tmp_path):
    for workers in ("1", "2"):
        command = [sys.executable, "-m", "argray", "robustness", "builtin", five_way, "--workers", workers]
        command += ["--out", tmp_path / workers, *(f"--noise={name}" for name in ONE_OF_EACH)]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONHASHSEED": workers}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert "skipped. The model selects no blocks." in done.stderr
    sets = noisy_sets(tmp_path / "1")
    assert len({five_way.read_bytes(), *sets.values()}) == 8
    assert sets == noisy_sets(tmp_path / "2")


def test_a_run_in_which_no_noise_applies_is_refused(sample_rows, tmp_path):
    (tmp_path / "links.jsonl").write_bytes(LinksNoiser().file(sample_rows[0][:2]))
    with pytest.raises(argray.UserError, match=r"least-similar does not apply\. Links data"):
        argray.robustness("builtin", tmp_path / "links.jsonl", noise="least-similar", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
