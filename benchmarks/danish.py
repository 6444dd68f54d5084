"""Turn the Danish Reddit threads of DAST into a links file and a stance file, for `argray evaluate`.

python -m benchmarks.danish FOLDER --out runs/danish
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from argray.corpus.messages import Message
from argray.corpus.read.reading import read_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.threads import threads_of
from argray.tasks.pairs.data.mining import exchanges, mine_links

Row = dict[str, Any]

_STANCES = {"Supporting": "agree", "Denying": "disagree", "Querying": "neutral", "Commenting": "neutral"}
_ROWS_A_STANCE = 100


def dump_rows(folder: Path) -> Iterator[Row]:
    """In the format of a Reddit dump. A comment stands in every branch that passes through it."""
    for file in sorted(folder.glob("*/*.json")):
        thread = json.loads(file.read_bytes())
        post = thread["redditSubmission"]
        name = post["submission_id"]
        yield {"id": name, "title": post["title"], "selftext": post["text"]}
        comments = (each["comment"] for branch in thread["branches"] for each in branch)
        for each in {each["comment_id"]: each for each in comments}.values():
            yield {
                "id": each["comment_id"],
                "link_id": f"t3_{name}",
                "parent_id": ("t3_" if each["parent_id"] == name else "t1_") + each["parent_id"],
                "body": each["text"],
                "label": each["SDQC_Parent"],
            }


def stance_rows(replies: Iterable[tuple[Message, Message]], labels: dict[str, str]) -> Iterator[Row]:
    """As many of each stance. The labels are of whole comments, so only those of one paragraph are taken."""
    short = [pair for pair in replies if "\n" not in pair[1].text]
    for stance in sorted(set(_STANCES.values())):
        some = [pair for pair in short if _STANCES.get(labels[pair[1].id]) == stance]
        for parent, comment in random.Random(0).sample(some, _ROWS_A_STANCE):
            ids = {"id": comment.id, "thread": comment.thread_id}
            yield ids | {"quotation": parent.text, "reply": comment.text, "stance": stance}


def _write(path: Path, rows: Iterable[Row]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="DAST's dataset/, which has a folder for each subject")
    parser.add_argument("--out", type=Path, default=Path("runs/danish"))
    given = parser.parse_args()

    rows = list(dump_rows(given.folder))
    with tempfile.TemporaryDirectory() as scratch:
        _write(dump := Path(scratch, "dump.jsonl"), rows)
        threads = list(threads_of(read_messages(CorpusSettings(inputs=[str(dump)]))))
    links = mine_links((each for thread in threads for each in exchanges(thread)), Counter())
    labels = {f"t1_{row['id']}": row["label"] for row in rows if "label" in row}
    given.out.mkdir(parents=True, exist_ok=True)
    _write(given.out / "links.jsonl", (link.model_dump(exclude_none=True) for link in links))
    _write(given.out / "stance.jsonl", stance_rows((p for each in threads for p in each.replies), labels))
    print(f"Wrote links.jsonl and stance.jsonl in {given.out}")


if __name__ == "__main__":
    main()
