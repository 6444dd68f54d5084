"""What an audit must not take for good labels, and what it costs on a huge exchange or a damaged folder."""

import gzip
import json
import shutil

import pyarrow as pa
import pytest

import argray
from argray.audit.same_text import shows
from argray.corpus.messages import Message, to_table
from argray.corpus.text.sentences import all_sentence_spans, paragraph_spans
from argray.files import FORMAT_VERSION, locate, write_json, write_table
from argray.report.methods import methods_paragraph
from argray.tasks.pairs.benchmarks.links import UnquotedBenchmark
from argray.tasks.pairs.data.reading import read_rows
from argray.training.seen import SCORED_WITH, Seen
from tests.audit.corpus import filled, read_sheet, write_scored, write_sheet

RUSSIAN = ("Трамваи должны быть бесплатными. Так будет меньше машин.", "Нет, это разорит город за один год.")
OTHER = ("Кошки умнее собак во всём. Они сами открывают двери.", "Моя собака тоже умеет открывать их.")


def write_exchange(folder, parent, reply):
    """Write a scored folder of one thread, whose ids are numbers."""
    out, spans, paragraphs = locate(folder), all_sentence_spans(parent), paragraph_spans(reply)
    messages = [
        Message("1", "1", None, "post", None, None, "", parent),
        Message("2", "1", "1", "comment", None, None, "", reply),
    ]
    shared = {"thread_id": "1", "comment_id": "2", "parent_id": "1", "parent_kind": "post", "source": "none"}
    shared |= {"parent_start": spans[1][0], "parent_end": spans[1][1], "scope": "message", "confidence": 0.5}
    shared |= {"stance": "agree", "p_agree": 0.8, "p_disagree": 0.1}
    links = [shared | {"id": f"1/2@{a}", "reply_start": a, "reply_end": b} for a, b in paragraphs]
    sentences = [{"thread_id": "1", "message_id": "1", "start": a, "end": b} for a, b in spans]
    write_table(out / "messages" / "0.parquet", to_table(messages))
    write_table(out / "links" / "0.parquet", pa.Table.from_pylist(links))
    write_table(out / "sentences" / "0.parquet", pa.Table.from_pylist(sentences))
    summary = {"format_version": FORMAT_VERSION, "read": 2, "kept": 2, "dropped": {}, "noted": {}}
    summary |= {"inputs": [], "hashes": {}, "sample": False, "sentences": len(spans), "stance": {}}
    summary |= {"comments_linked": 1, "links": {"quote": 0, "model": 0, "none": len(links)}}
    write_json(out / "summary.json", summary)
    return folder


def drawn(scored, out, **settings):
    argray.audit(scored, out=out, **settings)
    return read_sheet(out / "sample.csv")


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    return write_scored(tmp_path_factory.mktemp("scored"))


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("argray.commands.audit.write_audit_report", lambda out, result: None)


@pytest.mark.parametrize("kept", [("parent", "reply", "check"), ("reply",), ("parent",), ("check",), ()])
def test_another_corpus_with_the_same_ids_refuses_the_sheet(kept, tmp_path, no_report):
    own, other = write_exchange(tmp_path / "a", *RUSSIAN), write_exchange(tmp_path / "b", *OTHER)
    (row,) = drawn(own, tmp_path / "out")
    row = {name: row[name][:20] for name in ("id", *kept)} | {"target": "1", "stance": "agree"}
    sheet = write_sheet(tmp_path / "f.csv", [row], encoding="cp1251")
    assert argray.audit(own, labels=sheet, out=tmp_path / "out", encoding="cp1251")["n"] == 1
    for out in ("out", "fresh"):
        with pytest.raises(argray.UserError, match=r"f\.csv.*(another corpus|other corpora)"):
            argray.audit(other, labels=sheet, out=tmp_path / out, encoding="cp1251")


@pytest.mark.parametrize(
    ("cell", "text", "verdict"),
    [
        ("电车应该对所有人免费因为这样更好", "电车应该对所有人免费因为这样更好", True),
        ("猫比狗聪明得多因为它们会开门的", "电车应该对所有人免费因为这样更好", False),
        ("No way.", "Yes, exactly.", False),
        ("Trams should be fr…", "Trams should be free for everyone.", True),
        ("???, ???", "Нет, это разорит город.", None),
        ("The cafÃ© is â€œclosedâ€", "The café is “closed”", True),
        ("02-Jan", "1/2", None),
    ],
)
def test_a_cell_is_compared_in_any_script_and_however_it_was_saved(cell, text, verdict):
    assert shows(cell, text) is verdict


def test_saves_by_one_person_are_one_labeller(scored, tmp_path, no_report):
    rows = filled(drawn(scored, tmp_path, sample=60))

    def audited(*saves):
        sheets = [write_sheet(tmp_path / f"{number}.csv", save) for number, save in enumerate(saves)]
        return argray.audit(scored, labels=sheets, out=tmp_path)

    def signed(save, name):
        return [row | {"labeller": name} for row in save]

    alone, slip = audited(rows), [rows[0] | {"target": "7"}, *rows[1:40]]
    revised = [row | {"target": "7"} for row in rows[:40]]
    for saves in ((rows, rows), (slip, rows), (rows, slip), (signed(revised, "a"), signed(rows, "a"))):
        result = audited(*saves)
        assert (result["agreement"], result["metrics"]) == ([], alone["metrics"])
        assert "one person" in result["warnings"][0]
    (pair,) = audited(signed(rows[:10], "a"), signed(rows, "b"))["agreement"]
    assert pair["on"]["stance"]["kappa"]["value"] == 1


