"""Texts in, one vector each out, on the fastest backend that the hardware runs well."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Encoding

from argray.errors import UserError
from argray.models.deltas import whole_checkpoint
from argray.models.hardware import resolve, survive_fork
from argray.models.pooling import Pooling
from argray.models.settings import InferenceSettings
from argray.models.tokens import Pieces, Text, TokenBatch, Tokenizer, token_batches


class Encoder:
    """Runs a model over texts. `output` is a pooling of its last layer, or `logits` for a classifier."""

    def __init__(
        self, model: str | Path, output: str | Pooling, settings: InferenceSettings, max_tokens: int = 512
    ) -> None:
        self.checkpoint = checkpoint = whole_checkpoint(model)
        self.settings = chosen = resolve(settings)
        self.tokenizer = Tokenizer(checkpoint, max_tokens)
        pooling = Pooling((output,)) if isinstance(output, str) else output
        self.backend: Callable[[TokenBatch], np.ndarray]
        if chosen.precision == "int8":
            from argray.models.onnx_backend import OnnxBackend

            self.backend = OnnxBackend(checkpoint, pooling)
        else:
            from argray.models.torch_backend import TorchBackend

            self.backend = TorchBackend(
                checkpoint, pooling, chosen.device, chosen.precision, chosen.threads or 1
            )
        shortest = self.tokenizer.encode(["a" + " a" * pooling.skipped])
        self.width: int = self.backend(self.tokenizer.pad(shortest)).shape[-1]

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        """Return a float32 row for each text. A text that repeats is tokenised and run once."""
        forked = survive_fork()
        places: dict[Text, int] = {}
        rows = [places.setdefault(text, len(places)) for text in texts]
        encodings = self.tokenizer.encode(list(places))
        vectors = np.empty((len(encodings), self.width), dtype=np.float32)
        self._run(encodings, vectors.__setitem__, forked)
        return vectors[rows]

    def pieces(
        self, inputs: Sequence[Pieces], pool: Callable[[np.ndarray, np.ndarray], np.ndarray] = np.matmul
    ) -> list[np.ndarray]:
        """Return for each input the state of its first token, and the mean state of each piece.

        The encoder must give a state for each token. `pool` takes the matrix of those means, and the states.
        """
        forked = survive_fork()
        encodings, found = self.tokenizer.encode_pieces(inputs)

        def keep(rows: np.ndarray, states: np.ndarray) -> None:
            for row, own in zip(rows, states, strict=True):
                found[row] = pool(found[row], own[: len(encodings[row])])

        self._run(encodings, keep, forked)
        return found

    def _run(
        self, encodings: Sequence[Encoding], keep: Callable[[np.ndarray, np.ndarray], None], forked: bool
    ) -> None:
        """Run the model in batches, and hand each one's row numbers and outputs to `keep`."""
        lengths, int8 = [len(encoding) for encoding in encodings], self.settings.precision == "int8"
        batches = list(token_batches(lengths, self.settings.batch_tokens or 1, padded=not int8))

        def run(batch: np.ndarray) -> None:
            outputs = self.backend(self.tokenizer.pad([encodings[row] for row in batch]))
            if not np.isfinite(outputs).all():
                fp16 = self.settings.precision == "fp16"
                remedy = "Give --precision fp32" if fp16 else "Copy the model again"
                raise UserError(f"{self.checkpoint} gives numbers that are not finite. {remedy}.")
            keep(batch, outputs)

        if int8 and not forked and self.settings.threads != 1:
            # A batch for each thread is faster than one batch split among them.
            with ThreadPoolExecutor(self.settings.threads) as pool:
                list(pool.map(run, batches))
        else:
            for batch in batches:
                run(batch)
