"""Fitting the two built-in heads. Each is linear, so its inputs' scaling is folded into its weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, cross_val_predict

from argray.corpus.text.characters import with_one_pseudonym
from argray.corpus.text.sentences import Span
from argray.models.encoder import Encoder
from argray.tasks.valnov.arguments import ArgumentFinder, candidates, is_question
from argray.tasks.valnov.builtin.classifier import argument_features
from argray.tasks.valnov.builtin.conclusion import WIDTH, sentence_features
from argray.tasks.valnov.data.reading import ASPECTS, Row
from recipes.valnov.data import Labelled

Head = dict[str, np.ndarray]


def _scales(features: np.ndarray, of_states: Sequence[float], of_rest: np.ndarray | float) -> np.ndarray:
    """Give each state the spread that `of_states` says. The smaller it is, the more the penalty bites."""
    states = len(of_states) * WIDTH
    rest = np.broadcast_to(of_rest, features.shape[1])[states:]
    return np.concatenate([np.repeat(of_states, WIDTH) / features[:, :states].std(0), rest])


def fit_picker(
    encoder: Encoder, messages: Sequence[Labelled], config: dict[str, Any]
) -> tuple[Head, list[tuple[Labelled, Span]]]:
    """Return the picker's head, and the sentences that it picks in cross-validation by thread."""
    cut = [(one, spans) for one in messages if len(spans := candidates(one.message)) > 1]
    texts = [[with_one_pseudonym(one.message.text[a:b]) for a, b in spans] for one, spans in cut]
    stated = np.array([not is_question(text) for some in texts for text in some])
    features = np.vstack(list(sentence_features(encoder, texts)), dtype=np.float32)[stated]
    every = [(one, span) for one, spans in cut for span in spans]
    sentences = [every[place] for place in np.flatnonzero(stated)]
    scales = _scales(features, config["states"], config["cues"]).astype(np.float32)
    data = features * scales, [one.concludes(span) for one, span in sentences]
    ridge, threads = Ridge(config["penalty"]), [one.message.thread_id for one, _ in sentences]
    scores = cross_val_predict(ridge, *data, groups=threads, cv=GroupKFold(5))
    best = {sentences[place][0].message.id: place for place in scores.argsort()}
    kept = sorted(best.values(), key=scores.item, reverse=True)[: round(config["kept"] * len(best))]
    ridge.fit(*data)
    head = {"weight": ridge.coef_ * scales, "bias": np.array([ridge.intercept_ - scores[kept[-1]]])}
    return head, [sentences[place] for place in kept]


def forum_rows(sentences: Sequence[tuple[Labelled, Span]], finder: ArgumentFinder) -> list[Row]:
    """Return each sentence as a conclusion, with the premise that `score` would give it and its labels."""
    rows = []
    for one, span in sentences:
        ((_, _, (topic, premise, conclusion)),) = finder.arguments(one.title, [(one.message, span)])
        rows.append(Row(one.message.id, topic, premise, (conclusion,), one.labels(span)))
    return rows


def fit_classifier(
    encoder: Encoder, sources: dict[str, list[Row]], shown: Sequence[Row], config: dict[str, Any]
) -> Head:
    """Fit validity and novelty.

    `shown` are those of the rows that `arguments/` would hold. In cross-validation, as many of them are
    called valid as are labelled so.
    """
    rows = [row for some in sources.values() for row in some]
    features = argument_features(encoder, [row.arguments[0] for row in rows])
    names = np.repeat(list(sources), list(map(len, sources.values())))
    written, centre = names == "written", features.mean(0)
    scales = _scales(features[written], config["states"], 1 / features[written].std(0))
    inputs, weight, bias = (features - centre) * scales, [], []
    for aspect, labels in zip(ASPECTS, np.transpose([row.labels for row in rows]), strict=True):
        own = config["heads"][aspect]
        weights = np.array([own["weights"][name] for name in names], dtype=float) * (labels != 0)
        head = LogisticRegression(C=own["c"], max_iter=500).fit(inputs, labels > 0, weights)
        weight.append(head.coef_[0] * scales)
        bias.append(head.intercept_[0] - centre @ weight[-1])
        if aspect == "validity":
            folds = {"cv": GroupKFold(5), "groups": [row.id for row in rows], "method": "decision_function"}
            scores = cross_val_predict(head, inputs, labels > 0, params={"sample_weight": weights}, **folds)
            is_shown = list(map(set(shown).__contains__, rows))
            bias[-1] -= np.quantile(scores[is_shown], (labels[is_shown] < 0).mean())
    return {"weight": np.transpose(weight), "bias": np.array(bias)}
