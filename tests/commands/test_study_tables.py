"""`comments/`, and columns that are added to a folder that is already scored."""

import re
import runpy
import shutil

import pandas as pd
import pytest

import argray
from argray.corpus.store import ingestion
from tests.corpus.forum import comment, post, write_lines

CLAIM = "Collecting the fares costs more than it brings in."
EARLY = [
    post(text=CLAIM) | {"flair": "Transport"},
    comment("a", text=f"> {CLAIM}\n\nThat is false.\n\nLondon makes a profit.")
    | {"flair": "Driver", "score": 7},
    comment("c", "t1_b", "Small towns have hardly any passengers."),
    comment("d", "t1_c", "Yes, I agree."),
    post("q", text="Trams are better."),
    comment("e", "t3_q", thread="t3_q") | {"flair": "Rider"},
]
LATE = [comment("b", "t1_a", "Only London does.") | {"flair": "Late"}]
FLAIRS = {"t3_p": "Transport", "t1_a": "Driver", "t1_e": "Rider"}


def table(out, name):
    return pd.read_parquet(out / name).set_index("id").sort_index()


def column(out, name):
    return table(out, "messages")[name].dropna().to_dict()


def test_comments_follow_a_late_parent_and_come_back_when_deleted(tmp_path):
    early, late = write_lines(tmp_path / "early", EARLY), write_lines(tmp_path / "late", LATE)
    settings = {"pairs": "builtin-fast", "out": (out := tmp_path / "out")}
    assert argray.score(early, **settings)["comments"] == 4
    comments = table(out, "comments")
    assert comments.depth.dropna().to_dict() == {"t1_a": 1, "t1_e": 1}
    assert comments.loc["t1_a", ["words", "paragraphs", "quoted", "score", "deltas"]].tolist() == [
        7,
        2,
        1,
        7,
        0,
    ]
    assert comments.loc["t1_c", ["agree", "disagree", "neutral"]].sum() == 0

    argray.score([early, late], **settings)
    comments, links = table(out, "comments"), table(out, "links")
    assert comments.depth.tolist() == [1, 2, 3, 4, 1]
    for name, chosen in [(name, links.stance) for name in ("agree", "disagree", "neutral")] + [
        ("sentence", links.scope)
    ]:
        assert comments[name].to_dict() == (chosen == name).groupby(links.comment_id).sum().to_dict()

    shutil.rmtree(out / "comments")
    summary = argray.score([early, late], keep="flair", export=["csv", "deposit"], **settings)
    assert summary["stage_seconds"] == {} and column(out, "flair") == FLAIRS | {"t1_b": "Late"}
    pd.testing.assert_frame_equal(table(out, "comments"), comments)
    assert len(pd.read_csv(out / "export/comments.csv")) == 5
    runpy.run_path(str(out / "export/deposit/tables.py"), run_name="__main__")
    assert pd.read_csv(out / "export/deposit/tables/depths.csv").comments.tolist() == [2, 1, 1, 1]
    for file in (out / "export/deposit").glob("*.*"):
        assert not re.search(r"t[13]_|London|early|late\b|/tmp|T\d\d:", file.read_text()), file.name


@pytest.fixture
def ingest(tmp_path, monkeypatch):
    monkeypatch.setattr(ingestion, "_RANGE_RECORDS", (2, 2))
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "early", EARLY), write_lines(tmp_path / "late", LATE)

    def run(own=None, inputs="early", **settings):
        if own:
            (tmp_path / "own.csv").write_text(own)
        return argray.ingest(inputs, out="out", join=["own.csv"] * bool(own), **settings)

    run()
    return run


def test_a_misspelt_or_omitted_keep_is_refused_and_loses_nothing(ingest, tmp_path):
    with pytest.raises(argray.UserError, match="flare"):
        ingest(keep="flare")
    ingest(keep="flair", inputs=["early", "late"])
    with pytest.raises(argray.UserError, match=r"has a column flair\. Give its --keep again"):
        ingest(inputs=["early", "late"])
    assert column(tmp_path / "out", "flair") == FLAIRS | {"t1_b": "Late"}


def test_own_tables_join_by_message_and_by_thread_and_follow_edits(ingest, tmp_path):
    out = tmp_path / "out"
    summary = ingest("Codes\n\nComment ID;Anger;score\na;0,5;x\nt1_e;−2;\nzz;1;\n")
    assert (column(out, "Anger"), column(out, "source_score")) == (
        {"t1_a": "0.5", "t1_e": "-2"},
        {"t1_a": "x"},
    )
    assert "1 row(s) name no message that was kept, such as 'zz' in line 6" in summary["warnings"][0]
    assert summary["provenance"]["inputs"][-1]["path"].endswith("own.csv")
    ingest("thread_id,topic\nq,trams\n")
    ingest("id,Anger\nt1_c,3\n", keep="flair")
    assert (column(out, "Anger"), column(out, "topic")) == ({"t1_c": "3"}, {"t3_q": "trams", "t1_e": "trams"})
    summary = ingest("thread_id,topic\np,buses\n", ["early", "late"], keep="flair")
    assert "new messages lack Anger, source_score" in summary["warnings"][0]
    assert column(out, "topic")["t1_b"] == "buses" and column(out, "Anger") == {"t1_c": "3"}
    assert "not masked" in ingest("id,username\na,ann\n", ["early", "late"], keep="flair")["warnings"][0]


def test_a_folder_that_reads_another_follows_its_joined_columns(ingest, tmp_path):
    for tone in ("rude", "kind"):
        ingest(f"id,tone\na,{tone}\n")
        argray.ingest("out", out="copy")
        assert column(tmp_path / "copy", "tone") == {"t1_a": tone}


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ("name,topic\na,x\n", "needs a column called message_id"),
        ("id\na\n", "nothing to join"),
        ("id,topic\nzz,x\n", "no row names a message such as"),
        ("id,topic\na,x\nt1_a,y\n", "line 3: 't1_a' has other values in line 2"),
        ("id,topic,Topic\na,x,y\n", "two columns are called"),
    ],
)
def test_a_table_that_cannot_be_joined_changes_nothing(ingest, tmp_path, own, message):
    with pytest.raises(argray.UserError, match=message):
        ingest(own)
    assert "topic" not in table(tmp_path / "out", "messages") and (tmp_path / "out/summary.json").exists()


def test_ids_that_repeat_across_threads_need_their_thread(tmp_path):
    forum, own, out = tmp_path / "forum.csv", tmp_path / "own.csv", tmp_path / "out"
    forum.write_text("thread_id,id,parent_id,text\ns,1,,A post.\ns,2,1,A reply.\nt,1,,Other.\nt,2,1,No.\n")
    own.write_text("id,tone\n2,rude\n")
    with pytest.raises(argray.UserError, match="line 2: several threads have a message '2'"):
        argray.ingest(forum, join=own, out=out)
    own.write_text("thread_id,id,tone\nt,2.0,rude\n")
    argray.ingest(forum, join=own, out=out)
    assert pd.read_parquet(out / "messages").dropna(subset="tone").text.tolist() == ["No."]
