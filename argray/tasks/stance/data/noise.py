"""Noise in stance rows."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from argray.evaluation.noise import Noise
from argray.evaluation.noise_sets import Noiser
from argray.tasks.pairs.data.noise import LinksNoiser, json_lines
from argray.tasks.pairs.data.stances import Row, StanceRow


class StanceNoiser(Noiser[StanceRow]):
    suffix = ".jsonl"
    skipped: ClassVar[Mapping[str, str]] = {
        "least-similar": "Stance data has no block selection.",
        "no-context": "Stance data has no context.",
    }

    def id(self, row: StanceRow) -> str:
        return row.id

    def noisy(self, row: StanceRow, noise: Noise) -> StanceRow:
        return row.model_copy(
            update={name: noise.text(getattr(row, name), name) for name in ("quotation", "reply")}
        )

    def texts(self, row: StanceRow) -> list[str]:
        return [row.quotation, row.reply]

    def file(self, rows: Sequence[StanceRow]) -> bytes:
        return json_lines(rows)


def noiser_of(row: Row) -> Noiser[Any]:
    return StanceNoiser() if isinstance(row, StanceRow) else LinksNoiser()
