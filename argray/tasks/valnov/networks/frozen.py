"""Running frozen layers over pairs of texts, with a cache of what they give."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from tokenizers import Encoding

from argray.files import FORMAT_VERSION, digest_value
from argray.models.cache import cached_values
from argray.models.hardware import resolve
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer, token_batches
from argray.models.torch_backend import TYPES, attention_for_any_shape, halving
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.networks.per_token_int8 import int8_is_fast, quantize
from argray.tasks.valnov.settings import Architecture

Pair = tuple[str, str]

_SAMPLE = (
    "Night buses: Since 2019, the city's late service has carried 40% more riders, and fewer people drive "
    'home drunk. Critics say, "It costs too much!" But is that true?',
    "Running buses at night does not waste money, because it makes the roads safer.",
)
"""Shows int8 which channels are large. Any ordinary text would do, but another would move the scores."""


class Frozen(ABC):
    """The part of a model that training leaves alone. Training and scoring both read through this."""

    name: ClassVar[str]
    """Of its outputs in the cache. Change it whenever they change."""

    def __init__(
        self, checkpoint: Path, identity: str, architecture: Architecture, runtime: InferenceSettings
    ) -> None:
        """`identity` is a hash of the weights."""
        self.checkpoint, self.architecture = checkpoint, architecture
        self.runtime = resolve(runtime)
        self.precision = self.runtime.precision
        if runtime.precision == "auto" and self.precision == "int8" and not int8_is_fast():
            self.precision = "fp32"
        self.vocabulary = Tokenizer(checkpoint, architecture.max_tokens)
        self._key = digest_value(
            [
                FORMAT_VERSION,
                identity,
                self.name,
                self.runtime.device,
                self.precision,
                architecture.nli,
                architecture.max_tokens,
            ]
        )

    @abstractmethod
    def inputs(self, arguments: Sequence[Argument], cache: Path | None = None) -> list[np.ndarray]:
        """What the trained part of the model reads of each argument."""

    @abstractmethod
    def _load(self) -> Any: ...

    @abstractmethod
    def _run(self, batch: dict[str, torch.Tensor], encodings: Sequence[Encoding]) -> Iterator[np.ndarray]: ...

    def _tensors(self, encodings: Sequence[Encoding]) -> dict[str, torch.Tensor]:
        padded = self.vocabulary.pad(encodings)
        return {name: torch.from_numpy(values).to(self.runtime.device) for name, values in padded.items()}

    @functools.cached_property
    def model(self) -> Any:
        """Loaded only when the cache lacks something."""
        model = self._load().eval().requires_grad_(False).to(self.runtime.device, TYPES.get(self.precision))
        if self.precision == "int8":
            sample = self._tensors(self.vocabulary.encode([_SAMPLE]))
            quantize(model.base_model, lambda: model(**sample))
        return model

    def _compute(self, pairs: list[Pair]) -> Iterator[dict[Pair, np.ndarray]]:
        encodings = self.vocabulary.encode(pairs)
        lengths = [len(encoding) for encoding in encodings]
        for rows in token_batches(lengths, self.runtime.batch_tokens or 1, padded=self.precision != "int8"):
            with torch.no_grad(), attention_for_any_shape():
                outputs = halving(
                    lambda batch: self._run(self._tensors(batch), batch), [encodings[row] for row in rows]
                )
            yield {pairs[row]: output for row, output in zip(rows, outputs, strict=True)}

    def read(self, pairs: Sequence[Pair], cache: Path | None) -> dict[Pair, np.ndarray]:
        return cached_values(cache and cache / "features" / self._key, pairs, self._compute)
