from pathlib import Path

import pytest

from argray.migrations.checkpoints import upgraded_checkpoint
from argray.tasks.stance.cross_encoder import stance_encoder
from argray.tasks.stance.settings import TrainStanceConfig


def upgraded(names):
    old = dict.fromkeys(names, 0)
    return upgraded_checkpoint({"weights": old, "state": {"best_weights": old}})


def test_an_unfinished_run_of_a_stance_cross_encoder_finds_all_its_weights():
    network = stance_encoder(TrainStanceConfig(encoder=Path(__file__).parent / "v1/encoder", frozen_layers=0))
    stored = upgraded(f"reader.classifier.{name}" for name in network.model.state_dict())
    wanted = {f"reader.{name}" for name in network.state_dict()}
    assert stored["weights"].keys() == stored["state"]["best_weights"].keys() == wanted


@pytest.mark.parametrize("name", ["classifier.classifier.weight", "light.weights.0"])
def test_a_run_whose_checkpoint_is_not_enough_starts_again(name):
    assert not upgraded([name])
