"""The light model as it is stored, and as scoring runs it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import save

from argray.ace.embed import Embedder
from argray.models.graphs import Arrays, run_graph
from argray.models.weights import load_arrays
from argray.tasks.pairs.light.batch import WordBatch
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.light.words import QuestionWords, words_of

FILE = "stance.safetensors"
GRAPH = Path(__file__).with_name("network.onnx")
_PROBES = (
    "The city should make the buses free for everyone.",
    "My sister did not invite me to her wedding.",
    "Nothing in that study shows that vaccines are unsafe.",
)
_SAME_SPACE = 0.6
"""The mean cosine of the probes. Embedders that were fitted to each other are well above it."""
_LINEAR_SHARE = 0.35
_AT_ONCE = 64
"""So many questions stay in the processor's cache."""


def probes_of(embedder: Embedder) -> np.ndarray:
    """Embed a few fixed sentences, whose vectors serve as the embedder's fingerprint."""
    return embedder.in_groups([_PROBES])[0]


def joined(logits: Any) -> Any:
    """Average each question's logits over the networks. They may be an array or a tensor."""
    return _LINEAR_SHARE * logits[:, 0] + (1 - _LINEAR_SHARE) * logits[:, 1:].mean(1)


@dataclass(frozen=True)
class Light:
    weights: Arrays
    vocabulary: np.ndarray
    """Hashes of words, in order."""
    probes: np.ndarray
    """What the embedder that it was trained with made of a few sentences."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_arrays(folder / FILE)
        vocabulary, probes = arrays.pop("vocabulary"), arrays.pop("probes")
        return cls({name: array.astype(np.float32) for name, array in arrays.items()}, vocabulary, probes)

    def save(self, folder: Path) -> None:
        halved = {name: array.astype(np.float16) for name, array in self.weights.items()}
        (folder / FILE).write_bytes(save(halved | {"vocabulary": self.vocabulary, "probes": self.probes}))

    @property
    def width(self) -> int:
        """Return the width of the sentence vectors that the model reads."""
        return self.probes.shape[1]

    def is_near(self, probes: np.ndarray) -> bool:
        """Whether an embedder's vectors of the probe sentences match those that the model stores."""
        return probes.shape == self.probes.shape and bool((probes * self.probes).sum(1).mean() > _SAME_SPACE)

    def understands(self, embedder: Embedder) -> bool:
        """Whether this embedder's vectors lie in the space that it learnt, whatever its name or format."""
        return self.is_near(probes_of(embedder))

    def inputs(self, questions: Sequence[QuestionWords], vectors: np.ndarray | None) -> Arrays:
        """Return what the network reads. Missing vectors are zeros, as in a part of its training."""
        if vectors is None:
            vectors = np.zeros((len(questions), 3, self.width), dtype=np.float32)
        return WordBatch.of(questions, self.vocabulary)._asdict() | {"vectors": vectors}

    def __call__(self, questions: Sequence[QuestionWords], vectors: np.ndarray | None) -> np.ndarray:
        """Return each question's logit for each stance."""
        return joined(run_graph(GRAPH, self.weights, self.inputs(questions, vectors))[0])

    def logits(
        self, questions: Sequence[Question], vectors_of: Callable[[Sequence[Question]], np.ndarray | None]
    ) -> Iterator[np.ndarray]:
        """Yield each question's logits, a batch at a time."""
        for start in range(0, len(questions), _AT_ONCE):
            some = questions[start : start + _AT_ONCE]
            yield from self(list(map(words_of, some)), vectors_of(some))
