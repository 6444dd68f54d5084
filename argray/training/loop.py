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
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from argray.errors import UserError
from argray.migrations.checkpoints import upgraded_checkpoint
from argray.training.parallel import Objective, from_all, place
from argray.training.task import Outputs, Prepared, Task, Weights

CHECKPOINT_SECONDS = 300
"""The time between checkpoints. The end of a phase, and of each epoch of the last one, has one too."""


@dataclass
class State:
    """How far a run has come. The fields after `first_step` are of the current phase."""

    step: int = 0
    """The number of updates made in all phases."""
    phase: int = 0
    inherited: Weights = field(default_factory=dict)
    """The weights that the earlier phases ended with."""
    first_step: int = 0
    losses: list[float] = field(default_factory=list)
    """The loss of each update of this epoch."""
    history: list[dict[str, float]] = field(default_factory=list)
    """Each finished epoch's number, last step, mean training loss and dev metrics."""
    preview: dict[str, float] = field(default_factory=dict)
    """The same from within the first epoch, if it was asked for. It has no part in choosing the model."""
    best_epoch: int = 0
    best_weights: Weights = field(default_factory=dict)
    best_outputs: Outputs = field(default_factory=dict)


class Observer:
    """An observer is told of the run's events, on every worker."""

    def stepped(self, trainer: "Trainer", logged: dict[str, float]) -> None:
        """React to an optimiser step, whose losses are `logged`."""

    def checkpoint(self, trainer: "Trainer", epoch_ended: bool) -> None:
        """React to a moment at which `trainer.save` should be called."""


