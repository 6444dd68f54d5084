import gzip
import json
import os
import re

import pandas as pd
import pytest

import argray
from argray.commands import ingest
from argray.corpus.preview import preview
from argray.corpus.settings import CorpusSettings
from argray.corpus.store import catalogue, ingestion, reading, regroup
from argray.corpus.store.catalogue import open_corpus
from argray.files import locate, write_json
from tests.corpus.forum import FORUM, Read, as_rows, assert_holds, comment, post, write_csv, write_lines

COUNTS = ("read", "kept", "dropped", "noted")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def small_ranges(monkeypatch):
    monkeypatch.setattr(ingestion, "_RANGE_RECORDS", (20, 20))
    monkeypatch.setattr(ingestion, "_SHARD_MESSAGES", (5, 5))


def forum(threads=8):
    return [
        item
        for n in range(threads)
        for item in [
            post(f"p{n}"),
            *(
                comment(f"c{n}x{k}", f"t1_c{n}x{k // 2}" if k else f"t3_p{n}", thread=f"t3_p{n}")
                for k in range(6)
            ),
        ]
    ]


def test_the_table_and_the_summary(tmp_path, out):
    dump = write_lines(tmp_path / "dump", FORUM)
    summary = argray.ingest(dump, out=out)
    assert summary == json.loads((out / "summary.json").read_text())
    assert [summary[name] for name in COUNTS] == [8, 6, {"bot": 1, "deleted": 1}, {"missing_parents": 1}]
    assert str(pd.read_parquet(out / "messages")["created"].dt.tz) == "UTC"
    assert_holds(out, Read(dump))
    assert not (out / "_work" / "scratch").exists()


@pytest.mark.slow
def test_on_ray_with_any_number_of_workers(tmp_path, out, ray_cluster, small_ranges, monkeypatch):
    monkeypatch.setattr(ingest, "SMALL_BYTES", 0)
    monkeypatch.setattr(ingest, "SMALL_RECORDS", 0)
    files = [write_lines(tmp_path / f"part{n}", forum()[n::2]) for n in range(2)]
    argray.ingest(files, out=out, workers=2)
    names = [shard.name for shard in assert_holds(out, Read(*files))]
    monkeypatch.setattr(ingest, "SMALL_BYTES", 1 << 30)
    monkeypatch.setattr(ingest, "SMALL_RECORDS", 1000)
    argray.ingest(files, out=tmp_path / "alone", workers=1)
    assert [shard.name for shard in open_corpus(locate(tmp_path / "alone")).shards] == names


def test_a_large_thread_is_shared_among_shards(tmp_path, out):
    dump = write_lines(tmp_path / "dump", [post(), *(comment(f"c{n}") for n in range(4100))])
    argray.ingest(dump, out=out)
    assert [shard.comments for shard in assert_holds(out, Read(dump))] == [1999, 1999, 102]


def test_month_by_month(tmp_path, out, small_ranges):
    items = forum()
    months = [items[2::3], items[0::3] + items[2:9:3], items[1::3]]  # replies come before and after parents
    files = []
    for number, month in enumerate(months):
        files.append(write_lines(tmp_path / f"month{number}", month))
        summary, expected = argray.ingest(files, out=out), Read(*files)
        assert_holds(out, expected)
        assert [summary[name] for name in COUNTS] == [expected.counts[name] for name in COUNTS]
    assert (summary["dropped"], summary["noted"]) == ({"duplicate": 3}, {})


def test_threads_follow_parents_into_earlier_additions_and_through_deleted_rows(tmp_path, out):
    rows = [row | {"thread_id": ""} for row in as_rows(FORUM)]
    rows.append(rows[2] | {"id": "late", "parent_id": "t1_b"})
    files = [write_csv(tmp_path / "a.csv", rows[:4]), write_csv(tmp_path / "b.csv", rows[4:])]
    argray.ingest(files[:1], out=out)
    argray.ingest(files, out=out)
    assert_holds(out, Read(*files))


