"""Grouping, by B-cubed F1 on ArgKP: python -m benchmarks.argkp CLONE [--split dev] [--fit]

CLONE is a clone of IBM/KPA_2021_shared_task. Each argument that matches exactly one key point is a post, all
topics are mixed, and `score --index` runs on them. `--fit` first makes the grouping's metric from train.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

import argray
from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.claims.groups.linkage import METRIC
from argray.models.settings import InferenceSettings

_SHRINKAGE, _STRESS = 2, 10


def read_arguments(clone: Path, split: str) -> pd.DataFrame:
    folder = clone / ("test_data" if split == "test" else "kpm_data")
    labels = pd.read_csv(folder / f"labels_{split}.csv").query("label == 1")
    return pd.read_csv(folder / f"arguments_{split}.csv").merge(labels.drop_duplicates("arg_id", keep=False))


def fit_metric(arguments: pd.DataFrame, vectors: np.ndarray) -> np.ndarray:
    """Damp the directions in which one key point's wordings vary, and stress those between key points."""
    points, topics = (
        pd.DataFrame(vectors).groupby(arguments[name].to_numpy()).transform("mean").to_numpy()
        for name in ("key_point_id", "topic")
    )
    within, between = (
        each.T @ each / (each**2).mean(1).sum() for each in (vectors - points, points - topics)
    )
    identity = np.eye(vectors.shape[1])
    values, axes = np.linalg.eigh(within + _SHRINKAGE * identity)
    damping = axes / np.sqrt(values)
    values, axes = np.linalg.eigh(identity + _STRESS * damping.T @ between @ damping)
    return np.ascontiguousarray(damping @ axes * np.sqrt(values), np.float16)


def b_cubed(truth: pd.Series, found: pd.Series) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    both = pd.crosstab(found, truth).to_numpy()
    precision, recall = ((both**2 / both.sum(axis, keepdims=True)).sum() / len(truth) for axis in (1, 0))
    return precision, recall, 2 * precision * recall / (precision + recall)


def claims_of(arguments: pd.DataFrame, folder: Path, pairs: str) -> pd.Series:
    """An argument of several sentences takes its largest claim. One in no claim is a group of its own."""
    posts = pd.DataFrame({"id": arguments.arg_id, "parent_id": None, "text": arguments.argument})
    posts.to_csv(folder / "posts.csv", index=False)
    argray.score(folder / "posts.csv", out=folder / "out", pairs=pairs, index=True)
    members = pd.read_parquet(folder / "out" / "index" / "members")
    members = members.sort_values("claim_id", key=lambda ids: ids.str[1:].astype(int))
    claims = members.drop_duplicates("message_id").set_index("message_id").claim_id
    return arguments.arg_id.map(claims).fillna(arguments.arg_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--split", choices=["train", "dev", "test"], default="dev")
    parser.add_argument("--pairs", default="builtin")
    parser.add_argument("--fit", action="store_true")
    given = parser.parse_args()
    if given.fit:
        train = read_arguments(given.clone, "train")
        vectors = Embedder(EmbedderSettings(), InferenceSettings())(list(train.argument))
        save_file({"weight": fit_metric(train, vectors)}, METRIC)
    arguments = read_arguments(given.clone, given.split)
    with tempfile.TemporaryDirectory() as folder:
        figures = b_cubed(arguments.key_point_id, claims_of(arguments, Path(folder), given.pairs))
    print(f"{len(arguments)} arguments: precision, recall, F1", *(f"{100 * each:.1f}" for each in figures))


if __name__ == "__main__":
    main()
