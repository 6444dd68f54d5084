"""`score` as a whole: against a plain script, against its own forward passes, and against Ray's start."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import argray
from argray.files import locate
from argray.models.checkpoint import find_checkpoint
from argray.runtime.cluster import loopback_environment
from argray.stages.base import Batch
from argray.stages.vectors import Vectors
from argray.tasks.pairs.benchmarks.links import LinksBenchmark
from argray.tasks.pairs.benchmarks.marks import is_right, marked_pieces, reply_paragraph
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import Link
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import BUILTIN_NAME, FAST_NAME, LinkSettings
from benchmarks.scale import Row, dump_rows, saved
from benchmarks.speed.models import RERANKER, real_pairs
from benchmarks.speed.race import Peer, Rival, Track, timed


def _command(*words: object, **options: Any) -> Rival:
    return timed(subprocess.run, list(map(str, words)), check=True, capture_output=True, **options)


def _score(track: Track, *arguments: object) -> Rival:
    command = [sys.executable, "-m", "argray", "score", *arguments, "--out"]
    return lambda: _command(*command, tempfile.mkdtemp(dir=track.scratch))()


def _first_threads(track: Track, count: int) -> list[Row]:
    posts = list(islice((row for row in dump_rows(track.data / "aita") if "selftext" in row), count))
    names = {f"t3_{post['id']}" for post in posts}
    return posts + [row for row in dump_rows(track.data / "aita") if row.get("link_id") in names]


def _recalls(track: Track, best: dict[str, Any]) -> str:
    links = [row for row in read_rows(locate(track.data / "cmv-links/dev.jsonl.gz")) if isinstance(row, Link)]
    pieces = [marked_pieces(link.parent) for link in links]
    texts = [
        (link.comment[slice(*reply_paragraph(link))], link.parent[start:end])
        for link, spans in zip(links, pieces, strict=True)
        for start, end in spans
    ]
    with Peer(track, "CrossEncoder", RERANKER, texts) as peer:
        peer.run(**best)
    scores = np.split(np.load(peer.file.with_suffix(".npy")), np.cumsum([len(each) for each in pieces])[:-1])
    theirs = [
        is_right(link, own[each.argmax()][0]) for link, own, each in zip(links, pieces, scores, strict=True)
    ]
    benchmark, linker = LinksBenchmark(links), PairModel.at(track.model).open(LinkSettings(), caching=True)
    ours = benchmark.marks(benchmark.predict(linker))[:, 0]
    return f"argray {ours.mean():.1%}, the script {np.mean(theirs):.1%}"


def _against_the_script(
    track: Track, models: Sequence[object], others: Mapping[str, Sequence[object]]
) -> list[float]:
    """One round, since it takes minutes. `others` are the script's arguments besides its defaults."""
    rows = _first_threads(track, int(20 * track.scale))
    few = saved(rows[:20] + rows[-20:], track.scratch / "few.jsonl.gz")
    dump = saved(rows, track.scratch / "dump.jsonl.gz")
    command = [track.peers, Path(__file__).with_name("plain.py"), dump, track.scratch / "plain.parquet"]
    plain = functools.partial(_command, *command, find_checkpoint(RERANKER), env=track.peer_environment)
    rivals = {}
    for model in models:
        _score(track, few, "--pairs", model)()  # warms its caches
        rivals[f"argray with {model}"] = _score(track, dump, "--pairs", model)
    rivals["The script by default"] = plain("torch", 32, track.scratch)
    rivals |= {f"The script with {name}": plain(*arguments) for name, arguments in others.items()}
    return replace(track, repeats=1).race(len(rows), "messages", rivals)


def builtin(track: Track) -> None:
    usual, fast, plain = _against_the_script(track, [BUILTIN_NAME, FAST_NAME], {})
    print(f"  The script takes {plain / usual:.1f}× {BUILTIN_NAME}, and {plain / fast:.1f}× {FAST_NAME}")


def script(track: Track) -> None:
    with Peer(track, "CrossEncoder", RERANKER, real_pairs(track)) as peer:
        best = peer.fastest()
    _against_the_script(track, [track.model], {str(best): [*best.values(), peer.file]})
    print(f"  R@1 on dev: {_recalls(track, best)}")


def forward(track: Track) -> None:
    """One run on a twentieth of `aita`, in which each worker notes the seconds of each transformer's pass."""
    log, out = track.scratch / "passes", track.scratch / "forward"

    class Clocked(Vectors):
        def __call__(self, batch: Batch) -> Any:
            linker = self.linker.model
            assert linker.reader
            for encoder in (linker.embedder.encoder, linker.reader.encoder):
                if not isinstance(encoder.backend, functools.partial):
                    encoder.backend = functools.partial(clocked, encoder.backend)
            return super().__call__(batch)

    def clocked(backend: Callable[[Any], np.ndarray], batch: Any) -> np.ndarray:
        start, vectors = time.perf_counter(), backend(batch)
        with log.open("a") as file:
            print(json.dumps([os.getpid(), time.perf_counter() - start]), file=file)
        return vectors

    with patch("argray.stages.scoring.Vectors", Clocked):
        whole = timed(argray.score, track.data / "aita", sample=min(1, track.scale / 20), out=out)()
    workers, seconds = zip(*map(json.loads, log.read_text().splitlines()), strict=True)
    alone, stages = sum(seconds) / len(set(workers)), json.loads((out / "summary.json").read_text())
    print(f"  {whole:.0f} s, and {alone:.0f} s in each worker's forward passes: {whole / alone:.2f}×")
    print(f"  Stages: {stages['stage_seconds']}: {sum(stages['stage_seconds'].values()) / sum(seconds):.2f}×")


def start(track: Track) -> None:
    dump = saved(_first_threads(track, 1)[:11], track.scratch / "ten.jsonl.gz")
    bare = "import ray; ray.init(address='local', include_dashboard=False)"
    rivals = {
        "Starting Ray": _command(
            sys.executable, "-c", bare, env=os.environ | loopback_environment(track.scratch)
        ),
        "argray": _score(track, dump),
        "argray, made to use Ray": _score(track, dump, "--workers=1"),
    }
    rivals["argray"]()
    track.race(10, "comments", rivals)
