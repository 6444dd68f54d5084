"""argray beside its peers: the same models, texts and cores, taking turns.

python -m benchmarks.speed DATA [--pairs MODEL] [--peers PYTHON] [PART...]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from argray.models.hardware import instruction_sets, resolve
from argray.models.settings import InferenceSettings
from benchmarks.speed.ace import ace
from benchmarks.speed.models import accuracy, embedding, reader
from benchmarks.speed.race import Track
from benchmarks.speed.scoring import builtin, forward, script, start
from benchmarks.speed.training import training

PARTS = {
    each.__name__: each
    for each in (embedding, reader, ace, training, builtin, script, forward, start, accuracy)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds aita/, cmv/, cmv-links/ and cmv-pairs/"
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument(
        "--pairs",
        type=Path,
        default="runs/train/model",
        help="a model of the default preset, for script and accuracy",
    )
    parser.add_argument(
        "--peers", default=sys.executable, help="a Python with benchmarks/speed/peers.txt; builtin needs none"
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the work; a GPU needs 20 or more")
    given = parser.parse_intermixed_args()
    print(f"{', '.join(instruction_sets())}; {resolve(InferenceSettings())}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        track = Track(given.data, given.pairs, given.peers, Path(scratch), given.repeats, given.scale)
        for name in given.parts:
            print(f"\n{name}", flush=True)
            PARTS[name](track)


if __name__ == "__main__":
    main()
