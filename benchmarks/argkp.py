"""Grouping, by B-cubed F1: python -m benchmarks.argkp CLONE [--split dev] [--pairs MODEL]

CLONE is a clone of IBM/KPA_2021_shared_task, or of CogComp/perspectrum. Each sentence with one true group
is a post, all topics are mixed, and `score --index` runs on them. The baseline is average linkage of the same
vectors, cut at `--distance`, or else wherever it scores best on these very sentences.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

import argray
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import LinkSettings


def read_arguments(clone: Path, split: str) -> pd.DataFrame:
    folder = clone / ("test_data" if split == "test" else "kpm_data")
    labels = pd.read_csv(folder / f"labels_{split}.csv").query("label == 1")
    return pd.read_csv(folder / f"arguments_{split}.csv").merge(labels.drop_duplicates("arg_id", keep=False))


def read_perspectives(clone: Path, split: str, topics: int) -> pd.DataFrame:
    """The perspectives on a sample of the split's topics, under the names of ArgKP's columns."""
    folder = clone / "data" / "dataset"
    splits = pd.read_json(folder / "dataset_split_v1.0.json", typ="series")
    claims = pd.read_json(folder / "perspectrum_with_answers_v1.0.json")
    texts = pd.read_json(folder / "perspective_pool_v1.0.json").set_index("pId").text
    groups = claims[claims.cId.map(splits) == split].sample(topics, random_state=0).perspectives.explode()
    ids = groups.dropna().str["pids"].reset_index(drop=True).explode().drop_duplicates(keep=False)
    rows = pd.DataFrame({"arg_id": ids.map("p{}".format), "argument": ids.map(texts)})
    return rows.reset_index(names="key_point_id")


def b_cubed(truth: pd.Series, found: pd.Series | np.ndarray) -> tuple[float, float, float]:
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
    parser.add_argument("--topics", type=int, default=30, help="of Perspectrum")
    parser.add_argument("--distance", type=float)
    given = parser.parse_args()
    if (given.clone / "kpm_data").exists():
        arguments = read_arguments(given.clone, given.split)
    else:
        arguments = read_perspectives(given.clone, given.split, given.topics)
    with tempfile.TemporaryDirectory() as folder:
        found = {"argray": claims_of(arguments, Path(folder), given.pairs)}
    vectors = PairModel.at(given.pairs).open(LinkSettings()).embedder(list(arguments.argument))
    tree, truth = linkage(vectors, "average", "cosine"), arguments.key_point_id
    cuts = [given.distance] if given.distance else np.arange(0.1, 0.7, 0.02)
    cut = max(cuts, key=lambda cut: b_cubed(truth, fcluster(tree, cut, "distance"))[2])
    found[f"average linkage at {cut:.2f}"] = fcluster(tree, cut, "distance")
    print(f"{len(arguments)} sentences: precision, recall, F1")
    for name, groups in found.items():
        print(name, *(f"{100 * figure:.1f}" for figure in b_cubed(truth, groups)))


if __name__ == "__main__":
    main()
