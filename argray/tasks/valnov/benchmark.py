"""Tasks A and B, as `evaluate` runs them."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit
from upath import UPath

from argray.evaluation.benchmark import Benchmark, Mistake, Prediction
from argray.tasks.valnov import metrics
from argray.tasks.valnov.data.reading import ASPECTS, ONE_CONCLUSION, TWO_CONCLUSIONS, Row, read_file
from argray.tasks.valnov.decisions import Scorer


def _counted(marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the true and the predicted labels, with each row repeated as often as it counts."""
    rows = np.repeat(marks, marks[:, -1], axis=0)
    return rows[:, :2], rows[:, -3:-1]


def _f1_of(marks: np.ndarray) -> metrics.ClassScore:
    """Choose the F1 function. The random baseline has no predictions, and gets the expected F1."""
    return metrics.class_f1 if marks.shape[1] == 5 else metrics.chance_f1


class _ValnovBenchmark(Benchmark[Row]):
    """A row's marks are its two true labels, its two predicted ones, and how often it counts."""

    task = "valnov"
    unit = "topic"
    columns: ClassVar[tuple[str, ...]]
    words: ClassVar[dict[str, dict[int, str]]]
    """What each aspect's labels mean."""
    confusions: Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]

    @property
    def labelled(self) -> bool:
        return bool(self.rows[0].labels)

    def _scores(self, model: Scorer) -> np.ndarray:
        """Return scores by row, conclusion and aspect. The encoder's outputs are cached for the next run."""
        arguments = [argument for row in self.rows for argument in row.arguments]
        return model.scores(arguments, remember=True).reshape(len(self.rows), len(self.columns), 2)

    def _marked(self, predicted: Any) -> np.ndarray:
        """Return each row's true labels, predicted labels and number of copies, side by side."""
        true = np.array([row.labels for row in self.rows])
        # The official evaluator joins labels to predictions on the texts, so a row that stands twice
        # in the file counts twice each time. Task B's test set has two such pairs.
        texts = [(row.topic, row.premise, row.conclusions) for row in self.rows]
        copies = Counter(texts)
        return np.hstack([true, np.broadcast_to(predicted, true.shape), [[copies[text]] for text in texts]])

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        """Return each row's true labels, predicted labels and number of copies, side by side."""
        return self._marked([prediction["labels"] for prediction in predictions])

    def baselines(self) -> dict[str, np.ndarray]:
        answers = list(self.words["validity"])
        classes, counts = np.unique([row.labels for row in self.rows], axis=0, return_counts=True)
        allowed = np.isin(classes, answers).all(1)
        return {
            "random": self._marked(0)[:, [0, 1, 4]],
            "most common": self._marked(classes[(counts * allowed).argmax()]),
        }

    def prediction_file(self, predictions: Sequence[Prediction]) -> tuple[str, bytes]:
        """Write the shared task's CSV, with the texts exactly as read, since its evaluator joins on them."""
        file = io.StringIO()
        writer = csv.writer(file)
        writer.writerow(["topic", "Premise", *self.columns, "predicted validity", "predicted novelty"])
        for row, prediction in zip(self.rows, predictions, strict=True):
            writer.writerow([row.topic, row.premise, *row.conclusions, *prediction["labels"]])
        return "predictions.csv", file.getvalue().encode()

    def _in_words(self, labels: Sequence[int]) -> str:
        pairs = zip(ASPECTS, labels, strict=True)
        return ", ".join(self.words[aspect].get(label, f"borderline in {aspect}") for aspect, label in pairs)

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        found = []
        for row, prediction in zip(self.rows, predictions, strict=True):
            answers = zip(row.labels, prediction["labels"], prediction["confidences"], strict=True)
            if wrong := [
                sure for true, said, sure in answers if true != said and true in self.words["validity"]
            ]:
                texts = {"Topic": row.topic, "Premise": row.premise}
                texts |= dict(zip(self.columns, row.conclusions, strict=True))
                texts |= {"Label": self._in_words(row.labels), "Model": self._in_words(prediction["labels"])}
                found.append(Mistake(row.id, max(wrong), texts))
        return sorted(found, key=lambda mistake: -mistake.confidence)

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        """Return the confusion matrices and each class's F1, for `metrics.json`."""
        details: dict[str, Any] = {"confusion": {}, "class_f1": {}}
        for name, counts in self.confusions(*_counted(self.marks(predictions))).items():
            labels = list(self.words[name].values()) if name in ASPECTS else metrics.JOINT_CLASSES
            details["confusion"][name] = {"labels": labels, "counts": counts.tolist()}
            details["class_f1"][name] = dict(zip(labels, metrics.class_f1(counts).tolist(), strict=True))
        return details


def _predictions(labels: np.ndarray, confidences: np.ndarray) -> list[Prediction]:
    pairs = zip(labels.tolist(), confidences.tolist(), strict=True)
    return [{"labels": said, "confidences": sure} for said, sure in pairs]


class TaskA(_ValnovBenchmark):
    name = "ValNov task A"
    columns = ONE_CONCLUSION
    confusions = staticmethod(metrics.task_a_confusions)
    words: ClassVar = {"validity": {-1: "invalid", 1: "valid"}, "novelty": {-1: "not novel", 1: "novel"}}

    def predict(self, model: Scorer) -> list[Prediction]:
        scores = self._scores(model)[:, 0]
        probabilities = model.decisions.probabilities(scores)
        return _predictions(model.decisions.labels(scores), np.maximum(probabilities, 1 - probabilities))

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Compute the joint, validity and novelty macro F1 from the rows' labels and predictions."""
        return metrics.task_a_metrics(*_counted(marks), _f1_of(marks))


class TaskB(_ValnovBenchmark):
    name = "ValNov task B"
    columns = TWO_CONCLUSIONS
    confusions = staticmethod(metrics.task_b_confusions)
    words: ClassVar = {
        "validity": {-1: "first more valid", 0: "equally valid", 1: "second more valid"},
        "novelty": {-1: "first more novel", 0: "equally novel", 1: "second more novel"},
    }

    def predict(self, model: Scorer) -> list[Prediction]:
        first, second = self._scores(model).swapaxes(0, 1)
        from_the_line = np.abs(np.abs(second - first) - model.decisions.margins)
        return _predictions(model.decisions.preferences(first, second), expit(from_the_line))

    @staticmethod
    def statistic(marks: np.ndarray) -> dict[str, float]:
        """Compute the macro F1 of the comparisons from the rows' labels and predictions."""
        return metrics.task_b_metrics(*_counted(marks), _f1_of(marks))


def read_benchmark(path: UPath, encoding: str = "utf-8") -> Benchmark[Row]:
    rows = read_file(path, encoding)
    return TaskB(rows) if rows[0].compares else TaskA(rows)
