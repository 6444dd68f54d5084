"""What the release of format 2 stored opens whole with today's code, and gives what that release gave."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import argray
from argray.corpus.store.catalogue import read_catalogue
from argray.corpus.text.sentences import paragraph_spans
from argray.files import locate
from argray.models.cross_encoder import CrossEncoder
from argray.models.folder import describe
from argray.stages.plan import shard_file
from argray.tasks.pairs.data.rows import STANCES
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.ranker.documents import embed_texts

BOTH = ["inputs/early.jsonl", "inputs/late.jsonl"]
SCORED = {"valnov": "valnov", "index": True, "config": "config.yaml", "out": "scored"}
KILLED = {"precision": "fp32", "pairs": "builtin-fast", "out": "killed"}
TABLES = ["messages", "sentences", "links", "arguments", "index/sentences"]
RECORDED = json.loads(Path(__file__).with_name("v2").joinpath("expected/predictions.json").read_text())


@pytest.fixture
def version():
    return "v2"


def table(path):
    rows = pd.read_parquet(path)
    keys = [name for name in ("id", "message_id", "sentence_id") if name in rows]
    return rows.sort_values(keys, ignore_index=True)


def assert_same(found, expected):
    found = found.reset_index(drop=True)[list(expected)]
    pd.testing.assert_frame_equal(found, expected, atol=1e-4, check_dtype=False)


def test_a_corpus_is_an_input(release):
    argray.ingest("ingested", out="again")
    assert_same(table("again/messages"), table("ingested/messages"))


@pytest.mark.parametrize(("inputs", "out"), [(BOTH, "ingested"), (["ingested", BOTH[1]], "again")])
def test_a_corpus_keeps_its_pseudonyms_when_inputs_are_added(release, inputs, out):
    summary = argray.ingest(inputs, out=out)
    expected = table("expected/added-messages.parquet")[["id", "parent_id", "author", "text", "deltas"]]
    assert_same(table(f"{out}/messages"), expected)
    assert summary["read"] == summary["kept"] + sum(summary["dropped"].values())


def test_a_salted_corpus_takes_more_inputs_with_its_salt(release):
    before = table("salted/messages")
    argray.ingest(BOTH, salt="a salt for fixtures", mask_mentions=True, out="salted")
    after = table("salted/messages")
    assert_same(after[after.id.isin(before.id)], before)
    assert after.author.nunique() == table("expected/added-messages.parquet").author.nunique()


def test_a_mailing_list_keeps_its_ids_and_takes_a_reply(release):
    argray.ingest(["inputs/first.mbox", "inputs/second.mbox"], out="mail")
    post, reply = table("mail/messages").itertuples()
    assert reply.parent_id == post.id == "<1.Ingrid@example.org>"
    assert post.author == hashlib.sha256(b"ingrid@example.org").hexdigest()[:16]


def test_a_scored_folder_is_finished_and_keeps_its_rows(release, ray_cluster):
    before = {name: table(f"scored/{name}") for name in TABLES}
    assert argray.score(BOTH, **SCORED)["stage_seconds"] == {}
    for name, expected in before.items():
        pd.testing.assert_frame_equal(table(f"scored/{name}")[list(expected)], expected, check_exact=True)


def test_arguments_of_a_retired_model_are_kept_and_never_added_to(release, ray_cluster):
    record = json.loads(Path("scored/run.json").read_text())
    record["contents"]["valnov model"] = "ba83e7f54c3f7876"
    Path("scored/run.json").write_text(json.dumps(record))
    before, settings = table("scored/arguments"), SCORED | {"valnov": "builtin-fast"}
    assert argray.score(BOTH, **settings)["provenance"]["models"]["valnov"]["name"] == "builtin-fast-2"
    pd.testing.assert_frame_equal(table("scored/arguments"), before)
    next(Path("scored/arguments").glob("*.parquet")).unlink()
    with pytest.raises(argray.UserError, match=r"conclusion model has changed.*--redo to make arguments/ "):
        argray.score(BOTH, **settings)


def test_a_finished_folder_of_the_fast_model_keeps_its_links_and_gains_a_kept_column(release):
    """The release left no such folder, so its recorded links fill the files that its killed run lacks."""
    stored, expected = table("killed/links"), table("expected/killed-links.parquet")
    schema = pq.read_schema(next(Path("killed/links").glob("*.parquet")))
    for shard in read_catalogue(locate("killed")).shards(locate("killed")):
        if not (file := shard_file(locate("killed"), "links", shard)).exists():
            comments = {message.id for unit in shard.threads() for message in unit.new}
            own = pa.Table.from_pandas(expected[expected.comment_id.isin(comments)], schema)
            pq.write_table(own.replace_schema_metadata(schema.metadata), file.path)
    summary = argray.score("inputs/many.jsonl.gz", **KILLED, keep="subreddit")
    assert summary["provenance"]["models"]["pairs"]["name"] == "builtin-fast-2"
    links, comments = table("killed/links"), table("killed/comments")
    assert_same(links, expected)
    pd.testing.assert_frame_equal(
        links.loc[links.id.isin(stored.id), list(stored)].reset_index(drop=True), stored
    )
    assert comments[["agree", "disagree", "neutral"]].sum().sum() == len(links)
    assert set(table("killed/messages").subreddit) == {"sample"}


def test_an_index_gives_its_recorded_hits(release):
    hits = argray.search("scored", RECORDED["query"], top=5, precision="fp32")
    assert_same(hits, pd.DataFrame(RECORDED["hits"]))


def test_a_scored_folder_is_indexed_with_no_rerun(release):
    argray.index("scored", precision="fp32", out="index")
    assert len(pd.read_parquet("index/sentences")) == len(pd.read_parquet("scored/sentences"))


def test_an_audit_gives_its_recorded_shares(release):
    stored = json.loads(Path("audit/metrics.json").read_text())["metrics"]
    sheet = Path("audit/sample.csv").read_bytes()
    found = argray.audit("scored", labels="inputs/labels.csv", out="audit")["metrics"]
    for name in ("share_agree", "share_disagree", "share_neutral", "stance_accuracy"):
        assert found[name]["value"] == pytest.approx(stored[name]["value"])
    assert Path("audit/sample.csv").read_bytes() == sheet


def test_a_pair_model_gives_its_recorded_links(release):
    model = argray.load("pairs", precision="fp32", doubt=1)
    assert_same(model.link(pd.DataFrame(RECORDED["exchanges"])), pd.DataFrame(RECORDED["pairs"]))


def test_a_stance_model_gives_its_recorded_stances_to_the_recorded_links(release):
    classifier, exchanges = (
        argray.load("stance", precision="fp32")._opened,
        pd.DataFrame(RECORDED["exchanges"]),
    )
    exchanges = exchanges[["parent", "comment", "parent_kind"]].to_numpy().tolist()
    texts = [exchange for exchange in exchanges for _ in paragraph_spans(exchange[1])]
    embedded = embed_texts(
        (text for exchange in exchanges for text in exchange[:2]), classifier.linker.embedder
    )
    links = pd.DataFrame(RECORDED["stance"])
    found = pd.DataFrame(classifier.of_links(links.to_dict("records"), texts, embedded))
    assert_same(found, links[list(found)])


def test_a_stance_models_cross_encoder_still_reads_plain_pairs(release):
    (encoder := CrossEncoder("encoder", STANCES, max_tokens=64).eval()).save(Path("stance/encoder"))
    manifest = json.loads(Path("stance/argray.json").read_text())
    entries = {name: manifest[name] for name in ("calibration", "pooling")}
    for name in ("argray.json", "README.md"):
        Path("stance", name).unlink()
    describe(
        Path("stance"), "stance", entries | {"reader": {"max_tokens": 64, "order": [2, 0, 1]}}, "", {}, {}
    )
    read = argray.load("stance", precision="fp32")._opened.read([Question.between("the  tram " * 40, "no")])
    expected = encoder([(("the tram " * 14) + "the", "no")])[0].detach()[:, [2, 0, 1]]
    np.testing.assert_allclose(read, expected, atol=1e-5)


def test_a_valnov_model_gives_its_recorded_probabilities(release):
    found = argray.load("valnov", precision="fp32").assess_table(pd.DataFrame(RECORDED["arguments"]))
    assert_same(found, pd.DataFrame(RECORDED["valnov"]))


def test_a_killed_run_of_a_retired_model_is_finished_with_redo(release):
    expected = table("expected/killed-links.parquet")
    assert 0 < len(pd.read_parquet("killed/links", columns=["id"])) < len(expected)
    with pytest.raises(argray.UserError, match=r"the built-in ranker has changed\. Add --redo"):
        argray.score("inputs/many.jsonl.gz", **KILLED)
    argray.score("inputs/many.jsonl.gz", **KILLED, redo=True)
    assert_same(table("killed/links"), expected[["id", "reply", "candidates"]])


def test_a_folder_of_a_model_that_no_longer_ships_is_indexed_with_builtin(release):
    from argray.claims.index.scored import ScoredCorpus

    scored = ScoredCorpus.at("scored")
    scored.summary["config"]["pairs"] = "builtin-1"
    assert scored.model_settings()["pairs"] == "builtin"
    scored.summary["config"]["pairs"] = "builtin-fast-2"
    assert scored.model_settings()["pairs"] == "builtin-fast"
    with pytest.raises(argray.UserError, match="no pair model called builtin-1"):
        argray.load("builtin-1")
