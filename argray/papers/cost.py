"""How long a run's trials would take on this machine."""

import os
import time
from collections.abc import Mapping
from typing import Any

import torch

from argray.evaluation.benchmark import Benchmark
from argray.models.cross_encoder import CrossEncoder
from argray.models.hardware import resolve
from argray.models.settings import InferenceSettings
from argray.papers.paper import Paper
from argray.training.settings import TrainSettings

_START_UP_SECONDS, _TIMED_SECONDS = 45, 2
_SCORING = 1 / 3
"""The cost of reading a token, against that of training on it."""


def trial_tokens(paper: Paper, config: TrainSettings, data: Mapping[str, Benchmark[Any]]) -> float:
    """Estimate the tokens that a trial trains on, with a share of those that it only scores."""
    tokens = {split: paper.tokens(config, benchmark.rows) for split, benchmark in data.items()}
    return config.epochs * (tokens["train"] + _SCORING * tokens.get("dev", 0)) + _SCORING * tokens["test"]


def hours(config: Any, tokens: float, trials: int) -> tuple[float, int]:
    """Time the encoder's gradients. Returns the hours that these trials take, and how many run at once."""
    on_gpu = resolve(InferenceSettings(device=config.device)).device == "cuda"
    device, threads, own_threads = "cuda" if on_gpu else "cpu", config.threads or 1, torch.get_num_threads()
    encoder = CrossEncoder(config.encoder, lora_rank=config.lora_rank, max_tokens=config.max_tokens).to(
        device
    )
    pairs = [("a " * 64, "b " * 64)] * (config.batch_size if on_gpu else 2)
    seconds: list[float] = []
    torch.set_num_threads(threads)
    try:
        while len(seconds) < 2 or sum(seconds) < _TIMED_SECONDS:
            start = time.monotonic()
            with torch.autocast(device, enabled=on_gpu):
                loss = encoder(pairs)[1].square().mean()
            loss.backward()
            loss.item()  # waits for a GPU
            seconds.append(time.monotonic() - start)
    finally:
        torch.set_num_threads(own_threads)
    a_token = min(seconds) / sum(map(len, encoder.tokenizer.encode(pairs)))
    room, workers = (
        torch.cuda.device_count() if on_gpu else (os.cpu_count() or 1) // threads,
        config.workers or 1,
    )
    at_once = max(1, min(trials, room // workers))
    return (a_token * tokens / workers + _START_UP_SECONDS * trials) / at_once / 3600, at_once
