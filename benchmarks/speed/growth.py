"""The cost of a parent of 2,000 sentences and a reply of 2,000 paragraphs, against 200 and 200.

python -m benchmarks.speed.growth LINKS_FILE [--pairs MODEL] [--size 200]
"""

import argparse
import json
import random
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import argray
from benchmarks.memory import measure
from benchmarks.speed.batches import sentences_in


def exchange(sentences: list[str], size: int) -> tuple[str, str]:
    """A parent of paragraphs of five sentences, and a reply of paragraphs of one."""
    parent = "\n\n".join(" ".join(sentences[start : start + 5]) for start in range(0, size, 5))
    return parent, "\n\n".join(sentences[-size:])


def _link_cost(model: Any, parent: str, comment: str) -> tuple[float, float]:
    """CPU seconds, and the peak of the memory that Python and NumPy allocate."""
    started = time.process_time()
    model.link(parent, comment)
    seconds = time.process_time() - started
    tracemalloc.start()
    model.link(parent, comment)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("links", type=Path, help="a links file, whose sentences make up the exchanges")
    parser.add_argument("--pairs", default="builtin")
    parser.add_argument("--size", type=int, default=200)
    given = parser.parse_args()
    sentences = [text for text in sentences_in(given.links) if text.endswith(".") and len(text) > 30]
    random.Random(0).shuffle(sentences)
    exchanges = [exchange(sentences, size) for size in (given.size, 10 * given.size)]

    model = argray.load(given.pairs, threads=1)
    model.link(*exchange(sentences, 5))
    small, large = (_link_cost(model, *texts) for texts in exchanges)
    for unit, before, after in zip(("s of CPU", "MB"), small, large, strict=True):
        print(f"link(): {before:.1f} and {after:.1f} {unit}: {after / before:.1f}×", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        runs = []
        for number, (parent, comment) in enumerate(exchanges):
            rows = [
                {"id": "a", "thread_id": "a", "parent_id": None, "text": parent},
                {"id": "b", "thread_id": "a", "parent_id": "a", "text": comment},
            ]
            (file := Path(scratch, f"{number}.jsonl")).write_text(
                "".join(f"{json.dumps(row)}\n" for row in rows)
            )
            command = "score", file, "--pairs", given.pairs, "--out", Path(scratch, str(number))
            dry = measure(*command, "--dry-run")
            runs.append(run := measure(*command))
            print(f"score: {run}. --dry-run takes {dry[1] / run[1]:.2f}× the CPU time", flush=True)
        ratios = (after / before for before, after in zip(*runs, strict=True))
        print("score: {:.1f}× the time, {:.1f}× the CPU time, {:.1f}× the memory".format(*ratios))


if __name__ == "__main__":
    main()
