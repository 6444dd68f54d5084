"""Fit the built-in ranker's weights. docs/results.md gives the data and the whole command."""

import argparse
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from argray.ace.settings import EmbedderSettings
from argray.corpus.text.sentences import paragraph_spans
from argray.files import cache_folder, locate
from argray.inference.settings import InferenceSettings
from argray.pairs.benchmark import is_right
from argray.pairs.cross_encoder.preparation import texts_of
from argray.pairs.data.reading import both_kinds, read_rows
from argray.pairs.data.rows import Link
from argray.pairs.ranker.calibrate import calibrated, shortlist_of
from argray.pairs.ranker.documents import Documents, read_documents
from argray.pairs.ranker.fit import fit_ranker, fit_sentence_choice, with_wrong_parents
from argray.pairs.ranker.lexical import count_rarity
from argray.pairs.ranker.ranker import BUILTIN, Ranker
from argray.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import map_here

FOLDS = 4
TRUSTS = (0.0, 0.25, 0.5, 0.75, 1.0)


def _right(links: Sequence[Link], documents: Documents, ranker: Ranker) -> list[bool]:
    return [is_right(link, shortlist_of(link, documents, ranker).sentences[0][0]) for link in links]


def choose_post_trust(links: Sequence[Link], documents: Documents, blank: Ranker, fitted: Ranker) -> float:
    """By cross-validation over threads: the least trust within one standard error of the best.

    Posts differ more between forums than these threads can show, so doubt goes to plain similarity.
    """
    marks: dict[float, list[bool]] = {trust: [] for trust in TRUSTS}
    for fold in range(FOLDS):
        held = {link.thread for link in links if zlib.crc32(link.thread.encode()) % FOLDS == fold}
        choice = fit_sentence_choice([link for link in links if link.thread not in held], documents, blank, 0)
        ranker = replace(fitted, networks=fitted.networks | choice.networks)
        posts = [link for link in links if link.thread in held and link.parent_kind == "post"]
        for trust in TRUSTS:
            marks[trust] += _right(posts, documents, replace(ranker, post_trust=trust))
    recall = {trust: float(np.mean(each)) for trust, each in marks.items()}
    print(f"R@1 on {len(marks[0])} held-out replies to posts, by trust (0 is similarity alone): {recall}")
    best = max(recall.values())
    return min(
        trust for trust in TRUSTS if recall[trust] >= best - np.sqrt(best * (1 - best) / len(marks[0]))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", nargs="+", required=True, help="five-way or links files")
    parser.add_argument("--dev", nargs="+", required=True, help="links files, for the calibration")
    parser.add_argument("--out", type=Path, default=BUILTIN)
    arguments = parser.parse_args()

    links, rows = both_kinds([row for file in arguments.train for row in read_rows(locate(file))], seed=0)
    dev, _ = both_kinds([row for file in arguments.dev for row in read_rows(locate(file))], seed=0)
    texts = texts_of(links, rows)
    blank = Ranker({}, count_rarity({text[a:b] for text in set(texts) for a, b in paragraph_spans(text)}))
    embedder = SharedEmbedder(EmbedderSettings(), InferenceSettings(), map_here, cache_folder() / "pairs")
    documents = read_documents(texts + texts_of(dev, []), embedder, blank.rarity)

    print(f"Fitting on {len(links):,} links and {len(rows):,} five-way rows")
    ranker = fit_ranker(links, rows, documents, blank, seed=0)
    ranker = replace(ranker, post_trust=choose_post_trust(links, documents, blank, ranker))
    ranker = calibrated(
        ranker, dev, [shortlist_of(link, documents, ranker) for link in dev + with_wrong_parents(dev, seed=0)]
    )
    print(f"Post trust {ranker.post_trust}, {ranker.calibration}")
    print(f"Dev R@1: {np.mean(_right(dev, documents, ranker)):.3f}")
    for name, some in (("true", dev), ("wrong", with_wrong_parents(dev, seed=0))):
        chances = np.array([shortlist_of(link, documents, ranker).chance for link in some])
        share = np.mean(ranker.calibration(chances) < ranker.calibration.threshold)
        print(f"`none` under the {name} parent: {share:.3f}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    ranker.save(arguments.out)


if __name__ == "__main__":
    main()
