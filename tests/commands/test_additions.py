"""Inputs added in any order, kills and damaged files all end in the rows of a single run."""

import itertools
import shutil

import pandas as pd
import pytest

import argray
from argray import files as stored_files
from argray.corpus.store import catalogue, ingestion, reading, regroup
from tests.corpus.forum import Read, assert_holds, comment, post, rows, write_files, write_lines

CLAIM, ANSWER = (
    "Collecting the fares costs more than it brings in.",
    "Small towns have hardly any passengers.",
)
FLAT = "id thread_id author created text"


def mail(number, parent, text, sender=None):
    above = f"In-Reply-To: <m{parent}@x>\n" if parent else ""
    headers = f"From: {sender or f'u{number}'}@x.org\nDate: {number} Jan 2024 00:00 +0000\nSubject: Buses\n"
    return f"From x Mon Jan  1 00:00:00 2024\n{headers}Message-ID: <m{number}@x>\n{above}\n{text}\n\n"


def flat(names):
    table = [
        ("1", "t", "ann", "2024-01-01", CLAIM),
        ("2", "t", "bob", "2024-01-02", ANSWER),
        ("3", "t", "cy", "2024-02-01", f"[quote=bob]{ANSWER}[/quote]London makes a profit."),
        ("4", "t", "di", "2024-02-02", "Buses should be free."),
    ]
    found = [{name: row[name] for name in names.split()} for row in rows(FLAT, *table)]
    return {"a.csv": found[:2], "b.csv": found[2:]}


MONTHS = {
    "mail": {
        "a.mbox": mail(1, None, CLAIM) + mail(2, 1, ANSWER),
        "b.mbox": mail(3, 2, f"> {ANSWER}\n\nLondon makes a profit.") + mail(4, 3, "That is false."),
    },
    "flat": flat(FLAT),
    "no ids": flat(FLAT.removeprefix("id ")),
    "reddit": {
        "a.jsonl": [
            post(text=CLAIM),
            comment("a", text="[deleted]"),
            post("q"),
            comment("e", "t3_q", thread="t3_q"),
        ],
        "b.jsonl": [comment("a", text=f"{CLAIM}\n\nNot here."), comment("b", "t1_a", ANSWER)],
    },
}


def tables(out):
    found = {}
    for name in ("messages", "sentences", "links", "comments", "embeddings"):
        if (out / name).exists():
            table = pd.read_parquet(out / name)
            found[name] = table.sort_values(
                table.columns[0] if name == "embeddings" else "id", ignore_index=True
            )
    return found


def assert_same(out, expected):
    found = tables(out)
    assert found.keys() == expected.keys()
    for name, table in found.items():
        pd.testing.assert_frame_equal(table, expected[name], atol=1e-3 if name == "embeddings" else 1e-4)


@pytest.mark.parametrize("first", ["a.*", "b.*"])
@pytest.mark.parametrize("kind", MONTHS)
def test_months_in_either_order_give_the_messages_of_a_single_run(tmp_path, kind, first):
    folder, out = write_files(tmp_path / "in", MONTHS[kind]), tmp_path / "out"
    argray.ingest(folder / first, out=out)
    argray.ingest(out, out=tmp_path / "copy")
    summary, expected = argray.ingest(folder, out=out), Read(folder)
    assert_holds(out, expected)
    assert [summary[name] for name in ("read", "dropped", "noted")] == [
        expected.counts[name] for name in ("read", "dropped", "noted")
    ]
    argray.ingest(out, out=tmp_path / "copy")
    assert_holds(tmp_path / "copy", expected)


def test_only_the_threads_that_an_input_changes_are_scored_again(tmp_path):
    early = write_lines(tmp_path / "early", [post(text=CLAIM), comment("a", text="[deleted]")])
    others = [
        post("q", text=ANSWER),
        comment("d", "t3_q", thread="t3_q"),
        comment("e", "t1_d", thread="t3_q"),
    ]
    late = write_lines(tmp_path / "late", [*MONTHS["reddit"]["b.jsonl"], *others])
    latest = write_lines(tmp_path / "latest", [comment("f", "t1_e", thread="t3_q")])
    settings = {"pairs": "builtin-fast", "index": True}
    argray.score(late, out=(out := tmp_path / "out"), **settings)
    for inputs, comments in (([late, early], 2), ([late, early, latest], 1)):
        before = {path: path.stat().st_mtime_ns for path in (out / "links").iterdir()}
        argray.score(inputs, out=out, **settings)
        new = [pd.read_parquet(path) for path in (out / "links").iterdir() if path not in before]
        assert len({name for table in new for name in table.comment_id} - {"t1_d", "t1_e"}) == comments
    argray.score(inputs, out=tmp_path / "whole", **settings)
    assert_same(out, tables(tmp_path / "whole"))


