"""How the link model does on a forum that it has not seen, beside other designs.

python -m benchmarks.unseen_forum runs/pairs/data

The folder is what recipes.pairs wrote. Each forum in turn is left out of all training, and its
unquoted labels are the test. Each design has one network, not three, and no calibration. Only the lists
of words with their IDF and the features' scales are made from all four forums.
"""

import sys
from dataclasses import replace

import numpy as np

from argray.files import locate
from argray.tasks.pairs.benchmarks.marks import is_right
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.ranker.documents import embed_texts
from argray.tasks.pairs.ranker.fitting.corpus import Labels, LinkCorpus, untrained_ranker
from benchmarks.ranker_training import default_embedder, marks, trained


def main(folder: str) -> None:
    rows = [row for file in sorted(locate(folder).glob("*.jsonl.gz")) for row in read_rows(file)]
    labels, embedder = Labels.of(rows, 0), default_embedder()
    embedded = embed_texts(labels.texts(), embedder)
    blank = LinkCorpus(labels, labels, embedded, untrained_ranker(labels, embedded, embedder, 0, members=1))
    blind = replace(blank, ranker=replace(blank.ranker, reads_vectors=False))
    for forum in sorted({str(row.forum) for row in labels.unquoted}):
        others = Labels.of([row for row in rows if row.forum != forum], 0)
        designs = {
            "no quoted links": (blank, others._replace(quoted=[])),
            "no vectors": (blind, others),
            "builtin": (blank, others),
        }
        test = [row for row in labels.unquoted if row.forum == forum]
        whole = np.mean([is_right(row, 0, "message") for row in test])
        print(f"{forum}, {len(test):,} rows\n  always the whole parent: {whole:.3f}")
        for name, design in designs.items():
            print(f"  {name}: {marks(trained(*design, start='nothing'), test).mean():.3f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
