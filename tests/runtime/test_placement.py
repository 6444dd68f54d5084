"""What `score` leaves to the workers that have no GPU."""

import pytest

import argray
from argray.corpus.store.catalogue import open_corpus
from argray.files import locate
from argray.stages.base import Batch
from argray.stages.scoring import scoring_stages
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import LinkSettings
from argray.tasks.stance.model import StanceModel
from argray.tasks.valnov.model import ValnovModel


def chain(pairs="builtin", valnov=None, **runtime):
    model = PairModel.at(pairs)
    return scoring_stages(model, StanceModel.at(None, model), valnov, LinkSettings(**runtime), indexing=True)


@pytest.mark.parametrize("valnov", [None, ValnovModel.at("builtin")])
@pytest.mark.parametrize("pairs", ["builtin", "builtin-fast"])
def test_the_last_stages_need_a_gpu_only_where_a_reader_runs(pairs, valnov):
    last = {stage.name: stage.accelerated for stage in chain(pairs, valnov)[-3:]}
    assert last == {"targets": pairs == "builtin", "links": False, "stance": pairs == "builtin"}


def test_a_static_model_has_no_network():
    assert not any(stage.accelerated for stage in chain("builtin-fast"))


def test_the_stages_of_a_worker_without_a_gpu_never_open_the_embedder(sample_threads, tmp_path, monkeypatch):
    argray.ingest(sample_threads, out=tmp_path)
    (shard,) = open_corpus(locate(tmp_path)).shards
    batch = Batch(shard.tables(), shard.messages)
    for stage in chain():
        batch.tables[stage.name] = stage(batch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for stage in (each for each in chain(device="cuda") if not each.accelerated):
        assert stage(batch).equals(batch[stage.name])
