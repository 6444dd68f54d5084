"""Tokens a second for scoring and training the reader on a GPU, and then the CUDA tests that need no Ray.

    python -m benchmarks.speed.gpu [--small]

It downloads nothing, and ends within ten minutes. The weights are random, which changes no timing.
"""

import argparse
import gc
import itertools
import math
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from argray.models.encoder import Encoder
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer, token_batches
from argray.models.torch_backend import TYPES
from argray.tasks.pairs.reader.reader import Reader
from benchmarks.speed.random_reader import TINY, XSMALL, made_up_examples, train, write_reader

_TIMING_SECONDS, _TESTS_SECONDS = 360, 150
_ROOT = Path(__file__).parents[2]
Tick = Callable[[float], None]
"""Endless work calls this with the amount of each piece that it has done."""
Work = Callable[[Tick], object]


class _Enough(Exception):
    pass


def rate(work: Work, seconds: float) -> float:
    """Return the amount done in a second, once the work has warmed up for a quarter of the time."""
    first = start = end = math.inf
    total = 0.0

    def tick(amount: float) -> None:
        nonlocal first, start, end, total
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        end = time.perf_counter()
        first = min(first, end)
        if start < end:
            total += amount
            if end - start > seconds:
                raise _Enough
        elif end - first > seconds / 4:
            start = end

    with suppress(_Enough):
        work(tick)
    return total / (end - start)


def multiply(device: str, precision: str, side: int, tick: Tick) -> None:
    matrix = torch.randn(side, side, device=device, dtype=TYPES[precision])
    while True:
        for _ in range(10):
            torch.mm(matrix, matrix)
        tick(10 * 2 * side**3)


class Rivals:
    """Each method works on the same weights and texts. Tokens are counted without padding."""

    def __init__(self, folder: Path, device: str, count: int) -> None:
        self.folder, self.device, self.examples = folder, device, made_up_examples(count)
        self.passes = [example.shown for example in self.examples]
        self.pairs = [tuple(map(" ".join, one.pieces)) for one in self.passes]
        self.encodings = Tokenizer(folder).encode_pieces([one.pieces for one in self.passes])[0]
        self.lengths = list(map(len, self.encodings))

    def _repeat(self, once: Callable[[], object], tick: Tick) -> None:
        while True:
            once()
            tick(sum(self.lengths))

    def _runtime(self, precision: str) -> InferenceSettings:
        chosen = {"device": self.device, "precision": precision, "threads": torch.get_num_threads()}
        return InferenceSettings.model_validate(chosen)

    def score(self, precision: str, tick: Tick) -> None:
        self._repeat(partial(Reader(self.folder, self._runtime(precision)), self.passes), tick)

    def forward(self, precision: str, tick: Tick) -> None:
        encoder = Encoder(self.folder, "tokens", self._runtime(precision))
        groups = token_batches(self.lengths, encoder.settings.batch_tokens or 1)
        batches = [encoder.tokenizer.pad([self.encodings[row] for row in rows]) for rows in groups]
        self._repeat(lambda: [len(encoder.backend(batch)) for batch in batches], tick)

    def train(self, precision: str, batch_size: int, tick: Tick) -> None:
        lengths = dict(zip(map(id, self.examples), self.lengths, strict=True))

        def count(batch: Sequence[object]) -> None:
            tick(sum(lengths[id(example)] for example in batch))

        train(
            self.folder, self.examples * 100, self.device, count, precision=precision, batch_size=batch_size
        )

    def _peer(self, precision: str) -> Any:
        from sentence_transformers import CrossEncoder

        options = {"local_files_only": True, "model_kwargs": {"dtype": TYPES[precision]}}
        return CrossEncoder(str(self.folder), device=self.device, **options)

    def peer_score(self, precision: str, batch_size: int, tick: Tick) -> None:
        self._repeat(partial(self._peer(precision).predict, self.pairs, batch_size=batch_size), tick)

    def peer_train(self, precision: str, batch_size: int, tick: Tick) -> None:
        """Train its model in a plain loop, since its own trainer needs `datasets`."""
        peer = self._peer("fp32")
        model = peer.model.eval()  # with no dropout, as the reader is trained
        optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)
        for start in itertools.cycle(range(0, len(self.pairs), batch_size)):
            rows = slice(start, start + batch_size)
            inputs = peer.tokenizer(self.pairs[rows], padding=True, return_tensors="pt").to(self.device)
            with torch.autocast(self.device, TYPES[precision], enabled=precision != "fp32"):
                model(**inputs).logits.float().log_softmax(1)[:, 0].mean().neg().backward()
            optimizer.step()
            optimizer.zero_grad()
            tick(sum(self.lengths[rows]))

    def all(self) -> Iterator[tuple[str, int, Work]]:
        """Yield each rival's name, its multiple of a forward pass's arithmetic, and its work."""
        on_gpu, has_peer = self.device == "cuda", find_spec("sentence_transformers")
        scoring, training = ("fp16", _training_precision()) if on_gpu else ("fp32", "fp32")
        yield f"Scoring, argray, {scoring}", 1, partial(self.score, scoring)
        yield "Scoring, argray's forward passes alone", 1, partial(self.forward, scoring)
        tried = [("fp32", 32), *((scoring, size) for size in (64, 256) if on_gpu)]
        for precision, size in tried if has_peer else ():
            name = f"Scoring, sentence-transformers, {precision}, batches of {size}"
            yield name, 1, partial(self.peer_score, precision, size)
        for size in (16, 64) if on_gpu else (16,):
            yield f"Training, argray, {training}, batches of {size}", 3, partial(self.train, training, size)
            if has_peer:
                name = f"Training, sentence-transformers' model, {training}, batches of {size}"
                yield name, 3, partial(self.peer_train, training, size)


