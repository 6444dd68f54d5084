"""Rebuild the model that picks a message's conclusion."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import candidates, is_statement
from argray.tasks.valnov.builtin.conclusion import CONCLUSION_FILE, CUES, ConclusionModel, cues
from recipes.conclusion.data import TRAINING, joined
from recipes.labels.forums import given_sources
from recipes.steps import arguments, install


def fit_conclusion(sources: dict[str, Path], c: float) -> ConclusionModel:
    cut = [
        (label, spans) for label in joined(TRAINING, sources) if len(spans := candidates(label.message)) > 1
    ]
    texts = [[label.message.text[start:end] for start, end in spans] for label, spans in cut]
    vectors = Embedder(EmbedderSettings(), InferenceSettings()).in_groups(texts)
    signals = np.vstack([np.hstack([cues(some, its), its]) for some, its in zip(texts, vectors, strict=True)])
    labels = np.array([label.concludes(span) for label, spans in cut for span in spans])
    stated = [is_statement(text) for some in texts for text in some]
    fitted = LogisticRegression(C=c, max_iter=300).fit(signals[stated], labels[stated])
    weights = fitted.coef_[0].round(4).tolist()
    print(f"conclusion: fitted on {len(cut)} messages")
    return ConclusionModel(dict(zip(CUES, weights, strict=False)), weights[len(CUES) :])


given, config = arguments("conclusion", __doc__)
if not (sources := given_sources(given)):
    raise SystemExit("Name the folder of at least one forum.")
fit_conclusion(sources, config["c"]).save(CONCLUSION_FILE)
install("conclusion/builtin")