@pytest.mark.parametrize(("target", "accuracy"), [("2", 1), ("1", 0), ("whole", 1)])
def test_with_no_main_the_mark_is_that_of_evaluate(target, accuracy, tmp_path, no_report):
    corpus = write_exchange(tmp_path / "a", "I ride trams. They should be free.", "No, they should not.")
    rows = [row | {"target": target, "stance": "agree"} for row in drawn(corpus, tmp_path)]
    result = argray.audit(corpus, labels=write_sheet(tmp_path / "f.csv", rows), out=tmp_path)
    said = {"parent_start": 14, "scope": "message", "confidence": 0.5, "probability": 0.5}
    marks = UnquotedBenchmark(read_rows(locate(tmp_path / "labels.jsonl.gz"))).marks([said])
    assert result["metrics"]["link_accuracy"]["value"] == marks[0, 0] == accuracy
    assert "one thread" in methods_paragraph(result) and "jackknife" not in methods_paragraph(result)


def test_labels_that_trained_the_model_are_left_out(scored, tmp_path, capsys):
    rows = filled(drawn(scored, tmp_path / "first", sample=80))
    (folder := tmp_path / "my files").mkdir()
    spent, more = write_sheet(folder / "spent.csv", rows[:20]), write_sheet(folder / "more.csv", rows)
    argray.audit(scored, labels=spent, out=tmp_path / "first")
    record = Seen.of("thread", training := read_rows(locate(tmp_path / "first" / "labels.jsonl.gz")))
    again = shutil.copytree(scored, tmp_path / "again")
    model = {"name": str(tmp_path / "gone"), "hash": "0123", "trained_on": ["labels.jsonl.gz"]}
    made = {"argray": "9", "date": "2031", "models": {"pairs": model}}
    summary = json.loads((again / "summary.json").read_text()) | {"provenance": made}
    write_json(locate(again / "summary.json"), summary)
    write_json(locate(again / SCORED_WITH), {"0123": {"builtin": False, "records": [record.to_json()]}})

    with pytest.raises(argray.UserError, match="all 20 labels are of links that the model"):
        argray.audit(again, labels=spent, out=tmp_path / "second")
    assert [row["id"] for row in drawn(again, tmp_path / "second", sample=60)] == [r["id"] for r in rows[20:]]
    half = write_sheet(tmp_path / "more.csv", [row | {"target": "", "stance": "agree"} for row in rows])
    result = argray.audit(again, labels=[more, half], out=tmp_path / "second")
    threads = {row.thread for row in training}
    flattered = sum(row["id"][1:].partition("/")[0] in threads for row in rows[20:])
    assert (result["n"], result["links"], result["left_out"]["labels"]) == (60, 580, 20)
    assert 0 < result["left_out"]["rows"] == flattered
    assert sum(map(sum, result["confusion"]["scope"]["counts"])) == 60 - flattered
    assert f"accuracy: {flattered} labels" in capsys.readouterr().err
    assert f"leaves out {flattered} labels" in (tmp_path / "second" / "report.html").read_text()
    for file in (tmp_path / "second").rglob("*.*"):
        if file.suffix in (".html", ".csv", ".tex", ".svg"):
            assert tmp_path.name not in file.read_text() and "my files" not in file.read_text()


def test_ten_times_the_exchange_takes_at_most_ten_times_the_room(tmp_path):
    sizes = []
    for count in (20, 200, 2000):
        parent = " ".join(f"Point {number:04} of the post is plain to anyone." for number in range(count))
        reply = "\n\n".join(f"Answer {number:04} is not plain to me at all." for number in range(count))
        rows = drawn(write_exchange(tmp_path / f"{count}", parent, reply), out := tmp_path / f"out{count}")
        sizes.append([(out / name).stat().st_size for name in ("audit.html", "sample.csv")])
    small, middle, large = sizes
    assert all(b <= 10 * a and c <= 10 * b for a, b, c in zip(small, middle, large, strict=True))
    assert "Point 1999" in (out / "audit.html").read_text() and rows[0]["id"] in rows[-1]["parent"]


@pytest.mark.slow
def test_each_damaged_file_is_made_again_or_named(scored, tmp_path, no_report):
    out, draw = tmp_path / "out", {"sample": 12, "seed": 3}
    sheet = write_sheet(tmp_path / "f.csv", filled(drawn(scored, out, **draw)))
    expected = argray.audit(scored, labels=sheet, out=out)
    files = {file: file.read_bytes() for file in out.rglob("*.*") if file.is_file()}
    for file, content in files.items():
        for damaged in (content[: len(content) // 2], bytes(len(content)), None):
            file.unlink() if damaged is None else file.write_bytes(damaged)
            if file.name == "summary.json":
                with pytest.raises(argray.UserError, match=r"summary\.json is .* drew the sample again"):
                    argray.audit(scored, labels=sheet, out=out)
            if file.name in ("summary.json", "sample.csv", "audit.html", "sheets.json"):
                argray.audit(scored, out=out, **draw)
            result = argray.audit(scored, labels=sheet, out=out)
            assert (result["metrics"], result["draw"]) == (expected["metrics"], expected["draw"])
            assert all(
                (out / name).read_bytes() == files[out / name] for name in ("sample.csv", "audit.html")
            )
            assert gzip.decompress((out / "labels.jsonl.gz").read_bytes()).count(b"\n") == 12
