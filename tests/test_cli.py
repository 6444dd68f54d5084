import json
import subprocess
import sys
from pathlib import Path

import pytest

import argray
from argray.cli import main
from argray.config import COMMANDS

ROOT = Path(__file__).parent.parent
NAMES = sorted({command.split()[0] for command in COMMANDS})


def status_and_error(capsys, *arguments):
    with pytest.raises(SystemExit) as leaving:
        main([str(each) for each in arguments])
    return leaving.value.code, capsys.readouterr().err


def test_help_imports_neither_torch_nor_ray():
    command = [sys.executable, "-X", "importtime", "-m", "argray", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rsplit("|", 1)[-1].strip() for line in result.stderr.splitlines()}
    assert "argray.config" in imported
    assert not imported & {"torch", "ray", "transformers"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_setting_has_help(command, capsys):
    assert status_and_error(capsys, *command.split(), "--help") == (0, "")
    assert all(field.description for field in COMMANDS[command].model_fields.values())


def test_a_command_that_needs_a_task_names_the_tasks(capsys):
    assert status_and_error(capsys, "tune", "--help") == (0, "")
    for arguments in (["tune", "links"], ["train", "--train", "x"]):
        status, error = status_and_error(capsys, *arguments)
        assert status == 2 and all(task in error for task in ("pairs", "stance", "valnov"))


def test_a_config_must_be_a_path():
    with pytest.raises(argray.UserError, match="config must be a name or a path"):
        argray.train("pairs", config={"epochs": 1})


def test_each_command_is_a_job_and_a_function():
    assert sorted(path.stem for path in (ROOT / "jobs").glob("*.py")) == NAMES
    assert sorted(argray.__all__) == sorted([*NAMES, "load", "UserError"])
    usage = subprocess.check_output([sys.executable, ROOT / "jobs" / "score.py", "--help"], text=True)
    assert usage.startswith("usage: argray score")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score"], "INPUTS is required"),
        (["score", "nowhere.zst"], "nowhere.zst: no such file"),
        (["score", "nowhere://bucket/x"], "nowhere://bucket/x: Unsupported filesystem"),
        (["score", "x", "--workers", "0"], "--workers '0'"),
        (["score", "x", "--config", "missing.yaml"], "missing.yaml"),
        (["evaluate", "nowhere", "x"], "is not a model folder"),
        (["evaluate", "builtin", "nowhere.jsonl"], "nowhere.jsonl"),
        (["train", "pairs", "--noise", "least-similar"], "Use --selection least"),
        (["train", "valnov", "--noise", "no-context"], "A ValNov row has no context"),
        (["train", "pairs", "--preset", "huge"], "there are default, small, accurate, paper"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, error = status_and_error(capsys, *arguments)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error
    assert not list(tmp_path.iterdir())


def test_flags_override_yaml_and_out_defaults_to_the_storage(sample_threads, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("ARGRAY_STORAGE", str(tmp_path))
    (tmp_path / "my.yaml").write_text("seed: 5\nkeep-authors: true\n")
    assert (
        status_and_error(capsys, "ingest", sample_threads, "--config", tmp_path / "my.yaml", "--seed", 7)[0]
        == 0
    )
    config = json.loads((tmp_path / "ingest" / "summary.json").read_text())["config"]
    assert (config["seed"], config["keep_authors"]) == (7, True)
