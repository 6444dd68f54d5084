import pytest
import yaml

from argray.config import COMMANDS
from argray.config_file import read_config
from argray.errors import UserError


@pytest.mark.parametrize(
    ("task", "given"),
    [
        ("pairs", {"embedder": "my/embedder", "encoder": "my/encoder"}),
        (
            "stance",
            {"preset": "accurate", "embedder": "my/embedder", "encoder": "my/encoder", "start": "old"},
        ),
        ("valnov", {"encoder": "my/encoder"}),
    ],
)
def test_a_sweeps_best_config_names_the_same_models_from_another_folder(task, given, tmp_path, monkeypatch):
    kind = COMMANDS[f"train {task}"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").mkdir()
    config = kind.parse(given | {"train": "rows"})
    (tmp_path / "best.yaml").write_text(yaml.safe_dump(config.model_copy(update={"out": "x"}).to_repeat()))
    monkeypatch.chdir(tmp_path / "old")
    assert kind.parse(read_config(tmp_path / "best.yaml")) == config
    assert task != "stance" or config.start == str(tmp_path / "old")


@pytest.mark.parametrize("no", [False, "false", "no", "off", "0"])
def test_no_nli_changes_the_encoder_however_it_is_spelt(no):
    assert COMMANDS["train valnov"].parse({"nli": no}).encoder == "FacebookAI/roberta-large"


def test_a_cross_encoder_is_not_trained_at_the_light_models_rate():
    with pytest.raises(UserError, match="add --preset small"):
        COMMANDS["train stance"].parse({"learning_rate": 1e-3})
    assert COMMANDS["train stance"].parse({"cross_encoder": "no"}).learning_rate == 1e-3


@pytest.mark.parametrize("task", ["codes", "pairs", "stance", "valnov"])
def test_the_help_names_every_preset(task):
    kind = COMMANDS[f"train {task}"]
    assert all(name in kind.model_fields["preset"].description for name in kind.presets)
