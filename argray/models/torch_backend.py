"""Running a model with torch: fp32 anywhere, bf16 on CPUs that have it, half precision on CUDA."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn.attention import SDPBackend, sdpa_kernel

from argray.errors import UserError
from argray.models.checkpoint import load_pretrained
from argray.models.deberta import quicken_attention
from argray.models.first_token import first_token_only
from argray.models.pooling import Layer, Pooling
from argray.models.tokens import TokenBatch

Row = TypeVar("Row")

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def attention_for_any_shape() -> AbstractContextManager[None]:
    """Switch off cuDNN's attention, which torch prefers on some GPUs and compiles for each new shape."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def read_weights(files: Sequence[Path]) -> dict[str, torch.Tensor]:
    (file,) = files
    return load_file(file) if file.suffix == ".safetensors" else torch.load(file, "cpu", weights_only=True)


class _AfterPooling(torch.nn.Module):
    """A layer after the pooling, with the weight names that `sentence-transformers` saves."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.kind, config = layer.kind, layer.config
        if self.kind == "Dense":
            if config.get("use_residual") or config.get("module_input_name") == "token_embeddings":
                raise ValueError("argray runs only a plain dense layer on the pooled vector")
            self.linear = torch.nn.Linear(config["in_features"], config["out_features"], config["bias"])
            self.activation_function = getattr(torch.nn, config["activation_function"].rpartition(".")[2])()
        elif self.kind == "LayerNorm":
            self.norm = torch.nn.LayerNorm(config["dimension"])
        if layer.weights:
            self.load_state_dict(read_weights(layer.weights))

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        if self.kind == "Dense":
            return self.activation_function(self.linear(vectors))
        return self.norm(vectors) if self.kind == "LayerNorm" else torch.nn.functional.normalize(vectors)


def _pool(mode: str, states: torch.Tensor, mask: torch.Tensor, skipped: int) -> torch.Tensor:
    """Pool each row's token states into one vector. Padding must be on the right."""
    if mode == "cls":
        return states[:, skipped]
    weights = mask.float().unsqueeze(1)
    if skipped or mode in ("weightedmean", "lasttoken"):
        places = weights.cumsum(2)
        weights = weights * (places > (places.amax(2, keepdim=True) - 1 if mode == "lasttoken" else skipped))
        weights = weights * places if mode == "weightedmean" else weights
    if mode == "max":
        return states.masked_fill(weights.transpose(1, 2) == 0, -1e9).amax(1)
    total = weights.sum(2, keepdim=True).clamp(min=1e-9)
    return (weights @ states / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total))[:, 0]


def spaced_layers(states: Sequence[torch.Tensor]) -> torch.Tensor:
    """Join each token's states in about seven evenly spaced layers, from the last one down."""
    return torch.cat(list(states[:: -max(1, len(states) // 6)]), 2).float()


class Pooled(torch.nn.Module):
    """A `transformers` model whose whole output is one vector an input, or else each token's state."""

    def __init__(self, checkpoint: Path, pooling: Pooling, **options: Any) -> None:
        super().__init__()
        self.pooling, mode = pooling, pooling.modes[0]
        loader = "AutoModelForSequenceClassification" if mode == "logits" else "AutoModel"
        self.model, report = load_pretrained(loader, checkpoint, output_loading_info=True, **options)
        lacking = [name for name in report["missing_keys"] if mode == "pooler" or "pooler" not in name]
        if lacking or (mode == "pooler" and getattr(self.model, "pooler", None) is None):
            raise UserError(f"{checkpoint} has no trained weights for its {mode} output")
        quicken_attention(self.model)
        if set(pooling.modes) <= {"cls", "pooler", "logits"} and not pooling.skipped:
            first_token_only(self.model)
        try:
            self.layers = torch.nn.Sequential(*map(_AfterPooling, pooling.layers))
        except Exception as error:  # each reader of a damaged file has its own type
            raise UserError(f"{checkpoint}: cannot load a layer that follows the pooling: {error}") from None
        self.eval()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor | None = None,
    ) -> torch.Tensor:
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        modes, skipped, _ = self.pooling
        if modes == ("layers",):
            return spaced_layers(
                self.model(input_ids, attention_mask, output_hidden_states=True, **types).hidden_states
            )
        result = self.model(input_ids=input_ids, attention_mask=attention_mask, **types)
        if modes == ("logits",):
            return result.logits
        if modes == ("pooler",):
            return result.pooler_output
        states = result.last_hidden_state.float()
        if modes == ("tokens",):
            return states
        return self.layers(torch.cat([_pool(mode, states, attention_mask, skipped) for mode in modes], 1))


def halving(run: Callable[[Sequence[Row]], Iterable[np.ndarray]], rows: Sequence[Row]) -> list[np.ndarray]:
    """Return `run`'s result for each row, splitting any batch that is too large for the GPU's memory."""
    try:
        return list(run(rows))
    except torch.OutOfMemoryError:
        if len(rows) == 1:
            raise
    # Outside the handler, so that the failed attempt's tensors are freed first.
    return halving(run, rows[: len(rows) // 2]) + halving(run, rows[len(rows) // 2 :])


class TorchBackend:
    def __init__(self, checkpoint: Path, pooling: Pooling, device: str, precision: str, threads: int) -> None:
        torch.set_num_threads(threads)
        self.device = device
        self.model = Pooled(checkpoint, pooling, dtype=TYPES[precision]).to(device)

    @torch.inference_mode()
    def __call__(self, batch: TokenBatch) -> np.ndarray:
        def run(rows: Sequence[int]) -> np.ndarray:
            inputs = {name: torch.from_numpy(values[rows]).to(self.device) for name, values in batch.items()}
            return self.model(**inputs).float().cpu().numpy()

        with attention_for_any_shape():
            return np.stack(halving(run, list(range(len(batch["input_ids"])))))
