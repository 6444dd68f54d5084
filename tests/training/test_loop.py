import copy

import pytest
import torch

from argray.errors import UserError
from argray.training import loop
from argray.training.cache import prepare_once
from argray.training.loop import Observer, Trainer
from argray.training.mapper import map_here
from argray.training.seen import Seen
from argray.training.task import Inventory, Prepared
from tests.training.toy import ToyConfig, ToyTask


def trainer(task=ToyTask, checkpoint=None, **settings):
    made = task(ToyConfig(**{"batch_size": 4, "learning_rate": 0.05, "dropout": 0.2} | settings))
    return Trainer(made, made.prepare(map_here, None), checkpoint=checkpoint)


class Killed(Exception):
    pass


class KillAt(Observer):
    def __init__(self, step, file):
        self.step, self.file = step, file

    def checkpoint(self, trainer, epoch_ended):
        if trainer.state.step == self.step:
            trainer.save(self.file)
            raise Killed


class WarmUp(ToyTask):
    """A phase of two epochs of two steps, on some of the rows and with no dev data."""

    decays_to_start = True

    def examples(self, prepared, weights):
        return Prepared(prepared.train[:8], [])


class Phased(ToyTask):
    def phases(self):
        return [WarmUp(self.config.model_copy(update={"epochs": 2, "weight_decay": 5.0})), self]


def test_a_phase_starts_from_the_weights_that_the_one_before_ended_with():
    run = trainer(Phased)
    first = run.model.body[0].weight.clone()
    assert run.fit_phase().best_epoch == 2
    ended = run.model.body[0].weight.clone()
    run.next_phase()
    assert torch.equal(run.model.body[0].weight, ended) and not torch.equal(ended, first)
    state = run.fit(preview=1 / 3)
    assert [state.preview["step"], *(epoch["step"] for epoch in state.history)] == [5, 7, 10, 13]


def test_decay_can_pull_towards_the_starting_weights():
    class Flat(WarmUp):
        def loss(self, model, outputs, examples):
            return {"loss": 0 * outputs["vector"].sum()}

    run = trainer(Flat, weight_decay=5.0)
    before = copy.deepcopy(run.model.state_dict())
    run.fit()
    torch.testing.assert_close(run.model.state_dict(), before)


@pytest.mark.parametrize(
    ("task", "step"), [*((ToyTask, n) for n in (1, 3, 5, 9)), *((Phased, n) for n in (1, 4, 6))]
)
def test_a_resumed_run_ends_as_an_unbroken_one(task, step, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(Killed):
        trainer(task).fit(KillAt(step, tmp_path / "state"))
    resumed, whole = trainer(task, tmp_path / "state"), trainer(task)
    assert resumed.state.step == step
    assert resumed.fit().history == whole.fit().history
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)


def test_a_preview_comes_within_the_first_epoch_and_changes_nothing():
    previewed, plain = trainer(rows=24).fit(preview=1 / 3), trainer(rows=24).fit()
    assert (previewed.preview["step"], previewed.history[0]["step"]) == (2, 6)
    assert previewed.preview["score"] != previewed.history[0]["score"]
    assert previewed.history == plain.history and not plain.preview


def test_the_seed_decides_the_run():
    assert trainer(seed=-1).fit().history == trainer(seed=-1).fit().history != trainer(seed=1).fit().history


def test_the_best_epoch_is_kept_not_the_last():
    class PeaksEarly(ToyTask):
        scores = iter([0.1, 0.9, 0.2])

        def measure(self, outputs, prepared):
            return {"score": next(self.scores)}

    run = trainer(PeaksEarly)
    state = run.fit()
    assert state.best_epoch == 2
    torch.testing.assert_close(run.objective.predict(run.prepared.dev), state.best_outputs)


def test_each_parameter_group_has_its_own_rate():
    class StillBody(ToyTask):
        def parameter_groups(self, model):
            return [{"params": [model.temperature]}, {"params": model.body.parameters(), "lr": 0.0}]

    run = trainer(StillBody)
    before = run.model.body[0].weight.clone()
    run.fit()
    assert torch.equal(run.model.body[0].weight, before)
    assert run.model.temperature != 0.5


def test_the_rate_rises_then_falls():
    def rate_factor(step, steps, warmup):
        return ToyTask(ToyConfig(warmup=warmup)).rate_factor(step, steps)

    assert [rate_factor(step, 6, 0.3) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert rate_factor(0, 1, 0) == rate_factor(0, 1, 1) == 1


def test_a_diverging_run_says_so():
    with pytest.raises(UserError, match="lower --learning-rate"):
        trainer(learning_rate=1e30).fit()


def test_data_is_prepared_again_only_when_what_it_depends_on_changes(tmp_path):
    calls = []

    def mapper(set_up, shards):
        calls.append(len(shards))
        return map_here(set_up, shards)

    for data, settings in [("a", {}), ("a", {"epochs": 9}), ("a", {"rows": 3}), ("b", {})]:
        inventory = Inventory({"training data": data}, Seen("thread"))
        prepare_once(ToyTask(ToyConfig(**settings)), inventory, mapper, tmp_path)
    assert calls == [16, 8, 16]


def test_given_settings_override_the_preset_which_overrides_the_defaults():
    config = ToyConfig.parse({"preset": "quick", "batch_size": "7"})
    assert (config.epochs, config.batch_size, config.accumulation) == (1, 7, 1)
    with pytest.raises(UserError, match="there are default, small, accurate, quick"):
        ToyConfig.parse({"preset": "quack"})
