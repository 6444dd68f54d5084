"""What a few hundred labels from a new kind of forum add to `builtin`, on DISAPERE's peer reviews.

python -m benchmarks.own_labels CLONE runs/own-labels [LABELS]

CLONE is nnkennard/DISAPERE (Kennard et al., NAACL 2022). Its terms are non-commercial: share no such model.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import argray
from argray.corpus.text.quotes import match_quote
from argray.corpus.text.sentences import paragraph_spans
from argray.runtime.cluster import cluster
from argray.tasks.pairs.data.rows import Unquoted
from benchmarks.disapere import STANCES, table_of
from recipes.steps import write_rows


def rows_of(pair: dict[str, Any]) -> Iterator[Unquoted]:
    """Yield each paragraph of the rebuttal, with what the annotator said of its sentences."""
    (thread, _), (review, rebuttal) = (table_of([pair])[name] for name in ("id", "text"))
    places = [match_quote(each["text"], review) for each in pair["review_sentences"]]
    said = [(match_quote(each["text"], rebuttal), each) for each in pair["rebuttal_sentences"]]
    for start, end in paragraph_spans(rebuttal):
        own = [each for found, each in said if found and start <= found[0] < end]
        kinds = [each["alignment"] for each in own]
        targets = {places[n] for kind, some in kinds if kind == "context_sentences" for n in some} - {None}
        is_whole = any(kind == "context_global" for kind, _ in kinds)
        sides = Counter(
            STANCES[each["rebuttal_stance"]] for each in own if each["rebuttal_stance"] in STANCES
        )
        if own and not match_quote(rebuttal[start:end], review):  # cleaning takes out what is pasted
            yield Unquoted(
                id=f"{thread}@{start}",
                thread=thread,
                parent_kind="post",
                parent=review,
                comment=rebuttal,
                reply_span=(start, end),
                scope="sentence" if targets else "message" if is_whole else "none",
                target_spans=tuple(sorted(targets)),
                stance=sides.most_common(1)[0][0] if sides else "neutral",
            )


def main(clone: str, folder: str, labels: str = "300") -> None:
    def rows(split: str) -> Iterator[Unquoted]:
        files = sorted(Path(clone, "DISAPERE", "final_dataset", split).glob("*.json"))
        return (row for file in files for row in rows_of(json.loads(file.read_bytes())))

    (out := Path(folder)).mkdir(parents=True, exist_ok=True)
    train = write_rows(out / "train.jsonl.gz", list(islice(rows("train"), int(labels))))
    unseen = write_rows(out / "dev.jsonl.gz", list(rows("dev")))
    with cluster():
        argray.train("pairs", train=[train], workers=1, out=out / "train")
        figures = argray.evaluate(out / "train" / "model", unseen, against="builtin", out=out / "evaluate")
    print(json.dumps({name: figures[name] for name in ("n", "metrics", "baselines", "against")}, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
