"""An audit's shares by comment, regressions, advice on labels and deposit."""

import json
import re
import runpy
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import argray
from argray.files import locate, read_table, write_table
from tests.audit.corpus import (
    CODEBOOK,
    coded,
    filled,
    read_sheet,
    truth,
    write_codes,
    write_scored,
    write_sheet,
)

FORMULAS = [
    "disagree ~ score + flair",
    "score ~ concession + I(scope == 'sentence')",
    "Q('Heat level_1') ~ created",
    "agree ~ I(origin == '-t3')",
]


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = write_codes(write_scored(tmp_path_factory.mktemp("scored")))
    for file in locate(folder).glob("messages/*"):
        table = read_table(file)
        threads = table["thread_id"].to_pylist()
        further = {
            "flair": ["=Sport" if thread.endswith(("1", "2")) else "NA news" for thread in threads],
            "link": [f"/r/x/{thread}" for thread in threads],
            "seen": ["1700000000"] * len(threads),
            "origin": threads,
            "age": [None if len(thread) == 3 else thread[-1] for thread in threads],
            "note": [f"Note {number}" for number in range(len(threads))],
        }
        for name, values in further.items():
            table = table.append_column(name, [values])
        write_table(file, table)
    (folder / "codebook.yaml").write_text(CODEBOOK)
    return folder


def audited(scored, out, sample, **settings):
    shared = {"codebook": scored / "codebook.yaml", "out": out, "balance": settings.pop("balance", None)}
    argray.audit(scored, sample=sample, **shared)
    labels = write_sheet(out.with_suffix(".csv"), coded(filled(read_sheet(out / "sample.csv"))))
    return argray.audit(scored, labels=labels, **shared, **settings)


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("argray.commands.audit.write_audit_report", lambda out, result: None)


@pytest.fixture(scope="module")
def study(scored, tmp_path_factory):
    out = tmp_path_factory.mktemp("study") / "audit"
    return out, audited(scored, out, 240, balance="community", by="flair", formula=FORMULAS, export="deposit")


def test_with_every_link_labelled_the_figures_are_those_of_the_labels(tmp_path, no_report):
    scored = write_scored(tmp_path / "scored")
    for file in locate(scored).glob("links/*"):  # five of a thread's links are paragraphs of one comment
        links = read_table(file).to_pandas()
        links["comment_id"] = links.comment_id.where(links.comment_id > "c4", "c0")
        links.to_parquet(file.path)
    (scored / "codebook.yaml").write_text(CODEBOOK)
    result = audited(
        scored, tmp_path / "audit", 600, unit="comment", by="disagree:3", formula="disagree ~ score"
    )
    links = pd.read_parquet(scored / "links").assign(id=lambda table: table.id.map(truth).str[1])
    links = links.assign(true=links.id == "disagree", said=links.stance == "disagree")
    comments = links.groupby(["thread_id", "comment_id"])[["true", "said"]].mean()
    assert result["metrics"]["share_disagree"]["value"] == pytest.approx(comments.true.mean())
    assert result["model_shares"]["share_disagree"] == pytest.approx(comments.said.mean())
    assert len(result["by"]["disagree:3"]) == 2
    scores = pd.read_parquet(scored / "messages").set_index(["thread_id", "id"]).score
    comments["score"] = scores.reindex(comments.index).to_numpy()
    (found,) = result["regressions"]
    for kind, outcome in (("naive", "said"), ("corrected", "true")):
        expected = smf.logit(f"{outcome} ~ score", comments).fit(disp=False).params
        assert {term: one[kind]["value"] for term, one in found["terms"].items()} == pytest.approx(
            dict(expected)
        )


