"""The linear heads: whether a sentence is a claim, and the last layer of each model of relations."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from argray.claims.reading.features import ngram_features, pair_features
from argray.claims.reading.reader import BUILTIN, HEADS_FILE
from argray.models.weights import save_arrays
from recipes.claims.data import Example, fold_of
from scripts import record_checksums

Embed = Callable[[Sequence[str]], np.ndarray]
_VECTOR_SCALE, _NGRAM_SCALE, _COSINE_SCALE = 1.5, 3.5, 5
"""A feature's scale sets how little it is regularised."""
_SUBJECT = re.compile(r"^(?:[\w-]+ ){1,3}?(?=(?:is|are|should|can|was)\b)")


def figures(name: str, truth: Any, probabilities: Any, least: float) -> None:
    found = precision_recall_fscore_support(truth, probabilities >= least, average="binary", zero_division=0)
    shown = ", ".join(f"{100 * value:.1f}" for value in (*found[:3], roc_auc_score(truth, probabilities)))
    print(f"{name}, {sum(truth)} of {len(truth)}, from {least}: precision, recall, F1, AUC {shown}")


def with_added(sentences: pd.DataFrame, arguments: pd.DataFrame) -> pd.DataFrame:
    """Add ArgKP's arguments as claims, and claims whose subject is made a pronoun as none."""
    claims = sentences[(sentences.claim == 1) & sentences.text.str.contains(_SUBJECT)][::2]
    pronouns = [
        _SUBJECT.sub(
            ("They ", "These ", "You ")[n % 3] if " are " in text else ("It ", "That ", "She ", "He ")[n % 4],
            text,
        )
        for n, text in enumerate(claims.text)
    ]
    added = arguments.sample(400, random_state=0)
    argued = pd.DataFrame({"text": added.argument, "thread": added.topic, "claim": 1, "round": 0})
    return pd.concat([sentences, claims.assign(text=pronouns, claim=0, round=0), argued], ignore_index=True)


def claim_head(rows: pd.DataFrame, embed: Embed, name: str, least: float) -> dict[str, np.ndarray]:
    """Print the figures of cross-validation by thread, and fit to all rows."""
    vectors = embed(list(rows.text))
    ngrams = [ngram_features(list(rows.text)) * _NGRAM_SCALE] if "multilingual" not in name else []
    features = hstack([csr_array(vectors * _VECTOR_SCALE), *ngrams], "csr")
    model = LogisticRegression(solver="liblinear", dual=True, tol=0.05, random_state=0)
    folds = PredefinedSplit(rows.thread.map(fold_of))
    found = cross_val_predict(model, features, rows.claim, cv=folds, method="predict_proba")[:, 1]
    for part, some in (("first round", rows["round"] == 1), ("later rounds", rows["round"] > 1)):
        figures(f"{name}, {part}", rows.claim[some], found[some], least)
    weights, rest = np.split(model.fit(features, rows.claim).coef_[0], [vectors.shape[1]])
    head = {f"{name}.weight": weights * _VECTOR_SCALE, f"{name}.bias": model.intercept_}
    return head | ({f"{name}.ngrams": rest * _NGRAM_SCALE} if ngrams else {})


def vector_head(examples: Sequence[Example], embed: Embed) -> dict[str, np.ndarray]:
    known = [example for example in examples if sum(example.allowed) == 1]
    vectors = embed([text for example in known for text in example[:2]])
    features = pair_features(vectors[::2], vectors[1::2])
    scales = np.where(np.arange(features.shape[1]) == 0, _COSINE_SCALE, 1)
    model = LogisticRegression(max_iter=300).fit(features * scales, [one.allowed.index(1) for one in known])
    return {
        "multilingual.relation.weight": (model.coef_ * scales).T,
        "multilingual.relation.bias": model.intercept_,
    }


def calibrated(
    head: dict[str, np.ndarray], features: np.ndarray, allowed: np.ndarray
) -> dict[str, np.ndarray]:
    """Fit a temperature, and a bias and a weight of the cosine for each relation, into the last layer."""
    weight, bias = head["english.relation.weight"], head["english.relation.bias"]

    def layer(fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.vstack([fitted[1:4], fitted[0] * weight]), fitted[0] * bias + fitted[4:]

    def loss(fitted: np.ndarray) -> float:
        weights, biases = layer(fitted)
        return -np.log((softmax(features @ weights + biases, 1) * allowed).sum(1)).mean()

    names = "english.relation.weight", "english.relation.bias"
    return head | dict(zip(names, layer(minimize(loss, np.eye(7)[0], method="L-BFGS-B").x), strict=True))


def save_heads(heads: dict[str, np.ndarray]) -> None:
    halved = {name: values.astype("f2" if values.size > 10_000 else "f4") for name, values in heads.items()}
    save_arrays(BUILTIN / HEADS_FILE, halved)
    record_checksums.main()
