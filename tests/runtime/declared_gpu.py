"""Run by `test_workers.py`, on a Ray that counts three CPUs and a GPU that is not there."""

import os
import sys
import time
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pytest
import ray

import argray
from argray.corpus.store.catalogue import open_corpus
from argray.files import SAMPLE, locate
from argray.runtime.cluster import cluster
from argray.runtime.stage_runner import run_stages
from argray.runtime.workers import Workers, fitted, live_nodes, on_cpus, plan_workers
from argray.stages.base import Stage
from tests.corpus.forum import comment, post, write_lines


def stand_in(name, accelerated=False, seconds=0):
    """A stage whose rows say where it ran."""

    def call(self, batch):
        time.sleep(seconds)
        return pa.table({"process": [os.getpid()], "gpus": [len(ray.get_gpu_ids())]})

    schema = pa.schema({"process": pa.int64(), "gpus": pa.int64()})
    return type(
        name, (Stage,), {"name": name, "schema": schema, "accelerated": accelerated, "__call__": call}
    )()


def a_gpu_that_torch_cannot_use_is_passed_over():
    assert live_nodes()[0].gpus == 1
    assert plan_workers(1, 1, None) == plan_workers(1, 1, None) == Workers(1, 1, 0)
    with pytest.raises(argray.UserError, match="a GPU was asked for, and torch cannot use it"):
        plan_workers(1, 1, True)


def only_the_network_holds_the_gpu_and_the_idle_cpus_take_what_follows(out):
    stages = [stand_in("before"), stand_in("network", accelerated=True), stand_in("after", seconds=4)]
    workers = fitted(live_nodes(), None, 1, True)
    assert workers == Workers(1, 1, 1)
    run_stages([(stages, open_corpus(out).shards)], out, workers, "Testing", "comments")
    before, network, after = (pd.read_parquet(out / stage.name) for stage in stages)
    assert (set(before.gpus), set(network.gpus), set(after.gpus)) == ({0}, {1}, {0})
    assert network.process.nunique() == 1
    assert set(after.process).isdisjoint({os.getpid(), *before.process, *network.process})
    assert after.process.nunique() == 2
    assert on_cpus(workers) == Workers(3, 1, 0)


def a_static_model_asks_for_no_gpu(dump, out):
    with patch("argray.runtime.workers._gpu_problem", lambda: None):
        summary = argray.score(dump, pairs="builtin-fast", out=out)
    assert summary["provenance"]["device"] == "cpu"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    dump = write_lines(folder / "dump", [post(), *(comment(f"c{n}") for n in range(4100))])
    argray.ingest(dump, out=folder / "out")
    with cluster():
        a_gpu_that_torch_cannot_use_is_passed_over()
        only_the_network_holds_the_gpu_and_the_idle_cpus_take_what_follows(locate(folder / "out"))
        a_static_model_asks_for_no_gpu(SAMPLE / "threads.jsonl", folder / "fast")
