"""What an audit's labels are worth as training data, on a forum that the link model has never seen.

python benchmarks/audit_loop.py aita runs/builtin/data/*-unquoted.jsonl.gz

The files are unquoted links with a `forum`. One network is fitted to the other forums' rows, from which its
lists of words come too. It is then adapted as `train pairs` adapts `builtin`, to random rows of half of the
named forum's threads, and tested on the other half.
"""

import argparse
import random
from collections.abc import Sequence

import numpy as np

from argray.ace.settings import EmbedderSettings
from argray.corpus.text.sentences import paragraph_spans
from argray.evaluation.intervals import compare, estimate
from argray.files import cache_folder, digest_value, locate
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.benchmarks.marks import as_reply, is_right
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import Unquoted
from argray.tasks.pairs.linker import shortlists
from argray.tasks.pairs.ranker.documents import Documents, read_documents
from argray.tasks.pairs.ranker.fitting.fit import ADAPTING, FROM_NOTHING, learn_unquoted
from argray.tasks.pairs.ranker.fitting.fit_network import untrained
from argray.tasks.pairs.ranker.fitting.lessons import lessons_of
from argray.tasks.pairs.ranker.perceptron import Perceptron
from argray.tasks.pairs.ranker.ranker import SIGNALS, Ranker
from argray.tasks.pairs.ranker.signals.lexical import count_rarity
from argray.tasks.pairs.ranker.signals.word_matches import Lexicon
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import map_here

SIZES = (100, 300, 1000)


def texts_of(rows: Sequence[Unquoted]) -> set[str]:
    return {text for row in rows for text in (row.parent, row.comment)}


def marks(ranker: Ranker, rows: Sequence[Unquoted], documents: Documents) -> np.ndarray:
    said = [ranker.verdict(each) for (each,) in shortlists(list(map(as_reply, rows)), documents, ranker)]
    return np.array(
        [is_right(row, each.passage[0], each.scope) for row, each in zip(rows, said, strict=True)]
    )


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

    embedder = SharedEmbedder(
        EmbedderSettings(), InferenceSettings(threads=1), map_here, cache_folder() / "pairs"
    )
    known = texts_of(others)
    rarity = count_rarity({text[a:b] for text in known for a, b in paragraph_spans(text)})
    blank = Ranker([], {}, SIGNALS, rarity, Lexicon.of(known, embedder), Perceptron(*[np.zeros(0)] * 7))
    documents = read_documents(texts_of(rows), embedder, rarity)
    lessons = lessons_of(others, documents, blank.lexicon)
    start = learn_unquoted(untrained(blank, lessons, 0, members=1), lessons, [], FROM_NOTHING[1], 0)

    threads, before = [row.thread for row in test], marks(start, test, documents).astype(float)
    print(f"always the whole parent: {np.mean([is_right(row, 0, 'message') for row in test]):.3f}")
    print(f"0 labels: {shown(estimate(accuracy, before, threads))}", flush=True)
    unmarked = [row.model_copy(update={"main_span": None}) for row in pool]
    for name, labels in (("without main", unmarked), ("with main", pool)):
        for size in SIZES:
            after = []
            for seed in range(arguments.draws):
                drawn = lessons_of(random.Random(seed).sample(labels, size), documents, start.lexicon)
                after.append(marks(learn_unquoted(start, drawn, [], ADAPTING[1], seed), test, documents))
            mean = np.mean(after, axis=0)
            gain = shown(compare(accuracy, mean, before, threads))
            print(
                f"{size:,} labels, {name}: {shown(estimate(accuracy, mean, threads))}, a gain of {gain}",
                flush=True,
            )


if __name__ == "__main__":
    main()
