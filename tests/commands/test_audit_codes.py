"""`audit --codebook`, and an audit by a language model's labels."""

import gzip
import json
import shutil

import pandas as pd
import pytest

import argray
from argray.codebook import Codebook
from argray.evaluation.data_files import read_benchmark
from argray.files import digest_value, locate, read_json, write_json
from argray.report.methods import methods_paragraph
from argray.tasks.pairs.data import stances
from argray.tasks.pairs.data.reading import read_rows
from argray.training.seen import SCORED_WITH, Seen
from tests.audit.corpus import (
    CODEBOOK,
    coded,
    filled,
    read_sheet,
    true_codes,
    write_codes,
    write_scored,
    write_sheet,
)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    return write_codes(write_scored(tmp_path_factory.mktemp("scored")))


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    (path := tmp_path_factory.mktemp("book") / "codebook.yaml").write_text(CODEBOOK)
    return path


@pytest.fixture(scope="module")
def rows(scored, book, tmp_path_factory):
    argray.audit(scored, codebook=book, out=(out := tmp_path_factory.mktemp("drawn")))
    return read_sheet(out / "sample.csv")


@pytest.fixture
def audit(scored, book, tmp_path, monkeypatch):
    def audit(*sheets, folder=scored, report=False, **settings):
        if not report:
            monkeypatch.setattr("argray.commands.audit.write_audit_report", lambda out, result: None)
        files = [write_sheet(tmp_path / f"{number}.csv", some) for number, some in enumerate(sheets)]
        return argray.audit(folder, labels=files, **{"codebook": book, "out": tmp_path / "out"} | settings)

    return audit


def training_rows(out):
    return [json.loads(line) for line in gzip.decompress((out / "labels.jsonl.gz").read_bytes()).splitlines()]


def by(name, rows, **cells):
    return [row | {"labeller": name} | cells for row in rows]


def test_the_sheet_has_an_empty_column_for_each_code_beside_its_wording(rows):
    assert list(rows[0])[:8] == [
        *("id", "parent", "reply", "codebook"),
        *("concession", "Heat level"),
        "target",
        "stance",
    ]
    assert "How heated is it?\n  -1\n  0" in rows[0]["codebook"] and "yes: It accepts" in rows[9]["codebook"]
    assert not any(row["concession"] or row["Heat level"] for row in rows)


def test_codes_alone_give_corrected_shares_accuracy_and_training_rows(audit, rows, scored, book, tmp_path):
    result = audit(coded(rows), by="community", report=True)
    said = pd.read_parquet(scored / "codes").set_index("link_id").answer
    truth = pd.DataFrame(map(true_codes, said.index), said.index)
    metrics, ids = result["metrics"], [row["id"][1:] for row in rows]
    assert (result["n"], result["warnings"], "share_agree" in metrics) == (200, [], False)
    fixed, alone = (result[kind]["share_concession_yes"] for kind in ("metrics", "labels_alone"))
    assert result["model_shares"]["share_concession_yes"] == pytest.approx((said == "yes").mean())
    assert fixed["low"] < (truth.concession == "yes").mean() < fixed["high"] < (said == "yes").mean()
    assert fixed["high"] - fixed["low"] < alone["high"] - alone["low"]
    assert metrics["accuracy_concession"]["value"] == pytest.approx((said == truth.concession)[ids].mean())
    assert result["confusion"]["code_concession"]["counts"][0][1] == 0

    cold = metrics["share_Heat level_-1"]
    assert cold == result["labels_alone"]["share_Heat level_-1"] and "accuracy_Heat level" not in metrics
    assert cold["value"] == pytest.approx((truth["Heat level"][ids] == "-1").mean())
    rare, common = (result["by"]["community"][name] for name in ("rare", "common"))
    gap = rare["metrics"]["share_concession_no"]["value"] - common["metrics"]["share_concession_no"]["value"]
    assert rare["difference"]["share_concession_no"]["value"] == pytest.approx(gap)

    out, links = tmp_path / "out", pd.read_parquet(scored / "links").set_index("id")
    assert "No model scored Heat level" in methods_paragraph(result)
    assert "&lt;b&gt;at all" in (out / "report.html").read_text()
    table = {row["Links that"]: row for row in read_sheet(out / "tables" / "shares.csv")}
    assert float(table["concession: yes"]["Corrected"]) == pytest.approx(100 * fixed["value"], abs=1e-3)
    assert table["Heat level: 0"]["Model alone"] == ""
    assert {row["id"] for row in training_rows(out)} == set(ids)
    for row in training_rows(out):
        assert row["quotation_span"] == links.loc[row["id"], ["parent_start", "parent_end"]].tolist()
        assert (row["codes"], row["codebook"]) == (true_codes(row["id"]), Codebook.read(book).digest)
        assert not row.keys() & {"scope", "stance", "labeller"}


