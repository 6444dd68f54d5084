import gzip
import json
from datetime import UTC, datetime

import pandas as pd
import pytest
from upath import UPath

from argray.corpus.read.inputs import find_inputs
from argray.corpus.settings import CorpusSettings
from argray.errors import UserError
from tests.corpus import forum
from tests.corpus.forum import FORUM, Read, as_rows, write_csv, write_lines, write_parquet

ROWS = as_rows(FORUM)
THREADLESS = [{name: value for name, value in row.items() if name != "thread_id"} for row in ROWS]
SAVERS = {
    "listings": lambda folder: forum.write_listings(folder, FORUM),
    "listings as lines": lambda folder: write_lines(
        folder / "a", [forum.as_listing(FORUM, FORUM[n]) for n in (0, 6)]
    ),
    "tan": lambda folder: forum.write_tan(folder / "a.jsonlist", FORUM),
    "convokit": lambda folder: forum.write_convokit(folder, FORUM),
    "early convokit": lambda folder: forum.write_convokit(folder, FORUM, "root", "reply_to", "user"),
    "csv": lambda folder: write_csv(folder / "a.csv", ROWS),
    "tsv": lambda folder: write_csv(folder / "a.tsv", ROWS, delimiter="\t"),
    "json lines": lambda folder: write_lines(folder / "a.jsonl", ROWS),
    "parquet": lambda folder: write_parquet(folder / "a.parquet", ROWS),
    "no thread column": lambda folder: write_csv(folder / "a.csv", THREADLESS[::-1]),
    "a dump as csv": lambda folder: write_csv(folder / "a.csv", FORUM),
}


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    return Read(write_lines(tmp_path_factory.mktemp("dump") / "dump", FORUM))


@pytest.mark.parametrize("name", SAVERS)
def test_the_same_threads_in_each_format(tmp_path, dump, name):
    found = Read(SAVERS[name](tmp_path))
    assert (found.messages, found.pairs, found.counts) == (dump.messages, dump.pairs, dump.counts)
    for path in [path for path in tmp_path.iterdir() if path.name != "conversations.json"]:
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert Read(tmp_path).messages == dump.messages


def test_folders_and_globs(tmp_path, dump):
    write_lines(tmp_path / "2024 [raw]" / "RS_a.jsonl", FORUM[:1])
    write_lines(tmp_path / "2024 [raw]" / "deeper" / "RC_a.jsonl", FORUM[1:])
    write_lines(tmp_path / "runs" / "messages" / "old.jsonl", [forum.post("old")])
    (tmp_path / "runs" / "run.json").write_text('{"format_version": 1, "command": "ingest", "settings": {}}')
    for name in ("README.md", "2024 [raw]/about.json", ".DS_Store"):
        (tmp_path / name).write_text("{}")
    (tmp_path / "loop").symlink_to(tmp_path)
    for address in tmp_path, tmp_path / "2024 [raw]", f"{tmp_path}/2024 [raw]/**/R[SC]_*", f"{tmp_path}/20*":
        assert Read(address, tmp_path / "2024 [raw]" / "RS_a.jsonl").counts == dump.counts
    other, results = find_inputs(CorpusSettings(inputs=[tmp_path])).skipped
    assert "about.json" in other and "runs holds a run's results" in results


