"""Running a trained reader, and joining what it says to what the ranker said."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from argray.models.builtins import BUILTINS
from argray.models.encoder import Encoder
from argray.models.graphs import Arrays, run_graph
from argray.models.settings import InferenceSettings
from argray.models.tokens import LONGEST_INPUT, Pieces
from argray.models.weights import load_arrays
from argray.tasks.pairs.ranker.outputs import Shortlist, logit, softmax
from argray.tasks.pairs.reader.passes import PRIOR_WEIGHT, Excerpt, Pass

BUILTIN = BUILTINS / "pairs/builtin"
GRAPH = Path(__file__).with_name("head.onnx")
HEAD_FILE = "head.safetensors"
_AT_ONCE = 512


class Reading(NamedTuple):
    """The logits that the reader gives for a pass. A sentence that it has not read has 0."""

    targets_PS: Any
    mains_S: Any
    scopes_P4: Any
    """Those of `SCOPES`, and last that the sentence answered is the main one."""
    stances_P3: Any


def head_inputs(one: Pass, vectors: Any) -> dict[str, Any]:
    """Name what the head reads, given the vectors of the pass's first token and of its pieces."""
    cut = 1 + len(one.pieces[0])
    return {
        "first": vectors[:1],
        "sentences": vectors[1:cut],
        "paragraphs": vectors[cut:],
        "priors": one.priors_PS.astype(np.float32),
        "is_whole": np.array([one.is_whole], dtype=np.float32),
    }


class Reader:
    """`folder` holds the head, beside a whole checkpoint or one that names its base. They open when used."""

    def __init__(self, folder: Path, runtime: InferenceSettings, max_tokens: int = LONGEST_INPUT) -> None:
        self.folder, self.runtime, self.max_tokens = folder, runtime, max_tokens

    @functools.cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.folder, "tokens", self.runtime, self.max_tokens)

    @functools.cached_property
    def head(self) -> Arrays:
        return load_arrays(self.folder / HEAD_FILE)

    def __call__(self, passes: Sequence[Pass]) -> list[Reading]:
        """Read each pass. Those of like size are run together, which fills the batches."""
        places: dict[Pieces, list[int]] = {}
        for number in sorted(range(len(passes)), key=lambda number: passes[number].size):
            places.setdefault(passes[number].pieces, []).append(number)
        distinct, said = list(places), {}
        for start in range(0, len(distinct), _AT_ONCE):
            some = distinct[start : start + _AT_ONCE]
            for pieces, vectors in zip(some, self.encoder.pieces(some), strict=True):
                for number in places[pieces]:
                    said[number] = Reading(*run_graph(GRAPH, self.head, head_inputs(passes[number], vectors)))
        return [said[number] for number in range(len(passes))]


class Blend(NamedTuple):
    """For each question, the weights of the ranker's logits and of the reader's. Dev data fits them."""

    target: Sequence[float] = (PRIOR_WEIGHT, 1.0)
    main: Sequence[float] = (PRIOR_WEIGHT, 1.0)
    scope: Sequence[float] = (PRIOR_WEIGHT, 1.0)
    central: Sequence[float] = (PRIOR_WEIGHT, 1.0)

    @staticmethod
    def logits(shortlist: Shortlist, excerpt: Excerpt, reading: Reading, row: int) -> list[np.ndarray]:
        """Return for each question the ranker's logits above the reader's, for the paragraph in `row`."""
        places = excerpt.places(shortlist)
        return [
            np.array([np.log(shortlist.probabilities), np.append(reading.targets_PS[row], 0)[places]]),
            np.array([np.log(shortlist.mains), np.append(reading.mains_S, 0)[places]]),
            np.array([np.log(shortlist.scopes[:3]), reading.scopes_P4[row, :3]]),
            np.array([[0, logit(shortlist.scopes[3])], [0, reading.scopes_P4[row, 3]]]),
        ]

    def __call__(self, shortlist: Shortlist, excerpt: Excerpt, reading: Reading, row: int) -> Shortlist:
        """Return the shortlist as the two models judge it together, with the reader's stance."""
        both = zip(self, self.logits(shortlist, excerpt, reading, row), strict=True)
        targets, mains, scopes, central = (softmax(np.array(weights) @ logits) for weights, logits in both)
        order = np.argsort(-targets, kind="stable")
        return replace(
            shortlist,
            sentences=[shortlist.sentences[n] for n in order.tolist()],
            probabilities=targets[order],
            mains=mains[order],
            scopes=np.append(scopes, central[1]),
            stance=tuple(reading.stances_P3[row].tolist()),
        )
