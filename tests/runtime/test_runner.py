import os

from argray.runtime.runner import Job, Pool, outcomes
from argray.runtime.workers import Workers


def test_a_worker_that_dies_loses_neither_its_shard_nor_the_one_at_its_side(tmp_path, ray_cluster):
    def work(shard):
        with (tmp_path / str(shard)).open("a") as tries:
            tries.write("x")
        if shard == 5 and (tmp_path / "5").read_text() == "x":
            os._exit(1)
        return -shard

    done = outcomes("Working", "shards", list(map(Job, range(10))), Pool(lambda: work, Workers(1, 1, 0)))
    assert sorted(done) == [(shard, -shard) for shard in range(10)]
    assert [len((tmp_path / str(shard)).read_text()) for shard in range(5, 10)] == [2, 1, 1, 1, 1]
