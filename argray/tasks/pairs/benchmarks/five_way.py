"""Choosing which of several replies answers a quotation."""

from collections.abc import Sequence

import numpy as np

from argray.evaluation.benchmark import Mistake, Prediction
from argray.tasks.pairs.benchmarks.base import PairBenchmark, tfidf_cosines
from argray.tasks.pairs.benchmarks.marks import rank_probabilities
from argray.tasks.pairs.data.rows import FiveWay
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.ranker.outputs import softmax


def five_way_marks(scores: Sequence[float] | np.ndarray, answer: int) -> tuple[float, float]:
    """Return whether the true reply is first, and its reciprocal rank, averaged over a tie's orders."""
    probabilities = rank_probabilities(np.asarray(scores), np.arange(len(scores)) == answer)
    return probabilities[0], probabilities @ (1 / np.arange(1, len(probabilities) + 1))


class FiveWayBenchmark(PairBenchmark[FiveWay]):
    name = "five-way"

    def predict(self, model: Linker) -> list[Prediction]:
        scores = [model.rank(row) for row in self.rows]
        return [{"choice": int(row_scores.argmax()), "scores": row_scores.tolist()} for row_scores in scores]

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """Return for each row whether the true reply is ranked first, and its reciprocal rank."""
        return np.array(
            [five_way_marks(p["scores"], row.answer) for row, p in zip(self.rows, predictions, strict=True)]
        )

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Average the rows' scores into precision at 1 and mean reciprocal rank."""
        return dict(zip(("p_at_1", "mrr"), marks.mean(0).tolist(), strict=True))

    def baselines(self) -> dict[str, np.ndarray]:
        cosines = tfidf_cosines(
            [(row.quotation, [candidate.reply for candidate in row.candidates]) for row in self.rows]
        )
        return {
            "random": self.marks([{"scores": np.zeros_like(scores)} for scores in cosines]),
            "TF-IDF": self.marks([{"scores": scores} for scores in cosines]),
        }

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                float(softmax(np.array(prediction["scores"])).max()),
                {
                    "Quotation": row.quotation,
                    "True reply": row.candidates[row.answer].reply,
                    "Chosen reply": row.candidates[prediction["choice"]].reply,
                    "The quotation's context": row.quotation_context,
                },
            )
            for row, prediction in zip(self.rows, predictions, strict=True)
            if prediction["choice"] != row.answer
        ]
