"""A ranker's networks as one module for the training loop, with their loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from argray.models.layers import as_tensors, group_sums, with_arrays
from argray.tasks.pairs.ranker.fitting.examples import Example
from argray.tasks.pairs.ranker.network import RankerNetwork, Scores
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.training.task import Outputs

_VECTOR_DROPOUT = 0.1
"""Training hides this share of the exchanges' vectors, so that the model works under another embedder too."""
_SPREAD = 0.3
"""Any of several right sentences will do, but this share of the loss asks for each of them."""
_LABELS = "targets_PS", "scopes_P3", "main_S", "central_P", "central_weight_P", "soft_main_S"


def _miss(logs: Tensor, right: Tensor, groups: Tensor, spread: float) -> Tensor:
    """Return for each group minus the log of the probability on its right members, or 0 if it has none."""
    count, on_any, on_each = group_sums(torch.cat([right, logs.exp() * right, logs * right], 1), groups).T
    return -((1 - spread) * (on_any + (count == 0) + 1e-9).log() + spread * on_each / count.clip(min=1))


def _losses(scores: Scores, labels: dict[str, Tensor], at: dict[str, Tensor]) -> Tensor:
    """Return each example's loss. Each of `labels` is flattened into one column."""
    passes = [_miss(logs, labels["targets_PS"], at["row"], _SPREAD) for logs in scores[:2]]
    scope = -(scores.scopes * labels["scopes_P3"].view_as(scores.scopes)).sum(1)
    central = nn.functional.binary_cross_entropy_with_logits(
        scores.central, labels["central_P"], labels["central_weight_P"], reduction="none"
    )
    of_rows = group_sums((0.3 * passes[0] + passes[1] + scope)[:, None] + central, at["of_row"])
    soft_main = group_sums(labels["soft_main_S"] * scores.mains, at["of_column"])
    return (of_rows - 0.5 * soft_main)[:, 0] + 0.5 * _miss(scores.mains, labels["main_S"], at["of_column"], 0)


class RankerEnsemble(nn.Module):
    """Each network has its own dropout and its own loss, so that their mistakes differ."""

    def __init__(self, ranker: Ranker) -> None:
        super().__init__()
        self.ranker = ranker
        for number, weights in enumerate(ranker.members):
            network = with_arrays(RankerNetwork(ranker.features, ranker.width), weights)
            self.add_module(f"network{number}", network)

    def forward(self, examples: Sequence[Example]) -> Outputs:
        """Return each example's loss under each network."""
        device = next(self.parameters()).device
        inputs = as_tensors(self.ranker.inputs([example.exchange for example in examples]), device)
        columns = {
            name: np.concatenate([getattr(one, name).reshape(-1, 1) for one in examples], dtype=np.float32)
            for name in _LABELS
        }
        labels, losses = as_tensors(columns, device), []
        for network in self.children():
            shown = torch.rand(len(examples), 1, device=device) >= _VECTOR_DROPOUT * self.training
            vectors = {
                name: inputs[name] * shown[inputs[owners]]
                for name, owners in (("sentence_vectors", "of_column"), ("paragraph_vectors", "of_row"))
            }
            losses.append(_losses(network(inputs | vectors), labels, inputs))
        return {"losses": torch.stack(losses, 1)}
