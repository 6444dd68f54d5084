"""Running an encoder's frozen layers over pairs of texts, with a cache of their outputs."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding

from argray.files import FORMAT_VERSION, digest_value
from argray.models.cache import cached_values
from argray.models.cross_encoder import CrossEncoder
from argray.models.hardware import resolve
from argray.models.settings import InferenceSettings
from argray.models.tokens import Pair
from argray.models.torch_backend import TYPES, attention_for_any_shape, halving
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.networks.nli_encoder import open_encoder
from argray.tasks.valnov.settings import Architecture


class FrozenEncoder(ABC):
    """The part of a model that training leaves alone. Training and scoring both get their inputs from it."""

    def __init__(
        self, checkpoint: Path, weights_hash: str, architecture: Architecture, runtime: InferenceSettings
    ) -> None:
        self.checkpoint, self.architecture, self.runtime = checkpoint, architecture, resolve(runtime)
        if self.runtime.precision == "int8":  # the int8 graph has no hidden states among its outputs
            self.runtime = resolve(runtime.model_copy(update={"precision": "fp32", "device": "cpu"}))
        device, precision = self.runtime.device, self.runtime.precision
        self._key = digest_value([FORMAT_VERSION, weights_hash, device, precision, architecture.model_dump()])

    @abstractmethod
    def inputs(self, arguments: Sequence[Argument], cache: Path | None = None) -> list[np.ndarray]:
        """Return what the trained part of the model reads of each argument."""

    @abstractmethod
    def _run(self, encodings: Sequence[Encoding]) -> Iterator[np.ndarray]: ...

    def _open(self) -> CrossEncoder:
        return open_encoder(self.checkpoint, self.architecture, all_tokens=True)

    @functools.cached_property
    def encoder(self) -> CrossEncoder:
        """Load the encoder, which happens only when the cache lacks something."""
        return self._open().eval().to(self.runtime.device, TYPES[self.runtime.precision])

    def _compute(self, pairs: list[Pair]) -> Iterator[dict[Pair, np.ndarray]]:
        for rows, encodings in self.encoder.batches(pairs, self.runtime.batch_tokens):
            with torch.no_grad(), attention_for_any_shape():
                outputs = halving(self._run, encodings)
            yield {pairs[row]: output for row, output in zip(rows, outputs, strict=True)}

    def outputs(self, pairs: Sequence[Pair], cache: Path | None) -> dict[Pair, np.ndarray]:
        """Return the frozen layers' output for each pair of texts, from the cache where it is there."""
        return cached_values(cache and cache / "features" / self._key, pairs, self._compute)
