"""Rebuild the built-in models that pick a message's conclusion, and score its validity and novelty."""

import json
from pathlib import Path

import numpy as np

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.models.builtins import MANIFEST
from argray.models.settings import InferenceSettings
from argray.models.weights import save_arrays
from argray.tasks.valnov.arguments import ArgumentFinder
from argray.tasks.valnov.builtin.classifier import argument_features
from argray.tasks.valnov.builtin.conclusion import ConclusionPicker
from argray.tasks.valnov.decisions import unlabelled_margins
from argray.tasks.valnov.model import CONCLUSIONS, HEAD_FILE, ValnovModel, base_encoder
from recipes.labels.forums import given_sources
from recipes.steps import arguments, install
from recipes.valnov.data import forum_labels, joined, public_rows, written_rows
from recipes.valnov.fitting import fit_classifier, fit_picker, forum_rows

given, config = arguments("valnov", __doc__)
if not (messages := list(joined(forum_labels(held_out=False), given_sources(given)))):
    raise SystemExit("Name the folder of at least one forum.")
runtime, valnov = InferenceSettings(), ValnovModel.at(None)
encoder = base_encoder(CONCLUSIONS, runtime)
picker, picked = fit_picker(encoder, messages, config["picker"])
print(
    f"Cross-validation picks {len(picked)}, of which {sum(one.concludes(at) for one, at in picked)} rightly"
)

# The classifier will meet the picker's mistakes too, so it learns from them.
sentences = [(one, (a, b)) for one in messages for a, b, *known in one.label["conclusions"] if known]
sentences += [(one, span) for one, span in picked if not one.concludes(span)]
finder = ArgumentFinder(Embedder(EmbedderSettings(), runtime), ConclusionPicker(encoder, **picker))
written = written_rows(slice(None))
sources = {"written": written, "forums": forum_rows(sentences, finder), "public": public_rows(given.data)}
print({name: len(rows) for name, rows in sources.items()})
shown = forum_rows([(one, span) for one, span in picked if one.label["round"] == 2], finder)
classifier = fit_classifier(encoder, sources, shown, config["classifier"])

scores = argument_features(encoder, [row.arguments[0] for row in written]) @ classifier["weight"]
margins = np.round(unlabelled_margins(scores, [row.premise for row in written]), 5).tolist()
manifest = Path(valnov.folder, MANIFEST)
decisions = {"decisions": {"thresholds": [0.0, 0.0], "margins": margins}}
manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | decisions))
for model, head in ((CONCLUSIONS, picker), (valnov, classifier)):
    save_arrays(Path(model.folder, HEAD_FILE), {name: part.astype(np.float32) for name, part in head.items()})
install("valnov/builtin")
