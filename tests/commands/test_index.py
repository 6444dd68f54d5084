import json
import os
import shutil
import subprocess
import sys
from collections import Counter

import pandas as pd
import pytest

import argray
from argray.ace.embed import Embedder
from argray.claims.index import nearest
from argray.commands import index, score, search
from argray.files import SAMPLE
from argray.runtime.workers import ClusterNode

DETERS = "the death penalty deters murder"
NOTICE = "Personal attacks lead to a permanent ban. I am a bot, and this action was performed automatically."


def table(folder, name):
    return pd.read_parquet(folder / name)


def groups(folder):
    return sorted(map(sorted, table(folder, "members").groupby("claim_id").sentence_id.agg(list)))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two months, scored and indexed one after the other. The second answers the first."""
    root, embedded = tmp_path_factory.mktemp("index"), Counter()
    rows = list(map(json.loads, (SAMPLE / "debates.jsonl").read_text().splitlines()))
    reply = next(row for row in rows if "body" in row)
    rows += [
        reply
        | {
            "id": "late",
            "author": "late",
            "body": "&gt; The death penalty deters murder.\n\nNo, that is wrong.",
        }
    ]
    for post in ("t3_s2d01", "t3_s2d02"):
        rows += [reply | {"id": f"bot{post}", "link_id": post, "parent_id": post, "body": NOTICE}]
    for name, some in (("early", rows[:30]), ("late", rows[30:])):
        (root / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in some))
    embed, build = Embedder.__call__, index._build
    with pytest.MonkeyPatch.context() as patch:
        for command in (score, index):
            patch.setattr(command, "has_cluster", lambda: False)
        patch.setattr(Embedder, "__call__", lambda self, texts: embedded.update(texts) or embed(self, texts))
        # The claim reader, which comes after this, has an embedder of its own.
        counts = root / "embedded.json"
        patch.setattr(
            index, "_build", lambda *given: counts.write_text(json.dumps(embedded)) and build(*given)
        )
        argray.score(root / "early.jsonl", out=root / "scored", index=True)
        patch.setattr(index, "_build", build)
        shutil.copytree(root / "scored", root / "first")
        argray.score([root / "early.jsonl", root / "late.jsonl"], out=root / "scored")
    return root


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch, reading_once):
    monkeypatch.setattr(index, "has_cluster", lambda: False)


@pytest.fixture(scope="module")
def loaded(runs):
    return argray.load(runs / "scored")


def test_score_with_index_embeds_each_sentence_once(runs):
    embedded, sentences = json.loads((runs / "embedded.json").read_text()), table(runs / "first", "sentences")
    assert {text: embedded[text] for text in sentences.text} == Counter(sentences.text)


def test_claims_recur_and_count_their_replies(runs):
    out = runs / "scored" / "index"
    claims, sentences = table(out, "claims").set_index("id"), table(out.parent, "sentences").set_index("id")
    members = table(out, "members").join(sentences.text, on="sentence_id")
    claim_of = dict(zip(members.text, members.claim_id, strict=True))
    deters = claim_of["The death penalty deters murder."]
    assert deters == claim_of["Capital punishment deters murder."]
    assert deters != claim_of["The death penalty does not deter murder."]
    assert not members.text.str.contains("Thanks|bot|permanent ban").any()
    assert members.sentence_id.is_unique
    assert members.claim_id.value_counts().to_dict() == claims.sentences.to_dict()
    assert (claims.text.map(claim_of) == claims.index).all()
    assert claims.denial_id[deters] == claim_of["The death penalty does not deter murder."]
    authors = table(out.parent, "messages").set_index("id").author
    people = members.message_id.map(authors).groupby(members.claim_id).nunique()
    assert people.to_dict() == claims.authors.to_dict()
    assert claims.authors.min() > 1 and claims.authors.is_monotonic_decreasing
    answers = table(out, "answers")
    answers["author"] = answers.comment_id.map(authors)
    assert not answers.duplicated(["claim_id", "author"]).any()
    assert authors["t1_late"] in set(answers.author[answers.claim_id == deters])
    for column, some in {"replies": answers, "disagree": answers[answers.stance == "disagree"]}.items():
        assert some.claim_id.value_counts().to_dict() == claims[column][claims[column] > 0].to_dict()


def test_an_index_that_grew_by_a_month_has_the_claims_of_a_single_run(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(score, "has_cluster", lambda: False)
    argray.score([runs / "late.jsonl", runs / "early.jsonl"], out=tmp_path, index=True)
    assert groups(tmp_path / "index") == groups(runs / "scored" / "index")
    assert list(table(tmp_path / "index", "claims").text) == list(table(runs / "scored/index", "claims").text)


def test_search_gives_the_nearest_sentences(loaded, runs):
    hits = loaded.search(DETERS, top=3)
    assert hits.text[0] == "The death penalty deters murder."
    assert (hits.thread_id[0], hits.title[0]) == ("t3_s2d00", "CMV: We should keep the death penalty")
    assert len(hits) == 3
    assert hits.similarity.is_monotonic_decreasing
    assert len(loaded.search(DETERS, top=10_000)) == len(loaded) == len(table(runs / "scored", "sentences"))


def test_search_by_stance_gives_what_disputes_the_text_and_not_its_negation(loaded):
    hits = loaded.search(DETERS, top=100, stance="disagree")
    assert set(hits.stance) == {"disagree"}
    assert hits.strength.is_monotonic_decreasing
    assert "t1_late" in set(hits.comment_id) and hits.comment_id.is_unique
    assert "1 more like it" in search.table(hits[:2].assign(like=1))
    assert not hits.text.str.contains("not deter murder|n't deter murder").any()


def test_the_search_command_imports_no_ray_and_writes_hits(runs, tmp_path):
    asked = ["search", runs / "scored" / "index", DETERS, "--top=2", "--out", tmp_path]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "argray", *asked], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-500:]
    assert "ray" not in {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert all(text in done.stdout for text in table(tmp_path, "hits").text)
    assert len(table(tmp_path, "hits")) == 2


def test_a_hit_cannot_steer_the_terminal(loaded):
    assert not {"\x1b", "\u202e"} & {*search.table(loaded.search(DETERS).assign(text="\x1b[2J\u202egone"))}


def test_a_kill_at_any_write_loses_nothing(runs, tmp_path, monkeypatch):
    """The index is compressed, and each run gets one write further than the last."""
    monkeypatch.setattr(nearest, "EXACT_MOST", 30)
    out, undisturbed = tmp_path / "killed", tmp_path / "undisturbed"
    argray.index(runs / "first", out=out)
    argray.index(runs / "scored", out=undisturbed)
    fsync, seen = os.fsync, set()

    def dying(file):
        (draft,) = out.rglob(".*.*.*")
        if (name := (draft.parent, draft.name.rpartition(".")[0])) not in seen:
            seen.add(name)
            raise KeyboardInterrupt
        fsync(file)

    monkeypatch.setattr(os, "fsync", dying)
    summary = None
    while not summary:
        try:
            summary = argray.index(runs / "scored", out=out)
        except KeyboardInterrupt:
            continue
    assert len(seen) > 10
    assert not summary["exact"]
    assert groups(out) == groups(undisturbed)
    assert any({"t3_s2d00/t3_s2d00:39", "t3_s2d03/t1_d03c1:0"} <= set(each) for each in groups(out))


@pytest.mark.slow
def test_ray_workers_make_the_same_index(runs, tmp_path, ray_cluster, monkeypatch):
    monkeypatch.setattr(nearest, "EXACT_MOST", 30)
    monkeypatch.setattr("argray.claims.groups.finder.CELL_SENTENCES", 60)
    out, undisturbed = tmp_path / "ray", tmp_path / "here"
    argray.index(runs / "scored", out=undisturbed)
    summary = argray.index(runs / "scored", out=out, workers=1, export=["csv", "graphml"])
    assert groups(out) == groups(undisturbed)
    assert len(pd.read_csv(out / "export" / "claims.csv")) == summary["claims"]
    assert "t1_late" in (out / "export" / "messages.graphml").read_text()


@pytest.mark.slow
def test_the_index_of_a_score_is_not_refused_for_a_node_that_went_away(
    runs, tmp_path, ray_cluster, monkeypatch
):
    nodes = iter([[ClusterNode(1, 0), ClusterNode(1, 0)]])
    monkeypatch.setattr("argray.runtime.workers.possible_nodes", lambda: next(nodes, [ClusterNode(1, 0)]))
    argray.score(runs / "early.jsonl", out=tmp_path, index=True, workers=2)
    assert groups(tmp_path / "index") == groups(runs / "first" / "index")


def test_a_corpus_with_no_claim_is_still_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(score, "has_cluster", lambda: False)
    (tmp_path / "forum.csv").write_text("id,parent_id,text\n1,,Context\n2,,Thanks!\n")
    argray.score(tmp_path / "forum.csv", out=tmp_path / "out", index=True)
    assert table(tmp_path / "out" / "index", "claims").empty
    found = argray.load(tmp_path / "out")
    assert list(found.search("thank you").text) == ["Thanks!", "Context"]
    assert found.search("thank you", stance="agree").empty


def test_mistakes_are_named_and_change_nothing(runs, loaded, tmp_path):
    def refused(message, command, *arguments, **settings):
        with pytest.raises(argray.UserError, match=message):
            command(*arguments, **settings)

    scored, copy = runs / "scored", tmp_path / "scored"
    shutil.copytree(scored, copy)
    refused("not a folder that `argray score` wrote", argray.index, runs / "early.jsonl", out=tmp_path / "x")
    refused("written by `argray score`", argray.index, copy, out=copy)
    refused("another corpus", argray.index, runs / "first", out=copy / "index")
    refused("--redo", argray.index, copy, out=copy / "index", precision="fp32")
    refused("no finished index", argray.search, runs, DETERS)
    refused("written by `argray index`", argray.search, copy, DETERS, out=copy / "index")
    refused("cannot be the output folder", argray.search, copy, DETERS, out=runs / "early.jsonl")
    refused("TEXT.*empty", loaded.search, " ")
    refused("--stance 'against'", loaded.search, DETERS, stance="against")
    assert groups(copy / "index") == groups(scored / "index")

    opened = argray.load(copy)
    (copy / "index" / "index.faiss").unlink()
    refused("index.faiss is missing", argray.search, copy, DETERS)
    cut = [
        sorted((copy / "index" / name).iterdir())[place] for name, place in (("vectors", 0), ("replies", 1))
    ]
    for path in cut:
        path.write_bytes(path.read_bytes()[:-7])
    refused(r"(f16|parquet) is damaged.* Run the", opened.search, DETERS, stance="disagree")
    argray.index(copy, out=copy / "index")
    assert all(path.read_bytes() == (scored / path.relative_to(copy)).read_bytes() for path in cut)
    assert (copy / "index" / "index.faiss").read_bytes() == (scored / "index" / "index.faiss").read_bytes()
    manifest = copy / "index" / "index.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    refused("format version 99", argray.load, copy)
    shutil.rmtree(copy / "_work")
    refused("Copy the whole folder", argray.index, copy, out=tmp_path / "x")
    shutil.rmtree(copy / "sentences")
    refused("has 0 sentences.*Run its `argray score` command again", argray.index, copy, out=tmp_path / "x")
