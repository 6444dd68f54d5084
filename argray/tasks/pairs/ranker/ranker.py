"""The link ranker, which chooses among a parent's sentences, the whole parent and nothing."""

import functools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit

from argray.models.builtins import BUILTINS
from argray.models.graphs import Arrays, run_graph
from argray.models.weights import load_arrays, save_arrays
from argray.tasks.pairs.data.rows import SCOPES
from argray.tasks.pairs.ranker.features import grids, names, word_matches
from argray.tasks.pairs.ranker.features.exchange import NAMES, ExchangeFeatures, exchanges_of
from argray.tasks.pairs.ranker.features.pair_batch import in_batches
from argray.tasks.pairs.ranker.features.word_matches import Lexicon
from argray.tasks.pairs.ranker.layout import CellLayout
from argray.tasks.pairs.ranker.outputs import (
    LinkPrediction,
    PlattScaler,
    RankerOutput,
    ReplyPair,
    Shortlist,
)
from argray.tasks.pairs.ranker.perceptron import Perceptron

BUILTIN = BUILTINS / "pairs/builtin"
FEATURES = NAMES | {
    "answer": [
        *names.ANSWER,
        *names.RELATED,
        *names.prefixed("most best mean_best", word_matches.NAMES),
        *names.prefixed("scope", [*SCOPES, "main_sentence"]),
    ]
}
"""All that this version of argray makes. A stored model lists those that it reads."""

GRAPH = Path(__file__).with_name("network.onnx")
_UNCORRECTED = PlattScaler()
_VECTOR_SCALE = 10
_LITERAL = 0.4
"""An answer to a parent's main sentence is also one to the whole. This much weight goes to which it is."""


def _under(part: str, arrays: Arrays) -> Arrays:
    """Return the arrays whose names start with `part.`, without that prefix."""
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{part}.")}


