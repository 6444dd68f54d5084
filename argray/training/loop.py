"""The training loop of every model. It runs alone, or in each process of a torch process group."""

import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from argray.errors import UserError
from argray.migrations.checkpoints import upgraded_checkpoint
from argray.training.parallel import Objective, from_all, place
from argray.training.task import Outputs, Prepared, Task

CHECKPOINT_SECONDS = 300
"""Within an epoch. Each epoch's end has a checkpoint too."""


@dataclass
class State:
    """How far a run has come."""

    step: int = 0
    """Updates made."""
    losses: list[float] = field(default_factory=list)
    """Of this epoch's updates."""
    history: list[dict[str, float]] = field(default_factory=list)
    """Each finished epoch's number, last step, mean training loss and dev metrics."""
    preview: dict[str, float] = field(default_factory=dict)
    """The same from within the first epoch, if it was asked for. It has no part in choosing the model."""
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    best_outputs: Outputs = field(default_factory=dict)


class Observer:
    """Told of the run's events, on every worker."""

    def stepped(self, trainer: "Trainer", logged: dict[str, float]) -> None:
        """After each update."""

    def checkpoint(self, trainer: "Trainer", epoch_ended: bool) -> None:
        """Now is the time to call `trainer.save`."""


def rate_factor(step: int, steps: int, warmup: float) -> float:
    """A line up and a line down, with no update wasted at a rate of zero."""
    rising = math.ceil(warmup * steps)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)


