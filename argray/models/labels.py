"""Which of a classifier's outputs is which label."""

import json
from collections.abc import Sequence
from pathlib import Path

NLI_LABELS = ("entailment", "neutral", "contradiction")


def label_order(checkpoint: Path, labels: Sequence[str]) -> list[int] | None:
    """Return the output that holds each of the labels, or None if the checkpoint has other labels.

    NLI checkpoints differ in their labels' order and case.
    """
    stored = json.loads((checkpoint / "config.json").read_bytes()).get("id2label", {})
    outputs = {label.casefold(): int(output) for output, label in stored.items()}
    wanted = [label.casefold() for label in labels]
    return [outputs[label] for label in wanted] if set(outputs) == set(wanted) else None
