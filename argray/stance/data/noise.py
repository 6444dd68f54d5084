"""Noise in stance rows."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from argray.evaluation.noise import Noise
from argray.evaluation.noise_sets import Noiser
from argray.pairs.data.noise import LinksNoiser
from argray.stance.data.rows import LinkedRow, Row, StanceRow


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
        return b"".join(row.model_dump_json(exclude_none=True).encode() + b"\n" for row in rows)


def noisy_rows(rows: Sequence[Row], names: Sequence[str], seed: int) -> list[Any]:
    """For training."""
    noisers: dict[type, Noiser[Any]] = {StanceRow: StanceNoiser(), LinkedRow: LinksNoiser()}
    return [noisers[type(row)].training_row(row, names, seed) for row in rows]
