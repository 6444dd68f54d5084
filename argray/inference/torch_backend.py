"""Running a model with torch: fp32 anywhere, bf16 on CPUs that have it, half precision on CUDA."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import torch

from argray.errors import UserError
from argray.inference.checkpoint import load_pretrained
from argray.inference.first_token import first_token_only
from argray.inference.tokens import Batch

Output = Literal["mean", "pooler", "cls", "logits"]

Row = TypeVar("Row")

TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class Pooled(torch.nn.Module):
    """A `transformers` model with one vector an input as its whole output."""

    def __init__(self, checkpoint: Path, output: Output, **options: Any) -> None:
        super().__init__()
        loader = "AutoModelForSequenceClassification" if output == "logits" else "AutoModel"
        self.model, report = load_pretrained(loader, checkpoint, output_loading_info=True, **options)
        self.output = output
        lacking = [name for name in report["missing_keys"] if output == "pooler" or "pooler" not in name]
        if lacking or (output == "pooler" and getattr(self.model, "pooler", None) is None):
            raise UserError(f"{checkpoint} has no trained weights for its {output} output")
        if output != "mean":
            first_token_only(self.model)
        self.eval()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        token_type_ids: torch.Tensor | None = None,
    ) -> torch.Tensor:
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        result = self.model(input_ids=input_ids, attention_mask=attention_mask, **types)
        if self.output == "logits":
            return result.logits
        if self.output == "pooler":
            return result.pooler_output
        if self.output == "cls":
            return result.last_hidden_state[:, 0]
        weights = attention_mask.float().unsqueeze(1)
        return (weights @ result.last_hidden_state.float() / weights.sum(2, keepdim=True))[:, 0]


def halving(run: Callable[[Sequence[Row]], Iterable[np.ndarray]], rows: Sequence[Row]) -> list[np.ndarray]:
    """`run`'s result for each row. A batch that is too large for the GPU's memory goes in halves."""
    try:
        return list(run(rows))
    except torch.OutOfMemoryError:
        if len(rows) == 1:
            raise
    # Outside the handler, so that the failed attempt's tensors are freed first.
    return halving(run, rows[: len(rows) // 2]) + halving(run, rows[len(rows) // 2 :])


class TorchBackend:
    def __init__(self, checkpoint: Path, output: Output, device: str, precision: str, threads: int) -> None:
        torch.set_num_threads(threads)
        self.device = device
        self.model = Pooled(checkpoint, output, dtype=TYPES[precision]).to(device)

    @torch.inference_mode()
    def __call__(self, batch: Batch) -> np.ndarray:
        def run(rows: Sequence[int]) -> np.ndarray:
            inputs = {name: torch.from_numpy(values[rows]).to(self.device) for name, values in batch.items()}
            return self.model(**inputs).float().cpu().numpy()

        return np.stack(halving(run, list(range(len(batch["input_ids"])))))
