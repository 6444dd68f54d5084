import re
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import argray
from argray.corpus.store.catalogue import open_corpus
from argray.files import locate
from argray.runtime.stage_runner import run_stages
from argray.stages.base import Stage, keys_of
from argray.stages.sentences import Sentences, Split
from tests.corpus.forum import FORUM, comment, post, write_lines


def noting(name, needs=(), **attributes):
    """A stage whose rows say how many rows it was given, and how much it saw of the threads."""

    def call(self, batch):
        given, seen = sum(len(batch[each]) for each in needs), sum(map(len, batch.threads.values()))
        return pa.table({"given": [given], "seen": [seen]})

    schema = pa.schema(dict.fromkeys(["given", "seen"], pa.int64()))
    return type(
        name, (Stage,), {"name": name, "needs": needs, "schema": schema, "__call__": call} | attributes
    )()


@pytest.fixture
def out(tmp_path):
    argray.ingest(write_lines(tmp_path / "dump", FORUM), out=tmp_path / "out")
    return locate(tmp_path / "out")


def run(stages, out):
    return run_stages([(stages, open_corpus(out).shards)], out, None, "Testing", "comments")


def test_a_key_holds_those_upstream():
    stages = [noting("a", key=["x"], stored=False), noting("b", ["a"], key=["y"]), noting("c", key=["z"])]
    assert keys_of(stages) == {"b": ["x", "y"], "c": ["z"]}


def test_only_what_is_missing_is_made_and_stored_tables_are_read_back(out):
    stages = [Split(), Sentences(), noting("late", ["sentences"])]
    first = run(stages[:2], out)
    added = run(stages, out)
    assert (set(first.computed), set(added.computed)) == ({"split", "sentences"}, {"late"})
    assert (
        pd.read_parquet(out / "late").given.sum()
        == added.counts["sentences"]
        == first.counts["sentences"]
        > 6
    )
    assert not run(stages, out).computed
    shutil.rmtree(out / "late")
    for path in (out / "sentences").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    again = run(stages, out)
    assert (set(again.computed), again.counts) == ({"split", "sentences", "late"}, added.counts)


def test_a_stage_sees_the_whole_of_a_thread_that_is_cut_up_or_grew_later(tmp_path):
    files = [write_lines(tmp_path / "one", [post(), *(comment(f"c{n}") for n in range(2100))])]
    argray.ingest(files, out=tmp_path / "out")
    argray.ingest([*files, write_lines(tmp_path / "two", [comment("late", "t1_c5")])], out=tmp_path / "out")
    run([noting("whole")], locate(tmp_path / "out"))
    assert sorted(pd.read_parquet(tmp_path / "out" / "whole").seen) == [2101, 2101, 2102]


def test_the_manuals_example_stage(tmp_path):
    asking = [post(text="Cats are best. Why not?"), comment("a", text="Who says? Not I."), comment("b")]
    argray.ingest(write_lines(tmp_path / "dump", asking), out=(out := locate(tmp_path / "out")))
    manual = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(example.splitlines()) < 40
    exec(example, defined := {})
    done = run([Split(), Sentences(), defined["Questions"]()], out)
    questions = pd.read_parquet(out / "questions").set_index("message_id")
    assert done.counts["questions"] == 2
    assert questions[["text", "replies"]].T.to_dict("list") == {
        "t3_p": ["Why not?", 2],
        "t1_a": ["Who says?", 0],
    }
