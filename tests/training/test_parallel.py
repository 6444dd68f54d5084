import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.parallel import share
from tests.training.toy import ToyConfig, ToyModel, ToyTask, on_two_workers


@given(st.lists(st.floats(0, 100), min_size=1, max_size=20), st.integers(1, 5))
def test_shares_cover_every_example_once_and_in_order(costs, workers):
    examples = list(range(len(costs)))
    assert [each for rank in range(workers) for each in examples[share(costs, rank, workers)]] == examples


def test_shares_are_of_about_equal_cost():
    assert share([6, 1, 1, 1, 1, 1, 1], 0, 2) == slice(0, 1)


def _observe(pieces=1):
    task = ToyTask(ToyConfig(batch_size=5, accumulation=2, epochs=2, learning_rate=0.05))
    trainer = Trainer(task, task.prepare(map_here, None), pieces=pieces)
    seen = {"dev": trainer.objective.predict(trainer.prepared.dev)["input"]}
    cases = {"even": [[0, 1, 2, 3]], "uneven": [[4, 5, 6]], "lone": [[2]], "accumulated": [[0, 1, 2], [3]]}
    for name, batches in cases.items():
        trainer.backward(batches)
        seen[name] = torch.cat([p.grad.flatten() for p in trainer.model.parameters() if p.grad is not None])
    seen["trained"] = trainer.fit().best_weights
    return seen


def test_a_batch_in_pieces_has_the_whole_batchs_gradient(monkeypatch):
    whole, forward, sizes = _observe(), ToyModel.forward, set()
    monkeypatch.setattr(ToyModel, "forward", lambda model, some: sizes.add(len(some)) or forward(model, some))
    torch.testing.assert_close(_observe(pieces=4), whole)
    assert sizes == {1, 2}


def _observe_both_ways():
    return [_observe(), _observe(pieces=2)]


@pytest.mark.slow
def test_two_workers_get_one_workers_gradient_dev_rows_and_weights(tmp_path):
    alone = _observe()
    assert len(alone["dev"]) == 11
    assert all(alone[name].abs().max() > 0.01 for name in ("even", "uneven", "lone", "accumulated"))
    for seen in on_two_workers(_observe_both_ways, tmp_path):
        torch.testing.assert_close(seen, [alone, alone])
