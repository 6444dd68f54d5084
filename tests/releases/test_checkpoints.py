from pathlib import Path

from argray.migrations.checkpoints import upgraded_checkpoint
from argray.tasks.pairs.cross_encoder.network import PairNetwork
from argray.tasks.pairs.settings import TrainPairsConfig


def test_an_unfinished_run_of_the_pair_model_finds_all_its_weights():
    network = PairNetwork(TrainPairsConfig(encoder=Path(__file__).parent / "v1/encoder", frozen_layers=0))
    old = {f"classifier.{name}": 0 for name in network.encoder.model.state_dict()} | {"log_sigmas": 0}
    stored = upgraded_checkpoint({"weights": old, "state": {"best_weights": old}})
    assert stored["weights"].keys() == stored["state"]["best_weights"].keys() == network.state_dict().keys()
