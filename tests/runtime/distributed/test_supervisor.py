"""What follows each kind of failure. Real workers and nodes are killed in `tests/cluster`."""

import itertools

import pytest
import ray.train
import torch
from ray.train.v2._internal.exceptions import WorkerGroupStartupFailedError, WorkerGroupStartupTimeoutError

from argray.errors import UserError
from argray.files import locate, write_json
from argray.runtime.distributed import supervisor
from argray.runtime.distributed.worker_loop import Run
from argray.runtime.workers import ClusterNode, Workers
from tests.damage import each_harm
from tests.training.toy import ToyConfig

PEER_GONE = RuntimeError("Connection closed by peer")
UNPLACED = ray.train.ControllerError(WorkerGroupStartupTimeoutError(2))


def failed(*faults):
    return ray.train.WorkerGroupError("", dict(enumerate(faults)))


@pytest.fixture
def attempts(tmp_path, monkeypatch):
    """Of a run of two workers that meets these errors in turn, and then ends."""
    monkeypatch.setattr(ray, "put", lambda value: value)

    def run(errors, live=2, launchable=2, steps=0):
        tried, errors = [], iter(errors)

        def attempt(run, prepared):
            tried.append(run)
            assert len(tried) < 50, "it would go on for ever"
            write_json(run.progress, {"step": steps * len(tried)})
            if error := next(errors, None):
                raise error
            write_json(run.result, {})

        monkeypatch.setattr(supervisor, "_attempt", attempt)
        monkeypatch.setattr(supervisor, "live_nodes", lambda: [ClusterNode(1, 0)] * live)
        monkeypatch.setattr(supervisor, "possible_nodes", lambda: [ClusterNode(1, 0)] * launchable)
        supervisor.fit(Run(locate(tmp_path), ToyConfig(batch_size=4), None, Workers(2, 1, 0)), None)
        return tried

    return run


def test_too_little_gpu_memory_halves_the_pieces_until_each_is_one_example(attempts):
    errors = [failed(PEER_GONE, torch.OutOfMemoryError())] * 3
    assert [run.pieces for run in attempts(errors[:2])] == [1, 2, 4]
    with pytest.raises(OSError, match="Too little GPU memory"):
        attempts(errors)


def test_lost_peers_are_tried_again_while_steps_are_made_and_a_mistake_never_is(attempts):
    assert len(attempts([failed(PEER_GONE)] * 9, steps=1)) == 10
    with pytest.raises(UserError, match="not finite"):
        attempts([failed(PEER_GONE, UserError("not finite"))])


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ray.train.ControllerError(WorkerGroupStartupFailedError()), "workers keep dying"),
        (ray.exceptions.RayActorError(), "controller has died"),
    ],
)
def test_processes_that_keep_dying_end_the_run_with_a_message(attempts, error, message):
    with pytest.raises(OSError, match=message):
        attempts(itertools.repeat(error))


def test_nodes_are_waited_for_only_while_they_may_come(attempts):
    def counts(waits, **nodes):
        return [run.workers.count for run in attempts([UNPLACED] * waits, **nodes)]

    assert counts(1, live=1, launchable=1) == [2, 1]
    assert counts(10, live=1) == [2] * 10 + [1]
    assert counts(20, live=2) == [2] * 21  # they are there, and busy with another job
    for launchable in (0, 2):
        with pytest.raises(OSError, match="no node that could train"):
            attempts(itertools.repeat(UNPLACED), live=0, launchable=launchable)


@each_harm
def test_a_damaged_checkpoint_is_dropped_and_a_whole_one_kept(harm, tmp_path):
    (state := tmp_path / "checkpoint_1" / "state.pt").parent.mkdir()
    torch.save(torch.ones(9999), state)
    listed = {"checkpoint_results": [{"checkpoint_dir_name": state.parent.name}]}
    write_json(locate(tmp_path / "checkpoint_manager_snapshot.json"), listed)
    supervisor._drop_damaged_checkpoints(locate(tmp_path))
    harm(state)
    supervisor._drop_damaged_checkpoints(locate(tmp_path))
    assert not tmp_path.exists()
