"""The default model's features: a frozen NLI model reads each argument three ways."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding

from argray.tasks.valnov.data.reading import Argument
from argray.tasks.valnov.networks.frozen import Frozen, Pair
from argray.tasks.valnov.networks.nli_encoder import forward_pair, load_encoder, nli_order
from argray.tasks.valnov.networks.word_cues import WORD_CUES, closest_sentence, word_cues

READINGS = 3
_CUES_OF_A_READING = 4
"""How well the conclusion's tokens are matched in the other text, and three NLI log-probabilities."""
CUES = READINGS * _CUES_OF_A_READING + len(WORD_CUES)
"""How many features follow the hidden states."""

_CONCLUSION_SIDES = (1, 0, 1)
_STATE_DEPTH = 7 / 8  # the last layers keep little but the NLI label
_MATCH_DEPTH = 1 / 2


def pairs_of(argument: Argument) -> list[Pair]:
    _, premise, conclusion = argument
    return [
        forward_pair(argument),
        (conclusion, premise),
        (closest_sentence(premise, conclusion), conclusion),
    ]


def _summary(states: torch.Tensor, matching: torch.Tensor, encoding: Encoding) -> torch.Tensor:
    """For each text: its mean state, and its tokens' mean cosine to their best match in the other."""
    sides = [[place for place, side in enumerate(encoding.sequence_ids) if side == each] for each in (0, 1)]
    sides = [places or [0] for places in sides]  # an empty text has only the first special token to show
    unit = torch.nn.functional.normalize(matching.float(), dim=1)
    cosines = unit[sides[0]] @ unit[sides[1]].T
    matches = torch.stack([cosines.amax(1).mean(), cosines.amax(0).mean()])
    return torch.cat([torch.stack([states[places].float().mean(0) for places in sides]), matches[:, None]], 1)


class Readings(Frozen):
    """An argument's features are the conclusion's mean state in each reading, and then `CUES` cues."""

    name = "readings"

    def _load(self) -> Any:
        return load_encoder(self.checkpoint, self.architecture.nli)

    def _run(self, batch: dict[str, torch.Tensor], encodings: Sequence[Encoding]) -> Iterator[np.ndarray]:
        result = self.model(**batch, output_hidden_states=True)
        layers = len(result.hidden_states) - 1
        states, matching = (
            result.hidden_states[round(depth * layers)] for depth in (_STATE_DEPTH, _MATCH_DEPTH)
        )
        nli = torch.zeros(len(encodings), 3)
        if self.architecture.nli:
            nli = result.logits.float().log_softmax(1)[:, nli_order(self.model.config)].cpu()
        for row, encoding in enumerate(encodings):
            yield torch.cat(
                [_summary(states[row], matching[row], encoding).cpu(), nli[row].expand(2, 3)], 1
            ).numpy()

    def inputs(self, arguments: Sequence[Argument], cache: Path | None = None) -> list[np.ndarray]:
        pairs = [pairs_of(argument) for argument in arguments]
        found = self.read([pair for three in pairs for pair in three], cache)
        features = []
        for argument, three in zip(arguments, pairs, strict=True):
            sides = np.stack([found[pair][side] for pair, side in zip(three, _CONCLUSION_SIDES, strict=True)])
            states, cues = np.hsplit(sides, [-_CUES_OF_A_READING])
            features.append(
                np.concatenate([states.ravel(), cues.ravel(), word_cues(argument)], dtype=np.float32)
            )
        return features
