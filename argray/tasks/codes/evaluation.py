"""Which files test a codes model, how its answers are marked, and how the rows take noise."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from upath import UPath

from argray.codebook import NO_CODES, Codebook
from argray.errors import UserError
from argray.evaluation.benchmark import Benchmark, Mistake, Prediction
from argray.evaluation.noise import Noise
from argray.evaluation.noise_sets import Noiser
from argray.tasks.codes.heads import BLANK
from argray.tasks.codes.metrics import answer_f1, codes_calibration, codes_scores, confusion, labels_of
from argray.tasks.codes.rows import CodedRow, first_fields, read_rows
from argray.tasks.pairs.data.noise import json_lines
from argray.tasks.pairs.data.stances import LinkedRow, kind_of_file


class CodesBenchmark(Benchmark[CodedRow]):
    name = task = "codes"
    codes = NO_CODES
    """The codes that the rows have labels for, and that every model answers."""

    def __init__(self, rows: Mapping[str, CodedRow]) -> None:
        super().__init__(list(rows.values()))
        self.places = list(rows)

    def prepare_for(self, model: Any) -> None:
        """Refuse labels that were made for another codebook than the model's."""
        codebook, trained = model.codebooks()
        self.rows = [row.checked(codebook, where) for where, row in zip(self.places, self.rows, strict=True)]
        labelled = {name for row in self.rows for name in row.codes}.intersection(self.codes or trained)
        self.codes = Codebook({name: code for name, code in trained.items() if name in labelled})
        if not self.codes:
            raise UserError(f"no row has a label for any of the model's codes: {', '.join(trained)}")

    def predict(self, model: Any) -> list[Prediction]:
        found: list[Prediction] = [{"codes": {}, "probabilities": {}} for _ in self.rows]
        for row, code, answer, sure in model([(row.quotation, row.reply) for row in self.rows]).itertuples():
            found[row]["codes"][code], found[row]["probabilities"][code] = answer, sure
        return found

    def marks(self, predictions: Sequence[Prediction]) -> np.ndarray:
        said = labels_of((prediction["codes"] for prediction in predictions), self.codes)
        sure = [[prediction["probabilities"][name] for name in self.codes] for prediction in predictions]
        return np.dstack([self._labels(), said, sure])

    def _labels(self) -> np.ndarray:
        return labels_of((row.codes for row in self.rows), self.codes)

    def statistic(self, marks: np.ndarray) -> dict[str, float]:  # type: ignore[override]
        return codes_scores(marks, self.codes)

    def baselines(self) -> dict[str, np.ndarray]:
        labels = self._labels()
        commonest = [np.bincount(own[own != BLANK], minlength=1).argmax() for own in labels.T]
        return {"commonest answer": np.dstack([labels, np.broadcast_to(commonest, labels.shape)])}

    def details(self, predictions: Sequence[Prediction]) -> dict[str, Any]:
        marks, f1, matrices = self.marks(predictions), {}, {}
        for place, (name, code) in enumerate(self.codes.items()):
            counts = confusion(marks[:, place], len(code.answers))
            f1[name] = answer_f1(counts, code.answers)
            matrices[name] = {"labels": list(code.answers), "counts": counts.tolist()}
        calibration = codes_calibration(marks) if any(f1.values()) else None
        return {"class_f1": f1, "confusion": matrices, "calibration": calibration}

    def mistakes(self, predictions: Sequence[Prediction]) -> list[Mistake]:
        return [
            Mistake(
                row.id,
                prediction["probabilities"][name],
                {
                    "Quotation": row.quotation,
                    "Reply": row.reply,
                    "Code": name,
                    "Label": label,
                    "Chosen": said,
                },
            )
            for row, prediction in zip(self.rows, predictions, strict=True)
            for name, label in row.codes.items()
            if name in self.codes and (said := prediction["codes"][name]) != label
        ]


class CodesNoiser(Noiser[CodedRow]):
    suffix = ".jsonl"
    skipped: ClassVar[Mapping[str, str]] = {
        "least-similar": "A codes model selects no blocks.",
        "no-context": "A codes model reads no context.",
    }

    def id(self, row: CodedRow) -> str:
        return row.id

    def noisy(self, row: CodedRow, noise: Noise) -> CodedRow:
        texts = {name: noise.text(getattr(row, name), name) for name in ("quotation", "reply")}
        return row.model_copy(update=texts | {"parent": None, "comment": None})

    def texts(self, row: CodedRow) -> list[str]:
        return [row.quotation, row.reply]

    def file(self, rows: Sequence[CodedRow]) -> bytes:
        return json_lines(rows)


def read_shared(path: UPath, encoding: str) -> CodesBenchmark | None:
    """Read any file with codes, even one that has targets or stances too."""
    return CodesBenchmark(read_rows(path, encoding)) if "codes" in first_fields(path, encoding) else None


def read_benchmark(path: UPath, encoding: str) -> CodesBenchmark | None:
    has_stance = first_fields(path, encoding) >= {"reply", "stance"}
    return None if has_stance or kind_of_file(path, encoding) is LinkedRow else read_shared(path, encoding)


def noiser_for(benchmark: Benchmark[Any]) -> CodesNoiser:
    return CodesNoiser()
