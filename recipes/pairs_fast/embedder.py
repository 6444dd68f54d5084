"""Fitting token vectors whose sums give the vectors of `builtin`'s embedder, which is the teacher here."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from argray.ace.embed import Embedder, unit
from argray.models.graphs import Arrays

_WIDTH = 256
_FREQUENT = 2e-3
"""A token that makes up this share of all text starts at half the weight of a rare one."""
_PULL, _ROUNDS, _STEPS = 1.5, 2, 8


def lone_tokens(teacher: Embedder) -> np.ndarray:
    """Return the teacher's vector for each token as a text of its own."""
    vocabulary = teacher.tokenizer
    one, found = vocabulary.pad(vocabulary.encode(["a"])), []
    for tokens in np.array_split(np.arange(vocabulary.size), vocabulary.size // 128):
        batch = {name: values.repeat(len(tokens), 0) for name, values in one.items()}
        batch["input_ids"][:, 1] = tokens
        found.append(teacher.encoder.backend(batch))
    return unit(np.concatenate(found))


def ridge(inputs: np.ndarray, targets: np.ndarray, pull: float) -> np.ndarray:
    products = (inputs.T @ inputs).astype(float) + pull * np.eye(inputs.shape[1])
    return np.linalg.solve(products, inputs.T @ targets).astype(np.float32)


def _nearer(
    rows: csr_array, targets: np.ndarray, start: np.ndarray, prior: np.ndarray, pull: float
) -> np.ndarray:
    """Run conjugate gradients on |rows @ x - targets|² + pull |x - prior|², for all columns at once."""
    columns, found = rows.T.tocsr(), start.copy()
    diagonal = (columns * columns).sum(1)[:, None] + np.float32(pull)
    left = columns @ (targets - rows @ found) - pull * (found - prior)
    direction = left / diagonal
    size = np.vdot(left, direction)
    for _ in range(_STEPS):
        moved = columns @ (rows @ direction) + pull * direction
        step = size / np.vdot(direction, moved)
        found += step * direction
        left -= step * moved
        eased = left / diagonal
        size, before = np.vdot(left, eased), size
        direction = eased + size / before * direction
    return found


def token_vectors(
    counts: csr_array, targets: np.ndarray, lone: np.ndarray, pull: float = _PULL
) -> np.ndarray:
    """Return vectors whose sums point as the targets do. A rare token stays near its lone vector."""
    counts.sum_duplicates()
    seen = counts.sum(0)
    weights = (_FREQUENT / (_FREQUENT + seen / seen.sum())).astype(np.float32)
    prior = (lone - lone.mean(0)) * weights[:, None]
    rows = diags_array(1 / np.linalg.norm(counts @ prior, axis=1).clip(min=1)) @ counts
    tokens = prior = prior @ ridge(rows @ prior, targets - targets.mean(0), 1)
    for _ in range(_ROUNDS):
        tokens = _nearer(rows, targets, tokens, prior, pull * float(np.mean(rows.data**2)))
        lengths = np.linalg.norm(counts @ tokens, axis=1)
        rows = diags_array(np.mean(lengths * rows.max(1).toarray()) / lengths) @ counts
    return tokens


def static_table(tokens: np.ndarray, counts: csr_array) -> Arrays:
    """Return what `StaticEmbedder` reads. It keeps the directions in which these sentences differ most."""
    sentences = unit(counts @ tokens)
    basis = np.linalg.eigh(sentences.T @ sentences)[1][:, -_WIDTH:]
    short = tokens @ basis
    scales = np.abs(short).max(1, keepdims=True).clip(min=1e-9) / 127
    return {"tokens": (short / scales).round().astype(np.int8), "scales": scales, "basis": basis.T.copy()}
