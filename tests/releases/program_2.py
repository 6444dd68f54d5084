"""A user's program, written against the release of format 2, with the names and flags that it added.

Run it in a copy of `v2`. Never change it: a later release gets a program of its own.
"""

import json
import os
import pickle
import runpy
import sys
from pathlib import Path

import pandas as pd

import argray

SALT = "a long secret that only this study knows"
MODEL = {"device": "cpu", "threads": 1, "precision": "fp32", "batch_tokens": 512}
CONFIG = """\
per-file:
  - file: topics.csv
    id-column: nr
    text-column: opening
  - file: replies.csv
    thread-column: topic
    markup: bbcode
    date-format: '%d.%m.%Y'
"""
CLAIM = "Trams should be free for everyone."


def command_line(*words):
    """The exit status of `python -m argray`."""
    before, sys.argv = sys.argv, ["argray", *words]
    try:
        runpy.run_module("argray", run_name="__main__")
    except SystemExit as leaving:
        return leaving.code
    finally:
        sys.argv = before


def write_forum():
    rows = [
        row
        for n in range(3)
        for row in (
            [f"p{n}", "", f"t{n}", f"{CLAIM} Fares cost {n + 2} million to collect.", f"ann{n}", n],
            [f"c{n}", f"p{n}", f"t{n}", f"> {CLAIM}\n\nNo, u/ann{n}, that is wrong.", f"bo{n}", 5],
        )
    ]
    forum = pd.DataFrame(rows, columns=["id", "parent_id", "thread_id", "text", "author", "score"])
    forum.assign(flair="transit").to_csv("forum.csv", index=False)


def reading():
    Path("topics.csv").write_text("nr,title,opening\n7,Trams,They should be free.\n")
    Path("replies.csv").write_text("id,topic,text,created\n1,7,[b]Who pays?[/b],02.01.2024\n")
    Path("tables.yaml").write_text(CONFIG)
    argray.ingest(["topics.csv", "replies.csv"], config="tables.yaml", out="runs/tables")
    reply = pd.read_parquet("runs/tables/messages").set_index("kind").loc["comment"]
    assert (reply.text, reply.created.day, reply.created.month) == ("Who pays?", 2, 1)
    Path("flat.csv").write_text("id,thread_id,text\n1,t,<p>Trams!</p>\n2,t,<p>Buses &amp; bikes.</p>\n")
    entry = json.dumps({"file": "flat.csv", "markup": "html"})
    assert command_line("ingest", "flat.csv", "--flat", "--per-file", entry, "--out", "runs/flat") == 0
    argray.ingest("flat.csv", flat=True, markup="html", out="runs/html")
    for out in ("runs/flat", "runs/html"):
        assert set(pd.read_parquet(f"{out}/messages").text) == {"Trams!", "Buses & bikes."}


def pseudonyms():
    write_forum()
    summary = argray.ingest("forum.csv", salt=SALT, mask_mentions=True, keep="flair", out="runs/salted")
    assert summary["privacy"]["mask_mentions"] and SALT not in json.dumps(summary)
    messages = pd.read_parquet("runs/salted/messages").set_index("id")
    assert f"u/{messages.author['p0']}," in messages.text["c0"] and set(messages.flair) == {"transit"}
    flags = ["forum.csv", "--mask-mentions", "--keep", "flair"]
    assert command_line("ingest", *flags, "--salt", SALT, "--out", "runs/salted") == 0
    os.environ["ARGRAY_SALT"] = SALT
    try:
        assert command_line("ingest", *flags, "--out", "runs/variable") == 0
    finally:
        del os.environ["ARGRAY_SALT"]
    assert set(pd.read_parquet("runs/variable/messages").author) == set(messages.author)


def claims():
    write_forum()
    scoring = {"pairs": "builtin-fast", "keep": "flair", "out": "runs/score"} | MODEL
    argray.score("forum.csv", index=True, export=["graphml", "aif"], stance="builtin", **scoring)
    assert json.loads(Path("runs/score/export/aif.json").read_text())["edges"]
    assert Path("runs/score/export/authors.graphml").exists()
    assert {"scope", "stance", "confidence", "sentence_id"} <= set(pd.read_parquet("runs/score/links"))
    assert argray.index("runs/score", export="csv", redo=True, out="runs/index", **MODEL)["claims"] >= 1
    assert command_line("index", "runs/score", "--precision=fp32", "--out", "runs/index") == 0
    top = pd.read_csv("runs/index/export/claims.csv").set_index("id").loc["c1"]
    members = pd.read_parquet("runs/index/members")
    assert top.sentences == (members.claim_id == "c1").sum() >= 3

    assert list(argray.search("runs/score", CLAIM, top=2, pairs="builtin-fast", **MODEL).text) == [CLAIM] * 2
    against = argray.load("runs/index").search(CLAIM, top=3, stance="disagree")
    assert len(against) == 3 and against.reply.str.endswith("that is wrong.").all()
    flags = ["--top", "1", "--stance", "disagree", "--out", "runs/search"]
    assert command_line("search", "runs/index", CLAIM, *flags) == 0
    assert list(pd.read_parquet("runs/search/hits").strength) == list(against.strength[:1])
    assert (
        command_line(
            "score",
            "forum.csv",
            "--pairs=builtin-fast",
            "--keep=flair",
            "--precision=fp32",
            "--index",
            "--redo",
            "--out=runs/score",
        )
        == 0
    )


def audit():
    assert command_line("audit", "scored", "--sample=12", "--balance=score:2", "--out=runs/balanced") == 0
    argray.audit("scored", sample=20, seed=1, out="runs/audit")
    sheet = pd.read_csv("runs/audit/sample.csv", dtype=str, keep_default_na=False)
    sheet.assign(target="1", stance="disagree").to_csv("first.csv", index=False)
    sheet.assign(target="whole", stance="agree")[:5].to_csv("second.csv", index=False)
    result = argray.audit("scored", labels="first.csv", by="score:2", out="runs/audit")
    assert result["metrics"]["share_disagree"]["value"] > result["model_shares"]["share_disagree"]
    assert sum(figures["n"] for figures in result["by"]["score:2"].values()) == 20
    flags = ["--labels", "first.csv", "--labels", "second.csv", "--by", "created:year"]
    assert command_line("audit", "scored", *flags, "--out", "runs/audit") == 0
    assert len(pd.read_json("runs/audit/labels.jsonl.gz", lines=True)) == 20


def loaded_models():
    model = argray.load("builtin-fast", stance="builtin", **MODEL)
    replies = pd.Series(["No, that is wrong.", "Yes, I agree completely."], index=[4, 9])
    assert model.stance(CLAIM, replies).stance.to_dict() == {4: "disagree", 9: "agree"}
    links = pickle.loads(pickle.dumps(model)).link(CLAIM, replies)
    assert list(links.index) == [4, 9] and {"scope", "confidence", "p_agree", "p_disagree"} <= set(links)
    assert len(argray.load("stance", task="stance", **MODEL).stance(CLAIM, replies)) == 2
    assert len(argray.load("builtin", **MODEL).link(CLAIM, list(replies))) == 2


PARTS = [reading, pseudonyms, claims, audit, loaded_models]

if __name__ == "__main__":
    for part in PARTS:
        part()
