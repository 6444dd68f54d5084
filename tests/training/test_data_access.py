import pytest
from fsspec.implementations.memory import MemoryFileSystem

from argray.errors import UserError
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.tasks.stance.settings import TrainStanceConfig
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.training.task import task_for


@pytest.mark.parametrize("kind", [TrainPairsConfig, TrainStanceConfig, TrainValnovConfig])
def test_a_store_that_refuses_the_data_is_not_said_to_lack_it(kind, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(MemoryFileSystem, "info", refuse)
    with pytest.raises(UserError, match="no access"):
        task_for(kind.parse({"train": ["memory://bucket/rows"]})).inventory()
