"""The light model's networks. One definition runs on NumPy for scoring, and on torch for training.

One is linear in hashed phrases. Each of the others pools a convolution over the words, and adds the vectors.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from argray.models import segments
from argray.tasks.stance.light.batch import BANDS, BUCKETS, WINDOW, Batch
from argray.tasks.stance.light.words import NUMBERS, PARTS

Array = Any
"""NumPy's or torch's."""

WORD_WIDTH, _FILTERS, _HIDDEN = 48, 96, 64
_VECTOR_SCALE, _PRODUCT_SCALE = 4, 30


def shapes(members: int, words: int, width: int) -> dict[str, tuple[int, ...]]:
    """`words` is the size of the vocabulary, and `width` the embedder's."""
    member = {
        "words": (words + 1, WORD_WIDTH),
        "filters": (WINDOW * WORD_WIDTH, _FILTERS),
        "places": (BANDS << WINDOW, _FILTERS),
        "pooled": ((len(PARTS) + 1) * _FILTERS, _HIDDEN),
        "numbers": (NUMBERS, _HIDDEN),
        "vectors": (4 * width, _HIDDEN),
        "cosines": (2, _HIDDEN),
        "stances": (_HIDDEN, 3),
        "bias": (3,),
    }
    linear = {"phrases": (BUCKETS, 3), "numbers": (NUMBERS, 3), "bias": (3,)}
    return linear | {f"{number}.{name}": shape for number in range(members) for name, shape in member.items()}


def members_in(weights: Mapping[str, Array]) -> int:
    return sum(name.endswith(".words") for name in weights)


class NumpyOps:
    """The few operations that NumPy and torch spell differently. Training overrides them with torch's."""

    def array(self, values: np.ndarray) -> Array:
        return values

    def join(self, *parts: Array) -> Array:
        return np.concatenate(parts, axis=1)

    def take(self, table: Array, rows: np.ndarray) -> Array:
        return table.take(rows, axis=0)

    def total(self, values: Array, sizes: np.ndarray) -> Array:
        """Of each run of rows. No run is empty."""
        return segments.sums(values, sizes.cumsum() - sizes)

    def most(self, values: Array, sizes: np.ndarray) -> Array:
        return segments.maxima(values, sizes.cumsum() - sizes)

    def drop(self, values: Array, strength: float = 1.0) -> Array:
        return values


def forward(
    weights: Mapping[str, Array], batch: Batch, vectors: np.ndarray | None, ops: NumpyOps
) -> list[Array]:
    """Each network's logits, the linear one's first."""
    numbers, sizes, count = ops.array(batch.numbers), batch.sizes.ravel(), len(batch.sizes)
    found = ops.take(weights["phrases"], batch.phrases.ravel()) * ops.drop(
        ops.array(batch.phrase_weights.reshape(-1, 1))
    )
    logits = [
        ops.total(found, batch.phrases.shape[1] * batch.sizes.sum(1))
        + numbers @ weights["numbers"]
        + weights["bias"]
    ]

    windows, places = batch.ids[batch.windows].ravel(), batch.bands << WINDOW | batch.echoes
    in_reply = np.flatnonzero(batch.bands < BANDS // len(PARTS))
    shrink = ops.array(0.5 / np.sqrt(batch.sizes[:, :1], dtype=np.float32))
    if vectors is not None:
        products = vectors[:, :2] * vectors[:, 2:]
        meaning = ops.array(
            np.hstack([_VECTOR_SCALE * vectors.reshape(count, -1), _PRODUCT_SCALE * products[:, 1]])
        )
        cosines = ops.array(4 * products.sum(2))
    for member in range(members_in(weights)):
        own = {
            name.partition(".")[2]: each for name, each in weights.items() if name.startswith(f"{member}.")
        }
        seen = ops.take(own["words"], windows).reshape(len(places), -1)
        states = seen @ own["filters"]
        states += ops.take(own["places"], places)
        reply = ops.total(ops.take(states, in_reply).clip(min=0), batch.sizes[:, 0]) * shrink
        pooled = ops.drop(ops.join(ops.most(states, sizes).clip(min=0).reshape(count, -1), reply))
        hidden = pooled @ own["pooled"] + numbers @ own["numbers"]
        if vectors is not None:
            hidden = hidden + ops.drop(meaning) @ own["vectors"] + cosines @ own["cosines"]
        logits.append(ops.drop(hidden.clip(min=0), 0.25) @ own["stances"] + own["bias"])
    return logits
