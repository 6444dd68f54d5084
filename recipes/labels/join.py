"""Join the labels to the forums' texts, as a file that `train pairs` and `evaluate` take.

python -m recipes.labels.join unquoted.jsonl.gz --cmv FOLDER --aita FOLDER --college CLONE --4forums CLONE

It writes the labels of the training threads, or with --held-out those of the threads kept for comparisons.
"""

import argparse
import gzip
import hashlib
import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recipes.labels.forums import add_sources, given_sources, training_messages

LABELS = Path(__file__).with_name("unquoted.jsonl")
ADDED = LABELS.with_name("unquoted-added.jsonl")
TEACHER = LABELS.with_name("unquoted-teacher.jsonl")

Row = dict[str, Any]


def read_labels(path: Path = LABELS) -> list[Row]:
    """One for each comment."""
    return [json.loads(line) for line in path.read_text().splitlines()]


def all_labels() -> list[Row]:
    return read_labels() + read_labels(ADDED)


def is_held_out(thread: str) -> bool:
    """A sixth of the labelled threads are kept for comparing designs."""
    return int(hashlib.sha256(f"held out {thread}".encode()).hexdigest(), 16) % 6 == 0


def checksum(parent: str, comment: str) -> int:
    """Offsets hold only in the very texts that were labelled."""
    return zlib.crc32(f"{parent}\0{comment}".encode())


def joined(labels: Sequence[Row], forum: str, folder: Path) -> Iterator[Row]:
    """A row for each labelled paragraph of this forum whose texts are as they were."""
    own = [label for label in labels if label["forum"] == forum]
    threads = {label["thread"] for label in own}
    messages = {message.id: message for message in training_messages(forum, folder, threads.__contains__)}
    for label in own:
        parent, comment = messages.get(label["parent"]), messages.get(label["comment"])
        if not (parent and comment and checksum(parent.text, comment.text) == label["checksum"]):
            continue
        for span, scope, targets, stance in label["paragraphs"]:
            yield {
                "id": f"{comment.id}-{span[0]}",
                "thread": label["thread"],
                "forum": forum,
                "parent_kind": parent.kind,
                "parent": parent.text,
                "comment": comment.text,
                "reply_span": span,
                "scope": scope,
                "target_spans": targets,
                "main_span": label["main"],
                "stance": stance,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the .jsonl.gz file to write")
    add_sources(parser)
    parser.add_argument("--held-out", action="store_true", help="the added labels of the held-out threads")
    arguments = parser.parse_args()
    labels = read_labels(ADDED) if arguments.held_out else all_labels()
    labels = [label for label in labels if is_held_out(label["thread"]) == arguments.held_out]
    if not (sources := given_sources(arguments)):
        parser.error("name the folder of at least one forum")
    with gzip.open(arguments.out, "wt") as file:
        for forum, folder in sources.items():
            rows = list(joined(labels, forum, folder))
            file.writelines(json.dumps(row) + "\n" for row in rows)
            labelled = sum(len(label["paragraphs"]) for label in labels if label["forum"] == forum)
            print(f"{forum}: {len(rows):,} of {labelled:,} labelled paragraphs", file=sys.stderr)


if __name__ == "__main__":
    main()
