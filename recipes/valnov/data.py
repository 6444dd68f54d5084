"""The labelled forum messages, joined to their texts, and the other rows that the heads are fitted to."""

import csv
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from argray.corpus.messages import Message
from argray.corpus.text.sentences import Span
from argray.tasks.valnov.data.reading import Row
from recipes.labels.forums import forum_messages
from recipes.labels.join import is_held_out, read_labels

WRITTEN, FORUMS, FORUMS_TEST = (
    Path(__file__).with_name(f"{name}.jsonl") for name in ("labels", "forums", "forums-test")
)


class Labelled(NamedTuple):
    message: Message
    title: str
    """The title of its thread."""
    label: dict[str, Any]

    def concludes(self, sentence: Span) -> bool:
        return any(start < sentence[1] and sentence[0] < end for start, end, *_ in self.label["conclusions"])

    def labels(self, sentence: Span) -> tuple[int, ...]:
        """Return a sentence's validity and novelty, with 0 for unknown. What is no conclusion is invalid."""
        for start, end, *labels in self.label["conclusions"]:
            if start < sentence[1] and sentence[0] < end:
                return tuple(labels) or (0, 0)
        return (-1, 0)


def checksum(text: str) -> int:
    """Offsets hold only in the very text that was labelled, though a space may have become a line break."""
    return zlib.crc32(text.replace("\n", " ").encode())


def forum_labels(held_out: bool) -> list[dict[str, Any]]:
    return [label for label in read_labels(FORUMS) if is_held_out(label["thread"]) == held_out]


def joined(labels: Sequence[dict[str, Any]], sources: Mapping[str, Path]) -> Iterator[Labelled]:
    """Return the labelled messages of these forums whose texts are as they were."""
    for forum, folder in sources.items():
        own = [label for label in labels if label["forum"] == forum]
        threads = {label["thread"] for label in own}
        messages = {message.id: message for message in forum_messages(forum, folder, threads.__contains__)}
        titles = {message.thread_id: message.title for message in messages.values() if message.title}
        for label in own:
            if (message := messages.get(label["message"])) and checksum(message.text) == label["checksum"]:
                yield Labelled(message, titles.get(message.thread_id, ""), label)


def written_rows(premises: slice) -> list[Row]:
    return [
        Row(conclusion, line["topic"], line["premise"], (conclusion,), tuple(labels))
        for line in map(json.loads, WRITTEN.read_text().splitlines()[premises])
        for conclusion, *labels in line["conclusions"]
    ]


def _table(file: Path) -> list[list[str]]:
    return list(csv.reader(file.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


def public_rows(data: Path) -> list[Row]:
    """Return a part of ExplaGraphs and of ARCT, in which a reason is valid for the side that it takes."""
    rows = [
        Row(belief, "", reason, (belief,), (1 if stance == "support" else -1, 0))
        for belief, reason, stance, _ in _table(data / "explagraphs/train.tsv")[::6]
    ]
    debates = [line[4:7] for line in _table(data / "arct/train.tsv")[1:]]
    return rows + [
        Row(side, title, reason, (side,), (1 if side == claim else -1, 0))
        for reason, claim, title in debates[::8]
        for side in sorted({other for _, other, its_title in debates if its_title == title})
    ]