def test_threads_are_found_across_the_batches_of_a_table(tmp_path, out, monkeypatch):
    monkeypatch.setattr(regroup, "_BATCH_BYTES", 4000)
    rows = [row | {"thread_id": row["thread_id"] * (n % 5 == 0)} for n, row in enumerate(as_rows(forum()))]
    argray.ingest(write_csv(tmp_path / "some.csv", rows[::-1]), out=out)
    assert_holds(out, Read(write_csv(tmp_path / "all.csv", as_rows(forum()))))


def test_a_changed_or_removed_input_is_refused_and_a_moved_one_is_not(tmp_path, out):
    one, two = write_lines(tmp_path / "one", FORUM[:4]), write_lines(tmp_path / "two", FORUM[4:])
    argray.ingest([one, two], out=out)
    with pytest.raises(argray.UserError, match="two, which is no longer an input"):
        argray.ingest(one, out=out)
    os.utime(one, (1, 1))
    moved = two.rename(tmp_path / "moved")
    assert argray.ingest([one, moved], out=out)["read"] == 8
    one.write_text(one.read_text().replace("Cats", "Rats"))
    with pytest.raises(argray.UserError, match="one, which has changed"):
        argray.ingest([one, moved], out=out)


def test_a_mended_download_goes_on_in_the_same_folder(tmp_path, out, monkeypatch):
    good = write_lines(tmp_path / "good", [*FORUM, post("long", padding="x" * 20_000)])
    packed = gzip.compress(
        "\n".join(json.dumps(comment(f"c{n}", padding="x" * 300)) for n in range(1500)).encode()
    )
    (tmp_path / "cut.gz").write_bytes(packed[:-5])
    with pytest.raises(argray.UserError, match=r"cut\.gz is truncated"):
        argray.ingest([good, tmp_path / "cut.gz"], out=out)
    (tmp_path / "cut.gz").write_bytes(packed)
    read, real = [], reading.read_records
    monkeypatch.setattr(
        reading, "read_records", lambda path, *rest: read.append(path.name) or real(path, *rest)
    )
    assert argray.ingest([good, tmp_path / "cut.gz"], out=out)["read"] == 1509
    assert read == ["cut.gz"]


def test_a_filter_that_left_nothing_can_be_put_right(tmp_path, out):
    dump = write_lines(tmp_path / "dump", [post(subreddit="cats")])
    with pytest.raises(argray.UserError, match=r"no messages .* 1 other subreddit"):
        argray.ingest(dump, out=out, subreddit="cast")
    assert argray.ingest(dump, out=out, subreddit="cats")["kept"] == 1


def test_an_ingested_folder_is_an_input_and_is_not_cleaned_again(tmp_path, out):
    one = write_lines(tmp_path / "one", [*FORUM[:2], comment("z", text=r"\*stars\* stay")])
    two = write_lines(tmp_path / "two", FORUM[2:])
    argray.ingest(one, out=tmp_path / "first")
    argray.ingest([tmp_path / "first", two], out=out)
    assert_holds(out, Read(one, two))
    with pytest.raises(argray.UserError, match="both an input and --out"):
        argray.ingest(out, out=out)
    write_json(catalogue.rounds(locate(out)) / "plan.json", "")
    with pytest.raises(argray.UserError, match="has not finished"):
        argray.ingest(out, out=tmp_path / "third")


def test_a_warning_where_nothing_can_be_linked(tmp_path, out, capsys):
    argray.ingest(write_lines(tmp_path / "comments", [comment("a")]), out=out)
    assert "nothing can be linked" in capsys.readouterr().err


def test_out_inside_the_input_folder(tmp_path, out):
    write_lines(tmp_path / "dump", FORUM)
    assert [argray.ingest(tmp_path, out=out)["read"] for _ in range(2)] == [8, 8]


