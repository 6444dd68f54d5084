"""Running a model in int8 with ONNX Runtime, the fastest way on most CPUs."""

import logging
import os
import shutil
import warnings
from pathlib import Path

import numpy as np

from argray.models.conversions import derived
from argray.models.hardware import has_int8_dot_product
from argray.models.pooling import Pooling
from argray.models.tokens import TokenBatch, Tokenizer

# ONNX Runtime reports to its maker unless this is set before it loads. Its function for that comes too late.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

# On a CPU these fused kernels are slower than their parts.
_SLOW_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]
# An ONNX file holds under 2 GiB. The weights of a model near that size go in a file beside it.
_MOST_BYTES_INSIDE = 1_900_000_000


def _export(checkpoint: Path, pooling: Pooling, narrow: bool, folder: Path) -> None:
    """Trace the `transformers` model, fuse its attention and quantise its matrices."""
    import torch
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_model

    from argray.models.onnx_int8 import quantise
    from argray.models.torch_backend import Pooled

    model = Pooled(checkpoint, pooling, attn_implementation="eager", dtype=torch.float32)
    tokenizer = Tokenizer(checkpoint)
    first = "Two texts" + " a" * pooling.skipped
    example = tokenizer.pad(tokenizer.encode([(first, "of unequal length."), ("So", "padded")]))
    fusions = FusionOptions("bert")
    fusions.enable_skip_layer_norm = fusions.enable_bias_skip_layer_norm = fusions.enable_bias_gelu = False
    large = sum(weights.nbytes for weights in model.state_dict().values()) > _MOST_BYTES_INSIDE
    scratch = folder / "scratch"
    scratch.mkdir()
    traced = scratch / "traced.onnx"
    logging.disable(logging.WARNING)  # these tools advise on the root logger
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                model,
                tuple(torch.from_numpy(values) for values in example.values()),
                str(traced),
                dynamo=False,  # the fusions below match this exporter's graphs
                opset_version=17,
                input_names=list(example),
                output_names=["vectors"],
                dynamic_axes={name: {0: "rows", 1: "tokens"} for name in example}
                | {"vectors": {0: "rows", 1: "outputs"}},
            )
            config = model.model.config
            del model  # each step below holds its own copy of the weights
            fused = optimize_model(
                str(traced),
                num_heads=getattr(config, "num_attention_heads", 0),
                hidden_size=config.hidden_size,
                optimization_options=fusions,
                opt_level=0,
            )
            quantise(fused.model, 7 if narrow else 8)
            fused.save_model_to_file(str(folder / "model.onnx"), use_external_data_format=large)
    finally:
        logging.disable(logging.NOTSET)
    shutil.rmtree(scratch)


def quantised(checkpoint: Path, pooling: Pooling) -> Path:
    """Return the path of the model's int8 ONNX export, which is made once and cached."""
    # Without a dot-product instruction, sums of 8-bit weights saturate; 7-bit ones do not.
    narrow = not has_int8_dot_product()
    name = f"{pooling.name}-int{7 if narrow else 8}-per-token-{onnxruntime.__version__}"
    return derived(checkpoint, name, lambda draft: _export(checkpoint, pooling, narrow, draft)) / "model.onnx"


class OnnxBackend:
    """A call runs on its caller's thread alone, and several may run at once. Batches must have no padding."""

    def __init__(self, checkpoint: Path, pooling: Pooling) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it keeps a plan for each shape, and ours seldom repeat
        model = str(quantised(checkpoint, pooling))
        self.session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"], disabled_optimizers=_SLOW_FUSIONS
        )
        self.inputs = [node.name for node in self.session.get_inputs()]

    def __call__(self, batch: TokenBatch) -> np.ndarray:
        return self.session.run(None, {name: batch[name] for name in self.inputs})[0]
