"""Each command as a function. Keywords are the flags' names, with underscores."""

import importlib
import os
from collections.abc import Sequence
from typing import Any

from upath import UPath

from argray.claims.settings import index_folder
from argray.config import COMMANDS, ModelSettings
from argray.config_file import read_config
from argray.errors import UserError, plain_errors
from argray.models.builtins import BUILTIN_NAME, builtin_names
from argray.settings import Settings

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]
Result = dict[str, Any]


def _address(path: object, name: str) -> str:
    address = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(address, str | UPath) or not address:
        raise UserError(f"{name} must be a name or a path, not {path!r}")
    return str(address)


def _checked(command: str, config: PathLike | None, settings: dict[str, Any]) -> Settings:
    """Parse a command's settings. Those given here override those of the file `config`."""
    if command not in COMMANDS:
        raise UserError(f"there is no command {command!r}; there are: {', '.join(COMMANDS)}")
    return COMMANDS[command].parse((read_config(_address(config, "config")) if config else {}) | settings)


@plain_errors()
def run_command(command: str, /, config: PathLike | None = None, **settings: Any) -> Result:
    """Check the settings, and only then import the command's module, which takes seconds."""
    checked = _checked(command, config, settings)
    module = "train_both" if command == "train" else command.split()[0]
    return importlib.import_module(f"argray.commands.{module}").run(checked)


def demo(**settings: Any) -> Result:
    """Run every command on the bundled sample. Returns each step's result under its name."""
    return run_command("demo", **settings)


def ingest(inputs: Paths, **settings: Any) -> Result:
    """Clean and group forum files once. Returns what `summary.json` holds."""
    return run_command("ingest", inputs=inputs, **settings)


def score(inputs: Paths, **settings: Any) -> Result:
    """Link each reply to the sentence that it answers. Returns what `summary.json` holds."""
    return run_command("score", inputs=inputs, **settings)


def audit(scored: PathLike, **settings: Any) -> Result:
    """Draw links to label, and return what `summary.json` holds; with `labels`, what `metrics.json` does."""
    return run_command("audit", scored=scored, **settings)


def label(scored: PathLike, **settings: Any) -> Result:
    """Have the language model `llm_model` at `llm` label links. Returns what `summary.json` holds."""
    return run_command("label", scored=scored, **settings)


def index(scored: PathLike, **settings: Any) -> Result:
    """Index a scored folder, and find the claims that recur. Returns what `summary.json` holds."""
    return run_command("index", scored=scored, **settings)


@plain_errors()
def search(index: PathLike, text: str, config: PathLike | None = None, **settings: Any) -> Any:
    """Ask an index once, with no Ray. Returns the hits as a pandas DataFrame. To ask often, `load` it."""
    checked = _checked("search", config, settings | {"index": index, "text": text})
    return importlib.import_module("argray.commands.search").find(checked)


def mine(inputs: Paths, **settings: Any) -> Result:
    """Turn a forum's quotes into five-way and links data. Returns what `summary.json` holds."""
    return run_command("mine", inputs=inputs, **settings)


def extract(data: PathLike, **settings: Any) -> Result:
    """Run argument-context extraction on five-way data. Returns what `summary.json` holds."""
    return run_command("extract", data=data, **settings)


def train(task: str | None = None, **settings: Any) -> Result:
    """Train one model, or with no task `pairs` and `valnov` on the bundled sample. Returns its summary."""
    return run_command(f"train {task}" if task else "train", **settings)


def tune(task: str, **settings: Any) -> Result:
    """Search a model's settings. Returns what `summary.json` holds."""
    return run_command(f"tune {task}", **settings)


def evaluate(model: PathLike, data: PathLike, **settings: Any) -> Result:
    """Measure a model folder or a built-in model on a data file. Returns what `metrics.json` holds."""
    return run_command("evaluate", model=model, data=data, **settings)


def robustness(model: PathLike, data: PathLike, **settings: Any) -> Result:
    """Measure a model on noisy copies of a data file. Returns what `metrics.json` holds."""
    return run_command("robustness", model=model, data=data, **settings)


def reproduce(paper: str, data: PathLike, **settings: Any) -> Result:
    """Give the tables of the paper on `pairs` or on `valnov`. Returns what `summary.json` holds."""
    return run_command(f"reproduce {paper}", data=data, **settings)


@plain_errors()
def load(model: PathLike = BUILTIN_NAME, task: str | None = None, **settings: Any) -> Any:
    """Open a model folder or a built-in model, such as "builtin-fast", in this process and with no Ray.

    A built-in name means the pair model, unless `task` names another. A folder says its own task.
    A pair or stance model has `link`, `rank` and `stance`; a codes model has `code`. See docs/python.md.
    An index's folder opens as an object with `search`.
    """
    from argray.models.loader import model_at, model_type, task_of

    checked = ModelSettings.parse(settings)
    asked = None if task is None else model_type(str(task))
    name = _address(model, "model")
    if not asked and name not in builtin_names() and index_folder(name):
        from argray.claims.search import CorpusIndex

        return CorpusIndex(name, checked)
    own = task_of(name, task)
    if asked and own != task:
        raise UserError(f"{model} holds a {own} model, and a {task} model was asked for")
    stored = model_at(name, checked, "stance" if own == "pairs" else own)  # every link has a stance
    return stored.predictor(checked)
