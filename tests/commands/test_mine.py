import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import argray
from argray.commands import mine
from tests.corpus.forum import write_lines

RELEASE = Path(__file__).parents[1] / "releases" / "v1"
SHARES = {"dev_share": 0.2, "test_share": 0.2}


@pytest.fixture(autouse=True)
def no_ray(monkeypatch):
    monkeypatch.setattr(mine, "has_cluster", lambda: False)


def splits(out):
    tables = {split: pd.read_json(out / f"links-{split}.jsonl.gz", lines=True) for split in mine.SPLITS}
    return {(thread, split) for split, table in tables.items() for thread in table.get("thread", [])}


def test_added_inputs_move_no_thread(sample_threads, forum, tmp_path):
    more = write_lines(tmp_path / "more", map(json.loads, forum.read_text().splitlines()[:400]))
    argray.mine(sample_threads, out=tmp_path / "few")
    argray.mine([sample_threads, more], out=tmp_path / "many")
    assert {split for _, split in splits(tmp_path / "few")} == set(mine.SPLITS)
    assert splits(tmp_path / "few") < splits(tmp_path / "many")


def test_the_first_releases_threads_stay_where_they_are(forum, tmp_path):
    more = write_lines(tmp_path / "more", map(json.loads, forum.read_text().splitlines()[:400]))
    inputs, old = [RELEASE / "inputs" / "early.jsonl", RELEASE / "inputs" / "late.jsonl"], RELEASE / "mined"
    out = shutil.copytree(old, tmp_path / "old")
    argray.mine(inputs, out=out, **SHARES)
    for file in old.glob("*.gz"):
        assert pd.read_json(file, lines=True).equals(pd.read_json(out / file.name, lines=True))
    argray.mine([*inputs, more], out=out, **SHARES)
    argray.mine(more, out=tmp_path / "new", **SHARES)
    assert splits(out) == splits(old) | splits(tmp_path / "new")


def test_an_empty_split_is_said(sample_threads, tmp_path, capsys):
    argray.mine(sample_threads, out=tmp_path, dev_share=0, test_share=0.001)
    said = capsys.readouterr().err
    assert "no thread fell to test" in said
    assert "no thread fell to dev" not in said


def test_mined_labels_hold_pseudonyms(tmp_path):
    rows = [
        {"id": "p", "parent_id": "", "author": "ann", "text": "Surely u/bob is wrong about cats."},
        {"id": "c", "parent_id": "p", "author": "bob", "text": "> u/bob is wrong\n\nNo, u/ann, I never was."},
    ]
    out = tmp_path / "out"
    argray.mine(
        write_lines(tmp_path / "a", rows), out=out, dev_share=0, test_share=0, salt="s", mask_mentions=True
    )
    bob, ann = pd.read_parquet(out / "messages")["author"]
    link = pd.read_json(out / "links-train.jsonl.gz", lines=True).iloc[0]
    assert (link.parent[slice(*link.quoted_span)], link.comment) == (
        f"u/{bob} is wrong",
        f"No, u/{ann}, I never was.",
    )
