"""Choosing which of several replies answers a quotation."""

from collections.abc import Sequence

import numpy as np

from argray.evaluation.benchmark import Mistake, Prediction
from argray.tasks.pairs.benchmarks.base import PairBenchmark, tfidf_cosines
from argray.tasks.pairs.benchmarks.marks import rank_chances
from argray.tasks.pairs.data.rows import FiveWay
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.ranker.judgement import softmax


def five_way_marks(scores: Sequence[float] | np.ndarray, answer: int) -> tuple[float, float]:
    """Whether the true reply is first, and its reciprocal rank. Each is averaged over the orders of a tie."""
    chances = rank_chances(np.asarray(scores), np.arange(len(scores)) == answer)
    return chances[0], chances @ (1 / np.arange(1, len(chances) + 1))


class FiveWayBenchmark(PairBenchmark[FiveWay]):
    name = "five-way"

    def predict(self, model: Linker) -> list[Prediction]:
        scores = [model.rank(row) for row in self.rows]
        return [{"choice": int(each.argmax()), "scores": each.tolist()} for each in scores]

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        return np.array(
            [five_way_marks(p["scores"], row.answer) for row, p in zip(self.rows, predictions, strict=True)]
        )

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        return dict(zip(("p_at_1", "mrr"), marks.mean(0).tolist(), strict=True))

    def baselines(self) -> dict[str, np.ndarray]:
        cosines = tfidf_cosines(
            [(row.quotation, [each.reply for each in row.candidates]) for row in self.rows]
        )
        return {
            "random": self.marks([{"scores": np.zeros_like(each)} for each in cosines]),
            "TF-IDF": self.marks([{"scores": each} for each in cosines]),
        }

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                float(softmax(np.array(each["scores"])).max()),
                {
                    "Quotation": row.quotation,
                    "True reply": row.candidates[row.answer].reply,
                    "Chosen reply": row.candidates[each["choice"]].reply,
                    "The quotation's context": row.quotation_context,
                },
            )
            for row, each in zip(self.rows, predictions, strict=True)
            if each["choice"] != row.answer
        ]
