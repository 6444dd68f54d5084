"""Making `builtin`, for links and for stance, out of a trained pair model."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from argray.files import locate
from argray.models.builtins import BUILTINS, MANIFEST
from argray.models.deltas import write_delta
from argray.models.folder import read_manifest
from argray.tasks.pairs.data.stances import kind_of_file, labelled_stances, read_rows
from argray.tasks.pairs.model import ENCODER_FOLDER
from argray.tasks.pairs.reader.reader import BUILTIN, HEAD_FILE
from argray.tasks.pairs.settings import LinkSettings
from argray.tasks.stance.calibrate import calibrated
from argray.tasks.stance.data.examples import question_of
from argray.tasks.stance.model import CALIBRATION_FILE, StanceModel
from recipes.steps import install


def install_reader(model: Path, base: str) -> None:
    write_delta(model / ENCODER_FOLDER, base, BUILTIN)
    manifest = json.loads((BUILTIN / MANIFEST).read_bytes()) | {"reader": read_manifest(model)["reader"]}
    (BUILTIN / MANIFEST).write_text(json.dumps(manifest))
    install("pairs/builtin", [*model.glob("ranker.*"), model / ENCODER_FOLDER / HEAD_FILE])


def calibrate_stance(dev: Sequence[Path], towards_neutral: float) -> None:
    """Fit the weights of the reader and the light model to those of the files that have stances."""
    rows = [row for file in map(locate, dev) if kind_of_file(file) for row in read_rows(file)]
    light, read = StanceModel.at(None).open(LinkSettings()).logits(list(map(question_of, rows)))
    calibration = calibrated(light, read, np.array(list(map(labelled_stances, rows))))
    calibration = calibration._replace(bias=np.add(calibration.bias, [0, 0, towards_neutral]).tolist())
    file = BUILTINS / "stance/builtin" / CALIBRATION_FILE
    file.write_text(json.dumps({"calibration": calibration._asdict()}, indent=2) + "\n")
    install("stance/builtin")
