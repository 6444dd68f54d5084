"""An index follows its scored folder, however that is cut into shards."""

import operator
import os
import shutil
import sys
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import argray
from argray.claims.index import isolation
from argray.claims.index.scored import ScoredCorpus
from argray.files import locate, read_table, write_table
from argray.tasks.pairs.model import PairModel

DETERS = "the death penalty deters murder"


@dataclass
class Shard:
    name: str
    slice: tuple
    messages: object


@pytest.fixture
def recut(debates, tmp_path, monkeypatch):
    """Makes the scored folder offer these shards, each a name and the numbers of its threads."""
    scored = ScoredCorpus.at(str(debates))
    (whole,), path = scored.shards, locate(shutil.copytree(debates, tmp_path / "scored"))
    threads = sorted({message.thread_id for message in whole.messages()})

    def offer(inputs, **shards):
        for name, numbers in shards.items():
            own = [thread for number, thread in enumerate(threads) if number % 4 in numbers]
            mask = pc.is_in(
                read_table(path / "sentences" / f"{whole.name}.parquet")["thread_id"], pa.array(own)
            )
            for table in ("sentences", "embeddings", "links"):
                rows = read_table(path / table / f"{whole.name}.parquet")
                kept = pc.field("thread_id").isin(own) if table == "links" else mask
                write_table(path / table / f"{name}.parquet", rows.filter(kept))
            shards[name] = Shard(name, whole.slice._replace(first=own[0], last=own[-1]), whole.messages)
        corpus = replace(scored.corpus, shards=list(shards.values()), inputs=[{"hash": h} for h in inputs])
        monkeypatch.setattr(ScoredCorpus, "at", lambda _: replace(scored, path=path, corpus=corpus))
        return path

    return offer


def assert_same_claims(out, expected):
    for name in ("claims", "members", "answers"):
        ours, theirs = (
            pd.read_parquet(folder / name).drop(columns="row", errors="ignore") for folder in (out, expected)
        )
        assert len(ours) > 2
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-4)


def test_added_inputs_give_the_claims_of_a_fresh_index(debates, recut, tmp_path, kind, monkeypatch):
    monkeypatch.setattr("argray.claims.groups.finder.CELL_SENTENCES", 40 if kind == "compressed" else 1000)
    out, fresh = tmp_path / "renewed", tmp_path / "fresh"
    argray.index(debates, out=fresh)
    argray.index(recut("x", kept=[0], gone=[1], changed=[2]), out=out)
    kept = {path: path.stat().st_mtime_ns for path in out.glob("*/kept.*")}
    argray.index(recut("yx", kept=[0], changed=[1, 2], added=[3]), out=out)
    assert len(kept) == 3 and kept == {path: path.stat().st_mtime_ns for path in kept}
    assert not list(out.rglob("*gone*"))
    assert_same_claims(out, fresh)
    assert list(argray.search(out, DETERS, top=1).text) == ["The death penalty deters murder."]
    with pytest.raises(argray.UserError, match="another corpus"):
        argray.index(recut("yz", kept=[0]), out=out)


@pytest.mark.parametrize(
    ("linked", "pairs", "reuses"),
    [
        ({"builtin": 100}, None, True),
        ({"builtin": 99, "builtin-multilingual": 1}, None, False),
        ({"builtin": 98, "builtin-multilingual": 2}, "builtin-multilingual", False),
    ],
)
def test_the_embedder_reads_the_languages_of_the_corpus(debates, linked, pairs, reuses):
    scored, builtin = ScoredCorpus.at(str(debates)), PairModel.at(None)
    summary = scored.summary | {"pair_models": linked, "config": scored.summary["config"] | {"pairs": None}}
    scored = replace(scored, summary=summary, record=scored.record | {"contents": builtin.hashes()})
    assert scored.model_settings()["pairs"] == pairs
    assert scored.has_vectors_of(builtin) == reuses


@pytest.mark.slow
def test_where_faiss_clashes_with_torch_it_runs_in_a_process_of_its_own(debates, tmp_path, monkeypatch):
    monkeypatch.setattr("argray.claims.index.nearest.EXACT_MOST", 30)
    argray.index(debates, out=tmp_path / "together")
    expected = argray.search(tmp_path / "together", DETERS)
    (tmp_path / "torch.py").write_text("raise ImportError('the child must not load torch')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "faiss", None)  # an import would raise
    monkeypatch.setattr(isolation, "CLASHES", True)
    argray.index(debates, out=tmp_path / "apart")
    assert_same_claims(tmp_path / "apart", tmp_path / "together")
    pd.testing.assert_frame_equal(argray.search(tmp_path / "apart", DETERS), expected)


def test_a_child_hands_back_errors_and_is_started_again_after_its_death(monkeypatch):
    monkeypatch.setattr(isolation, "CLASHES", True)
    call = isolation.isolated(partial(partial, operator.call))
    with pytest.raises(ValueError, match="invalid literal"):
        call(int, "x")
    with pytest.raises(OSError, match="FAISS died"):
        call(os._exit, 1)
    assert call(int, "7") == 7
