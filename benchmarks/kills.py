"""Kill `score` at random moments, and count the rows and the work that are lost.

python -m benchmarks.kills FORUM_FILES [--sample 0.25] [--kills 20]
"""

import argparse
import functools
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
import psutil

import argray

WORKERS = 2
_LONGEST_LIFE = 22
"""Seconds to a kill. About half of them fall before any scoring: in Ray's start, reading or cleaning."""


def _score(settings: dict[str, Any], log: Path) -> None:
    """With a line in the log each time that a worker starts a shard."""
    from argray.stages.vectors import Vectors

    class Logged(Vectors):
        def __call__(self, batch: Any) -> Any:
            with log.open("a") as file:
                print(batch["messages"]["id"][-1], os.getpid(), file=file)
            return super().__call__(batch)

    with patch("argray.commands.score.Vectors", Logged):
        argray.score(**settings)


def _end(processes: list[psutil.Process]) -> None:
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            each.kill()


def _is_worker(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.name().startswith(("ray::MapWorker", "ray::MapBatches"))
    return False


def _disturbed(
    settings: dict[str, Any], log: Path, most: int, chance: random.Random
) -> list[tuple[str, set[int]]]:
    """Run to the end, through at most so many kills. Returns each one's kind, and whom it ended."""
    kills: list[tuple[str, set[int]]] = []
    start = functools.partial(
        multiprocessing.get_context("spawn").Process, target=_score, args=(settings, log)
    )
    (run := start()).start()
    while True:
        run.join(chance.uniform(1, _LONGEST_LIFE) if len(kills) < most else None)
        if run.exitcode is not None:
            return kills if run.exitcode == 0 else sys.exit("a run failed by itself")
        driver = psutil.Process(run.pid)
        others = driver.children(recursive=True)
        workers = list(filter(_is_worker, others))
        kind = chance.choice(["driver", "everything", *["worker"] * 2 * bool(workers)])
        if kind == "worker":
            _end(victims := [chance.choice(workers)])
        else:
            _end([driver, *others] if kind == "everything" else [driver])
            run.join()
            time.sleep(2)  # what the driver leaves behind has this long to do harm
            _end(victims := others)
            (run := start()).start()
        kills.append((kind, {each.pid for each in victims}))


def _rows(out: Path) -> pd.DataFrame:
    tables = (pd.read_parquet(out / name).sort_values("id") for name in ("messages", "sentences", "links"))
    return pd.concat(tables, ignore_index=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--sample", type=float, default=0.25)
    parser.add_argument("--kills", type=int, default=20)
    given, chance = parser.parse_args(), random.Random(0)
    settings = {"inputs": given.inputs, "sample": given.sample, "workers": WORKERS}
    settings |= {"embedder": "google/bert_uncased_L-2_H-128_A-2"}
    kinds: Counter[str] = Counter()
    redone: Counter[int] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        argray.score(**settings, out=Path(scratch, "whole"))
        expected = _rows(Path(scratch, "whole"))
        while kinds.total() < given.kills:  # a run may end before its kills do
            out = Path(tempfile.mkdtemp(dir=scratch))
            kills = _disturbed(settings | {"out": out}, out / "log", given.kills - kinds.total(), chance)
            pd.testing.assert_frame_equal(_rows(out), expected, atol=1e-4)
            starts = [line.split() for line in (out / "log").read_text().splitlines()]
            names = [name for name, _ in starts]
            wasted = Counter(int(pid) for n, (name, pid) in enumerate(starts) if name in names[n + 1 :])
            kinds.update(kind for kind, _ in kills)
            redone.update(sum(wasted[pid] for pid in pids) for _, pids in kills)
            spared = wasted.keys() - {pid for _, pids in kills for pid in pids}
            print(
                f"{len(kills)} kills: the same {len(expected):,} rows. Of {len(set(names))} shards, "
                f"{wasted.total()} were started again: at most {max(wasted.values(), default=0)} of one "
                f"worker's, and those of {len(spared)} workers that were not killed."
            )
    print(f"Kills: {dict(kinds)}. By the shards that each one cost: {dict(sorted(redone.items()))}")


if __name__ == "__main__":
    main()