def _training_precision() -> str:
    return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"


def measure(folder: Path, small: bool, seconds: float) -> list[str]:
    """Print each rate, and return the names of the rivals that failed or for which no time was left."""
    device, precision = ("cuda", "fp16") if torch.cuda.is_available() else ("cpu", "fp32")
    deadline, shape, failed = time.monotonic() + _TIMING_SECONDS, TINY if small else XSMALL, []
    peak = rate(partial(multiply, device, precision, 256 if small else 8192), seconds / 2)
    card = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    print(f"{card}, torch {torch.__version__}: matrices multiply at {peak / 1e12:.3g} TFLOP/s in {precision}")
    rivals = Rivals(write_reader(folder, shape), device, 16 if small else 2048)
    print(f"{shape}; {sum(rivals.lengths) / len(rivals.lengths):.0f} tokens a pass")
    width = shape["hidden_size"]  # a token's arithmetic, without that of attention
    operations = 2 * shape["num_hidden_layers"] * width * (4 * width + 2 * shape["intermediate_size"])
    for name, multiple, work in rivals.all():
        try:
            if time.monotonic() > deadline:
                raise TimeoutError(f"no time is left for: {name}")
            tokens = rate(work, seconds)
        except Exception:  # the other figures are still worth having
            traceback.print_exc()
            failed.append(name)
        else:
            share = tokens * multiple * operations / peak
            print(f"{name}: {tokens:,.0f} tokens a second, {share:.1%} of the matrices' rate", flush=True)
        gc.collect()
        torch.cuda.empty_cache()
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="a tiny model, to try the command on a CPU")
    small = parser.parse_args().small
    if not (small or torch.cuda.is_available()):
        parser.error("torch finds no GPU. Give --small to try the command on a CPU.")
    with tempfile.TemporaryDirectory() as scratch:
        failed = measure(Path(scratch), small, 0.5 if small else 10)
    tests = [sys.executable, "-m", "pytest", "-q", "-m", "not slow", "tests/test_cuda.py"]
    if subprocess.run(tests, cwd=_ROOT, timeout=_TESTS_SECONDS, check=False).returncode:
        failed.append("the tests")
    sys.exit(f"Failed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
