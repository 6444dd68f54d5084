"""The model-written rows that the built-in validity and novelty heads are fitted to."""

import json
from pathlib import Path

from argray.tasks.valnov.data.reading import Row

LABELS = Path(__file__).with_name("labels.jsonl")


def written_rows(premises: slice) -> list[Row]:
    return [
        Row(conclusion, line["topic"], line["premise"], (conclusion,), tuple(labels))
        for line in map(json.loads, LABELS.read_text().splitlines()[premises])
        for conclusion, *labels in line["conclusions"]
    ]