@pytest.mark.parametrize(
    ("name", "message"), [("gone", "no such file"), ("*.zst", "no such file"), ("", "no forum file")]
)
def test_an_input_that_is_not_there(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        Read(tmp_path / name)


def test_a_link_to_a_file_with_no_ending(tmp_path, dump):
    (tmp_path / ".blob").write_bytes(gzip.compress(write_lines(tmp_path / ".plain", FORUM).read_bytes()))
    (tmp_path / "dump.gz").symlink_to(tmp_path / ".blob")
    assert Read(tmp_path, tmp_path / "dump.gz").counts == dump.counts


def test_a_storage_address(dump):
    write_lines(UPath("memory://forum/2024/dump.jsonl"), FORUM)
    for address in ("memory://forum", "memory://forum/*/*.jsonl", "memory://forum/2024/dump.jsonl"):
        assert Read(address).messages == dump.messages


def test_an_empty_file_beside_others(tmp_path, dump):
    files = write_lines(tmp_path / "quiet", []), write_lines(tmp_path / "busy", FORUM)
    assert Read(*files).messages == dump.messages


def test_a_forum_table_with_a_column_missing_is_not_passed_over(tmp_path):
    write_lines(tmp_path / "dump", FORUM)
    (tmp_path / "b.csv").write_text("id,reply_to,text\n1,,Hello\n")
    with pytest.raises(UserError, match=r"b\.csv, line 1: no column called parent_id.*--parent-column"):
        Read(tmp_path)


@pytest.mark.parametrize("save", [write_csv, write_lines, write_parquet])
def test_flags_name_other_columns(tmp_path, dump, save):
    flags = {"id": "No", "parent": "Answers", "thread": "Topic", "author": "By", "created": "At"}
    flags |= {"title": "Subject", "text": "Message Body"}
    path = save(tmp_path / "table", [dict(zip(flags.values(), row.values(), strict=True)) for row in ROWS])
    settings = {f"{name}_column": column for name, column in flags.items()}
    assert Read(path, **settings).messages == dump.messages
    with pytest.raises(UserError, match="called Writer"):
        Read(path, **settings | {"author_column": "Writer"})


def table(tmp_path, text, **settings):
    (tmp_path / "a.csv").write_text(text)
    return Read(tmp_path / "a.csv", **settings)


def test_ids_and_texts_stay_text(tmp_path):
    found = table(
        tmp_path, "id,parent_id,text\n007,,None\n12e345,007,N/A\n7,12e345,nan\nNone,7,x\n8,None,y\n"
    )
    assert [message.text for message in found.messages] == ["None", "N/A", "nan", "y", "x"]
    assert found.pairs == [("007", "12e345"), ("12e345", "7"), ("7", "None"), ("None", "8")]


@pytest.mark.parametrize("save", ["to_csv", "to_parquet", "to_json"])
def test_parents_that_pandas_made_floats(tmp_path, save):
    frame = pd.DataFrame({"id": [17, 18], "parent_id": [None, 17], "text": ["A.", "B."]})
    frame["created"] = pd.Timestamp("2024-02-01 10:00")
    options = {"orient": "records", "lines": True, "date_format": "iso"} if save == "to_json" else {}
    getattr(frame, save)(tmp_path / "table", **options)
    found = Read(tmp_path / "table")
    assert found.pairs == [("17", "18")]
    assert found.messages[0].created == datetime(2024, 2, 1, 10, tzinfo=UTC)


def test_reddit_parents_beside_bare_ids(tmp_path):
    assert table(tmp_path, "id,parent_id,text\np,,A\na,t3_p,B\nb,t1_a,C\n").pairs == [("a", "b"), ("p", "a")]


def test_ids_with_dots_are_not_taken_for_floats(tmp_path):
    assert table(tmp_path, "id,parent_id,text\n1.0,,A\n1.1,1.0,B\n").pairs == [("1.0", "1.1")]


@pytest.mark.parametrize("parent", ["1.23457E+17", "1.2345678901234568e+17", "123456789012345680.0"])
def test_long_ids_that_lost_digits(tmp_path, parent):
    with pytest.raises(UserError, match=r"line 3: parent_id .* lost its last digits"):
        table(tmp_path, f"id,parent_id,text\n123456789012345678,,A\n2,{parent},B\n")


@pytest.mark.parametrize("none", ["", "0", "-1", "NULL", "NA"])
def test_a_roots_parent_and_threads_from_parents(tmp_path, none):
    rows = f"1,{none},A,T\n2,1,B,T\n3,{none},C,U\n4,9,D,\n5,9,E,\n6,7,F,\n7,6,G,\n"
    found = table(tmp_path, "id,parent_id,text,title\n" + rows)
    assert [(each.thread_id, each.text) for each in found.messages] == [
        *[("1", "T\n\nA"), ("1", "B"), ("3", "U\n\nC")],
        *[("6", "F"), ("6", "G"), ("9", "D"), ("9", "E")],
    ]


@pytest.mark.parametrize(
    "time",
    [
        "1703514600",
        "1703514600000",
        "1.7035146E09",
        "1703514600,0",
        "20231225143000",
        "202312251430",
        "2023-12-25T15:30:00+01:00",
        "2023-12-25 14:30:00 UTC",
        "2023/12/25 14:30",
        "Mon Dec 25 2023 15:30:00 GMT+0100 (Central European Time)",
        "25.12.2023 14:30",
        "12/25/2023 2:30 PM",
        "Mon, 25 Dec 2023 14:30:00 GMT",
    ],
)
def test_times(tmp_path, time):
    (message,) = table(tmp_path, f"id;parent_id;text;created\n1;;A;{time}\n").messages
    assert message.created == datetime(2023, 12, 25, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "time",
    [
        *("01/02/2024", "14:30", "yesterday", "2024-02-01 10:00 XST", "1.7E+09", "45323.4", "20240201"),
        *("2024", "202401", "24-01-15", "2049011510", "240115103000", "15 Jan 69"),
    ],
)
def test_a_time_in_doubt_is_not_guessed(tmp_path, time):
    with pytest.raises(UserError, match=r"line 2: the time .*--date-format"):
        table(tmp_path, f"id,parent_id,text,created\n1,,A,{time}\n")


@pytest.mark.parametrize(
    ("time", "date_format", "created"),
    [
        ("01/02/2024", "%d/%m/%Y", datetime(2024, 2, 1, tzinfo=UTC)),
        ("20240201", "%Y%m%d", datetime(2024, 2, 1, tzinfo=UTC)),
        ("1706745600", "%d/%m/%Y", datetime(2024, 2, 1, tzinfo=UTC)),
        ("45323.4375", "days", datetime(2024, 2, 1, 10, 30, tzinfo=UTC)),
        ("43200", "seconds", datetime(1970, 1, 1, 12, tzinfo=UTC)),
        ("24-01-15", "%y-%m-%d", datetime(2024, 1, 15, tzinfo=UTC)),
        ("2024", "%Y", datetime(2024, 1, 1, tzinfo=UTC)),
        ("yesterday", "none", None),
    ],
)
def test_date_format(tmp_path, time, date_format, created):
    found = table(tmp_path, f"id,parent_id,text,created\n1,,A,{time}\n", date_format=date_format)
    assert found.messages[0].created == created


def test_a_time_in_doubt_in_a_column_that_nobody_named_is_left_out(tmp_path):
    found = table(tmp_path, "id,parent_id,text,date\n1,,A,01/02/2024\n")
    assert found.messages[0].created is None and "--date-format" in found.counts["warnings"][0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_another_encoding_needs_its_flag(tmp_path, name, encoding):
    rows = [{"id": "1", "parent_id": "", "text": "Plain."}, {"id": "2", "parent_id": "1", "text": "Café’s"}]
    texts = {
        "a.csv": "id,parent_id,text\n1,,Plain.\n2,1,Café’s\n",
        "a.jsonl": "\n".join(json.dumps(row, ensure_ascii=False) for row in rows),
        "a.json": json.dumps(rows, ensure_ascii=False, indent=1),
    }
    (tmp_path / name).write_text(texts[name], encoding)
    with pytest.raises(UserError, match=r"not UTF-8 .*--encoding"):
        Read(tmp_path)
    assert [message.text for message in Read(tmp_path, encoding=encoding).messages] == ["Plain.", "Café’s"]


@pytest.mark.parametrize("name", ["parquet", "listings"])
def test_a_truncated_file(tmp_path, name):
    SAVERS[name](tmp_path)
    path = min(tmp_path.iterdir())
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(UserError, match=f"{path.name}.*truncated"):
        Read(tmp_path)
