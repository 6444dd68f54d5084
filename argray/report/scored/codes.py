"""What the `codes` table adds up to: each answer's share, and its surest paragraphs."""

from collections import Counter
from typing import Any

import pandas as pd

from argray.report.elements.tables import Cell, Fixed, ReportTable
from argray.report.scored.parts import ScoredPart

EXAMPLES = 2
_ANSWER = ["code", "answer"]


def _surest(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sort_values(["probability", "link_id"], ascending=[False, True])
    return rows.groupby(_ANSWER).head(EXAMPLES)


class CodeCounts:
    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: list[dict[Any, Any]] = []

    def add(self, part: ScoredPart, threads: pd.DataFrame) -> None:
        if part.codes.empty:
            return
        self._counts.update(part.codes.groupby(_ANSWER).size().to_dict())
        texts = part.messages[["thread_id", "id", "text"]].rename(columns={"id": "comment_id"})
        rows = _surest(part.codes).merge(texts).join(threads["title"], on="thread_id").to_dict("records")
        found = [row | {"text": row["text"][row["reply_start"] : row["reply_end"]]} for row in rows]
        self._examples = _surest(pd.DataFrame(self._examples + found)).to_dict("records")

    def answers(self) -> dict[str, dict[str, int]]:
        """Return for each code the paragraphs of each answer, the most frequent first."""
        found: dict[str, dict[str, int]] = {}
        for code, answer in sorted(self._counts, key=lambda key: (key[0], -self._counts[key], key[1])):
            found.setdefault(code, {})[answer] = self._counts[code, answer]
        return found

    def examples(self, code: str, answer: str) -> list[dict[Any, Any]]:
        return [row for row in self._examples if (row["code"], row["answer"]) == (code, answer)]

    def table(self) -> ReportTable:
        rows: list[list[Cell]] = [
            [code, answer, count, Fixed(100 * count / sum(counts.values()))]
            for code, counts in self.answers().items()
            for answer, count in counts.items()
        ]
        caption = "Reply paragraphs by the answer predicted for each code, not corrected for error."
        return ReportTable("codes", caption, ["Code", "Answer", "Paragraphs", "%"], rows)
