"""The steps that recipes share: their arguments, their config, `argray train`, and installing the result."""

import argparse
import gzip
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from argray.commands import train as train_command
from argray.config import COMMANDS
from argray.files import locate, write_bytes
from argray.models.builtins import BUILTINS
from argray.training.task import Task
from recipes.labels.forums import add_sources
from scripts import record_checksums


def config_of(recipe: str, file: Path | None = None) -> dict[str, Any]:
    return yaml.safe_load((file or Path(__file__).with_name(recipe) / "config.yaml").read_text())


def arguments(recipe: str, about: str | None) -> tuple[argparse.Namespace, dict[str, Any]]:
    """Return the command line's arguments, and the recipe's config."""
    parser = argparse.ArgumentParser(f"python -m recipes.{recipe}", description=about)
    add_sources(parser)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of the public data sets")
    parser.add_argument("--config", type=Path, help="a file to use in place of the recipe's config.yaml")
    parser.add_argument("--out", type=Path, default=Path("runs", recipe), help="for the data and the runs")
    given = parser.parse_args()
    (given.out / "data").mkdir(parents=True, exist_ok=True)
    return given, config_of(recipe, given.config)


def write_rows(path: Path, rows: Iterable[BaseModel]) -> Path:
    lines = [row.model_dump_json(exclude_none=True) + "\n" for row in rows]
    content = "".join(lines).encode()
    write_bytes(locate(path), gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)
    print(f"{path.name}: {len(lines):,} rows")
    return path


def trained(task: str, out: Path, kind: type[Task[Any, Any]] | None = None, /, **settings: Any) -> Path:
    """Run `argray train`, and return the model's folder. `kind` is a variant of the task's own class."""
    config: Any = COMMANDS[f"train {task}"].parse(settings | {"out": str(out)})
    return Path(train_command.run(config, kind)["model"])


def install(builtin: str, files: Iterable[Path] = ()) -> None:
    """Copy the files into a built-in model's folder, given as TASK/NAME, and refresh the manifests."""
    for file in files:
        shutil.copy(file, BUILTINS / builtin)
    record_checksums.main()
    print(f"Wrote {BUILTINS / builtin}")