def test_a_kill_before_any_write_loses_and_doubles_nothing(tmp_path, monkeypatch):
    folder = write_files(tmp_path / "in", MONTHS["mail"])
    expected, writes, write = Read(folder), itertools.count(), stored_files.write_bytes

    def write_or_die(*given):
        if next(writes) == fatal:
            raise KeyboardInterrupt
        write(*given)

    for module in (stored_files, catalogue, regroup):
        monkeypatch.setattr(module, "write_bytes", write_or_die)
    for fatal in itertools.count():
        out, writes = tmp_path / f"out{fatal}", itertools.count()
        try:
            argray.ingest(folder / "b.mbox", out=out)
            argray.ingest(folder, out=out)
            break
        except KeyboardInterrupt:
            assert argray.ingest(folder, out=out)["read"] == 4
            assert_holds(out, expected)
    assert fatal > 20


def test_an_earlier_input_is_not_read_again(tmp_path, monkeypatch):
    folder, read, real = write_files(tmp_path / "in", MONTHS["flat"]), [], reading.read_records
    monkeypatch.setattr(
        reading, "read_records", lambda path, *rest: read.append(path.name) or real(path, *rest)
    )
    for inputs in (folder / "b.csv", folder):
        argray.ingest(inputs, out=tmp_path / "out")
    assert read == ["b.csv", "a.csv"]


@pytest.mark.parametrize("kind", ["flat", "no ids"])
def test_a_date_filter_makes_no_reply_the_post(tmp_path, kind):
    folder = write_files(tmp_path, MONTHS[kind])
    whole, later = Read(folder), Read(folder, since="2024-02-01")
    assert [(m.id, m.kind, m.parent_id) for m in later.messages] == [
        (m.id, "comment", m.parent_id) for m in whole.messages if m.created.month == 2
    ]
    assert (later.dropped, later.noted) == ({"outside_dates": 2}, {"missing_parents": 2})


@pytest.mark.parametrize(
    "other",
    [("2", "1", "t", "di", "Trams would be better."), ("3", "2", "t", "di", "I do not agree with you.")],
)
def test_two_messages_with_one_id_are_refused_by_every_route(tmp_path, other):
    names = "id parent_id thread_id author text"
    first = rows(
        names, ("1", "", "t", "ann", CLAIM), ("2", "1", "t", "bob", ANSWER), ("3", "1", "t", "cy", "I agree.")
    )
    folder = write_files(tmp_path / "in", {"a.csv": first, "b.csv": rows(names, other)})
    argray.ingest(folder / "a.csv", out=(out := tmp_path / "out"))
    for inputs, place in ((folder, out), (folder, "whole"), ([out, folder / "b.csv"], "from the corpus")):
        with pytest.raises(argray.UserError, match=f"the id {other[0]} stands for different messages"):
            argray.ingest(inputs, out=tmp_path / place)
    assert_holds(out, Read(folder / "a.csv"))


def test_two_mails_with_one_message_id_are_both_kept(tmp_path):
    mails = mail(1, None, CLAIM) + mail(2, 1, ANSWER) + mail(2, 1, "London makes a profit.", "other")
    assert Read(write_files(tmp_path, {"a.mbox": mails})).answers() == {"Small": "Buses", "London": "Buses"}


def damage(path, how):
    content = path.read_bytes()
    third = len(content) // 3
    path.unlink()
    if how != "delete":
        path.write_bytes(content[:third] + (bytes(third) + content[2 * third :]) * (how == "zero"))


@pytest.mark.parametrize("how", ["cut", "zero", "delete"])
def test_every_damaged_file_of_a_scored_folder_is_made_again(tmp_path, how):
    folder, whole = write_files(tmp_path / "in", MONTHS["reddit"]), tmp_path / "whole"
    argray.score(folder, out=whole, pairs="builtin-fast")
    expected, out = tables(whole), tmp_path / "out"
    names = [path.relative_to(whole) for path in whole.rglob("*") if path.suffix in (".json", ".parquet")]
    assert len(names) >= 9
    for name in names:
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(whole, out)
        damage(out / name, how)
        if name.parts[0] in ("messages", "sentences", "links", "summary.json"):
            with pytest.raises(argray.UserError, match=f"{name} is (damaged|missing). Run its"):
                argray.audit(out, out=tmp_path / "audit")
        summary = argray.score(folder, out=out, pairs="builtin-fast")
        assert_same(out, expected)
        assert ("links" in summary["stage_seconds"]) == (name.parts[0] == "links")


@pytest.mark.parametrize("how", ["cut", "zero", "delete"])
def test_damage_after_a_kill_or_in_an_earlier_addition_is_mended_too(tmp_path, how, monkeypatch):
    monkeypatch.setattr(ingestion, "_RANGE_RECORDS", (2, 2))
    folder, whole = write_files(tmp_path / "in", MONTHS["reddit"]), tmp_path / "whole"
    for inputs in (folder / "a.jsonl", folder):
        argray.ingest(inputs, out=whole)
    (whole / "_work" / "checksums.json").unlink()
    for number, path in enumerate(sorted((whole / "messages").iterdir())):
        out = shutil.copytree(whole, tmp_path / str(number))
        for file in (out / "messages" / path.name, *out.rglob("*.records")):
            damage(file, how)
        argray.ingest(folder, out=out)
        assert_holds(out, Read(folder))
    assert number >= 1
