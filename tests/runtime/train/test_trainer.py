from dataclasses import replace

import pytest
import torch
from ray.train.v2._internal.exceptions import WorkerGroupStartupTimeoutError

from argray.errors import UserError
from argray.runtime.train.trainer import recovered
from argray.runtime.train.worker import Run
from argray.runtime.workers import Workers, live_nodes
from tests.training.toy import ToyConfig

RUN = Run(None, ToyConfig(batch_size=4), None, Workers(2, 1, 0))
PEER_GONE = RuntimeError("Connection closed by peer")


def test_too_little_gpu_memory_halves_the_pieces_until_each_is_one_example():
    faults = [PEER_GONE, torch.OutOfMemoryError()]
    assert recovered(recovered(RUN, faults), faults) == replace(RUN, pieces=4)
    with pytest.raises(OSError, match="Too little GPU memory"):
        recovered(replace(RUN, pieces=4), faults)


def test_a_lost_peer_is_tried_again_and_a_mistake_is_not():
    assert recovered(RUN, [PEER_GONE]) is None
    with pytest.raises(UserError, match="not finite"):
        recovered(RUN, [PEER_GONE, UserError("not finite")])


def test_when_a_node_stays_away_the_workers_that_are_left_go_on(ray_cluster):
    faults, cpus = [WorkerGroupStartupTimeoutError(999)], live_nodes()[0].cpus
    assert recovered(replace(RUN, workers=Workers(999, 1, 0)), faults).workers == Workers(cpus, 1, 0)
    with pytest.raises(OSError, match="lost every node"):
        recovered(replace(RUN, workers=Workers(1, 999, 0)), faults)