def test_with_no_model_of_codes_the_draws_codebook_gives_shares_from_the_labels(audit, book, tmp_path):
    plain = write_scored(tmp_path / "plain")
    argray.audit(plain, codebook=book, sample=20, out=tmp_path / "out")
    rows = coded(read_sheet(tmp_path / "out" / "sample.csv"))
    result = audit(rows, folder=plain, codebook=None, by="community", report=True)
    assert (result["model_shares"], result["confusion"], result["metrics"]) == (
        {},
        {},
        result["labels_alone"],
    )
    assert "prediction-powered" not in methods_paragraph(result)


def test_answers_are_read_as_a_spreadsheet_saves_them_and_blanks_stay_blank(audit, rows, tmp_path):
    typed = [(" YES", "-1.0"), ("No.", "'-1"), ("", "1,0"), ("no", "")]
    sheet = [
        {"ID": row["id"], "Concession": a, "heat_level": b} for row, (a, b) in zip(rows, typed, strict=False)
    ]
    result = audit(sheet)
    assert result["labelled"] == {"code_concession": 3, "code_Heat level": 3}
    assert any("concession is blank in 1 of 4" in warning for warning in result["warnings"])
    found = {row["id"]: list(row["codes"].values()) for row in training_rows(tmp_path / "out")}
    assert [found[row["id"][1:]] for row in rows[:4]] == [["yes", "-1"], ["no", "-1"], ["1"], ["no"]]


def test_a_row_with_no_target_is_never_trained_on_as_answering_nothing(audit, rows, tmp_path):
    path = locate(tmp_path / "out" / "labels.jsonl.gz")
    audit(coded(filled(rows[:20])))
    assert len(read_rows(path)) == 20
    audit(coded(filled(rows[:19]) + rows[19:20]))
    assert len(read_rows(path)) == len(stances.read_rows(path)) == 19
    assert [len(read_benchmark(str(path), tested=task).rows) for task in ("pairs", "codes")] == [19, 20]
    audit(coded(rows[:20]))
    with pytest.raises(argray.UserError, match="no row has a target"):
        read_rows(path)


def test_two_people_who_nearly_agree_on_an_easy_code_stay_two(audit, rows):
    first = [{"id": row["id"], "concession": "no" if n else "yes"} for n, row in enumerate(rows[:40])]
    result = audit(first, [*first[:-1], first[-1] | {"concession": "yes"}])
    found = result["agreement"][0]["on"]["code_concession"]
    assert (found["same"]["value"], found["kappa"]["value"]) == pytest.approx((39 / 40, 0.655), abs=1e-3)
    assert "two labellers was 0.66 on concession" in methods_paragraph(result)
    assert audit(first, first[:30])["agreement"] == []


def test_a_persons_saves_of_different_codes_add_up(audit, rows):
    saves = by("me", rows[:10], concession="yes"), by("me", rows[:9], **{"Heat level": "0"})
    assert audit(*saves)["labelled"] == {"code_concession": 10, "code_Heat level": 9}


