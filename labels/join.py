"""Join the labels to the forums' texts, as a file that `train pairs` and `evaluate` take.

python -m labels.join unquoted.jsonl.gz --cmv FOLDER --aita FOLDER --college CLONE --4forums CLONE
"""

import argparse
import gzip
import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from labels.forums import add_sources, given_sources, training_messages

LABELS = Path(__file__).with_name("unquoted.jsonl")

Row = dict[str, Any]


def read_labels(path: Path = LABELS) -> list[Row]:
    """One for each comment."""
    return [json.loads(line) for line in path.read_text().splitlines()]


def checksum(parent: str, comment: str) -> int:
    """Offsets hold only in the very texts that were labelled."""
    return zlib.crc32(f"{parent}\0{comment}".encode())


def joined(labels: Sequence[Row], forum: str, folder: Path) -> Iterator[Row]:
    """A row for each labelled paragraph of this forum whose texts are as they were."""
    own = [each for each in labels if each["forum"] == forum]
    threads = {each["thread"] for each in own}
    messages = {each.id: each for each in training_messages(forum, folder, threads.__contains__)}
    for each in own:
        parent, comment = messages.get(each["parent"]), messages.get(each["comment"])
        if not (parent and comment and checksum(parent.text, comment.text) == each["checksum"]):
            continue
        for span, scope, targets, stance in each["paragraphs"]:
            yield {
                "id": f"{comment.id}-{span[0]}",
                "thread": each["thread"],
                "forum": forum,
                "parent_kind": parent.kind,
                "parent": parent.text,
                "comment": comment.text,
                "reply_span": span,
                "scope": scope,
                "target_spans": targets,
                "main_span": each["main"],
                "stance": stance,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the .jsonl.gz file to write")
    add_sources(parser)
    arguments, labels = parser.parse_args(), read_labels()
    if not (sources := given_sources(arguments)):
        parser.error("name the folder of at least one forum")
    with gzip.open(arguments.out, "wt") as file:
        for forum, folder in sources.items():
            rows = list(joined(labels, forum, folder))
            file.writelines(json.dumps(row) + "\n" for row in rows)
            labelled = sum(len(each["paragraphs"]) for each in labels if each["forum"] == forum)
            print(f"{forum}: {len(rows):,} of {labelled:,} labelled paragraphs", file=sys.stderr)


if __name__ == "__main__":
    main()
