"""One batch over several workers, with the loss and the gradient that one worker would get."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from argray.models.torch_backend import attention_for_any_shape
from argray.training.task import Outputs, Phase


def place() -> tuple[int, int]:
    """Return this worker's rank, and how many workers there are."""
    return (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)


def from_all(value: Any) -> list[Any]:
    """Return each worker's value, by rank."""
    values = [value] * place()[1]
    if len(values) > 1:
        dist.all_gather_object(values, value)
    return values


def share(costs: Sequence[float], rank: int, workers: int) -> slice:
    """Return one worker's run of examples. The runs cover them all in order, at about equal cost."""
    ends = np.cumsum(costs)
    middles = ends - np.asarray(costs) / 2
    cuts = [0, *np.searchsorted(middles, ends[-1] * np.arange(1, workers) / workers).tolist(), len(costs)]
    return slice(cuts[rank], cuts[rank + 1])


def in_shares(work: Callable[[Sequence[Any]], list[Any]], items: Sequence[Any]) -> list[Any]:
    """Have each worker do `work` on a run of the items, and return all their results in order."""
    rank, workers = place()
    own = items[len(items) * rank // workers : len(items) * (rank + 1) // workers]
    return [result for results in from_all(work(own) if own else []) for result in results]


def gather(own: Outputs) -> Outputs:
    """Return all workers' rows, in order. A gradient flows back into this worker's rows alone."""
    rank, workers = place()
    if workers == 1:
        return own
    parts = from_all({name: rows.detach().cpu().clone() for name, rows in own.items()})
    gathered = {}
    for name, rows in own.items():
        pieces = [part[name].to(rows.device) for part in parts]
        pieces[rank] = rows.clone()
        if rows.requires_grad:
            # The workers' parts of the gradient must be summed, but DDP takes their mean.
            pieces[rank].register_hook(lambda gradient: gradient * workers)
        gathered[name] = torch.cat(pieces)
    return gathered


def _mixed_precision(precision: str, device: torch.device) -> torch.dtype | None:
    if precision == "auto" and device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return {"bf16": torch.bfloat16, "fp16": torch.float16}.get(precision)


class Objective(nn.Module):
    """The model and its loss. DDP wraps both, so that it sees parameters that only the loss uses."""

    def __init__(
        self, phase: Phase[Any, Any], model: nn.Module, device: torch.device, pieces: int = 1
    ) -> None:
        super().__init__()
        self.phase, self.model, self.device, self.pieces = phase, model.to(device), device, pieces
        self.dtype = _mixed_precision(phase.config.precision, device)

    def _run(self, examples: Sequence[Any]) -> Outputs:
        mixed = torch.autocast(self.device.type, self.dtype, enabled=self.dtype is not None)
        with mixed, attention_for_any_shape():
            outputs = self.model(list(examples))
        halves = (torch.float16, torch.bfloat16)
        return {name: rows.float() if rows.dtype in halves else rows for name, rows in outputs.items()}

    def _run_twice(self, examples: Sequence[Any]) -> Outputs:
        """Run the model with gradient checkpointing, which recomputes activations to save memory."""
        # The tensor tells torch on which device to repeat the dropout.
        return checkpoint(
            lambda _: self._run(examples), torch.empty(0, device=self.device), use_reentrant=False
        )

    def _own_rows(self, examples: Sequence[Any], at_once: int) -> Outputs:
        """Run the model on this worker's share of the examples, and return its outputs."""
        own = examples[share([self.phase.cost(example) for example in examples], *place())]
        if not own:  # a worker with nothing to do must still join in the backward pass
            return {name: rows[:0] for name, rows in self._run(examples[:1]).items()}
        at_once = -(-min(at_once, len(own)) // self.pieces)
        run = self._run_twice if self.pieces > 1 and self.training else self._run
        parts = [run(own[start : start + at_once]) for start in range(0, len(own), at_once)]
        return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}

    def forward(self, batch: Sequence[Any]) -> dict[str, Tensor]:
        return self.phase.loss(self.model, gather(self._own_rows(batch, len(batch))), batch)

    @torch.no_grad()
    def predict(self, examples: Sequence[Any]) -> Outputs:
        """Run the model on all the examples, shared among the workers, and give each worker all outputs."""
        self.eval()
        own = self._own_rows(examples, max(1, self.phase.config.batch_size // place()[1]))
        self.train()
        return {name: rows.cpu() for name, rows in gather(own).items()}
