"""Timing rivals in turn, so that a slow minute of the machine falls on all of them."""

import functools
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from argray.models.checkpoint import find_checkpoint
from argray.models.hardware import instruction_sets

# Where the hardware lacks bf16, torch emulates it, many times more slowly than it runs fp32.
FLOATS = ["fp32", "bf16"] if torch.cuda.is_available() or "AVX512BF16" in instruction_sets() else ["fp32"]
Rival = Callable[[], float]
"""Does the work once, and returns the seconds that count."""


def timed(work: Callable[..., object], *arguments: Any, **options: Any) -> Rival:
    def run() -> float:
        start = time.perf_counter()
        work(*arguments, **options)
        return time.perf_counter() - start

    return run


@dataclass
class Track:
    """What every part is given."""

    data: Path
    model: Path
    peers: str
    scratch: Path
    repeats: int
    scale: float
    fastest: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The peer's best settings for each model, once found."""

    def race(self, count: int, unit: str, rivals: Mapping[str, Rival]) -> list[float]:
        """Prints each rival's speed, and its time over the first one's. Returns their median seconds."""
        rounds = [[run() for run in rivals.values()] for _ in range(self.repeats)]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        for place, (name, seconds) in enumerate(zip(rivals, medians, strict=True)):
            ratios = sorted(times[place] / times[0] for times in rounds)
            ratio = f"; {statistics.median(ratios):.2f}× ({ratios[0]:.2f} to {ratios[-1]:.2f})" * bool(place)
            print(f"  {name}: {seconds:.1f} s, {count / seconds:,.1f} {unit} a second{ratio}", flush=True)
        return medians

    @functools.cached_property
    def peer_environment(self) -> dict[str, str]:
        """OpenVINO reports to its maker unless a file in the home folder declines."""
        (self.scratch / "intel").mkdir()
        (self.scratch / "intel" / "openvino_telemetry").write_text("0")
        return os.environ | {"HOME": str(self.scratch), "HF_HUB_OFFLINE": "1", "HF_HOME": str(self.scratch)}


class Peer:
    """`peer.py` in its own process, with one model and one list of texts."""

    def __init__(self, track: Track, kind: str, model: str, texts: list[Any]) -> None:
        self.track, self.kind, self.key, self.count = track, kind, model, len(texts)
        self.file = track.scratch / f"{kind}.json"
        self.file.write_text(json.dumps(texts))
        self.command = [track.peers, str(Path(__file__).with_name("peer.py")), kind]
        self.command += [str(find_checkpoint(model)), str(self.file)]

    def __enter__(self) -> "Peer":
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, text=True, env=self.track.peer_environment
        )
        self.backends = self._answer()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def _answer(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def run(self, backend: str = "torch", batch_size: int = 32, count: int | None = None) -> float:
        """Returns the seconds taken. The outputs are left beside the texts, as `.npy`."""
        print(json.dumps([backend, batch_size, count]), file=self.process.stdin, flush=True)
        return self._answer()

    def fastest(self) -> dict[str, Any]:
        """Each backend is tried on a third of the texts, and the two best with other batch sizes."""
        if self.key not in self.track.fastest:
            some = self.count // 3
            tried = {(backend, 32): self.run(backend, 32, some) for backend in self.backends}
            for backend, _ in sorted(tried, key=tried.__getitem__)[:2]:
                tried |= {(backend, size): self.run(backend, size, some) for size in (4, 8, 16, 64, 256)}
            print("  Seconds:", ", ".join(f"{name} by {size} {s:.2f}" for (name, size), s in tried.items()))
            backend, size = min(tried, key=tried.__getitem__)
            self.track.fastest[self.key] = {"backend": backend, "batch_size": size}
        return self.track.fastest[self.key]