def test_a_real_dump(real_data, out):
    summary = argray.ingest(real_data / "cmv" / "dev", out=out)
    assert (summary["read"], summary["kept"]) == (804, 799)
    assert not pd.read_parquet(out / "messages")["text"].str.contains("&gt;|Happy CMVing").any()


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (
            "1,,A\n2,1,\n3,1,\n4,1,\n5,1,B\n",
            r"most rows were dropped \(3 of 5\): 3 have no words.*--text-column",
        ),
        (
            "1,,A\n2,m1,B\n3,m2,C\n",
            "nothing can be linked: 2 replies have a parent that is not.*--parent-column",
        ),
        ("1,,A\n2,,B\n3,,C\n4,,D\n5,4,E\n", "only 1 of 5 messages can be linked.*--thread-column"),
        ("1,1,A\n2,2,B\n", "nothing can be linked: 2 are their own parents"),
    ],
    ids=range(4),
)
def test_a_run_that_comes_to_little_says_why_and_what_to_try(tmp_path, out, capsys, text, advice):
    (tmp_path / "a.csv").write_text(f"id,parent_id,text\n{text}")
    (warning,) = argray.ingest(tmp_path / "a.csv", out=out)["warnings"]
    assert re.match(advice, warning) and warning in capsys.readouterr().err
    assert f"Warning: {warning}" in preview(CorpusSettings(inputs=[tmp_path / "a.csv"])).describe()


def test_ids_that_clash_leave_the_folder_free_for_the_right_flag(tmp_path, out):
    (tmp_path / "a.csv").write_text("page,id,parent_id,text\ns,1,,A\ns,2,1,B\nt,1,,C\nt,2,1,D\n")
    with pytest.raises(argray.UserError, match=r"a\.csv: the id 1 stands for different messages"):
        argray.ingest(tmp_path / "a.csv", out=out)
    assert argray.ingest(tmp_path / "a.csv", out=out, thread_column="page")["kept"] == 4


def test_each_files_markup_is_stated_and_an_added_file_may_bring_its_own_settings(tmp_path, out):
    one, two = tmp_path / "one.csv", tmp_path / "two.csv"
    one.write_text("id,parent_id,text\n1,,[b]A[/b]\n")
    two.write_text("id,parent_id,words\n2,1,<p>B</p>\n")
    assert "one.csv: table in bbcode" in preview(CorpusSettings(inputs=[one])).describe()[0]
    assert argray.ingest(one, out=tmp_path / "plain", markup="plain")["inputs"][0]["markup"] == "plain"
    assert list(pd.read_parquet(tmp_path / "plain/messages").text) == ["[b]A[/b]"]
    argray.ingest(one, out=out)
    (config := tmp_path / "my.yaml").write_text("per-file:\n  - file: two.csv\n    text-column: words\n")
    inputs = argray.ingest([one, two], out=out, config=config)["inputs"]
    assert [(each["markup"], each["columns"]["text"]) for each in inputs] == [
        ("bbcode", "text"),
        ("html", "words"),
    ]
    assert list(pd.read_parquet(out / "messages").text) == ["A", "B"]
    with pytest.raises(argray.UserError, match=r"two\.csv, which now has other --per-file settings"):
        argray.ingest(
            [one, two], out=out, per_file={"file": "two.csv", "text_column": "words", "markup": "plain"}
        )


def test_a_flat_thread_goes_on_in_a_later_input(tmp_path, out):
    said = "The fares pay for a third of a big network."
    (tmp_path / "a.csv").write_text(f"id,thread_id,text\n1,t,A\n2,t,{said}\n")
    argray.ingest(tmp_path / "a.csv", out=out)
    (tmp_path / "b.csv").write_text(f'id,thread_id,text\n3,t,"> {said}\n\nC"\n4,t,D\n')
    argray.ingest(tmp_path / "*.csv", out=out)
    assert_holds(out, expected := Read(tmp_path / "*.csv"))
    assert expected.pairs == [("1", "2"), ("1", "4"), ("2", "3")]
