"""The built-in pair models in CPU seconds, which other work on the machine hardly disturbs. It starts no Ray.

python -m benchmarks.cpu_seconds FORUM_FILES [--comments 2000] [--pairs builtin builtin-fast]
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence

from argray.ace.settings import DEFAULT_EMBEDDER
from argray.corpus.read.reading import read_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.store.shards import units_to_table
from argray.corpus.store.threads import Thread, threads_of
from argray.models.checkpoint import find_checkpoint
from argray.stages.base import Batch, Stage
from argray.stages.plan import run_chain
from argray.stages.scoring import scoring_stages
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import BUILTIN_NAME, FAST_NAME, LinkSettings
from argray.tasks.stance.model import StanceModel

_COMMENTS_A_BATCH = 500


def _process_seconds(code: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def first_link(models: Sequence[str], rounds: int) -> None:
    """In a new process, against importing `sentence-transformers` and loading `builtin`'s encoder."""
    folder = str(find_checkpoint(DEFAULT_EMBEDDER))
    theirs = f"from sentence_transformers import SentenceTransformer; SentenceTransformer({folder!r})"
    ours = [
        f"import argray; argray.load({name!r}).link('Trams are cheap.', 'They are not.')" for name in models
    ]
    timed = [[_process_seconds(code) for code in (theirs, *ours)] for _ in range(rounds)]
    peer, *medians = map(statistics.median, zip(*timed, strict=True))
    print(f"Loading with sentence-transformers: {peer:.1f} s")
    for name, seconds in zip(models, medians, strict=True):
        print(f"One link() with {name}: {seconds:.1f} s, {seconds / peer:.2f}×", flush=True)


def _batches(inputs: list[str], comments: int) -> list[list[Thread]]:
    batches: list[list[Thread]] = [[]]
    for unit in threads_of(read_messages(CorpusSettings(inputs=inputs))):
        if sum(len(each.replies) for each in batches[-1]) >= _COMMENTS_A_BATCH:
            batches.append([])
        batches[-1].append(unit)
        if (comments := comments - len(unit.replies)) <= 0:
            break
    return batches


def by_stage(model: str, batches: list[list[Thread]]) -> None:
    """What a worker of `score` does, on one thread."""
    chain = scoring_stages(
        pairs := PairModel.at(model), StanceModel.at(None, pairs), None, LinkSettings(threads=1)
    )

    def run(some: list[list[Thread]]) -> Counter[str]:
        spent, clock = Counter[str](), [0]

        def charge(stage: Stage) -> None:
            clock.append(time.process_time_ns())
            spent[stage.name] += clock[-1] - clock[-2]

        for units in some:
            messages = [message for unit in units for message in unit.messages.values()]
            batch = Batch({"messages": units_to_table(units)}, messages.copy)
            clock.append(time.process_time_ns())
            run_chain(chain, batch, charge)
        return spent

    run(
        [[min((unit for unit in batches[0] if unit.replies), key=lambda unit: len(unit.replies))]]
    )  # opens the models
    spent, comments = run(batches), sum(len(unit.replies) for units in batches for unit in units)
    parts = ", ".join(f"{name} {each / comments / 1e6:.2f}" for name, each in spent.items())
    print(
        f"{model}: {spent.total() / comments / 1e6:.2f} ms for each of {comments:,} comments: {parts}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--pairs", nargs="+", default=[BUILTIN_NAME, FAST_NAME])
    parser.add_argument("--comments", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3, help="of the new processes")
    given = parser.parse_args()
    batches = _batches(given.inputs, given.comments)
    for model in given.pairs:  # first, since it also fills the caches
        by_stage(model, batches)
    if given.rounds:
        first_link(given.pairs, given.rounds)


if __name__ == "__main__":
    main()
