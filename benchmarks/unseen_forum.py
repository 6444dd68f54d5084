"""How the link model does on a forum that it has not seen, beside other designs.

python benchmarks/unseen_forum.py runs/builtin/data

The folder is what scripts/build_builtin.py wrote. Each forum in turn is left out of all training, and its
unquoted labels are the test. Each design has one network, not three, and no calibration. Only the lists
of words and their rarity are made from all four forums.
"""

import sys
from dataclasses import replace

import numpy as np

from argray.ace.settings import EmbedderSettings
from argray.files import cache_folder, locate
from argray.models.settings import InferenceSettings
from argray.tasks.pairs.benchmarks.marks import as_reply, is_right
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.linker import shortlists
from argray.tasks.pairs.ranker.documents import read_documents
from argray.tasks.pairs.ranker.fitting.fit import (
    FROM_NOTHING,
    Labels,
    learn_quoted,
    learn_unquoted,
    untaught_ranker,
)
from argray.tasks.pairs.ranker.fitting.fit_network import untrained
from argray.tasks.pairs.ranker.fitting.lessons import lessons_of
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.vector_cache import SharedEmbedder
from argray.training.mapper import map_here


def main(folder: str) -> None:
    labels = Labels.of(
        [row for file in sorted(locate(folder).glob("*.jsonl.gz")) for row in read_rows(file)], 0
    )
    embedder = SharedEmbedder(
        EmbedderSettings(), InferenceSettings(threads=1), map_here, cache_folder() / "pairs"
    )
    blank = untaught_ranker(labels, embedder)
    documents = read_documents(labels.texts(), embedder, blank.rarity)
    lessons = [lessons_of(rows, documents, blank.lexicon) for rows in labels[:2]]
    for forum in sorted({str(row.forum) for row in labels.unquoted}):
        quoted, unquoted = ([each for each in some if each.forum != forum] for some in lessons)
        start = untrained(blank, quoted + unquoted, 0, members=1)
        pretrained = learn_quoted(start, quoted, FROM_NOTHING[0], 0)
        designs: dict[str, Ranker] = {
            "no quoted links": learn_unquoted(start, unquoted, [], FROM_NOTHING[1], 0),
            "no vectors": learn_unquoted(
                replace(pretrained, reads_vectors=False), unquoted, quoted, FROM_NOTHING[1], 0
            ),
            "builtin": learn_unquoted(pretrained, unquoted, quoted, FROM_NOTHING[1], 0),
        }
        rows = [row for row in labels.unquoted if row.forum == forum]
        whole = np.mean([is_right(row, 0, "message") for row in rows])
        print(f"{forum}, {len(rows):,} rows\n  always the whole parent: {whole:.3f}")
        for name, ranker in designs.items():
            said = [
                ranker.verdict(each) for (each,) in shortlists(list(map(as_reply, rows)), documents, ranker)
            ]
            right = [is_right(row, each.passage[0], each.scope) for row, each in zip(rows, said, strict=True)]
            print(f"  {name}: {np.mean(right):.3f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
