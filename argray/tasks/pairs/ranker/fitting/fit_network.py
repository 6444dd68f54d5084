"""Training the link model's network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from argray.tasks.pairs.ranker.judgement import sigmoid
from argray.tasks.pairs.ranker.network import Array, Layout, NumpyOps, Scores, forward, shapes
from argray.tasks.pairs.ranker.ranker import Arrays, Ranker
from argray.tasks.pairs.ranker.signals.exchange import NAMES, Exchange

_WITHOUT_VECTORS = 0.1
"""Share of the exchanges whose vectors are hidden, so that the model works under another embedder too."""
_DECAY, _VECTOR_DECAY = 0.05, 8.0
_SPREAD = 0.3
"""Of several right sentences any will do, but this share of the loss asks for each."""


class Lesson(NamedTuple):
    """An exchange, with what is known of it. All zeros mean that nothing is."""

    exchange: Exchange
    targets_PS: np.ndarray
    scopes_P3: np.ndarray
    main_S: np.ndarray
    forum: str | None
    weight: float = 1.0


class Recipe(NamedTuple):
    epochs: int
    learning_rate: float
    batch: int
    steadiness: float = 0.0
    """Weight of the model's earlier answers on scope and main claim, where the lessons give none."""


class TorchOps(NumpyOps):
    """With gradients and dropout."""

    exp, log = staticmethod(torch.exp), staticmethod(torch.log)  # type: ignore[assignment]

    def array(self, values: np.ndarray) -> Array:
        return torch.from_numpy(values)

    def numpy(self, values: Array) -> np.ndarray:
        return values.detach().numpy()

    def join(self, *parts: Array) -> Array:
        return torch.cat(parts, dim=1)

    def take(self, values: Array, rows: np.ndarray) -> Array:
        return values.index_select(0, torch.from_numpy(rows))

    def total(self, values: Array, groups: np.ndarray) -> Array:
        return values.new_zeros(groups[-1] + 1, values.shape[1]).index_add(
            0, torch.from_numpy(groups), values
        )

    def drop(self, values: Array, share: float) -> Array:
        return values * ((torch.rand(values.shape) > share) / (1 - share)) if share else values


