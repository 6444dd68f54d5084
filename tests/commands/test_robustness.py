import pytest

import argray
from argray.evaluation.noise_settings import conditions
from argray.files import locate
from argray.tasks.pairs.data.noise import FiveWayNoiser, LinksNoiser
from argray.tasks.pairs.data.reading import read_rows

ONE_OF_EACH = ["least-similar@1", "swap@0.3", "crop@0.3", "delete@0.9", "keyboard@0.5"]
ONE_OF_EACH += ["lowercase@0.5", "off-topic@0.5", "no-context@1"]


@pytest.fixture
def five_way(tmp_path, sample_rows):
    path = tmp_path / "five-way.jsonl"
    rows = sample_rows[1][::3][:8]
    trained = rows[0].model_copy(update={"thread": "iac-10020"})  # one of the built-in model's
    unseen = [row.model_copy(update={"thread": f"unseen-{row.thread}"}) for row in rows]
    path.write_bytes(FiveWayNoiser().file([trained, *unseen]))
    return path


def noisy_sets(out):
    return {path.name: path.read_bytes() for path in (out / "noisy").iterdir()}


@pytest.mark.slow
def test_saved_sets_are_the_same_in_any_process_and_evaluate_agrees_on_them(
    ray_cluster, pair_model, five_way, tmp_path, capsys
):
    out = tmp_path / "out"
    settings = {"against": "builtin", "noise": ONE_OF_EACH, "workers": 1, "out": out}
    result = argray.robustness(pair_model, five_way, **settings)
    assert set(result["conditions"]) == {"clean", *ONE_OF_EACH}
    clean, noisy = (result["conditions"][name] for name in ("clean", "delete@0.9"))
    assert 0.8 < noisy["changed"] < 0.9  # each piece of a context keeps a word
    drop = clean["metrics"]["mrr"]["value"] - noisy["metrics"]["mrr"]["value"]
    assert noisy["drop"]["mrr"]["value"] == pytest.approx(drop) and drop > 0
    page = (out / "report.html").read_text(encoding="utf-8")
    assert (result["n"], result["left_out"]) == (8, {"rows": 1, "groups": 1, "unit": "thread"})
    assert "Left out 1 row" in capsys.readouterr().err and "left out 1 more row" in page
    assert "delete@0.9" in page and "<mark>" in page and str(tmp_path.parent) not in page

    # This process has another hash seed than the worker.
    noiser, rows = FiveWayNoiser(), read_rows(locate(five_way))[1:]
    made = {
        f"{each}.jsonl": noiser.file(noiser.test_set(rows, each, 0)[0]) for each in conditions(ONE_OF_EACH)
    }
    assert noisy_sets(out) == made
    assert len({five_way.read_bytes(), *made.values()}) == 9

    alone = argray.evaluate("builtin", out / "noisy" / "delete@0.9.jsonl", workers=1, out=tmp_path / "alone")
    assert alone["metrics"] == noisy["against"]["metrics"]

    (out / "noisy" / "delete@0.9.jsonl").unlink()
    for file in (out / "noisy" / "swap@0.3.jsonl", next((out / "_work" / "model" / "clean").iterdir())):
        file.write_bytes(file.read_bytes()[:100])
    assert argray.robustness(pair_model, five_way, **settings)["conditions"] == result["conditions"]
    assert noisy_sets(out) == made


def test_a_run_in_which_no_noise_applies_is_refused(sample_rows, five_way, tmp_path):
    (links := tmp_path / "links.jsonl").write_bytes(LinksNoiser().file(sample_rows[0][:2]))
    for data, reason in ((links, "Links data"), (five_way, "The model selects no blocks")):
        with pytest.raises(argray.UserError, match=rf"least-similar does not apply\. {reason}"):
            argray.robustness("builtin", data, noise="least-similar", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
