import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest

import argray
from argray.files import locate
from argray.report.methods import methods_paragraph
from argray.tasks.pairs.benchmarks.links import UnquotedBenchmark
from argray.tasks.pairs.data.reading import read_rows
from tests.audit.corpus import MARKUP, filled, read_sheet, truth, write_scored, write_sheet


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    return write_scored(tmp_path_factory.mktemp("scored"))


@pytest.fixture(scope="module")
def links(scored):
    links = pd.read_parquet(scored / "links").set_index("id")
    return links.join(pd.DataFrame(map(truth, links.index), links.index, ["target", "true_stance"]))


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("argray.commands.audit.write_audit_report", lambda out, result: None)


def drawn(scored, out, **settings):
    argray.audit(scored, out=out, **settings)
    return read_sheet(out / "sample.csv")


def holds(figure, value):
    return figure["low"] <= value <= figure["high"]


def test_a_draw_shows_the_texts_and_follows_the_seed_alone(scored, tmp_path):
    summary = argray.audit(scored, sample=30, out=tmp_path / "a")
    rows = read_sheet(tmp_path / "a" / "sample.csv")
    assert summary["draw"]["probabilities"] == {"all": 30 / 600}
    assert list(rows[0]) == [
        "id",
        "parent",
        "reply",
        "target",
        "stance",
        "main",
        "context",
        "labeller",
        "check",
    ]
    assert rows[0]["parent"].splitlines()[10] == "[11] Point K of the post is plain."
    assert rows[0]["reply"].startswith(f"'{MARKUP}") and rows[0]["context"].startswith("Hello.\n\n")
    assert not any(row["target"] or row["stance"] for row in rows)
    assert drawn(write_scored(tmp_path / "sharded", shards=3), tmp_path / "b")[:30] == rows
    assert drawn(scored, tmp_path / "a", sample=30, seed=1) != rows


def test_no_prediction_reaches_the_labeller(scored, tmp_path):
    other = shutil.copytree(scored, tmp_path / "other")
    for file in (other / "links").iterdir():
        said = {"scope": "none", "stance": "agree", "source": "none", "parent_start": 3, "confidence": 0.1}
        pd.read_parquet(file).assign(**said, p_agree=0.5, p_disagree=0.2).to_parquet(file)
    assert drawn(scored, tmp_path / "a") == drawn(other, tmp_path / "b")
    assert (tmp_path / "a" / "audit.html").read_bytes() == (tmp_path / "b" / "audit.html").read_bytes()


def test_a_filled_sheet_is_never_overwritten(scored, tmp_path, no_report):
    sheet = write_sheet(tmp_path / "sample.csv", filled(drawn(scored, tmp_path, sample=20)))
    content = sheet.read_bytes()
    argray.audit(scored, sample=20, out=tmp_path)
    argray.audit(scored, sample=20, labels=sheet, out=tmp_path)
    for other in ({"sample": 40}, {"sample": 20, "seed": 1}):
        with pytest.raises(argray.UserError, match="has been edited"):
            argray.audit(scored, out=tmp_path, **other)
    (tmp_path / "run.json").unlink()
    shutil.rmtree(tmp_path / "_work")
    with pytest.raises(argray.UserError, match="already holds sample"):
        argray.audit(scored, out=tmp_path)
    assert sheet.read_bytes() == content


