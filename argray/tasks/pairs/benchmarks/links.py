"""Finding what a paragraph answers, where it followed a quote and where it did not."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from argray.evaluation.benchmark import Mistake, Prediction, forum_parts
from argray.evaluation.calibration import calibration
from argray.tasks.pairs.benchmarks.base import PairBenchmark, tfidf_cosines
from argray.tasks.pairs.benchmarks.marks import (
    as_reply,
    is_right,
    marked_pieces,
    overlaps,
    rank_probabilities,
    reply_paragraph,
)
from argray.tasks.pairs.data.rows import SCOPES, Labelled, Link, Unquoted
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.ranker.outputs import Shortlist
from argray.tasks.pairs.ranker.ranker import Ranker


def link_prediction(row: Labelled, shortlist: Shortlist, ranker: Ranker) -> Prediction:
    """Return the ranker's link for one labelled row as a record, with its three best sentences."""
    link = ranker.predict(shortlist)
    return {
        "parent_start": link.passage[0],
        "parent_end": link.passage[1],
        "quotation": row.parent[slice(*link.passage)],
        **{name: getattr(link, name) for name in ("probability", "source", "scope", "confidence")},
        "best_three": [list(span) for span in dict.fromkeys([link.passage, *shortlist.sentences])][:3],
    }


def _predicted(rows: Sequence[Labelled], model: Linker) -> list[Prediction]:
    found = model.link(list(map(as_reply, rows)))
    return [link_prediction(row, its[0], model.ranker) for row, its in zip(rows, found, strict=True)]


class LinksBenchmark(PairBenchmark[Link]):
    name = "links"

    def predict(self, model: Linker) -> list[Prediction]:
        return _predicted(self.rows, model)

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """Return for each row whether the best sentence is right, and whether any of the best three is."""
        rows = zip(self.rows, predictions, strict=True)
        right = [[is_right(row, start) for start, _ in prediction["best_three"]] for row, prediction in rows]
        return np.array([(hits[0], any(hits)) for hits in right], dtype=float)

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Average the rows' scores into recall at 1 and at 3."""
        return dict(zip(("recall_at_1", "recall_at_3"), marks.mean(0).tolist(), strict=True))

    def baselines(self) -> dict[str, np.ndarray]:
        questions, rights = [], []
        for row in self.rows:
            pieces = marked_pieces(row.parent)
            questions.append(
                (row.comment[slice(*reply_paragraph(row))], [row.parent[a:b] for a, b in pieces])
            )
            rights.append(np.array([overlaps(piece, row.target_spans) for piece in pieces]))

        def marks(scores: Sequence[np.ndarray]) -> np.ndarray:
            probabilities = map(rank_probabilities, scores, rights)
            return np.array([(by_rank[0], by_rank[:3].sum()) for by_rank in probabilities])

        return {
            "random": marks([np.zeros(len(right)) for right in rights]),
            "TF-IDF": marks(tfidf_cosines(questions)),
        }

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        """Return the calibration of the predicted probabilities."""
        probabilities = np.array([prediction["probability"] for prediction in predictions])
        return {"calibration": calibration(probabilities, self.marks(predictions)[:, 0])}

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                prediction["probability"],
                {
                    "Reply": row.comment[slice(*reply_paragraph(row))],
                    "Quoted passage": row.quotation,
                    "Chosen sentence": prediction["quotation"],
                    "The parent": row.parent,
                },
                row.target_spans,
                [(prediction["parent_start"], prediction["parent_end"])],
            )
            for row, prediction in zip(self.rows, predictions, strict=True)
            if not is_right(row, prediction["parent_start"])
        ]


class UnquotedBenchmark(PairBenchmark[Unquoted]):
    name = "unquoted links"

    def __init__(self, rows: Sequence[Unquoted]) -> None:
        super().__init__(rows)
        forced = all(row.scope != "none" and row.stance in ("agree", "disagree") for row in rows)
        without_main = {row.scope for row in rows if not row.main_span}
        self.passages_only = forced and without_main == {"sentence"}
        """The labellers had to choose a passage and a side. The model's passage is then marked, whatever
        its scope."""

    def parts(self) -> dict[str, np.ndarray]:
        """Return masks of the rows for each kind of parent and each forum, to report each apart."""
        return super().parts() | forum_parts([row.forum for row in self.rows])

    def predict(self, model: Linker) -> list[Prediction]:
        return _predicted(self.rows, model)

    def _right(self, row: Unquoted, start: int, scope: str) -> bool:
        return is_right(row, start, "sentence" if self.passages_only else scope)

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """Return for each row whether its prediction is right, and the model's confidence in it."""
        claim = "probability" if self.passages_only else "confidence"
        rows = zip(self.rows, predictions, strict=True)
        return np.array([(self._right(row, p["parent_start"], p["scope"]), p[claim]) for row, p in rows])

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Compute accuracy, and the calibration error if the rows' scores include confidences."""
        scores = {"link_accuracy": float(marks[:, 0].mean())}
        if marks.shape[1] > 1:
            scores["calibration_error"] = calibration(marks[:, 1], marks[:, 0])["error"]
        return scores

    def baselines(self) -> dict[str, np.ndarray]:
        rules = {"first sentence": "sentence"} | ({} if self.passages_only else {"whole parent": "message"})
        return {
            name: np.array(
                [[self._right(row, marked_pieces(row.parent)[0][0], scope)] for row in self.rows], float
            )
            for name, scope in rules.items()
        }

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        """Return the calibration and the confusion matrix of scopes, for `metrics.json`."""
        right, claimed = self.marks(predictions)[:, :2].T
        met = Counter(
            (row.scope, prediction["scope"]) for row, prediction in zip(self.rows, predictions, strict=True)
        )
        counts = [[met[label, predicted] for predicted in SCOPES] for label in SCOPES]
        return {
            "mark": "passage" if self.passages_only else "scope and passage",
            "calibration": calibration(claimed, right),
            "confusion": {"scope": {"labels": list(SCOPES), "counts": counts}},
        }

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        words = {"message": "The parent as a whole", "none": "Nothing"}
        return [
            Mistake(
                row.id,
                prediction["confidence"],
                {
                    "Reply": row.comment[slice(*reply_paragraph(row))],
                    "Label": words.get(row.scope) or "\n".join(row.parent[a:b] for a, b in row.target_spans),
                    "Chosen": words.get(prediction["scope"]) or prediction["quotation"],
                    "The parent": row.parent,
                },
                row.target_spans,
                [(prediction["parent_start"], prediction["parent_end"])]
                if prediction["scope"] == "sentence"
                else [],
            )
            for row, prediction in zip(self.rows, predictions, strict=True)
            if not self._right(row, prediction["parent_start"], prediction["scope"])
        ]


def link_scores(rows: Sequence[Labelled], found: Sequence[Shortlist], ranker: Ranker) -> dict[str, float]:
    """Return the metrics of each kind of link that is among the rows."""
    scores: dict[str, float] = {}
    for kind, benchmark in ((Link, LinksBenchmark), (Unquoted, UnquotedBenchmark)):
        pairs: list[Any] = [
            (row, link_prediction(row, shortlist, ranker))
            for row, shortlist in zip(rows, found, strict=True)
            if isinstance(row, kind)
        ]
        if pairs:
            own, predictions = zip(*pairs, strict=True)
            scores |= benchmark.statistic(benchmark(own).marks(predictions))
    return scores