@dataclass(frozen=True)
class Ranker:
    members: list[Arrays]
    """The weights of each network. Their probabilities are averaged."""
    scaling: Arrays
    """The centre and scale of each table of features."""
    features: dict[str, list[str]]
    idf: np.ndarray
    lexicon: Lexicon
    answer: Perceptron
    """The network that scores the candidates of a five-way row."""
    reads_vectors: bool = True
    """With another embedder than its own it reads only cosines, as a part of its training did."""
    hit: PlattScaler = _UNCORRECTED
    """This maps a sentence's share to the probability that it is a target, of which there may be several."""
    calibration: PlattScaler = _UNCORRECTED
    """This maps the networks' probability that a link is right to the one that is reported."""

    @classmethod
    def load(cls, folder: Path = BUILTIN) -> Self:
        arrays = load_arrays(folder / "ranker.safetensors")
        stated = json.loads((folder / "ranker.json").read_text())
        for table, wanted in stated["signals"].items():
            names.columns(wanted, FEATURES.get(table, []))

        return cls(
            [_under(f"network{number}", arrays) for number in range(stated["networks"])],
            _under("scaling", arrays),
            stated["signals"],
            arrays["rarity"],
            Lexicon(**_under("lexicon", arrays)),
            Perceptron.stored(arrays, "answer"),
            stated["reads_vectors"],
            PlattScaler(*stated["hit"]),
            PlattScaler(*stated["calibration"]),
        )

    def with_weights(self, arrays: Arrays) -> Self:
        """Return the ranker with any of its networks that `arrays` has, under the names in its file."""
        members = [_under(f"network{number}", arrays) or own for number, own in enumerate(self.members)]
        return replace(self, members=members, answer=self.answer._replace(**_under("answer", arrays)))

    def save(self, folder: Path) -> None:
        parts = {"scaling": self.scaling, "lexicon": self.lexicon._asdict(), "answer": self.answer._asdict()}
        parts |= {f"network{number}": member for number, member in enumerate(self.members)}
        arrays = {f"{part}.{name}": array for part, some in parts.items() for name, array in some.items()}
        save_arrays(folder / "ranker.safetensors", arrays | {"rarity": self.idf})
        stated = {name: getattr(self, name) for name in ("reads_vectors", "hit", "calibration")}
        stated["signals"] = self.features
        (folder / "ranker.json").write_text(
            json.dumps({"networks": len(self.members)} | stated, indent=2) + "\n"
        )

    @functools.cached_property
    def _columns(self) -> dict[str, list[int]]:
        """Return where the features that this ranker reads are among those that are computed."""
        return {table: names.columns(wanted, FEATURES[table]) for table, wanted in self.features.items()}

    @property
    def width(self) -> int:
        """The width of the sentence vectors that the networks were built for."""
        return len(self.members[0]["sentence_vector.weight"])

    def inputs(self, exchanges: Sequence[ExchangeFeatures]) -> Arrays:
        """Return what a network reads: the standardised features, the vectors and their layout."""
        inputs = CellLayout.of(exchanges)._asdict()
        for table, made in NAMES.items():
            rows = np.concatenate([getattr(exchange, table).reshape(-1, len(made)) for exchange in exchanges])
            rows = rows if self.features[table] == made else rows[:, self._columns[table]]
            rows -= self.scaling[f"{table}.centre"]
            rows /= self.scaling[f"{table}.scale"]
            inputs[table] = rows
        for side, width in (("sentence", self.width), ("paragraph", 2 * self.width)):
            name = f"{side}_vectors"
            if self.reads_vectors:
                inputs[name] = _VECTOR_SCALE * np.concatenate([getattr(one, name) for one in exchanges])
            else:
                inputs[name] = np.zeros((len(inputs[f"{side}s"]), width), dtype=np.float32)
        return inputs

    def outputs(self, exchanges: Sequence[ExchangeFeatures]) -> Iterator[RankerOutput]:
        """Run the ensemble's networks on each reply pair's features, and average their probabilities."""
        inputs = self.inputs(exchanges)
        said = [run_graph(GRAPH, weights, inputs) for weights in self.members]
        _, *logs, central = map(np.array, zip(*said, strict=True))
        probabilities, mains, scopes = (np.exp(log.clip(min=-30)).mean(0) for log in logs)
        related = np.log(scopes[:, :2].sum(1) / scopes[:, 2])
        scopes = np.hstack([scopes, expit(central).mean(0)])
        cell = row = column = 0
        for exchange in exchanges:
            height, width = exchange.cells.shape[:2]
            own, rows = (
                probabilities[cell : cell + height * width].reshape(height, width),
                slice(row, row + height),
            )
            yield RankerOutput(
                exchange.cells, own, related[rows], scopes[rows], mains[column : column + width, 0]
            )
            cell, row, column = cell + height * width, row + height, column + width

    def score(self, pairs: Iterable[ReplyPair]) -> Iterator[RankerOutput]:
        for batch in in_batches(pairs):
            yield from self.outputs(exchanges_of(batch, self.lexicon))

    def predict(self, shortlist: Shortlist) -> LinkPrediction:
        """Return the answer most likely to be right. The main sentence and the whole count alike."""
        (one, whole, nothing, central), mains = shortlist.scopes.tolist(), shortlist.mains
        targets = one * self.hit(shortlist.probabilities)
        right = targets + whole * mains
        best = int(right.argmax())
        probabilities = [float(right[best]), whole + one * central, nothing]
        literal = [float(targets[best]), whole, nothing]
        choice = max(range(len(SCOPES)), key=lambda n: probabilities[n] + _LITERAL * literal[n])
        if SCOPES[choice] == "message":
            best = int((mains * (whole + targets)).argmax())
        probability, confidence = self.calibration(
            np.array([right[best], probabilities[choice]], float)
        ).tolist()
        return LinkPrediction(
            shortlist.sentences[best], probability, SCOPES[choice], confidence, shortlist.stance
        )

    def answer_features(self, output: RankerOutput, paragraph: int, quoted_S: np.ndarray) -> np.ndarray:
        """Return the features of whether a reply's paragraph answers the parent's quoted sentences."""
        grid, probabilities, related, scopes, _ = output
        words = grid[..., -len(word_matches.NAMES) :]
        parts = [
            grids.answer_features(grid, probabilities, related, paragraph, quoted_S),
            grids.relatedness_features(grid, probabilities)[paragraph],
            *(words[paragraph, quoted_S].max(0), words[paragraph].max(0), words.max(1).mean(0)),
            scopes[paragraph],
        ]
        return np.concatenate(parts)[self._columns["answer"]]
