import json
import re
import shutil

import pandas as pd
import pytest

import argray
from argray.claims.index.building import IndexBuilder
from argray.files import SAMPLE

DETERS = "the death penalty deters murder"
SEARCHED = ["index.faiss", "index.json", "vectors/*", "sentences/*", "replies/*"]
OTHERS = ["claims/*", "members/*", "answers/*", "_work/corpus.json", "_work/checksums.json"]


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def zero(path):
    content = path.read_bytes()
    third = len(content) // 3
    path.write_bytes(content[:third] + bytes(third) + content[2 * third :])


def delete(path):
    path.unlink()


def without_checksums(out):
    """As format 2 stored it."""
    manifest = json.loads((out / "index.json").read_text())
    del manifest["files"]
    (out / "index.json").write_text(json.dumps(manifest))
    (out / "_work/checksums.json").write_text("{}")


def stored(out):
    names = ("index.faiss", "vectors/*", "sentences/*", "replies/*", "claims/*", "members/*")
    return {path.relative_to(out): path.read_bytes() for name in names for path in out.glob(name)}


def hits(out):
    return argray.search(out, DETERS, top=1000, stance="disagree")


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("argray.commands.index.write_claims_report", lambda *_: None)


@pytest.mark.parametrize(
    ("kind", "has_checksums"), [("exact", True), ("compressed", False)], indirect=["kind"]
)
def test_a_search_names_a_damaged_file_and_index_makes_it_again(debates, tmp_path, kind, has_checksums):
    argray.index(debates, out=tmp_path)
    expected, answer = stored(tmp_path), hits(tmp_path)
    for name in SEARCHED + OTHERS:
        for spoil in (cut, zero, delete):
            if not has_checksums:
                without_checksums(tmp_path)
            spoil(path := min(tmp_path.glob(name)))
            if name in SEARCHED:
                with pytest.raises(
                    argray.UserError, match=f"{re.escape(str(path))} is (damaged|missing).*Run"
                ):
                    argray.load(tmp_path).search(DETERS, top=1000, stance="disagree")
            argray.index(debates, out=tmp_path)
            assert stored(tmp_path) == expected, (name, spoil)
    pd.testing.assert_frame_equal(hits(tmp_path), answer)


def test_damage_in_the_work_of_a_killed_run_is_made_again(debates, tmp_path, monkeypatch):
    monkeypatch.setattr("argray.claims.index.nearest.EXACT_MOST", 30)
    argray.index(debates, out=tmp_path / "undisturbed")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(IndexBuilder, "searchable", lambda _: 1 / 0)
        argray.index(debates, out=(killed := tmp_path / "killed"))
    work = [*killed.glob("_work/graph/*/*"), *killed.glob("vectors/*")]
    assert len(work) >= 6
    for number, path in enumerate(work):
        out = shutil.copytree(killed, tmp_path / str(number))
        zero(out / path.relative_to(killed))
        argray.index(debates, out=out)
        assert stored(out) == stored(tmp_path / "undisturbed"), path


def test_an_index_of_format_2_gives_counters_and_is_grouped_anew_from_its_vectors(tmp_path):
    scored = shutil.copytree(SAMPLE.parents[1] / "tests/releases/v2/scored", tmp_path / "scored")
    out = scored / "index"
    kept = {path: path.stat().st_mtime_ns for path in out.glob("vectors/*")}
    assert set(argray.search(out, DETERS, stance="disagree", precision="fp32").stance) == {"disagree"}
    argray.index(scored, out=out, precision="fp32", seed=3)
    assert "authors" in pd.read_parquet(out / "claims") and "scope" in pd.read_parquet(out / "replies")
    assert len(kept) == 2 and kept == {path: path.stat().st_mtime_ns for path in kept}
