"""Noise in the premise and conclusions of a ValNov row. The topic, which groups rows, stays clean."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from argray.corpus.store.export import no_formula
from argray.evaluation.noise import Noise
from argray.evaluation.noise_sets import Noiser
from argray.tasks.valnov.data.reading import ONE_CONCLUSION, TWO_CONCLUSIONS, Row


class ValnovNoiser(Noiser[Row]):
    suffix = ".csv"
    skipped: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("least-similar", "no-context"), "A ValNov row has no context."
    )

    def id(self, row: Row) -> str:
        return row.id

    def noisy(self, row: Row, noise: Noise) -> Row:
        row = replace(row, premise=noise.text(row.premise, "premise"))
        if noise.condition.kind == "off-topic":  # in a conclusion it would change what the labels say
            return row
        return replace(
            row, conclusions=tuple(noise.text(text, str(at)) for at, text in enumerate(row.conclusions))
        )

    def texts(self, row: Row) -> list[str]:
        return [row.premise, *row.conclusions]

    def file(self, rows: Sequence[Row]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        conclusions = TWO_CONCLUSIONS if rows[0].compares else ONE_CONCLUSION
        writer.writerow(["topic", "Premise", *conclusions, "Validity", "Novelty"])
        writer.writerows([*map(no_formula, [row.topic, *self.texts(row)]), *row.labels] for row in rows)
        return text.getvalue().encode()
