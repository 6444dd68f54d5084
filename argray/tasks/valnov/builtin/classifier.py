"""The built-in validity and novelty model: a logistic regression for each, on one pass of the encoder."""

from collections.abc import Sequence

import numpy as np

from argray.models.encoder import Encoder
from argray.tasks.valnov.builtin.conclusion import WIDTH
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.decisions import Decisions
from argray.tasks.valnov.networks.word_overlap import sentences_of, stems, word_overlap

_PREMISE_WORDS = 80


def shortened(argument: Argument) -> Argument:
    """Cut a long premise down to the sentences that share most words with the conclusion, in order."""
    sentences, wanted = sentences_of(argument.premise), stems(argument.conclusion)
    kept, room = list[int](), _PREMISE_WORDS
    for place in sorted(range(len(sentences)), key=lambda at: -len(wanted & stems(sentences[at]))):
        if (size := len(sentences[place].split())) <= room or not kept:
            kept.append(place)
            room -= size
    return argument._replace(premise=" ".join(sentences[place] for place in sorted(kept)))


def argument_features(encoder: Encoder, arguments: Sequence[Argument]) -> np.ndarray:
    """Return the first token's last state, the conclusion's in two layers, and how much of it is copied."""
    arguments = [argument.tidied() for argument in arguments]
    pairs = [shortened(argument).pair for argument in arguments]
    states = encoder.pieces([((premise,), (conclusion,)) for premise, conclusion in pairs])
    return np.array(
        [
            np.concatenate([first[:WIDTH], conclusion[: 2 * WIDTH], word_overlap(argument)])
            for (first, _, conclusion), argument in zip(states, arguments, strict=True)
        ]
    )


class BuiltinValnovClassifier:
    def __init__(self, encoder: Encoder, decisions: Decisions, weight: np.ndarray, bias: np.ndarray) -> None:
        self.encoder, self.decisions, self.weight, self.bias = encoder, decisions, weight, bias

    def scores(self, arguments: Sequence[Argument], remember: bool = False) -> np.ndarray:
        """Return logits of validity and novelty. It is too quick to need `remember`."""
        features = argument_features(self.encoder, arguments).reshape(-1, len(self.weight))
        return features @ self.weight + self.bias