class Trainer:
    """One run on one worker. `pieces` cuts the worker's share of a batch into parts, to save memory."""

    def __init__(
        self,
        task: Task[Any, Any],
        prepared: Prepared[Any],
        device: torch.device | None = None,
        pieces: int = 1,
    ) -> None:
        self.task, self.prepared, self.config = task, prepared, task.config
        device = device or torch.device("cpu")
        torch.manual_seed(self._random("weights").integers(1 << 62))
        self.model = task.build(prepared)
        self.objective = Objective(task, self.model, device, pieces).train()
        self.parallel: nn.Module = self.objective
        if place()[1] > 1:  # a head may get no gradient in a step
            self.parallel = DistributedDataParallel(self.objective, find_unused_parameters=True)
        groups = [
            group | {"params": [each for each in group["params"] if each.requires_grad]}
            for group in task.parameter_groups(self.model)
        ]
        self.optimizer = torch.optim.AdamW(
            groups, lr=self.config.learning_rate, weight_decay=self.config.weight_decay, fused=True
        )
        self.peak_rates = [group["lr"] for group in self.optimizer.param_groups]
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.objective.dtype is torch.float16)
        self.epoch_ends = np.cumsum(
            [len(self._updates(epoch)) for epoch in range(self.config.epochs)]
        ).tolist()
        self.steps: int = self.epoch_ends[-1]
        self.state = State()

    def _random(self, purpose: str, *numbers: int) -> np.random.Generator:
        """Nothing random depends on what came before, so a resumed run needs no generator's state."""
        return np.random.default_rng([self.config.seed % (1 << 64), *purpose.encode(), *numbers])

    def _updates(self, epoch: int) -> list[list[list[int]]]:
        batches = self.task.batches(self.prepared.train, self._random("order", epoch))
        size = self.config.accumulation
        return [batches[start : start + size] for start in range(0, len(batches), size)]

    def _weights(self) -> dict[str, Tensor]:
        """A copy of what training can change."""
        tensors = self.model.state_dict(keep_vars=True)
        return {
            name: tensor.detach().to("cpu", copy=True)
            for name, tensor in tensors.items()
            if tensor.requires_grad or not isinstance(tensor, nn.Parameter)
        }

    def backward(self, batches: Sequence[Sequence[int]]) -> dict[str, float]:
        """Leave the batches' mean gradient on the model, and return their mean losses."""
        self.optimizer.zero_grad()
        torch.manual_seed(self._random("dropout", self.state.step, place()[0]).integers(1 << 62))
        logged: dict[str, float] = {}
        for number, batch in enumerate(batches, 1):
            weight = len(batch) / sum(map(len, batches))
            ddp = self.parallel if isinstance(self.parallel, DistributedDataParallel) else None
            with ddp.no_sync() if ddp and number < len(batches) else nullcontext():
                losses = self.parallel([self.prepared.train[index] for index in batch])
                self.scaler.scale(losses["loss"] * weight).backward()
            for name, loss in losses.items():
                logged[name] = logged.get(name, 0.0) + loss.item() * weight
        return logged

    def _update(self, batches: Sequence[Sequence[int]]) -> dict[str, float]:
        logged = self.backward(batches)
        if not math.isfinite(logged["loss"]) and not self.scaler.is_enabled():
            raise UserError(f"the loss is not finite at step {self.state.step + 1}: lower --learning-rate")
        self.scaler.unscale_(self.optimizer)
        for network in self.task.networks(self.model):
            nn.utils.clip_grad_norm_(network.parameters(), self.config.clip)
        factor = rate_factor(self.state.step, self.steps, self.config.warmup)
        for group, peak in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * factor
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.state.step += 1
        self.state.losses.append(logged["loss"])
        return logged | {"learning_rate": self.peak_rates[0] * factor}

    def _measure(self, epoch: float) -> tuple[Outputs, dict[str, float]]:
        outputs = self.objective.predict(self.prepared.dev)
        metrics = {name: float(value) for name, value in self.task.measure(outputs, self.prepared).items()}
        so_far = {"epoch": epoch, "step": self.state.step, "loss": float(np.mean(self.state.losses))}
        return outputs, so_far | metrics

    def _end_epoch(self) -> None:
        state, metric, epoch = self.state, self.task.metric, len(self.state.history) + 1
        outputs, metrics = self._measure(epoch)
        state.history.append(metrics)
        state.losses = []
        # A tie goes to the later epoch: on a small dev set, early ties are luck.
        if epoch == 1 or metrics[metric] >= state.history[state.best_epoch - 1][metric]:
            state.best_epoch, state.best_outputs, state.best_weights = epoch, outputs, self._weights()

    def fit(self, observer: Observer | None = None, preview: float = 0.0) -> State:
        """Train from wherever the run stands, and leave the best epoch's weights in the model.

        `preview` is a share of the first epoch, after which the dev data is measured too.
        """
        observer = observer or Observer()
        saved = time.monotonic()
        for epoch in range(len(self.state.history), self.config.epochs):
            for batches in self._updates(epoch)[len(self.state.losses) :]:
                if from_all(time.monotonic() - saved > CHECKPOINT_SECONDS)[0]:
                    observer.checkpoint(self, epoch_ended=False)
                    saved = time.monotonic()
                logged = self._update(batches)
                if self.state.step == math.ceil(preview * self.epoch_ends[0]):
                    self.state.preview = self._measure(preview)[1]
                observer.stepped(self, logged)
            self._end_epoch()
            observer.checkpoint(self, epoch_ended=True)
            saved = time.monotonic()
        self.model.load_state_dict(self.state.best_weights, strict=False)
        self.model.eval()
        return self.state

    def save(self, file: Path) -> None:
        just_now = self.state.best_epoch == len(self.state.history) > 0 and not self.state.losses
        weights = self.state.best_weights if just_now else self._weights()  # torch stores a tensor once
        optimizer, scaler = self.optimizer.state_dict(), self.scaler.state_dict()
        stored = {"state": vars(self.state), "weights": weights, "optimizer": optimizer, "scaler": scaler}
        with file.open("wb") as stream:  # given a path, torch does not say that the disk is full
            torch.save(stored, stream)

    def restore(self, file: Path) -> None:
        stored = upgraded_checkpoint(torch.load(file, map_location="cpu", weights_only=True))
        self.state = State(**stored["state"])
        self.model.load_state_dict(stored["weights"], strict=False)
        self.optimizer.load_state_dict(stored["optimizer"])
        if stored["scaler"]:
            self.scaler.load_state_dict(stored["scaler"])
