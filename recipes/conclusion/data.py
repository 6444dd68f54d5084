"""The labelled conclusions of forum messages, joined to their texts."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from argray.corpus.messages import Message
from argray.corpus.text.sentences import Span
from argray.tasks.valnov.data.reading import Row
from recipes.labels.forums import forum_messages
from recipes.labels.join import read_labels

TRAINING, TEST = (Path(__file__).with_name(f"labels-{name}.jsonl") for name in ("train", "test"))


class Labelled(NamedTuple):
    message: Message
    title: str
    """The title of its thread."""
    label: dict[str, Any]

    def concludes(self, sentence: Span) -> bool:
        """Whether this sentence of the message was labelled a conclusion."""
        return any(start < sentence[1] and sentence[0] < end for start, end in self.label["conclusions"])

    def row(self) -> Row:
        """Return the premise and conclusion whose validity and novelty a test label gives."""
        text, label = self.message.text, self.label
        premise = " ".join(text[start:end] for start, end in label["premise"])
        conclusion = text[slice(*label["conclusion"])]
        return Row(self.message.id, self.title, premise, (conclusion,), (label["validity"], label["novelty"]))


def checksum(text: str) -> int:
    """Offsets hold only in the very text that was labelled, though a space may have become a line break."""
    return zlib.crc32(text.replace("\n", " ").encode())


def joined(file: Path, sources: Mapping[str, Path]) -> Iterator[Labelled]:
    """Return the labelled messages of these forums whose texts are as they were."""
    labels = read_labels(file)
    for forum, folder in sources.items():
        own = [label for label in labels if label["forum"] == forum]
        threads = {label["thread"] for label in own}
        messages = {message.id: message for message in forum_messages(forum, folder, threads.__contains__)}
        titles = {message.thread_id: message.title for message in messages.values() if message.title}
        for label in own:
            if (message := messages.get(label["message"])) and checksum(message.text) == label["checksum"]:
                yield Labelled(message, titles.get(message.thread_id, ""), label)
