"""Links from rebuttals to reviews, against the annotators of DISAPERE (Kennard et al., NAACL 2022).

python -m benchmarks.disapere CLONE runs/disapere [dev|test]

CLONE is nnkennard/DISAPERE. Its terms are non-commercial, so it is only evaluated on.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

import argray
from argray.corpus.text.quotes import match_quote
from argray.evaluation.intervals import estimate

STANCES = {"concur": "agree", "dispute": "disagree"}

Pair = dict[str, Any]


def table_of(pairs: list[Pair]) -> pd.DataFrame:
    """The manual's recipe: a review is a post, its rebuttal a reply, and each line a paragraph."""
    rows = []
    for pair in pairs:
        review = pair["metadata"]["review_id"]
        for name, parent, part in ((review, None, "review"), (f"{review}-rebuttal", review, "rebuttal")):
            text = "".join(each["text"] + (each["suffix"] or " ") for each in pair[f"{part}_sentences"])
            rows.append((name, parent, re.sub(r"\n+", "\n\n", text)))
    return pd.DataFrame(rows, columns=["id", "parent_id", "text"])


def marks_of(pair: Pair, links: pd.DataFrame, sentences: pd.DataFrame, texts: pd.Series) -> Iterator[Pair]:
    """For each paragraph with a sentence that the annotator aligned: whether it links to one of those."""
    review, rebuttal = texts[links.parent_id.iloc[0]], texts[links.comment_id.iloc[0]]
    places = [match_quote(each["text"], review) for each in pair["review_sentences"]]
    aligned = [
        (found[0], each)
        for each in pair["rebuttal_sentences"]
        if each["alignment"][0] == "context_sentences" and (found := match_quote(each["text"], rebuttal))
    ]
    words = TfidfVectorizer(sublinear_tf=True).fit(sentences.text)
    for link in links.itertuples():
        own = [each for start, each in aligned if link.reply_start <= start < link.reply_end]
        if not (spans := [places[n] for each in own for n in each["alignment"][1] if places[n]]):
            continue
        right = np.any([(sentences.start < end) & (sentences.end > start) for start, end in spans], axis=0)
        nearest = (words.transform(sentences.text) @ words.transform([link.reply]).T).toarray().argmax()
        stances = {STANCES.get(each["rebuttal_stance"]) for each in own} - {None}
        yield {
            "review": link.parent_id,
            "source": link.source,
            "argray": right[list(sentences.id).index(link.sentence_id)],
            "tf-idf": right[nearest],
            "chance": right.mean(),
            "stance": link.stance,
            "their stance": stances.pop() if len(stances) == 1 else None,
        }


def _means(rows: np.ndarray) -> dict[str, float]:
    return dict(zip(("argray", "tf-idf", "chance"), rows.mean(0), strict=True))


def main(clone: str, folder: str, split: str = "test") -> None:
    files = sorted(Path(clone, "DISAPERE", "final_dataset", split).glob("*.json"))
    pairs = {(pair := json.loads(file.read_bytes()))["metadata"]["review_id"]: pair for file in files}
    table, out = Path(folder, f"{split}.csv"), Path(folder, split)
    table.parent.mkdir(parents=True, exist_ok=True)
    table_of(list(pairs.values())).to_csv(table, index=False)
    argray.score(str(table), markup="plain", out=str(out))

    links, sentences, messages = (pd.read_parquet(out / name) for name in ("links", "sentences", "messages"))
    texts = messages.set_index("id").text
    marks = pd.DataFrame(
        mark
        for review, some in links.groupby("parent_id")
        for mark in marks_of(pairs[review], some, sentences[sentences.message_id == review], texts)
    )
    print(f"{len(pairs)} reviews")
    for source, some in (("all", marks), *marks.groupby("source")):
        figures = estimate(_means, some[["argray", "tf-idf", "chance"]].to_numpy(float), list(some.review))
        said = (f"{name} {f['value']:.1%} ({f['low']:.1%} to {f['high']:.1%})" for name, f in figures.items())
        print(f"{source}, {len(some):,} paragraphs: {', '.join(said)}")
    print(pd.crosstab(marks["their stance"], marks.stance))


if __name__ == "__main__":
    main(*sys.argv[1:])
