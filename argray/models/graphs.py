"""Running a small torch module with ONNX Runtime, so that scoring needs no torch.

A graph holds no weights: they are inputs, under the names of the module's parameters. So one file in the
package serves every model of that architecture. `scripts/export_graphs.py` writes these files.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]


@functools.cache
def _session(graph: Path) -> Any:
    from argray.models.onnx_backend import onnxruntime  # that module turns its telemetry off

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False  # shapes seldom repeat
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])


def run_graph(graph: Path, weights: Mapping[str, np.ndarray], inputs: Mapping[str, Any]) -> list[np.ndarray]:
    """Return the module's outputs. The call runs on the caller's thread alone."""
    return _session(graph).run(None, {**weights, **inputs})
