"""Kill `score --index` at random moments, and count the rows and the work that are lost.

python -m benchmarks.kills FORUM_FILES [--sample 0.2] [--kills 200]

It starts a head and two worker nodes on this machine's loopback. A kill comes after a random number of files
has been written, so that most fall in the work and not in a start.
"""

import argparse
import itertools
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
import psutil
from ray._private import ray_constants
from ray.cluster_utils import Cluster

import argray
from argray.runtime.cluster import loopback_environment
from argray.runtime.out_folder import Folder
from argray.stages.vectors import Vectors
from argray.tasks.pairs.settings import FAST_NAME

WORKERS = 2
_TABLES = (
    "messages",
    "sentences",
    "links",
    "index/sentences",
    "index/replies",
    "index/claims",
    "index/members",
    "index/answers",
)
_NODE = {"num_cpus": 1, "object_store_memory": 100 << 20}
_FILES_TO_A_KILL = {"read": 1, "clean": 1, "score": 12, "embed": 20, "compress": 8}
"""On average, and 1 in the other steps, which write few."""
_SOON_MISSED = {"RAY_health_check_period_ms": "500", "RAY_health_check_initial_delay_ms": "0"}


def _score(settings: dict[str, Any], notes: Path) -> None:
    """It notes its step, and a worker notes each shard that it starts."""
    timed = Folder.timed
    sys.stdout = sys.stderr  # where Ray's reports of each death belong

    @contextmanager
    def noted(folder: Folder, step: str) -> Iterator[None]:
        (notes / "step").write_text(step)
        with timed(folder, step):
            yield
        (notes / "step").write_text(f"after {step}")

    class Logged(Vectors):
        def __call__(self, batch: Any) -> Any:
            with (notes / "shards").open("a") as file:
                print(batch["messages"]["id"][-1], os.getpid(), file=file)
            return super().__call__(batch)

    with patch("argray.stages.scoring.Vectors", Logged), patch.object(Folder, "timed", noted):
        argray.score(**settings)


def _workers() -> list[psutil.Process]:
    found = []
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [each] if each.cmdline()[:1] and each.cmdline()[0].startswith("ray::Map") else []
    return found


class Run:
    """One output folder, and the drivers that follow each other in it."""

    def __init__(
        self, cluster: Cluster, settings: dict[str, Any], notes: Path, chance: random.Random
    ) -> None:
        self.cluster, self.notes, self.chance, self.out = cluster, notes, chance, notes / "out"
        self.settings = settings | {"out": self.out}
        self.driver = self._started()

    def _started(self) -> BaseProcess:
        (self.notes / "step").write_text("start")
        driver = multiprocessing.get_context("forkserver").Process(
            target=_score, args=(self.settings, self.notes)
        )
        driver.start()
        return driver

    @property
    def step(self) -> str:
        return (self.notes / "step").read_text()

    def _files(self) -> set[tuple[str, str]]:
        return {(folder, name) for folder, _, names in os.walk(self.out) for name in names}

    def goes_on(self) -> bool:
        """Wait for the moment of a kill, or for the run's end."""
        before, luck = self._files(), self.chance.expovariate(1)
        while self.driver.is_alive():
            if len(self._files() - before) > luck * _FILES_TO_A_KILL.get(self.step, 1):
                break
            time.sleep(0.1)
        self.driver.join(self.chance.uniform(0, 0.5))
        return self.driver.is_alive()

    def kill(self) -> str:
        workers, nodes = _workers(), list(self.cluster.worker_nodes)
        kind = self.chance.choice(["driver", "driver", "node", "all", *["worker"] * 3 * bool(workers)])
        if kind == "worker":
            with suppress(psutil.NoSuchProcess):
                self.chance.choice(workers).kill()
        if restarts := kind in ("driver", "all"):
            self.driver.kill()
            self.driver.join()
        for node in {"node": [self.chance.choice(nodes)], "all": nodes}.get(kind, []):
            self.cluster.remove_node(node, allow_graceful=False)
            self.cluster.add_node(**_NODE)
        if restarts:  # at once, while what the last driver left behind may still be writing
            self.driver = self._started()
        return kind

    def tables(self) -> list[pd.DataFrame]:
        self.driver.join()
        if self.driver.exitcode:
            sys.exit("a run failed by itself")
        return [pd.read_parquet(self.out / name) for name in _TABLES]

    def waste(self) -> str:
        starts = [line.split() for line in (self.notes / "shards").read_text().splitlines()]
        names = [name for name, _ in starts]
        wasted = Counter(pid for n, (name, pid) in enumerate(starts) if name in names[n + 1 :])
        most = max(wasted.values(), default=0)
        return (
            f"{wasted.total()} of {len(set(names))} shards were begun again, at most {most} of one worker's"
        )


@contextmanager
def _nodes(scratch: Path) -> Iterator[Cluster]:
    ray_constants.ENABLE_RAY_CLUSTER = False
    with patch.dict(os.environ, loopback_environment(scratch) | _SOON_MISSED):
        cluster = Cluster(True, head_node_args=_NODE | {"num_cpus": 0, "include_dashboard": False})
        try:
            for _ in range(WORKERS):
                cluster.add_node(**_NODE)
            os.environ["RAY_ADDRESS"] = cluster.address
            yield cluster
        finally:
            cluster.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument(
        "--sample", type=float, default=0.2, help="under 50,000 sentences, no index is compressed"
    )
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    settings = {"inputs": given.inputs, "sample": given.sample, "pairs": FAST_NAME, "index": True}
    chance, kills = random.Random(given.seed), list[tuple[str, str]]()
    multiprocessing.set_forkserver_preload(["argray.commands.score"])
    with tempfile.TemporaryDirectory() as scratch, _nodes(Path(scratch)) as cluster:
        runs = (
            Run(cluster, settings, Path(tempfile.mkdtemp(dir=scratch)), chance) for _ in itertools.count()
        )
        expected = next(runs).tables()
        while (before := len(kills)) < given.kills:
            run = next(runs)
            while len(kills) < given.kills and run.goes_on():
                kills.append((run.step, run.kill()))
            for table, whole in zip(run.tables(), expected, strict=True):
                pd.testing.assert_frame_equal(table, whole, atol=1e-4)
            rows = sum(map(len, expected))
            print(f"{len(kills) - before} kills: the same {rows:,} rows. {run.waste()}.", flush=True)
    print(pd.crosstab(*zip(*kills, strict=True), rownames=["step"], colnames=["killed"], margins=True))


if __name__ == "__main__":
    main()
