"""What an audit's labels are worth as training data, on a forum that the link model has never seen.

python -m benchmarks.audit_loop aita runs/pairs/data/*-unquoted.jsonl.gz

The files are unquoted links with a `forum`. One network is fitted to the other forums' rows, from which its
lists of words come too. It is then adapted as `train pairs` adapts `builtin`, to random rows of half of the
named forum's threads, and tested on the other half.
"""

import argparse
import random

import numpy as np

from argray.evaluation.intervals import compare, estimate
from argray.files import digest_value, locate
from argray.tasks.pairs.benchmarks.marks import is_right
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.ranker.documents import embed_texts
from argray.tasks.pairs.ranker.fitting.corpus import Labels, LinkCorpus, untrained_ranker
from benchmarks.ranker_training import default_embedder, marks, trained

SIZES = (100, 300, 1000)


def shown(figures: dict[str, dict[str, float]]) -> str:
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**figures["accuracy"])


def accuracy(right: np.ndarray) -> dict[str, float]:
    return {"accuracy": float(right.mean())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forum")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--draws", type=int, default=3)
    arguments = parser.parse_args()

    rows = [row for file in arguments.files for row in read_rows(locate(file))]
    others = [row for row in rows if row.forum != arguments.forum]
    own = [row for row in rows if row.forum == arguments.forum]
    pool, test = ([row for row in own if int(digest_value(row.thread), 16) % 2 == half] for half in (0, 1))
    print(f"{len(others):,} rows of other forums; {len(pool):,} to draw from; {len(test):,} to test on")

    embedder, known = default_embedder(), Labels([], others, [])
    embedded = embed_texts(Labels([], rows, []).texts(), embedder)
    blank = LinkCorpus(known, known, embedded, untrained_ranker(known, embedded, embedder, 0, members=1))
    start = trained(blank, known, start="nothing")

    threads, before = [row.thread for row in test], marks(start, test).astype(float)
    print(f"always the whole parent: {np.mean([is_right(row, 0, 'message') for row in test]):.3f}")
    print(f"0 labels: {shown(estimate(accuracy, before, threads))}", flush=True)
    unmarked = [row.model_copy(update={"main_span": None}) for row in pool]
    for name, labels in (("without main", unmarked), ("with main", pool)):
        for size in SIZES:
            after = []
            for seed in range(arguments.draws):
                drawn = Labels([], random.Random(seed).sample(labels, size), [])
                after.append(marks(trained(start, drawn, seed=seed), test))
            mean = np.mean(after, axis=0)
            gain = shown(compare(accuracy, mean, before, threads))
            print(
                f"{size:,} labels, {name}: {shown(estimate(accuracy, mean, threads))}, a gain of {gain}",
                flush=True,
            )


if __name__ == "__main__":
    main()