def test_labels_correct_a_biased_model_and_become_training_data(scored, links, tmp_path, no_report):
    rows = filled(drawn(scored, tmp_path, sample=300, seed=4))
    sheet = write_sheet(
        tmp_path / "mine.csv", rows[:200] + [row | {"target": "", "stance": ""} for row in rows[200:]]
    )
    result = argray.audit(scored, labels=sheet, by=["community", "score:10"], out=tmp_path)
    assert result == json.loads((tmp_path / "metrics.json").read_text())
    metrics, seen = result["metrics"], links.loc[[row["id"][1:] for row in rows[:200]]]
    assert (result["n"], result["warnings"]) == (200, [])
    assert metrics["stance_accuracy"]["value"] == pytest.approx((seen.stance == seen.true_stance).mean())
    assert metrics["link_accuracy"]["value"] == pytest.approx(
        1 - seen.comment_id.isin(["c1", "c4", "c7"]).mean()
    )
    for name, true in (
        ("share_disagree", links.true_stance == "disagree"),
        ("share_message", links.target == "whole"),
    ):
        assert holds(metrics[name], true.mean()) and not holds(metrics[name], result["model_shares"][name])
        assert metrics[name]["high"] - metrics[name]["low"] < np.ptp([*result["labels_alone"][name].values()])
    assert sum(
        metrics[f"share_{each}"]["value"] for each in ("agree", "disagree", "neutral")
    ) == pytest.approx(1)
    assert {name: each["links"] for name, each in result["by"]["community"].items()} == {
        "common": 540,
        "rare": 60,
    }
    low, high = result["by"]["score:10"].values()
    gap = high["metrics"]["share_agree"]["value"] - low["metrics"]["share_agree"]["value"]
    assert high["difference"]["share_agree"]["value"] == pytest.approx(gap)
    assert "200 in " in methods_paragraph(result) and "Angelopoulos, A. N." in methods_paragraph(result)

    data = read_rows(locate(tmp_path / "labels.jsonl.gz"))
    assert {row.id: row.stance for row in data} == seen.true_stance.to_dict()
    marks = UnquotedBenchmark(data).marks([links.loc[row.id].to_dict() for row in data])
    assert marks[:, 0].mean() == pytest.approx(metrics["link_accuracy"]["value"])


def test_a_balanced_draw_is_weighted_back(scored, links, tmp_path, no_report):
    rows = drawn(scored, tmp_path, sample=100, balance="community")
    rare = [int(row["id"][3:].split("/")[0]) < 6 for row in rows]
    assert sum(rare) == 50 and sum(rare[:20]) == 10
    rows = [
        row | {"stance": "agree" if is_rare else "neutral"} for row, is_rare in zip(rows, rare, strict=True)
    ]
    result = argray.audit(scored, labels=(sheet := write_sheet(tmp_path / "f.csv", rows)), out=tmp_path)
    assert result["labels_alone"]["share_agree"]["value"] == pytest.approx(0.1)
    assert "link_accuracy" not in result["metrics"]
    assert "--balance" in argray.audit(scored, labels=sheet, out=tmp_path / "elsewhere")["warnings"][0]


def test_two_people_each_have_a_part_and_their_agreement_is_given(scored, tmp_path):
    rows = [row | {"target": "2 3", "stance": "agree"} for row in drawn(scored, tmp_path, sample=40)]
    others = [
        row | {"target": "3" if n % 4 else "none", "stance": "neutral"} for n, row in enumerate(rows[:20])
    ]
    sheets = [write_sheet(tmp_path / name, each) for name, each in (("a.csv", rows), ("b.csv", others))]
    result = argray.audit(scored, labels=sheets, by="id", out=tmp_path)
    ((_, on),) = (pair.values() for pair in result["agreement"])
    assert (result["n"], on["target"]["n"], on["target"]["same"]["value"]) == (40, 20, pytest.approx(0.75))
    assert (on["stance"]["same"]["value"], on["scope"]["kappa"]["value"]) == (0, 0)
    assert result["labels_alone"]["share_neutral"]["value"] == pytest.approx(0.25)
    assert {row.stance for row in read_rows(locate(tmp_path / "labels.jsonl.gz"))} == {"agree"}
    assert {"agreement.csv", "by-id.csv"} <= {each.name for each in (tmp_path / "tables").iterdir()}
    argray.audit(scored, labels=write_sheet(tmp_path / "one.csv", rows[5:6]), out=tmp_path)
    assert not {"agreement.csv", "by-id.csv"} & {each.name for each in (tmp_path / "tables").iterdir()}
    assert "pass over 5 links" in (tmp_path / "report.html").read_text()


def test_what_cannot_be_audited_is_refused_in_a_line(scored, tmp_path):
    def refused(folder, cause, **settings):
        with pytest.raises(argray.UserError, match=cause):
            argray.audit(folder, **{"out": tmp_path / "out"} | settings)

    refused(tmp_path, "not a folder that `argray score`")
    refused(scored, "no such column.*community", balance="flair")
    refused(scored, "Every group needs labels", balance="thread_id", sample=20)
    refused(scored, "--by needs --labels", by="score")
    refused(scored, "one file twice", labels=["a.csv", "./a.csv"])
    refused(scored, "already holds summary.json", out=scored)
    refused(scored, "the cuts be such as", balance="score:nan")
    (training := tmp_path / "labels.jsonl.gz").write_bytes(gzip.compress(b'{"id": "a"}'))
    refused(scored, "takes the filled CSV", labels=training)
