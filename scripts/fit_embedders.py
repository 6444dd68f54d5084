"""Fitting other embedders to give the vectors of `builtin`'s, which is the teacher here."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, diags_array

from argray.ace.embed import Embedder, unit
from argray.tasks.pairs.ranker.ranker import Arrays
from argray.tasks.pairs.ranker.signals.lexical import BUCKETS, RARITY_STEP, terms, words_of

_WIDTH = 256
_FREQUENT = 2e-3
"""A token that makes up this share of all text starts at half the weight of a rare one."""
_PULL, _ROUNDS, _STEPS = 1.5, 2, 8
_RIDGE = 0.3
_RARE = 4.0
"""Rarer pieces are left out: there are so many that they would fill the buckets of other words."""


def lone_tokens(teacher: Embedder) -> np.ndarray:
    """The teacher's vector for each token as a text of its own."""
    vocabulary = teacher.vocabulary
    one, found = vocabulary.pad(vocabulary.encode(["a"])), []
    for tokens in np.array_split(np.arange(vocabulary.size), vocabulary.size // 128):
        batch = {name: values.repeat(len(tokens), 0) for name, values in one.items()}
        batch["input_ids"][:, 1] = tokens
        found.append(teacher.encoder.backend(batch))
    return unit(np.concatenate(found))


def _ridge(inputs: np.ndarray, targets: np.ndarray, pull: float) -> np.ndarray:
    products = (inputs.T @ inputs).astype(float) + pull * np.eye(inputs.shape[1])
    return np.linalg.solve(products, inputs.T @ targets).astype(np.float32)


def _nearer(
    rows: csr_array, targets: np.ndarray, start: np.ndarray, prior: np.ndarray, pull: float
) -> np.ndarray:
    """Conjugate gradients on |rows @ x - targets|² + pull |x - prior|², for all columns at once."""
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
    """Vectors whose sums point as the targets do. A token that is seldom seen stays near its lone vector."""
    counts.sum_duplicates()
    seen = counts.sum(0)
    weights = (_FREQUENT / (_FREQUENT + seen / seen.sum())).astype(np.float32)
    prior = (lone - lone.mean(0)) * weights[:, None]
    rows = diags_array(1 / np.linalg.norm(counts @ prior, axis=1).clip(min=1)) @ counts
    tokens = prior = prior @ _ridge(rows @ prior, targets - targets.mean(0), 1)
    for _ in range(_ROUNDS):
        tokens = _nearer(rows, targets, tokens, prior, pull * float(np.mean(rows.data**2)))
        lengths = np.linalg.norm(counts @ tokens, axis=1)
        rows = diags_array(np.mean(lengths * rows.max(1).toarray()) / lengths) @ counts
    return tokens


def static_table(tokens: np.ndarray, counts: csr_array) -> Arrays:
    """What `StaticEmbedder` reads. It keeps the directions in which these sentences differ most."""
    sentences = unit(counts @ tokens)
    basis = np.linalg.eigh(sentences.T @ sentences)[1][:, -_WIDTH:]
    short = tokens @ basis
    scales = np.abs(short).max(1, keepdims=True).clip(min=1e-9) / 127
    return {"tokens": (short / scales).round().astype(np.int8), "scales": scales, "basis": basis.T.copy()}


def bridge(vectors: np.ndarray, targets: np.ndarray, pull: float = _RIDGE) -> Arrays:
    """The linear map from one embedder's vectors to the teacher's for the same sentences."""
    centre = vectors.mean(0)
    weight = _ridge(vectors - centre, targets, pull)
    return {"weight": weight, "bias": targets.mean(0) - centre @ weight}


def rarity_in_any_language(english: np.ndarray, tokenizer: Path) -> np.ndarray:
    """The English table, in which every language's frequent words are common too.

    A unigram tokenizer keeps how likely each of its pieces is, over all the languages that it knows.
    """
    pieces: Sequence[tuple[str, float]] = json.loads(tokenizer.read_bytes())["model"]["vocab"]
    # A piece is taken for whole words if it starts one, or is in a script that has no spaces.
    kept = [(text, log) for text, log in pieces if log and (text[0] == "▁" or len(words_of(text * 2)) > 1)]
    chances, table = np.exp([log for _, log in kept]), english.copy()
    for kind, (piece, hashes) in enumerate(terms([words_of(text) for text, _ in kept])):
        distinct, which = np.unique(hashes, return_inverse=True)
        surprise, buckets = -np.log(np.bincount(which, chances[piece])), distinct % BUCKETS
        if not kind:  # words that are common in English say what a surprise comes to as a rarity
            least = np.full(BUCKETS, np.inf)  # rare words share their buckets
            np.minimum.at(least, buckets, surprise)
            known = english[0] * RARITY_STEP
            shift = np.median((known - least)[known < 3])
        steps = ((surprise + shift).clip(min=1) / RARITY_STEP).round()
        common = surprise + shift < _RARE
        np.minimum.at(table[kind], buckets[common], steps[common].astype(np.uint8))
    return table
