"""The weights that the light model's training starts from."""

from collections.abc import Sequence

import numpy as np
import torch

from argray.models.layers import arrays_of
from argray.tasks.pairs.light.model import Light
from argray.tasks.pairs.light.network import MEMBERS, WORD_WIDTH, LightNetwork
from argray.tasks.pairs.light.words import QuestionWords
from argray.tasks.pairs.ranker.ranker import Ranker

_VOCABULARY = 16_000


def untrained_light(questions: Sequence[QuestionWords], probes: np.ndarray, seed: int) -> Light:
    """Return a random model of the questions' commonest words, with the link ranker's vectors for them."""
    used = np.concatenate([np.unique(words.hashes) for words in questions])
    hashes, counts = np.unique(used, return_counts=True)
    vocabulary = np.sort(hashes[np.argsort(-counts, kind="stable")[:_VOCABULARY]])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed % (1 << 64))
        weights = arrays_of(LightNetwork(len(vocabulary), probes.shape[1]))
    lexicon = Ranker.load().lexicon
    _, ours, theirs = np.intersect1d(vocabulary, lexicon.hashes, return_indices=True)
    known = lexicon.vectors[theirs, -WORD_WIDTH:] * (0.5 / lexicon.vectors[:, -WORD_WIDTH:].std())
    for member in range(MEMBERS):
        weights[f"{member}.words"][ours + 1] = known
    return Light(weights, vocabulary, probes)


def for_embedder(light: Light, probes: np.ndarray) -> Light:
    """Return the model without what it has learnt of vectors, unless these probes are of its embedder."""
    if light.is_near(probes):
        return light
    blank = {
        name: np.zeros((4 * probes.shape[1], array.shape[1]), np.float32)
        for name, array in light.weights.items()
        if name.endswith(".vectors")
    }
    return Light(light.weights | blank, light.vocabulary, probes)
