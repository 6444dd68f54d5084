"""Rebuild the built-in validity and novelty heads, and the model that picks a message's conclusion.

python -m scripts.build_valnov builtin builtin-fast
python -m scripts.build_valnov conclusion --cmv $DATA/cmv/train --aita $DATA/aita --college CLONE
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.files import cache_folder
from argray.models.labels import NLI_LABELS
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import candidates, is_statement
from argray.tasks.valnov.builtin.conclusion import CONCLUSION_FILE, CUES, ConclusionModel, cues
from argray.tasks.valnov.builtin.heads import Heads
from argray.tasks.valnov.builtin.signals import NAMES, Signals
from argray.tasks.valnov.data.reading import ASPECTS
from argray.tasks.valnov.decisions import unlabelled_margins
from argray.tasks.valnov.model import heads_file
from argray.tasks.valnov.settings import BUILTIN_ENCODERS
from recipes.labels.arguments import TRAINING, joined, written_rows
from recipes.labels.forums import add_sources, given_sources

_PREMISES = {"builtin": slice(0, 68, 2), "builtin-fast": slice(None)}
"""The large model takes half a second a row, and its few weights need few rows."""
_READ = {"validity": NLI_LABELS, "novelty": NAMES}
"""Copied words say nothing of validity that holds outside the written rows."""
_HEADS_C, _CONCLUSION_C = 0.01, 0.3
"""The inverse strengths of the L2 penalties."""


def fit_heads(name: str, runtime: InferenceSettings) -> Heads:
    rows, encoder = written_rows(_PREMISES[name]), BUILTIN_ENCODERS[name]
    signals = Signals(encoder, runtime)([row.arguments[0] for row in rows], cache_folder() / "valnov")
    centre, spread = signals.mean(0), signals.std(0)
    fitted = [
        LogisticRegression(C=_HEADS_C, class_weight="balanced").fit(
            (signals - centre) / spread * np.isin(NAMES, _READ[aspect]), [row.labels[column] for row in rows]
        )
        for column, aspect in enumerate(ASPECTS)
    ]
    weights = np.array([each.coef_[0] / spread for each in fitted]).T
    bias = [each.intercept_[0] for each in fitted] - centre @ weights
    heads = Heads(
        encoder, dict(zip(NAMES, weights.round(5).tolist(), strict=True)), bias.round(5).tolist(), []
    )
    margins = unlabelled_margins(heads(signals), [row.premise for row in rows])
    print(f"{name}: fitted on {len(rows)} rows")
    return replace(heads, margins=np.round(margins, 5).tolist())


def fit_conclusion(sources: dict[str, Path], runtime: InferenceSettings) -> ConclusionModel:
    cut = [(each, spans) for each in joined(TRAINING, sources) if len(spans := candidates(each.message)) > 1]
    texts = [[each.message.text[start:end] for start, end in spans] for each, spans in cut]
    vectors = Embedder(EmbedderSettings(), runtime).in_groups(texts)
    signals = np.vstack([np.hstack([cues(some, its), its]) for some, its in zip(texts, vectors, strict=True)])
    labels = np.array([each.concludes(span) for each, spans in cut for span in spans])
    stated = [is_statement(text) for some in texts for text in some]
    fitted = LogisticRegression(C=_CONCLUSION_C, max_iter=300).fit(signals[stated], labels[stated])
    weights = fitted.coef_[0].round(4).tolist()
    print(f"conclusion: fitted on {len(cut)} messages")
    return ConclusionModel(dict(zip(CUES, weights, strict=False)), weights[len(CUES) :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+", choices=[*BUILTIN_ENCODERS, "conclusion"])
    parser.add_argument("--threads", type=int)
    add_sources(parser)
    arguments = parser.parse_args()
    runtime, sources = InferenceSettings(threads=arguments.threads), given_sources(arguments)
    if "conclusion" in arguments.models and not sources:
        parser.error("conclusion needs the folder of at least one forum")
    for name in arguments.models:
        if name == "conclusion":
            fit_conclusion(sources, runtime).save(CONCLUSION_FILE)
        else:
            fit_heads(name, runtime).save(heads_file(name))


if __name__ == "__main__":
    main()