def untrained(ranker: Ranker, lessons: Sequence[Lesson], seed: int, members: int = 3) -> Ranker:
    """With random networks, and signals scaled for these lessons."""
    some, scaling = [each.exchange for each in lessons[:: 1 + len(lessons) // 4000]], {}
    for table, signals in NAMES.items():
        rows = np.concatenate([getattr(each, table).reshape(-1, len(signals)) for each in some], dtype=float)
        scaling[f"{table}.centre"] = rows.mean(0).astype(np.float32)
        scaling[f"{table}.scale"] = rows.std(0).clip(min=0.05).astype(np.float32)
    random, networks = np.random.default_rng(seed % (1 << 64)), [Arrays() for _ in range(members)]
    for name, (inputs, outputs) in shapes(NAMES, some[0].sentence_vectors.shape[1]).items():
        spread = 0 if outputs <= 4 else 0.3 if name.endswith("vector") else 0.7
        for weights in networks:
            weights[f"{name}.weight"] = random.normal(0, spread / inputs**0.5, (inputs, outputs)).astype(
                np.float32
            )
            weights[f"{name}.bias"] = np.zeros(outputs, dtype=np.float32)
    return replace(ranker, members=networks, scaling=scaling)


def _miss(logs: Array, right: np.ndarray, groups: np.ndarray, spread: float) -> Array:
    """For each group, minus the log of the chance on its right members, or 0 if it has none."""
    ops, right = TorchOps(), right.astype(np.float32)[:, None]
    count = ops.total(ops.array(right), groups)
    on_any = ops.total(logs.exp() * ops.array(right), groups) + (count == 0) + 1e-9
    on_each = ops.total(logs * ops.array(right), groups) / count.clip(min=1)
    return -((1 - spread) * on_any.log() + spread * on_each)[:, 0]


def _loss(
    scores: Scores, before: Scores | None, lessons: Sequence[Lesson], at: Layout, recipe: Recipe
) -> Array:
    """Of one batch. `before` is what the starting weights say of it, if the recipe has `steadiness`."""
    targets = np.concatenate([each.targets_PS.ravel() for each in lessons])
    main = np.concatenate([each.main_S for each in lessons])
    scopes = np.concatenate([each.scopes_P3 for each in lessons], dtype=np.float32)
    weights = torch.tensor([each.weight for each in lessons], dtype=torch.float32)
    of_exchange = _miss(scores.mains, main, at.of_column, 0)
    central = np.bincount(at.row, targets & main[at.column]).clip(max=1)
    told = (scopes[:, 0] * np.bincount(at.of_column, main).clip(max=1)[at.of_row]).astype(np.float32)
    if before:
        central = np.where(told, central, sigmoid(before.central[:, 0]))
        told[told == 0] = recipe.steadiness
        scopes += recipe.steadiness * np.exp(before.scopes) * ~scopes.any(1, keepdims=True)
        unknown = np.array([not each.main_S.any() for each in lessons])[at.of_column, None]
        held = torch.from_numpy(np.exp(before.mains) * unknown) * scores.mains
        of_exchange = of_exchange - recipe.steadiness * TorchOps().total(held, at.of_column)[:, 0]
    of_row = 0.3 * _miss(scores.first, targets, at.row, _SPREAD)
    of_row = of_row + _miss(scores.chances, targets, at.row, _SPREAD)
    of_row = of_row - (scores.scopes * torch.from_numpy(scopes)).sum(1)
    of_row = of_row + torch.nn.functional.binary_cross_entropy_with_logits(
        scores.central[:, 0], torch.tensor(central, dtype=torch.float32), torch.tensor(told), reduction="none"
    )
    return (of_row @ weights[at.of_row] + 0.5 * of_exchange @ weights) / recipe.batch


def _taught(
    start: Arrays,
    ranker: Ranker,
    epochs: Sequence[Sequence[Lesson]],
    recipe: Recipe,
    random: np.random.Generator,
) -> Arrays:
    batches = []
    for lessons in epochs:
        order = [lessons[number] for number in random.permutation(len(lessons))]
        batches += [order[start : start + recipe.batch] for start in range(0, len(order), recipe.batch)]

    # Decay acts on the change, so it pulls towards the start and not towards zero.
    bases = {name: torch.tensor(each) for name, each in start.items()}
    changes = {name: torch.zeros_like(base, requires_grad=True) for name, base in bases.items()}
    wide = [name for name in changes if name.endswith("vector.weight")]
    groups = [
        {
            "params": [each for name, each in changes.items() if name not in wide],
            "weight_decay": _DECAY,
        },
        {"params": [changes[name] for name in wide], "weight_decay": _VECTOR_DECAY},
    ]
    optimiser = torch.optim.AdamW(groups, recipe.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 10, 1 - step / len(batches))
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(random.integers(1 << 62))
        for batch in batches:
            exchanges = [each.exchange for each in batch]
            inputs, at = ranker.inputs(exchanges), Layout(exchanges)
            hidden = random.random(len(batch)) < _WITHOUT_VECTORS
            *_, sentence_vectors, paragraph_vectors = inputs
            sentence_vectors[hidden[at.of_column]] = paragraph_vectors[hidden[at.of_row]] = 0
            before = forward(start, inputs, at, NumpyOps()) if recipe.steadiness else None
            scores = forward({name: bases[name] + changes[name] for name in bases}, inputs, at, TorchOps())
            optimiser.zero_grad()
            _loss(scores, before, batch, at, recipe).backward()
            optimiser.step()
            schedule.step()
    return {name: (bases[name] + changes[name]).detach().numpy() for name in bases}


def taught(ranker: Ranker, epochs: Sequence[Sequence[Lesson]], recipe: Recipe, seed: int) -> Ranker:
    """The ranker after a pass over each list of lessons. It moves only as far as their number warrants."""
    if not any(epochs):
        return ranker
    random = np.random.default_rng(seed % (1 << 64))
    return replace(ranker, members=[_taught(each, ranker, epochs, recipe, random) for each in ranker.members])
