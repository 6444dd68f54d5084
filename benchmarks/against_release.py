"""Time and peak memory of `score`, as ratios to a checkout of an earlier release.

python -m benchmarks.against_release CHECKOUT FORUM_FILES [--pairs builtin builtin-fast] [--sample 0.3]

Both run in this environment, so install the checkout's dependencies beside today's.
"""

import argparse
import os
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from benchmarks.memory import Cost, measure

ROOT = Path(__file__).parent.parent


def _score(checkout: Path, *arguments: object) -> Cost:
    with (
        tempfile.TemporaryDirectory() as out,
        chdir(checkout),
        patch.dict(os.environ, PYTHONPATH=str(checkout)),
    ):
        return measure("score", *arguments, "--out", out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--pairs", nargs="+", default=["builtin", "builtin-fast"])
    parser.add_argument("--sample", default="1", help="the share of the threads to score")
    given = parser.parse_args()
    release, inputs = given.checkout.resolve(), [each.resolve() for each in given.inputs]
    for model in given.pairs:
        for checkout in (release, ROOT):  # so that each has converted its models
            _score(checkout, checkout / "argray" / "sample" / "threads.jsonl", "--pairs", model)
        before, now = (
            _score(checkout, *inputs, "--sample", given.sample, "--pairs", model)
            for checkout in (release, ROOT)
        )
        print(f"{model} of the release: {before}")
        ratios = "{:.2f}× the time, {:.2f}× the CPU time, {:.2f}× the memory"
        print(
            f"{model}: {now}:", ratios.format(*(a / b for a, b in zip(now, before, strict=True))), flush=True
        )


if __name__ == "__main__":
    main()
