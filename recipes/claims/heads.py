"""The linear heads: the gate, those for other languages, and the calibration of the cross-encoder's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from argray.claims.reading.features import ngram_features
from argray.claims.reading.reader import BUILTIN, HEADS_FILE, QUESTIONS, ClaimReader
from argray.models.weights import save_arrays
from recipes.claims.data import Example
from scripts import record_checksums

Heads = dict[str, np.ndarray]
_COUNTED = {
    "grade": {"is_claim": ["claim", "crisp"]},
    "relation": {"same": ["same"], "given": ["same"], "denial": ["denial"]},
    "counter": {"disputes": ["disputes"]},
}
_VECTOR_SCALE, _NGRAM_SCALE, _COSINE_SCALE = 1.5, 2.5, 5
"""A feature's scale sets how little it is regularised."""


def allowed(examples: Sequence[Example]) -> np.ndarray:
    """Mark the right answers of each example, which are all of one question."""
    return np.array([[own in one.label.split("/") for own in QUESTIONS[one.question]] for one in examples])


def figures(reader: ClaimReader, examples: Sequence[Example], features: np.ndarray) -> None:
    """Print how well each threshold of one question does, given the examples' features."""
    question, right = examples[0].question, allowed(examples)
    found = reader.answers(question, features)
    for threshold, answers in _COUNTED[question].items():
        counts = np.isin(QUESTIONS[question], answers)
        truth, least = right[:, counts].any(1), reader.thresholds.get(threshold, 0.5)
        probabilities = found[:, counts].sum(1)
        precision, recall, *_ = precision_recall_fscore_support(truth, probabilities >= least, labels=[True])
        shown = np.round(100 * np.array([*precision, *recall, roc_auc_score(truth, probabilities)]))
        print(reader.language, threshold, f"{truth.sum()} of {len(examples)}: precision, recall, AUC", shown)


def gate(examples: Sequence[Example], reader: ClaimReader) -> Heads:
    texts: list[Any] = [one.texts for one in examples]
    vectors = reader.embedder(texts)
    features = hstack([csr_array(vectors * _VECTOR_SCALE), ngram_features(texts) * _NGRAM_SCALE], "csr")
    model = LogisticRegression(solver="liblinear", dual=True, tol=0.05, random_state=0)
    model.fit(features, [one.label != "none" for one in examples])
    weights, ngrams = np.split(model.coef_[0], [vectors.shape[1]])
    found = {"weight": weights * _VECTOR_SCALE, "bias": model.intercept_, "ngrams": ngrams * _NGRAM_SCALE}
    return {f"gate.{name}": values for name, values in found.items()}


def multilingual(examples: Sequence[Example], reader: ClaimReader) -> Heads:
    """Fit one question's head. An example with several right answers is a share of each."""
    question, right = examples[0].question, allowed(examples)
    features, (rows, answers) = reader.features([one.texts for one in examples]), right.nonzero()
    scales = np.full(features.shape[1], _VECTOR_SCALE)
    scales[0] = _COSINE_SCALE if question == "relation" else _VECTOR_SCALE
    model = LogisticRegression(max_iter=300).fit(features[rows] * scales, answers, 1 / right.sum(1)[rows])
    name = f"multilingual.{question}"
    return {f"{name}.weight": (model.coef_ * scales).T, f"{name}.bias": model.intercept_}


def calibrated(heads: Heads, reader: ClaimReader, examples: Sequence[Example], features: np.ndarray) -> Heads:
    """Fit a temperature, and for each answer a bias and a weight of any cosine, into one question's head."""
    names, right = (
        [f"{reader.language}.{examples[0].question}.{part}" for part in ("weight", "bias")],
        allowed(examples),
    )
    weight, bias = (heads[name] for name in names)

    def layer(fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        biases, *cosines = fitted[1:].reshape(-1, len(bias))
        return np.vstack([*cosines, fitted[0] * weight]), fitted[0] * bias + biases

    def loss(fitted: np.ndarray) -> float:
        weights, biases = layer(fitted)
        return -np.log((softmax(features @ weights + biases, 1) * right).sum(1)).mean()

    start = np.eye(1 + len(bias) * (1 + features.shape[1] - len(weight)))[0]
    return dict(zip(names, layer(minimize(loss, start, method="L-BFGS-B").x), strict=True))


def save_heads(heads: Heads) -> None:
    halved = {name: values.astype("f2" if values.size > 10_000 else "f4") for name, values in heads.items()}
    save_arrays(BUILTIN / HEADS_FILE, halved)
    record_checksums.main()
