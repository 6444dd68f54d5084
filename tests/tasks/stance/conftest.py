import pytest

import argray
from argray.files import cache_folder, locate
from argray.tasks.stance.settings import TrainStanceConfig
from argray.training.cache import prepare_once
from argray.training.export import export_model
from argray.training.loop import Trainer
from argray.training.mapper import map_here
from argray.training.task import task_for


@pytest.fixture(scope="session", params=["builtin", "builtin-fast"])
def builtin(request):
    return argray.load(request.param)


@pytest.fixture(scope="session")
def train_here(tmp_path_factory):
    """Trains in this process, by default on the bundled sample. Returns the folder and the summary."""

    def train(**settings):
        folder, task = (
            tmp_path_factory.mktemp("stance") / "model",
            task_for(TrainStanceConfig.parse(settings)),
        )
        inventory = task.inventory()
        trainer = Trainer(task, prepare_once(task, inventory, map_here, cache_folder()))
        trainer.fit()
        return folder, export_model(trainer, inventory, locate(folder))

    return train


@pytest.fixture(scope="session")
def tiny_encoder(request):
    return request.config.rootpath / "tests" / "releases" / "v1" / "encoder"


@pytest.fixture(scope="session")
def reading_model(train_here, tiny_encoder):
    """A folder of the accurate preset, with a tiny encoder for both of its parts."""
    return train_here(preset="accurate", encoder=tiny_encoder, embedder=tiny_encoder, frozen_layers=0)[0]