def test_a_models_labels_are_compared_with_a_persons_and_never_merged(audit, rows, tmp_path):
    out, person, model = tmp_path / "out", coded(rows[:30]), by("model:Big-1", coded(rows[:60]))
    model[0]["Heat level"] = "0" if model[0]["Heat level"] == "1" else "1"
    both = audit(model, person, report=True)
    assert (both["n"], [one["corrects"] for one in both["labellers"]]) == (30, [False, True])
    assert both["agreement"][0]["on"]["code_Heat level"]["same"]["value"] == pytest.approx(29 / 30)
    assert "kappa between a person and the language model Big-1" in methods_paragraph(both)
    assert {row["Labels by"] for row in read_sheet(out / "tables" / "shares.csv")} == {"person"}
    assert [row.get("labeller") for row in training_rows(out)] == [None] * 30

    alone = audit(model, report=True)
    assert "labelled by the language model Big-1" in methods_paragraph(alone)
    assert {row["Labels by"] for row in read_sheet(out / "tables" / "shares.csv")} == {"model:Big-1"}
    assert [row["labeller"] for row in training_rows(out)] == ["model:Big-1"] * 60
    assert audit(person)["metrics"] == both["metrics"]
    with pytest.raises(argray.UserError, match="by a person, and that of line 2 by the model Big-1"):
        audit(model[:3] + person[3:])


def test_links_that_trained_the_model_of_codes_are_left_out_and_their_threads_are_not(
    audit, rows, scored, tmp_path
):
    folder, ids = shutil.copytree(scored, tmp_path / "scored"), [row["id"][1:] for row in rows[:150]]
    threads = frozenset(digest_value(link.split("/")[0]) for link in ids)
    seen = Seen("thread", threads, links=frozenset(map(digest_value, ids)))
    write_json(locate(folder / SCORED_WITH), {"h": {"builtin": False, "records": [seen.to_json()]}})
    summary = read_json(path := locate(folder / "summary.json"))
    write_json(path, summary | {"provenance": {"models": {"codes": {"name": "gone", "hash": "h"}}}})
    result = audit(coded(rows), folder=folder)
    assert (result["n"], result["links"], result["left_out"]["labels"]) == (50, 450, 150)
    assert sum(map(sum, result["confusion"]["code_concession"]["counts"])) == 50


def test_what_does_not_fit_the_codebook_is_refused(audit, rows, scored, tmp_path):
    def refused(cause, sheet, **settings):
        with pytest.raises(argray.UserError, match=cause):
            audit(sheet, **settings)

    good, other = coded(rows[:5]), tmp_path / "other.yaml"
    bare = [{name: row[name] for name in ("id", "concession")} for row in good]
    refused("line 3: concession 'maybe': expected yes, no", [bare[0], bare[1] | {"concession": "maybe"}])
    refused("no row has an answer under concession or Heat level", rows[:5])
    refused("To read its codes, give --codebook", good, codebook=None)
    other.write_text(CODEBOOK.replace("a part", "all"))
    refused("line 2: it was labelled by another codebook", good, codebook=other)
    assert "has no column Heat level" in audit(bare, codebook=other)["warnings"][-1]
    other.write_text(CODEBOOK.replace("yes:", "some:"))
    refused("scored with another codebook", by("", bare, concession="no"), codebook=other)
    (shutil.copytree(scored, tmp_path / "part") / "codes" / "0.parquet").unlink()
    refused("has no concession for 300 links", good, folder=tmp_path / "part")


def test_an_edited_sheet_without_the_codes_is_neither_kept_for_them_nor_lost(scored, book, tmp_path):
    argray.audit(scored, sample=5, out=tmp_path)
    write_sheet(tmp_path / "sample.csv", filled(read_sheet(tmp_path / "sample.csv")))
    with pytest.raises(argray.UserError, match="has been edited"):
        argray.audit(scored, sample=5, codebook=book, out=tmp_path)