class Trainer:
    """One run on one worker. `pieces` cuts the worker's share of a batch into parts, to save memory.

    `phase`, `prepared`, `model` and `config` are those of the current phase. The run goes on from
    `checkpoint`, a file that `save` wrote.
    """

    def __init__(
        self,
        task: Task[Any, Any],
        prepared: Prepared[Any],
        device: torch.device | None = None,
        pieces: int = 1,
        checkpoint: Path | None = None,
    ) -> None:
        self.task, self.phases, self.task_data = task, task.phases(), prepared
        self.device, self.pieces = device or torch.device("cpu"), pieces
        stored = torch.load(checkpoint, map_location="cpu", weights_only=True) if checkpoint else {}
        stored = stored and upgraded_checkpoint(stored)
        self._begin(State(**stored.get("state", {})))
        if stored:
            self.model.load_state_dict(stored["weights"], strict=False)
            self.optimizer.load_state_dict(stored["optimizer"])
            if stored["scaler"]:
                self.scaler.load_state_dict(stored["scaler"])

    def _begin(self, state: State) -> None:
        """Make the examples, the model and the optimiser of the state's phase."""
        self.state, self.phase = state, self.phases[state.phase]
        self.config, self.prepared = self.phase.config, self.phase.examples(self.task_data, state.inherited)
        torch.manual_seed(self._random("weights").integers(1 << 62))
        self.model = self.phase.build(self.prepared)
        self.model.load_state_dict(state.inherited, strict=False)
        self.objective = Objective(self.phase, self.model, self.device, self.pieces).train()
        self.parallel: nn.Module = self.objective
        if place()[1] > 1:  # a head may get no gradient in a step
            self.parallel = DistributedDataParallel(self.objective, find_unused_parameters=True)
        groups = [
            group | {"params": [weight for weight in group["params"] if weight.requires_grad]}
            for group in self.phase.parameter_groups(self.model)
        ]
        self.optimizer = torch.optim.AdamW(
            groups, lr=self.config.learning_rate, weight_decay=self.config.weight_decay, fused=True
        )
        self.peak_rates = [group["lr"] for group in self.optimizer.param_groups]
        anchored = [group["params"] for group in groups] if self.phase.decays_to_start else []
        self.anchors = [[weight.detach().clone() for weight in weights] for weights in anchored]
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.objective.dtype is torch.float16)
        self.epoch_steps = [len(self._updates(epoch)) for epoch in range(self.config.epochs)]
        self.steps = sum(self.epoch_steps)

    @property
    def in_last_phase(self) -> bool:
        return self.state.phase == len(self.phases) - 1

    def _random(self, purpose: str, *numbers: int) -> np.random.Generator:
        """Return a generator seeded by its purpose alone, so that a resumed run needs no saved state."""
        return np.random.default_rng([self.config.seed % (1 << 64), *purpose.encode(), *numbers])

    def _updates(self, epoch: int) -> list[list[list[int]]]:
        """Return an epoch's batches, grouped into those that make one optimiser step."""
        batches = self.phase.batches(self.prepared.train, self._random("order", epoch))
        size = self.config.accumulation
        return [batches[start : start + size] for start in range(0, len(batches), size)]

    def _weights(self) -> Weights:
        """Return a copy of what training can change."""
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
        """Take one optimiser step on these batches, and return their mean losses."""
        logged = self.backward(batches)
        if not math.isfinite(logged["loss"]) and not self.scaler.is_enabled():
            raise UserError(f"the loss is not finite at step {self.state.step + 1}: lower --learning-rate")
        self.scaler.unscale_(self.optimizer)
        for network in self.phase.networks(self.model):
            nn.utils.clip_grad_norm_(network.parameters(), self.config.clip)
        factor = self.phase.rate_factor(self.state.step - self.state.first_step, self.steps)
        for group, peak in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * factor
        self.scaler.step(self.optimizer)
        self.scaler.update()
        with torch.no_grad():  # AdamW has just decayed the weights towards zero
            for group, anchors in zip(self.optimizer.param_groups, self.anchors, strict=False):
                for weight, anchor in zip(group["params"], anchors, strict=True):
                    if weight.grad is not None:
                        weight.add_(anchor, alpha=group["lr"] * group["weight_decay"])
        self.state.step += 1
        self.state.losses.append(logged["loss"])
        return logged | {"learning_rate": self.peak_rates[0] * factor}

    def _measure(self, epoch: float) -> tuple[Outputs, dict[str, float]]:
        """Run the model on the dev data, and return its outputs and the metrics."""
        so_far = {"epoch": epoch, "step": self.state.step, "loss": float(np.mean(self.state.losses))}
        if not self.prepared.dev:
            return {}, so_far
        outputs = self.objective.predict(self.prepared.dev)
        metrics = self.phase.measure(outputs, self.prepared)
        return outputs, so_far | {name: float(value) for name, value in metrics.items()}

    def _end_epoch(self) -> None:
        """Record the epoch's dev metrics, and keep its weights if it is the best so far."""
        state, epoch = self.state, len(self.state.history) + 1
        outputs, metrics = self._measure(epoch)
        state.history.append(metrics)
        state.losses = []
        # A tie goes to the later epoch: on a small dev set, early ties are luck.
        best = state.history[state.best_epoch - 1]
        if (apart := self.phase.chosen_apart()) and state.best_outputs:
            for column, (metric, prefix) in enumerate(apart.items()):
                if metrics[metric] >= max(scores[metric] for scores in state.history):
                    own = {
                        name: tensor for name, tensor in self._weights().items() if name.startswith(prefix)
                    }
                    state.best_epoch, state.best_weights = epoch, state.best_weights | own
                    for name, values in outputs.items():
                        state.best_outputs[name][:, column] = values[:, column]
        elif not outputs or metrics[self.phase.metric] >= best[self.phase.metric]:
            state.best_epoch, state.best_outputs, state.best_weights = epoch, outputs, self._weights()

    def fit_phase(self, observer: Observer | None = None, preview: float = 0.0) -> State:
        """Finish the current phase, and leave its best epoch's weights in the model.

        `preview` is a share of the last phase's first epoch, after which the dev data is measured too.
        """
        observer, state = observer or Observer(), self.state
        preview_step = state.first_step + math.ceil(preview * self.in_last_phase * self.epoch_steps[0])
        saved = time.monotonic()
        for epoch in range(len(state.history), self.config.epochs if self.steps else 0):
            for batches in self._updates(epoch)[len(state.losses) :]:
                if from_all(time.monotonic() - saved > CHECKPOINT_SECONDS)[0]:
                    observer.checkpoint(self, epoch_ended=False)
                    saved = time.monotonic()
                logged = self._update(batches)
                if state.step == preview_step:
                    state.preview = self._measure(preview)[1]
                observer.stepped(self, logged)
            self._end_epoch()
            if self.in_last_phase or epoch + 1 == self.config.epochs:
                observer.checkpoint(self, epoch_ended=True)
                saved = time.monotonic()
        self.model.load_state_dict(state.best_weights, strict=False)
        self.model.eval()
        return state

    def next_phase(self) -> None:
        step, inherited = self.state.step, self.state.inherited | self._weights()
        self._begin(State(step, self.state.phase + 1, inherited, first_step=step))

    def fit(self, observer: Observer | None = None, preview: float = 0.0) -> State:
        """Train from wherever the run stands to the end of its last phase."""
        while not self.in_last_phase:
            self.fit_phase(observer)
            self.next_phase()
        return self.fit_phase(observer, preview)

    def save(self, file: Path) -> None:
        just_now = self.state.best_epoch == len(self.state.history) > 0 and not self.state.losses
        just_now &= not self.phase.chosen_apart()
        weights = self.state.best_weights if just_now else self._weights()  # torch stores a tensor once
        optimizer, scaler = self.optimizer.state_dict(), self.scaler.state_dict()
        stored = {"state": vars(self.state), "weights": weights, "optimizer": optimizer, "scaler": scaler}
        with file.open("wb") as stream:  # given a path, torch does not say that the disk is full
            torch.save(stored, stream)
