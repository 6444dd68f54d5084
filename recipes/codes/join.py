"""Join the worked codebook's labels to their texts, as a file that `train codes` and `evaluate` take.

python -m recipes.codes.join unquoted.jsonl.gz codes.jsonl.gz

The first file is one that `recipes.labels.join` wrote, with or without --held-out.
"""

import argparse
import gzip
import json
import sys
from pathlib import Path

from argray.codebook import Codebook
from argray.tasks.codes.settings import WORKED_CODEBOOK
from recipes.labels.join import Row, checksum, read_labels


def coded_rows(unquoted: Path) -> list[Row]:
    """Return the file's paragraphs that have codes and whose texts are as they were, in the order drawn."""
    with gzip.open(unquoted, "rt") as file:
        texts = {row["id"]: (row["parent"], row["comment"]) for row in map(json.loads, file)}
    marks = {"codebook": Codebook.read(WORKED_CODEBOOK).digest}
    return [
        label | dict(zip(("parent", "comment"), both, strict=True)) | marks
        for labels in sorted(Path(__file__).parent.glob("labels-*.jsonl"))
        for label in read_labels(labels)
        if (both := texts.get(label["id"])) and checksum(*both) == label.pop("checksum")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unquoted", type=Path)
    parser.add_argument("out", type=Path, help="the .jsonl.gz file to write")
    arguments = parser.parse_args()
    rows = coded_rows(arguments.unquoted)
    with gzip.open(arguments.out, "wt") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    print(f"{len(rows):,} labelled paragraphs", file=sys.stderr)


if __name__ == "__main__":
    main()
