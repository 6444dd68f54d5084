"""What became of every row that was read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

_MOST_WARNINGS = 20


@dataclass
class Tally:
    read: int = 0
    """Rows are counted as they are read, apart from `kept` and `dropped`, so that a lost one would show."""
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    noted: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    matched: set[str] = field(default_factory=set)
    """This holds each `--subreddit NAME` and `--keep COLUMN` that some row has matched."""

    def warn(self, message: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(message)

    def counts(self) -> dict[str, Any]:
        return {
            "read": self.read,
            "kept": self.kept,
            "dropped": {reason: count for reason, count in sorted(self.dropped.items()) if count},
            "noted": {name: count for name, count in sorted(self.noted.items()) if count},
            "warnings": self.warnings,
        }

    @classmethod
    def total(cls, parts: Iterable[dict[str, Any]]) -> Self:
        """Add up several parts' counts and warnings into one tally."""
        tally = cls()
        for part in parts:
            tally.read += part["read"]
            tally.kept += part["kept"]
            tally.dropped.update(part["dropped"])
            tally.noted.update(part["noted"])
            for warning in part["warnings"]:
                tally.warn(warning)
        return tally

    def describe(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in (+self.dropped).most_common())
        dropped = f"; dropped {reasons.replace('_', ' ')}" if reasons else ""
        return f"Read {self.read:,} rows and kept {self.kept:,}{dropped}"
