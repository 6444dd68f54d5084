"""Torch operations for small networks whose examples lie end to end, with no padding."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

Module = TypeVar("Module", bound=nn.Module)


class _ScatterRows(torch.autograd.Function):
    """Exports as ScatterND, which moves whole rows. Torch's own export moves each element by itself."""

    @staticmethod
    def forward(context: Any, start: Tensor, groups: Tensor, rows: Tensor, reduction: str) -> Tensor:
        return start  # tracing needs only the shape

    @staticmethod
    def symbolic(graph: Any, start: Any, groups: Any, rows: Any, reduction: str) -> Any:
        return graph.op("ScatterND", start, groups, rows, reduction_s=reduction).setType(start.type())


def group_sums(rows: Tensor, groups: Tensor) -> Tensor:
    """Sum each group's rows. Groups are numbered from 0, and the last row is in the last group."""
    rows = rows.float()  # CUDA adds row by row, and a sum in bf16 soon stops growing
    zeros = rows.new_zeros(groups[-1] + 1, rows.shape[1])  # type: ignore[call-overload]
    if torch.onnx.is_in_onnx_export():
        return _ScatterRows.apply(zeros, groups[:, None], rows, "add")
    return zeros.index_add(0, groups, rows)


def group_peaks(rows: Tensor, groups: Tensor) -> Tensor:
    """Return each group's maximum after a ReLU. Groups are runs of rows, numbered from 0."""
    if torch.onnx.is_in_onnx_export():
        zeros = rows.new_zeros(groups[-1] + 1, rows.shape[1])  # type: ignore[call-overload]
        return _ScatterRows.apply(zeros, groups[:, None], rows, "max")
    # A bag's gradient is several times quicker than a scattered maximum's. CUDA has none in bf16.
    sizes, numbers = groups.bincount(), torch.arange(len(rows), device=rows.device)
    return nn.functional.embedding_bag(numbers, rows.float(), sizes.cumsum(0) - sizes, mode="max").relu()


def dropout(values: Tensor, share: float, training: bool) -> Tensor:
    """Drop a share of the values in training. Torch's own draws its mask more slowly on a CPU."""
    return values * ((torch.rand_like(values) >= share) / (1 - share)) if training and share else values


def as_tensors(arrays: Mapping[str, np.ndarray], device: torch.device | str = "cpu") -> dict[str, Tensor]:
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


def arrays_of(module: nn.Module) -> dict[str, np.ndarray]:
    """Return a copy of the module's weights."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def with_arrays(module: Module, arrays: Mapping[str, np.ndarray]) -> Module:
    """Load these weights into the module, and return it."""
    module.load_state_dict({name: torch.from_numpy(array.copy()) for name, array in arrays.items()})
    return module
