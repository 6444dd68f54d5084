"""What the benchmarks of pair data share."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from argray.evaluation.benchmark import Benchmark, Prediction
from argray.tasks.pairs.data.rows import FiveWay, Link, Unquoted

Row = TypeVar("Row", Link, Unquoted, FiveWay)


def tfidf_cosines(questions: Sequence[tuple[str, Sequence[str]]]) -> list[np.ndarray]:
    """Return the TF-IDF cosine of each text with each of its candidates."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts = dict.fromkeys(text for asked, candidates in questions for text in (asked, *candidates))
    place = {text: number for number, text in enumerate(texts)}
    vectors = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|^").fit_transform(texts)
    return [
        (vectors[[place[text] for text in candidates]] @ vectors[place[asked]].T).toarray()[:, 0]
        for asked, candidates in questions
    ]


class PairBenchmark(Benchmark[Row]):
    task = "pairs"

    def parts(self) -> dict[str, np.ndarray]:
        """Return masks of the replies to posts and of the replies to comments, to report each apart."""
        posts = np.array([row.parent_kind == "post" for row in self.rows])
        return {"replies to posts": posts, "replies to comments": ~posts}

    def right(self, predictions: Sequence[Prediction]) -> list[float]:
        return self.marks(predictions)[:, 0].tolist()
