"""Rebuild the light stance model, `builtin-fast`. A rerun goes on where the last one stopped."""

import functools
import json

from argray.files import locate
from argray.models.folder import read_manifest
from argray.runtime.cluster import cluster
from argray.tasks.pairs.data.stances import read_rows
from argray.tasks.pairs.light.model import FILE
from argray.tasks.stance.model import CALIBRATION_FILE
from recipes.labels.forums import given_sources
from recipes.stance.data import labelled_by, row_files
from recipes.stance.synthetic_rows import turned_rows
from recipes.stance.task import WordsOnly
from recipes.steps import arguments, install, trained, write_rows

given, config = arguments("stance", __doc__)
out, folder = given.out, given.out / "data"
unquoted, short, weak, unlabelled, synthetic = row_files(given_sources(given), config, folder)
public, dev = ([given.data / name for name in config[part]] for part in ("public_train", "dev"))
whole = [row for file in (*public, short) for row in read_rows(locate(file))]
turned = write_rows(folder / "turned.jsonl", turned_rows(whole))
labels, train = [unquoted, *public, short, synthetic], functools.partial(trained, "stance", dev=dev)

with cluster():
    words = train(out / "words", WordsOnly, train=weak, **config["on_weak"])
    first = train(out / "first", start=words, train=labels, **config["on_labels"])
    teacher = train(out / "teacher", start=first, train=[unquoted, *public], **config["teacher"])
    distilled = labelled_by(teacher, unlabelled, folder / "distilled.jsonl")
    student = train(out / "student", start=words, train=[*labels, distilled], **config["on_labels"])
    final = train(out / "final", start=student, train=[*labels, turned], **config["on_turns"])

calibration = read_manifest(final)["calibration"] | {"bias": config["bias"]}
(out / CALIBRATION_FILE).write_text(json.dumps({"calibration": calibration}, indent=2) + "\n")
install("stance/builtin-fast", [final / FILE, out / CALIBRATION_FILE])
