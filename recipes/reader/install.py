"""Making `builtin`, for links and for stance, out of a trained pair model."""

import json
from pathlib import Path

from argray.models.builtins import MANIFEST
from argray.models.deltas import write_delta
from argray.models.folder import read_manifest
from argray.tasks.pairs.model import ENCODER_FOLDER
from argray.tasks.pairs.reader.reader import BUILTIN, HEAD_FILE
from recipes.steps import install


def install_reader(model: Path, base: str) -> None:
    write_delta(model / ENCODER_FOLDER, base, BUILTIN)
    manifest = json.loads((BUILTIN / MANIFEST).read_bytes()) | {"reader": read_manifest(model)["reader"]}
    (BUILTIN / MANIFEST).write_text(json.dumps(manifest))
    install("pairs/builtin", [*model.glob("ranker.*"), model / ENCODER_FOLDER / HEAD_FILE])
