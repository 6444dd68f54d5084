"""`community`, `score`, `deltas` and `--keep`, from the inputs to the table and its exports."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import argray
from argray.corpus.messages import CORE_SCHEMA, SCHEMA
from argray.corpus.store.export import export
from argray.files import locate
from tests.corpus.forum import Read, as_listing, comment, post, rows, write_files, write_lines

RELEASE = Path(__file__).parents[1] / "releases" / "v1"
CONFIRMED = "Confirmed: 1 delta awarded to /u/bo ([3∆](/r/changemyview/wiki/user/bo))."
THREAD = [
    post(subreddit="changemyview", score=12, link_flair_text="Delta(s) from OP"),
    comment("won", score=-3, gilded=1, edited=False),
    comment("gave", "t1_won", "!delta, you are right."),
    comment("bot", "t1_gave", CONFIRMED, author="DeltaBot"),
    comment("gone", "t1_won", "[deleted]"),
    comment("bot2", "t1_gone", CONFIRMED, author="DeltaBot"),
    comment("short", "t1_gave", "!delta"),
    comment("bot3", "t1_short", "This delta has been rejected.", author="DeltaBot"),
    comment("joke", "t1_short", CONFIRMED),
]


def table(out):
    return pd.read_parquet(out / "messages").set_index("id")


def test_a_delta_goes_to_the_comment_that_won_it(tmp_path):
    found = Read(
        write_lines(tmp_path / "dump", [*THREAD, THREAD[3], comment("x", "t1_y", CONFIRMED, author=None)])
    )
    assert {each.id: each.deltas for each in found.messages if each.deltas} == {"t1_won": 2}
    assert found.noted["unplaced_deltas"] == 1


@pytest.mark.parametrize("first", [THREAD[:3], THREAD[:4], THREAD[2:4], [THREAD[0], THREAD[3]]], ids=range(4))
def test_a_delta_that_a_later_input_completes(tmp_path, first):
    files = [write_lines(tmp_path / "first", first), write_lines(tmp_path / "all", THREAD)]
    argray.ingest(files[:1], out=tmp_path / "out")
    assert "unplaced_deltas" not in argray.ingest(files, out=tmp_path / "out")["noted"]
    assert table(tmp_path / "out").query("deltas > 0").deltas.to_dict() == {"t1_won": 2}


def test_the_columns_reach_the_table_the_exports_of_tables_and_a_folder_made_from_it(tmp_path):
    out, keep = tmp_path / "out", ["gilded,edited", "link_flair_text", "id"]
    argray.ingest(write_lines(tmp_path / "dump", THREAD), out=out, keep=keep)
    expected = {"score": -3, "deltas": 2, "parent_source": "given", "gilded": "1", "edited": "false"}
    expected |= {"source_id": "won"}
    assert table(out).loc["t1_won", list(expected)].to_dict() == expected
    assert list(table(out).loc["t3_p", ["community", "link_flair_text"]]) == [
        "changemyview",
        "Delta(s) from OP",
    ]
    export(locate(out), ["csv", "jsonl", "convokit"], ["messages"])
    saved = pd.read_csv(out / "export/messages.csv", dtype=str).set_index("id").loc["t1_won"]
    assert saved[list(expected)].to_dict() == {name: str(value) for name, value in expected.items()}
    for name in ("messages.jsonl", "convokit/utterances.jsonl"):
        row = next(row for row in map(json.loads, (out / "export" / name).open()) if row["id"] == "t1_won")
        assert row.get("meta", row).items() >= expected.items()
    argray.ingest(out, out=tmp_path / "again")
    pd.testing.assert_frame_equal(table(tmp_path / "again"), table(out))


def test_a_field_is_kept_from_inside_a_listing_or_a_convokit_meta(tmp_path):
    top = post(gilded=2, media={"type": "video"})
    listing = write_lines(tmp_path / "listing", [as_listing([], top)])
    assert Read(listing, keep="gilded,media.type").messages[0].kept == (
        ("gilded", "2"),
        ("media.type", "video"),
    )
    utterance = {"id": "p", "root": "p", "reply-to": None, "text": "Hi", "meta": {"success": 1, "score": 4}}
    (message,) = Read(write_lines(tmp_path / "utterances.jsonl", [utterance]), keep="success").messages
    assert (message.kept, message.score) == ((("success", "1"),), 4)


def test_scores_as_tables_hold_them(tmp_path):
    scores = ["7", "-2.0", "1,234", "1.2E+03", "", "NA", "4.5"]
    lines = rows(
        "id parent_id text Votes board", *((n, 0, "Hi", each, "Town") for n, each in enumerate(scores))
    )
    found = Read(write_files(tmp_path, {"a.csv": lines}), community_column="board")
    assert [(each.score, each.community) for each in found.messages] == [
        (score, "Town") for score in (7, -2, 1234, 1200, None, None, None)
    ]
    assert "'4.5' is no whole number" in found.counts["warnings"][0]


@pytest.mark.parametrize(
    ("keep", "message"), [("flair", "no column called flair"), ("Author", "--keep-authors")]
)
def test_a_column_that_cannot_be_kept(tmp_path, keep, message):
    with pytest.raises(argray.UserError, match=message):
        Read(write_lines(tmp_path / "dump", THREAD), keep=keep)


def test_convokit_gets_ids_of_their_own_where_threads_share_them(tmp_path):
    write_files(tmp_path, {"a.csv": "thread_id,id,text\ns,1,A\ns,2,B\nt,1,C\nt,2,D\n"})
    argray.ingest(tmp_path / "a.csv", out=tmp_path / "out")
    export(locate(tmp_path / "out"), ["convokit"], ["messages"])
    assert Read(tmp_path / "out/export/convokit").pairs == [("s/1", "s/2"), ("t/1", "t/2")]


def test_a_folder_of_the_first_release_gains_the_columns_and_keeps_its_texts(tmp_path, monkeypatch):
    for name in ("ingested", "inputs"):
        shutil.copytree(RELEASE / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    first = Path("ingested/messages/r000-00000.parquet")
    before = pd.read_parquet(first)
    argray.ingest("ingested", out="downstream")
    kept = argray.ingest(["inputs/early.jsonl", "inputs/late.jsonl"], out="ingested")["kept"]
    for file in Path("ingested/messages").iterdir():
        assert list(pd.read_parquet(file)) == SCHEMA.names
    pd.testing.assert_frame_equal(pd.read_parquet(first)[CORE_SCHEMA.names], before)
    assert pd.read_parquet(first).deltas.isna().all()
    assert argray.ingest("ingested", out="downstream")["kept"] == kept > len(before)


def test_numbered_users_and_boards_that_pandas_made_floats(tmp_path):
    write_files(tmp_path, {"a.csv": "id,parent_id,text,user_id,forum\n1,,A,7.0,3.0\n2,1,B,web2.0,\n"})
    found = Read(tmp_path, keep_authors=True).messages
    assert [(each.author, each.community) for each in found] == [("7", "3"), ("web2.0", None)]


def test_a_dump_that_went_through_a_spreadsheet(tmp_path):
    found = Read(write_files(tmp_path, {"a.csv": [post(subreddit=" town ", score="1.500")]}))
    assert (found.messages[0].community, found.messages[0].score) == ("town", None)
    assert "'1.500' is no whole number" in found.counts["warnings"][0]
