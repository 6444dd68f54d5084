"""The default model's features, from three passes of a frozen NLI model over each argument."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Encoding
from torch import Tensor

from argray.models.labels import NLI_LABELS
from argray.models.tokens import Pair
from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.networks.frozen import FrozenEncoder
from argray.tasks.valnov.networks.word_overlap import OVERLAP_FEATURES, closest_sentence, word_overlap

PASSES = 3
_SCALARS_OF_A_PASS = 1 + len(NLI_LABELS)
"""A pass gives how well the conclusion's tokens are matched in the other text, and NLI log-probabilities."""
SCALARS = PASSES * _SCALARS_OF_A_PASS + len(OVERLAP_FEATURES)
"""This many features follow the hidden states."""

_CONCLUSION_SIDES = (1, 0, 1)
_STATE_DEPTH = 7 / 8  # the last layers keep little but the NLI label
_MATCH_DEPTH = 1 / 2


def _passes(argument: Argument) -> list[Pair]:
    """Return the three text pairs that the NLI model reads: forwards, backwards and closest sentence."""
    _, premise, conclusion = argument
    return [argument.pair, (conclusion, premise), (closest_sentence(premise, conclusion), conclusion)]


def _pooled(states: Tensor, matching: Tensor, encoding: Encoding) -> Tensor:
    """Return each text's mean state, and its tokens' mean cosine to their best match in the other text."""
    sides = [[place for place, text in enumerate(encoding.sequence_ids) if text == side] for side in (0, 1)]
    sides = [places or [0] for places in sides]  # an empty text has only the first special token to show
    unit = torch.nn.functional.normalize(matching.float(), dim=1)
    cosines = unit[sides[0]] @ unit[sides[1]].T
    matches = torch.stack([cosines.amax(1).mean(), cosines.amax(0).mean()])
    return torch.cat([torch.stack([states[places].float().mean(0) for places in sides]), matches[:, None]], 1)


class NliFeatures(FrozenEncoder):
    """An argument's features are the conclusion's mean state in each pass, and then `SCALARS` numbers."""

    def _run(self, encodings: Sequence[Encoding]) -> Iterator[np.ndarray]:
        logits, layers = self.encoder.run(encodings)
        states, matching = (
            layers[round(depth * (len(layers) - 1))] for depth in (_STATE_DEPTH, _MATCH_DEPTH)
        )
        nli = logits.log_softmax(1) if self.architecture.nli else logits.new_zeros(len(logits), 3)
        for row, encoding in enumerate(encodings):
            pooled = _pooled(states[row], matching[row], encoding)
            yield torch.cat([pooled, nli[row].expand(2, 3)], 1).cpu().numpy()

    def inputs(self, arguments: Sequence[Argument], cache: Path | None = None) -> list[np.ndarray]:
        passes = list(map(_passes, arguments))
        outputs = self.outputs([pair for pairs in passes for pair in pairs], cache)
        features = []
        for argument, pairs in zip(arguments, passes, strict=True):
            sides = [outputs[pair][side] for pair, side in zip(pairs, _CONCLUSION_SIDES, strict=True)]
            states, scalars = np.hsplit(np.stack(sides), [-_SCALARS_OF_A_PASS])
            parts = [states.ravel(), scalars.ravel(), np.array(word_overlap(argument))]
            features.append(np.concatenate(parts, dtype=np.float32))
        return features
