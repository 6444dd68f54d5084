import pytest

from argray.errors import UserError
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.tasks.stance.settings import TrainStanceConfig
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.training.settings import PRESETS


@pytest.mark.parametrize("config", [TrainPairsConfig, TrainStanceConfig, TrainValnovConfig])
def test_a_task_takes_the_shared_presets_and_no_others(config):
    assert config.presets.keys() <= PRESETS.keys()
    for name in PRESETS:
        if config is TrainStanceConfig and name.startswith("paper"):
            with pytest.raises(UserError, match="there are default, small, accurate, tiny"):
                config.parse({"preset": name})
        else:
            assert config.parse({"preset": name}).lora_rank == 0


@pytest.mark.parametrize("preset", ["default", "paper-small"])
def test_adapters_are_refused_where_no_whole_encoder_is_trained(preset):
    with pytest.raises(UserError, match="--lora-rank needs a whole encoder"):
        TrainValnovConfig.parse({"preset": preset, "lora_rank": 8})
