"""How stance is predicted and marked, on stance files and on unquoted links."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson
from upath import UPath

from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark, Mistake, Prediction
from argray.evaluation.calibration import calibration
from argray.pairs.benchmark import UnquotedBenchmark, as_reply, link_prediction, reply_paragraph
from argray.pairs.ranker.documents import embed_texts
from argray.stance.data.rows import Row, StanceRow, question_of, read_rows
from argray.stance.judge import Judge, columns_of
from argray.stance.question import STANCES

_UNLABELLED = -1


def confusion(marks: np.ndarray) -> np.ndarray:
    """Counts, with the labels down and the predictions across."""
    labels, said = marks[marks[:, 0] != _UNLABELLED, :2].astype(int).T
    return np.bincount(3 * labels + said, minlength=9).reshape(3, 3)


def class_f1(counts: np.ndarray) -> dict[str, float]:
    """Of each stance that is among the labels or the predictions."""
    totals = counts.sum(0) + counts.sum(1)
    return {name: float(2 * counts[n, n] / totals[n]) for n, name in enumerate(STANCES) if totals[n]}


def _calibration(marks: np.ndarray) -> dict[str, Any]:
    labels, said, claimed = marks[marks[:, 0] != _UNLABELLED].T
    return calibration(claimed, labels == said)


def stance_scores(marks: np.ndarray) -> dict[str, float]:
    """Marks are the label, the prediction and its chance. A baseline has only the first two."""
    counts = confusion(marks)
    if not counts.any():  # a resample of partly labelled links
        return dict.fromkeys(
            ["stance_f1", "stance_accuracy", "stance_calibration_error"][: marks.shape[1]], 0
        )
    scores = {
        "stance_f1": float(np.mean(list(class_f1(counts).values()))),
        "stance_accuracy": float(counts.trace() / counts.sum()),
    }
    return scores | ({"stance_calibration_error": _calibration(marks)["error"]} if marks.shape[1] > 2 else {})


def stance_marks(rows: Sequence[Row], predictions: Sequence[Prediction]) -> np.ndarray:
    marks = []
    for row, each in zip(rows, predictions, strict=True):
        chances = [each["p_agree"], each["p_disagree"], 1 - each["p_agree"] - each["p_disagree"]]
        said = STANCES.index(each["stance"])
        marks.append((STANCES.index(row.stance) if row.stance else _UNLABELLED, said, chances[said]))
    return np.array(marks, dtype=float)


def _details(marks: np.ndarray) -> dict[str, Any]:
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

    def groups(self) -> list[str]:
        return [row.thread for row in self.rows]

    def parts(self) -> dict[str, np.ndarray]:
        forums = np.array([row.forum for row in self.rows])
        names = sorted({row.forum for row in self.rows if row.forum})
        return {f"forum {name}": forums == name for name in names if len(names) > 1}

    def predict(self, model: Judge) -> list[Prediction]:
        return [columns_of(chances) for row in self.rows for chances in model([question_of(row)])]

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        return stance_marks(self.rows, predictions)

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        return stance_scores(marks)

    def baselines(self) -> dict[str, np.ndarray]:
        labels = np.array([STANCES.index(row.stance) for row in self.rows if row.stance])
        return {"commonest stance": np.stack([labels, np.full_like(labels, np.bincount(labels).argmax())], 1)}

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        marks = self.marks(predictions)
        return _details(marks) | {"calibration": _calibration(marks)}

    def prediction_file(self, predictions: Sequence[Prediction]) -> tuple[str, bytes]:
        lines = (
            {"id": row.id, "thread": row.thread, **each}
            | ({"right": float(each["stance"] == row.stance)} if row.stance else {})
            for row, each in zip(self.rows, predictions, strict=True)
        )
        return "predictions.jsonl", b"".join(orjson.dumps(line) + b"\n" for line in lines)

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                claimed,
                {"Quotation": row.quotation, "Reply": row.reply, "Label": str(row.stance), "Chosen": said},
            )
            for row, each, claimed in zip(self.rows, predictions, self.marks(predictions)[:, 2], strict=True)
            if (said := each["stance"]) != row.stance
        ]


class LinkedBenchmark(UnquotedBenchmark):
    """Unquoted links with a stance, which is judged towards the target that the pair model chose."""

    task = "stance"
    rows: list[Any]

    def predict(self, model: Any) -> list[Prediction]:
        predictions = []
        for row in self.rows:
            reply, linker = as_reply(row), model.linker
            embedded = embed_texts(reply[:2], linker.embedder)
            link = link_prediction(row, linker.link([reply], embedded)[0][0], linker.ranker)
            place = dict(zip(("reply_start", "reply_end"), reply_paragraph(row), strict=True))
            predictions.append(link | next(model.of_links([link | place], [reply[:3]], embedded)))
        return predictions

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        return np.hstack([super().marks(predictions), stance_marks(self.rows, predictions)])

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """The baselines give only links."""
        return UnquotedBenchmark.statistic(marks[:, :2]) | (
            stance_scores(marks[:, 2:]) if marks[0, 2:].size else {}
        )

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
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
