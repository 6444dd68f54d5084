"""Rebuild the built-in validity and novelty heads."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from argray.files import cache_folder
from argray.models.labels import NLI_LABELS
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.builtin.features import FEATURES, BuiltinFeatures
from argray.tasks.valnov.builtin.heads import Heads
from argray.tasks.valnov.data.reading import ASPECTS
from argray.tasks.valnov.decisions import unlabelled_margins
from argray.tasks.valnov.model import ValnovModel, heads_file
from recipes.steps import arguments, install
from recipes.valnov.data import written_rows

_READ = {"validity": NLI_LABELS, "novelty": FEATURES}
"""Copied words say nothing of validity that holds outside the written rows."""


def fit_heads(name: str, premises: slice, c: float) -> Heads:
    rows, encoder = written_rows(premises), str(ValnovModel.at(name).checkpoint())
    features = BuiltinFeatures(encoder, InferenceSettings())(
        [row.arguments[0] for row in rows], cache_folder() / "valnov"
    )
    centre, spread = features.mean(0), features.std(0)
    fitted = [
        LogisticRegression(C=c, class_weight="balanced").fit(
            (features - centre) / spread * np.isin(FEATURES, _READ[aspect]),
            [row.labels[column] for row in rows],
        )
        for column, aspect in enumerate(ASPECTS)
    ]
    weights = np.array([head.coef_[0] / spread for head in fitted]).T
    bias = [head.intercept_[0] for head in fitted] - centre @ weights
    heads = Heads(
        encoder, dict(zip(FEATURES, weights.round(5).tolist(), strict=True)), bias.round(5).tolist(), []
    )
    margins = unlabelled_margins(heads(features), [row.premise for row in rows])
    print(f"{name}: fitted on {len(rows)} rows")
    return replace(heads, margins=np.round(margins, 5).tolist())


_, config = arguments("valnov", __doc__)
for name, premises in config["premises"].items():
    fit_heads(name, slice(*premises), config["c"]).save(heads_file(name))
    install(f"valnov/{name}")
