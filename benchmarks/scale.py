"""How `score` grows with its input and with its workers. DUMPS is a folder of Reddit dumps.

python -m benchmarks.scale DUMPS [tenfold] [index] [thread] [workers]
"""

import argparse
import gzip
import itertools
import json
import random
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow.dataset

from argray.corpus.read.json_files import read_json_lines
from argray.corpus.records import thread_key
from argray.files import locate
from argray.models.hardware import instruction_sets
from argray.tasks.pairs.settings import FAST_NAME
from benchmarks.memory import Cost, measure

TINY = "--embedder=google/bert_uncased_L-2_H-128_A-2"
Row = dict[str, Any]


def dump_rows(dumps: Path) -> Iterator[Row]:
    return (
        row for file in sorted(dumps.glob("R[SC]_*")) for _, row in read_json_lines(locate(file), "utf-8")
    )


def _copies(dumps: Path, count: int) -> Iterator[Row]:
    """A copy's ids start with its number, so that it shares no batch, and no vector, with another."""
    for copy in range(count):
        for row in dump_rows(dumps):
            links = {
                name: row[name].replace("_", f"_{copy}", 1)
                for name in ("link_id", "parent_id")
                if name in row
            }
            yield row | links | {"id": f"{copy}{row['id']}"}


def _one_thread(dumps: Path, size: int) -> Iterator[Row]:
    """Real texts. A third answer the post, and the others any earlier comment."""
    chance = random.Random(0)
    yield next(row for row in dump_rows(dumps) if "selftext" in row) | {"id": "p"}
    bodies = itertools.cycle(row["body"] for row in dump_rows(dumps) if len(row.get("body", "")) > 20)
    for number, body in zip(range(size), bodies, strict=False):
        parent = f"t1_{chance.randrange(number)}" if number % 3 else "t3_p"
        yield {"id": str(number), "link_id": "t3_p", "parent_id": parent, "body": body}


def saved(rows: Iterable[Row], path: Path) -> Path:
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def _score(name: str, out: Path, *arguments: object) -> tuple[Cost, Row]:
    cost = measure("score", *arguments, "--out", out)
    summary = json.loads((out / "summary.json").read_text())
    linked = len(pyarrow.dataset.dataset(out / "links").to_table(["comment_id"])["comment_id"].unique())
    print(f"{name}: {linked:,} comments have links; {cost}; stages {summary['timings']}", flush=True)
    return cost, summary


def _growth(small: Iterable[Row], large: Iterable[Row], scratch: Path, *flags: str) -> None:
    (once, _), (more, _) = (
        _score(f"{n}×", scratch / str(n), saved(rows, scratch / f"{n}.jsonl.gz"), *flags)
        for n, rows in ((1, small), (10, large))
    )
    print(f"Time {more.seconds / once.seconds:.2f}×, peak memory {more.memory / once.memory:.2f}×")


def tenfold(dumps: Path, scratch: Path) -> None:
    _growth(_copies(dumps, 1), _copies(dumps, 10), scratch, TINY)


def index(dumps: Path, scratch: Path) -> None:
    """A tenth of the threads against all. Copies would not do, since the index groups a wording once."""
    tenth = (row for row in dump_rows(dumps) if thread_key(row.get("link_id", f"t3_{row['id']}")) % 10 == 0)
    on_ray = "--workers=1", "--threads=1"  # the tenth might be small enough to do without
    _growth(tenth, dump_rows(dumps), scratch, f"--pairs={FAST_NAME}", "--index", *on_ray)


def thread(dumps: Path, scratch: Path) -> None:
    _score("One thread", scratch / "out", saved(_one_thread(dumps, 100_000), scratch / "in.jsonl.gz"), TINY)


def workers(dumps: Path, scratch: Path) -> None:
    (one, first), (two, second) = (
        _score(f"{n} worker(s)", scratch / str(n), dumps, "--sample=0.2", "--threads=1", "--workers", n)
        for n in (1, 2)
    )
    stage = first["timings"]["score"] / second["timings"]["score"]
    print(f"Two workers against one: {stage:.2f}× in scoring, {one.seconds / two.seconds:.2f}× in all")


def main() -> None:
    parts = {each.__name__: each for each in (tenfold, index, thread, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dumps", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    print(", ".join(instruction_sets()))
    for name in given.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](given.dumps, Path(scratch))


if __name__ == "__main__":
    main()
