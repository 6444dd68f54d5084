"""How stance is predicted and marked, on stance files and on unquoted links."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from upath import UPath

from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark, Mistake, Prediction, forum_parts
from argray.tasks.pairs.benchmarks.links import UnquotedBenchmark, link_prediction
from argray.tasks.pairs.benchmarks.marks import as_reply
from argray.tasks.pairs.data.rows import STANCES
from argray.tasks.pairs.data.stances import StanceRow, read_rows
from argray.tasks.pairs.ranker.documents import embed_texts
from argray.tasks.stance.classifier import StanceClassifier, columns_of
from argray.tasks.stance.data.examples import question_of
from argray.tasks.stance.metrics import class_f1, confusion, stance_calibration, stance_marks, stance_scores


def _details(marks: np.ndarray) -> dict[str, Any]:
    """Return each stance's F1 and the confusion matrix, for `metrics.json`."""
    counts = confusion(marks)
    return {
        "class_f1": {"stance": class_f1(counts)},
        "confusion": {"stance": {"labels": list(STANCES), "counts": counts.tolist()}},
    }


class StanceBenchmark(Benchmark[StanceRow]):
    name = task = "stance"

    @property
    def labelled(self) -> bool:
        return all(row.stance for row in self.rows)

    def parts(self) -> dict[str, np.ndarray]:
        """Return a mask of each forum's rows, to report each apart."""
        return forum_parts([row.forum for row in self.rows])

    def predict(self, model: StanceClassifier) -> list[Prediction]:
        return list(map(columns_of, model(list(map(question_of, self.rows)))))

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """Return for each row its label, its predicted stance and that stance's probability."""
        return stance_marks(self.rows, predictions)

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Compute macro F1, accuracy and calibration error from the rows' labels and predictions."""
        return stance_scores(marks)

    def baselines(self) -> dict[str, np.ndarray]:
        labels = np.array([STANCES.index(row.stance) for row in self.rows if row.stance])
        return {"commonest stance": np.stack([labels, np.full_like(labels, np.bincount(labels).argmax())], 1)}

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        """Return each stance's F1, the confusion matrix and the calibration."""
        marks = self.marks(predictions)
        return _details(marks) | {"calibration": stance_calibration(marks)}

    def right(self, predictions: Sequence[Prediction]) -> list[float] | None:
        both = zip(self.rows, predictions, strict=True)
        return [float(said["stance"] == row.stance) for row, said in both] if self.labelled else None

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                claimed,
                {"Quotation": row.quotation, "Reply": row.reply, "Label": str(row.stance), "Chosen": said},
            )
            for row, prediction, claimed in zip(
                self.rows, predictions, self.marks(predictions)[:, 2], strict=True
            )
            if (said := prediction["stance"]) != row.stance
        ]


class LinkedBenchmark(UnquotedBenchmark):
    """Unquoted links with a stance, which is judged towards the target that the pair model chose."""

    task = "stance"
    rows: list[Any]

    def predict(self, model: Any) -> list[Prediction]:
        replies, linker = list(map(as_reply, self.rows)), model.linker
        embedded = embed_texts((text for reply in replies for text in reply[:2]), linker.embedder)
        predictions, links = [], []
        for row, (found,) in zip(self.rows, linker.link(replies, embedded), strict=True):
            predictions.append(link_prediction(row, found, linker.ranker))
            place = dict(zip(("reply_start", "reply_end"), found.paragraph, strict=True))
            links.append(predictions[-1] | place | {"stance_logits": found.stance})
        stances = model.of_links(links, [reply[:3] for reply in replies], embedded)
        return [link | stance for link, stance in zip(predictions, stances, strict=True)]

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """Score each row's predicted link and predicted stance, side by side."""
        return np.hstack([super().marks(predictions), stance_marks(self.rows, predictions)])

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Return the link metrics, and the stance metrics too unless the marks are a baseline's."""
        return UnquotedBenchmark.statistic(marks[:, :2]) | (
            stance_scores(marks[:, 2:]) if marks[0, 2:].size else {}
        )

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        """Return the calibration, class F1 and confusion matrices of links and stances."""
        links, stance = super().details(predictions), _details(stance_marks(self.rows, predictions))
        return links | stance | {"confusion": links["confusion"] | stance["confusion"]}


def read_benchmark(path: UPath, encoding: str = "utf-8") -> Benchmark[Any]:
    rows = read_rows(path, encoding)
    blank = [row for row in rows if not row.stance]
    if not isinstance(rows[0], StanceRow):
        return (LinkedBenchmark if len(blank) < len(rows) else UnquotedBenchmark)(rows)
    if 0 < len(blank) < len(rows):
        raise UserError(f"{path}: row {blank[0].id} has no stance, and others have. Label all rows or none.")
    return StanceBenchmark(rows)
