"""What the first release stored opens with today's code, and gives what that release gave."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import argray

KEYS = {"messages": ["id"], "links": ["comment_id", "reply_start"], "arguments": ["message_id"]}
BOTH = ["inputs/early.jsonl", "inputs/late.jsonl"]
SCORED = {"valnov": "valnov", "config": "config.yaml", "out": "scored"}
RECORDED = json.loads(Path(__file__).with_name("v1").joinpath("expected/predictions.json").read_text())


def table(path, name):
    return pd.read_parquet(path).sort_values(KEYS[name], ignore_index=True)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found[list(expected)], expected, atol=1e-4, check_dtype=False)


def assert_has_todays_columns(folder):
    links, sentences = (pd.read_parquet(f"{folder}/{name}") for name in ("links", "sentences"))
    both = links.merge(sentences, left_on="sentence_id", right_on="id", validate="many_to_one")
    assert len(both) == len(links) and links.id.is_unique
    assert (both.parent_id == both.message_id).all() and both.parent_start.between(both.start, both.end).all()
    assert list(links.candidates) == list(links.parent_id.map(sentences.message_id.value_counts()))
    assert ((links.scope == "sentence") == (links.source != "none")).all() and "message" in set(links.scope)
    assert set(links.stance) == {"agree", "disagree", "neutral"} and links.p_agree.between(0, 1).all()
    assert (links.confidence == links.probability)[links.scope == "sentence"].all()


def test_an_ingested_corpus_is_an_input_and_takes_more(release):
    expected = table("ingested/messages", "messages")
    argray.ingest("ingested", out="again")
    assert_same(table("again/messages", "messages"), expected)
    assert argray.ingest(BOTH, out="ingested")["kept"] == len(
        pd.read_parquet("expected/added-messages.parquet")
    )


def test_a_scored_folder_gains_todays_columns_and_keeps_its_rows(release, ray_cluster):
    before = {name: table(f"scored/{name}", name) for name in KEYS}
    summary = argray.score(BOTH[0], **SCORED)
    assert "arguments" not in summary["stage_seconds"]
    for name, expected in before.items():
        pd.testing.assert_frame_equal(
            table(f"scored/{name}", name)[list(expected)], expected, check_exact=True
        )
    assert_has_todays_columns("scored")
    assert pd.read_parquet("scored/comments").quoted.sum() == (before["links"].source == "quote").sum()
    assert {"sentence_id", "scope", "confidence"} <= set(pd.read_csv("scored/export/links.csv"))


def test_a_scored_folder_is_audited_indexed_searched_and_exported_with_no_rerun(release):
    before = {name: table(f"scored/{name}", name) for name in KEYS}
    shutil.move("inputs", "moved")
    argray.audit("scored", sample=5, out="audit")
    argray.index("scored", precision="fp32", export="graphml", out="index")
    assert (
        len(pd.read_csv("audit/sample.csv"))
        == len(argray.search("index", "Buses", top=5, precision="fp32"))
        == 5
    )
    assert Path("index/export/messages.graphml").exists()
    assert_has_todays_columns("scored")
    for name, expected in before.items():
        pd.testing.assert_frame_equal(
            table(f"scored/{name}", name)[list(expected)], expected, check_exact=True
        )
    shutil.move("moved", "inputs")
    summary = argray.score(BOTH[0], **SCORED)
    assert summary["stage_seconds"] == {} and summary["provenance"]["models"]["pairs"]["name"] == "builtin-1"


@pytest.mark.parametrize(
    ("inputs", "settings"), [(BOTH, SCORED), ("inputs/many.jsonl.gz", {"precision": "fp32", "out": "killed"})]
)
def test_more_links_beside_those_of_a_retired_model_need_redo(release, inputs, settings):
    with pytest.raises(argray.UserError, match=r"the built-in ranker has changed\. Add --redo"):
        argray.score(inputs, **settings)


@pytest.mark.slow
def test_a_scored_folder_takes_more_inputs_with_redo_and_keeps_its_rules(release, ray_cluster):
    rows = [("a", None, "It costs approx. five pounds.Nobody pays."), ("b", "a", "I pay every day.")]
    more = pd.DataFrame(rows, columns=["id", "parent_id", "text"]).assign(created="2024-01-01")
    more.to_csv("more.csv", index=False)
    argray.score([*BOTH, "more.csv"], **SCORED, redo=True)
    assert_has_todays_columns("scored")
    sentences = pd.read_parquet("scored/sentences")
    assert list(sentences.text[sentences.message_id == "a"]) == [
        "It costs approx.",
        "five pounds.Nobody pays.",
    ]
    messages, arguments = (
        table(f"scored/{name}", name).query("thread_id != 'a'").reset_index(drop=True)
        for name in ("messages", "arguments")
    )
    assert_same(messages, table("expected/added-messages.parquet", "messages"))
    expected = table("expected/added-arguments.parquet", "arguments")
    # By the release's rule a message's only two sentences may tie, and the CPU's rounding chooses.
    swapped = (arguments.conclusion == expected.premise) & (arguments.premise == expected.conclusion)
    assert swapped.mean() < 0.2
    assert_same(arguments[~swapped], expected[~swapped])


def test_files_that_only_look_like_a_scored_folders_exports_stay_the_users(release):
    for name in KEYS:
        Path(f"scored/export/{name}.jsonl").write_text("mine")
    with pytest.raises(argray.UserError, match=r"already holds export/messages\.jsonl"):
        argray.score(BOTH[0], **SCORED, export="jsonl")


def test_a_scored_folder_still_refuses_other_settings(release):
    with pytest.raises(argray.UserError, match=r"--doubt was 0\.25 .* to make links/ again"):
        argray.score(BOTH[0], **SCORED, doubt=1)
    with pytest.raises(argray.UserError, match="the valnov model is left out"):
        argray.score(BOTH[0], **SCORED | {"valnov": None})


def test_a_pair_model_gives_its_recorded_probabilities(release):
    model, said = argray.load("pairs", precision="fp32", doubt=1), RECORDED["pairs"]
    links = model.link(pd.DataFrame(RECORDED["exchanges"]))
    assert_same(links.reset_index(drop=True), pd.DataFrame(said["link"]))
    assert_same(model.rank(**RECORDED["five_way"]).reset_index(drop=True), pd.DataFrame(said["rank"]))


@pytest.mark.parametrize("name", ["valnov", "valnov-paper"])
def test_a_valnov_model_gives_its_recorded_probabilities(release, name):
    found = argray.load(name, precision="fp32").assess_table(pd.DataFrame(RECORDED["arguments"]))
    assert_same(found, pd.DataFrame(RECORDED[name]))


@pytest.mark.parametrize("name", ["test", "links-test"])
def test_mined_labels_are_read_whole(release, name):
    from argray.files import locate
    from argray.tasks.pairs.data.reading import read_rows

    stored = pd.read_json(f"mined/{name}.jsonl.gz", lines=True)
    assert [row.id for row in read_rows(locate(f"mined/{name}.jsonl.gz"), "utf-8")] == list(stored.id) != []
