import pytest

from argray.migrations.checkpoints import upgraded_checkpoint


def upgraded(names):
    old = dict.fromkeys(names, 0)
    return upgraded_checkpoint({"weights": old, "state": {"best_weights": old}})


def test_an_unfinished_valnov_run_goes_on():
    assert list(upgraded(["heads.0.weight"])["weights"]) == ["heads.0.weight"]


@pytest.mark.parametrize(
    "name", ["classifier.classifier.weight", "light.weights.0", "reader.classifier.bias"]
)
def test_a_run_whose_checkpoint_is_not_enough_starts_again(name):
    assert not upgraded([name])