def test_regressions_take_codes_and_reach_the_report(study):
    out, result = study
    assert [one["family"] for one in result["regressions"]] == ["logistic", "linear", "logistic", "logistic"]
    table, terms = pd.read_csv(out / "tables/regression.csv", index_col=0), result["regressions"][0]["terms"]
    assert list(table.index) == ["Intercept", "flair (=Sport)", "score"]
    for column, kind in (("Naive", "naive"), ("Corrected", "corrected")):
        np.testing.assert_allclose(table[column], [term[kind]["value"] for term in terms.values()], atol=1e-3)
    assert "\nconcession (no) & " in (out / "tables/regression-2.tex").read_text()
    assert pd.read_csv(out / "tables/regression-2.csv").Term[2] == "scope == 'sentence'"
    unscored = pd.read_csv(out / "tables/regression-3.csv")
    assert unscored.Naive.isna().all() and unscored.Corrected.notna().all()
    assert "Kluger" in (page := (out / "report.html").read_text()) and 'id="table-labels-needed"' in page


def test_a_formula_with_an_unknown_name_lists_the_known_ones(scored, tmp_path):
    with pytest.raises(argray.UserError, match=r"no such column as dept\b.* depth, .* concession_yes"):
        audited(scored, tmp_path / "audit", 20, formula="disagree ~ dept")


def test_links_that_lack_a_value_are_counted_in_a_warning(scored, tmp_path, no_report):
    result = audited(scored, tmp_path / "audit", 60, formula="disagree ~ age")
    assert "leaves out 100 of 600 links, which lack age" in result["warnings"][-1]


def test_the_labels_that_are_advised_give_about_that_width(scored, tmp_path, no_report):
    needed = audited(scored, tmp_path / "first", 60, width=0.13)["labels_needed"]["shares"]["share_agree"]
    share = audited(scored, tmp_path / "second", 60 + needed["more"])["metrics"]["share_agree"]
    assert needed["now"] > 0.17 and share["high"] - share["low"] == pytest.approx(0.13, abs=0.02)


def test_a_deposit_holds_nothing_that_tells(study, scored):
    folder = study[0] / "export/deposit"
    for file in folder.glob("*.*"):
        assert not re.search(r"Reply \d|Point [A-L]|-t\d|@8|202[01]-\d\d-01|/tmp|/r/x", file.read_text()), (
            file.name
        )
    left_out = json.loads((folder / "provenance.json").read_text())["columns_left_out"]
    assert left_out == ["link", "seen", "origin", "note"]
    codebook = pd.read_csv(folder / "codebook.csv")
    for name, described in codebook.groupby("table"):
        assert list(pd.read_csv(folder / f"{name}.csv")) == list(described.column)
    assert list(codebook.column[codebook.meaning.str.contains("researcher's own")]) == ["flair", "age"]
    messages, links = (pd.read_csv(folder / f"{name}.csv", index_col="id") for name in ("messages", "links"))
    assert set(messages.flair) == {"'=Sport", "NA news"} and len(messages) == 660
    assert list(messages.parent_id[links.comment_id]) == list(links.parent_id)


def test_a_deposits_script_gives_the_audits_figures_without_argray(study, monkeypatch):
    (out, result), estimators = study, ("shares", "study", "formula", "regression")
    monkeypatch.syspath_prepend(folder := out / "export/deposit")
    for name in [name for name in sys.modules if name.partition(".")[0] == "argray"]:
        monkeypatch.setitem(sys.modules, name, None)
    runpy.run_path(str(folder / "tables.py"), run_name="__main__")
    for name in estimators:
        del sys.modules[name]
    shares = pd.read_csv(folder / "tables/shares.csv")
    assert len(shares) == 11 * 5
    for row in shares.itertuples():
        figures = result if row.by == "all" else result["by"][row.by][row.group.lstrip("'")]
        expected = figures["metrics" if row.figure == "share" else "difference"][f"share_{row.answer}"]
        assert {"value": row.value, "low": row.low, "high": row.high} == pytest.approx(expected, abs=1e-6)
    for ending, found in zip(["", "-2", "-3"], result["regressions"], strict=False):
        table = pd.read_csv(folder / f"tables/regression{ending}.csv")
        expected = [term["corrected"]["low"] for term in found["terms"].values()]
        np.testing.assert_allclose(table["corrected.low"], expected, 1e-4)
    assert not (folder / "tables/regression-4.csv").exists()
