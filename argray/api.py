"""Each command as a function. Keywords are the flags' names, with underscores."""

import importlib
import os
from collections.abc import Sequence
from typing import Any

import yaml

from argray.config import COMMANDS
from argray.errors import UserError
from argray.storage import locate

Place = str | os.PathLike[str]
Result = dict[str, Any]


def _read_config(address: Place) -> dict[str, Any]:
    try:
        values = yaml.safe_load(locate(os.fspath(address)).read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"{address}: {error}") from None
    if not isinstance(values, dict):
        raise UserError(f"{address}: expected lines of the form 'setting: value'")
    return {str(name).replace("-", "_"): value for name, value in values.items()}


def run_command(command: str, /, config: Place | None = None, **settings: Any) -> Result:
    """Check the settings, and only then import the command's pipeline, which takes seconds."""
    if command not in COMMANDS:
        raise UserError(f"there is no command {command!r}; there are: {', '.join(COMMANDS)}")
    checked = COMMANDS[command].parse((_read_config(config) if config else {}) | settings)
    pipeline = importlib.import_module(f"argray.pipelines.{command.split()[0]}")
    return pipeline.run(checked)


def demo(**settings: Any) -> Result:
    """Run every command on the bundled sample. Returns each step's result under its name."""
    return run_command("demo", **settings)


def ingest(inputs: Place | Sequence[Place], **settings: Any) -> Result:
    """Clean and group forum files once. Returns what `summary.json` holds."""
    return run_command("ingest", inputs=inputs, **settings)


def score(inputs: Place | Sequence[Place], **settings: Any) -> Result:
    """Link each reply to the sentence that it answers. Returns what `summary.json` holds."""
    return run_command("score", inputs=inputs, **settings)
