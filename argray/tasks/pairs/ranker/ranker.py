"""The link model: it chooses among a parent's sentences, the whole parent and nothing, on NumPy alone."""

import functools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import save

from argray.models.builtins import BUILTINS
from argray.models.weights import load_arrays
from argray.tasks.pairs.data.rows import SCOPES
from argray.tasks.pairs.ranker.judgement import (
    LinkPrediction,
    PlattScaler,
    RankerOutput,
    ReplyPair,
    Shortlist,
    sigmoid,
)
from argray.tasks.pairs.ranker.network import Layout, NumpyOps, forward
from argray.tasks.pairs.ranker.perceptron import Perceptron
from argray.tasks.pairs.ranker.signals import features, names, word_matches
from argray.tasks.pairs.ranker.signals.exchange import NAMES, Exchange, exchanges_of
from argray.tasks.pairs.ranker.signals.meetings import in_batches
from argray.tasks.pairs.ranker.signals.word_matches import Lexicon

BUILTIN = BUILTINS / "pairs/builtin"
SIGNALS = NAMES | {
    "answer": [
        *names.ANSWER,
        *names.RELATED,
        *names.each("most best mean_best", word_matches.NAMES),
        *names.each("scope", [*SCOPES, "main_sentence"]),
    ]
}
"""All that this version of argray makes. A stored model lists those that it reads."""

Arrays = dict[str, np.ndarray]
_UNCORRECTED = PlattScaler()
_VECTOR_SCALE = 10
_LITERAL = 0.4
"""An answer to a parent's main sentence is also one to the whole. This much weight goes to which it is."""


@dataclass(frozen=True)
class Ranker:
    members: list[Arrays]
    """The weights of networks that were trained apart. Their chances are averaged."""
    scaling: Arrays
    """The centre and scale of each table of signals."""
    signals: dict[str, list[str]]
    rarity: np.ndarray
    lexicon: Lexicon
    answer: Perceptron
    """Scores the candidates of a five-way row."""
    reads_vectors: bool = True
    """With another embedder than its own it reads only cosines, as a part of its training did."""
    hit: PlattScaler = _UNCORRECTED
    """From a sentence's share of the chance to the chance that it is a target. There may be several."""
    calibration: PlattScaler = _UNCORRECTED
    """From the chance that a verdict is right, as the networks have it, to the one that is reported."""

    @classmethod
    def load(cls, folder: Path = BUILTIN) -> Self:
        arrays = load_arrays(folder / "ranker.safetensors")
        stated = json.loads((folder / "ranker.json").read_text())
        for table, wanted in stated["signals"].items():
            names.columns(wanted, SIGNALS.get(table, []))

        def under(part: str) -> Arrays:
            return {
                name.partition(".")[2]: each for name, each in arrays.items() if name.startswith(f"{part}.")
            }

        return cls(
            [under(f"network{number}") for number in range(stated["networks"])],
            under("scaling"),
            stated["signals"],
            arrays["rarity"],
            Lexicon(**under("lexicon")),
            Perceptron.stored(arrays, "answer"),
            stated["reads_vectors"],
            PlattScaler(*stated["hit"]),
            PlattScaler(*stated["calibration"]),
        )

    def save(self, folder: Path) -> None:
        parts = {"scaling": self.scaling, "lexicon": self.lexicon._asdict(), "answer": self.answer._asdict()}
        parts |= {f"network{number}": each for number, each in enumerate(self.members)}
        arrays = {f"{part}.{name}": each for part, some in parts.items() for name, each in some.items()}
        arrays = {name: np.ascontiguousarray(each) for name, each in arrays.items()}
        (folder / "ranker.safetensors").write_bytes(save(arrays | {"rarity": self.rarity}))
        stated = {name: getattr(self, name) for name in ("reads_vectors", "hit", "calibration", "signals")}
        (folder / "ranker.json").write_text(
            json.dumps({"networks": len(self.members)} | stated, indent=2) + "\n"
        )

    @functools.cached_property
    def _columns(self) -> dict[str, list[int]]:
        return {table: names.columns(wanted, SIGNALS[table]) for table, wanted in self.signals.items()}

    def inputs(self, exchanges: Sequence[Exchange]) -> list[np.ndarray]:
        """What `forward` takes."""
        tables = []
        for table in NAMES:
            rows = np.concatenate([getattr(each, table).reshape(-1, len(NAMES[table])) for each in exchanges])
            rows = rows if self.signals[table] == NAMES[table] else rows[:, self._columns[table]]
            rows -= self.scaling[f"{table}.centre"]
            rows /= self.scaling[f"{table}.scale"]
            tables.append(rows)
        for name, rows in (("sentence_vector", tables[1]), ("paragraph_vector", tables[2])):
            if self.reads_vectors:
                tables.append(
                    _VECTOR_SCALE * np.concatenate([getattr(each, f"{name}s") for each in exchanges])
                )
            else:
                tables.append(np.zeros((len(rows), len(self.members[0][f"{name}.weight"])), dtype=np.float32))
        return tables

    def judgements(self, exchanges: Sequence[Exchange]) -> Iterator[RankerOutput]:
        inputs, layout = self.inputs(exchanges), Layout(exchanges)
        said = [forward(weights, inputs, layout, NumpyOps()) for weights in self.members]
        _, *logs, central = map(np.array, zip(*said, strict=True))
        chances, mains, scopes = (np.exp(each.clip(min=-30)).mean(0) for each in logs)
        related = np.log(scopes[:, :2].sum(1) / scopes[:, 2])
        scopes = np.hstack([scopes, sigmoid(central).mean(0)])
        cell = row = column = 0
        for each in exchanges:
            height, width = each.cells.shape[:2]
            own, rows = chances[cell : cell + height * width].reshape(height, width), slice(row, row + height)
            yield RankerOutput(
                each.cells, own, related[rows], scopes[rows], mains[column : column + width, 0]
            )
            cell, row, column = cell + height * width, row + height, column + width

    def judge(self, meetings: Iterable[ReplyPair]) -> Iterator[RankerOutput]:
        for batch in in_batches(meetings):
            yield from self.judgements(exchanges_of(batch, self.lexicon))

    def verdict(self, shortlist: Shortlist) -> LinkPrediction:
        """The answer that is most likely right. The main sentence and the whole stand for each other."""
        (one, whole, nothing, central), mains = shortlist.scopes.tolist(), shortlist.mains
        targets = one * self.hit(shortlist.chances)
        right = targets + whole * mains
        best = int(right.argmax())
        chances = [float(right[best]), whole + one * central, nothing]
        literal = [float(targets[best]), whole, nothing]
        choice = max(range(len(SCOPES)), key=lambda n: chances[n] + _LITERAL * literal[n])
        if SCOPES[choice] == "message":
            best = int((mains * (whole + targets)).argmax())
        probability, confidence = self.calibration(np.array([right[best], chances[choice]], float)).tolist()
        return LinkPrediction(shortlist.sentences[best], probability, SCOPES[choice], confidence)

    def answer_signals(self, judgement: RankerOutput, paragraph: int, quoted_S: np.ndarray) -> np.ndarray:
        grid, chances, related, scopes, _ = judgement
        words = grid[..., -len(word_matches.NAMES) :]
        parts = [
            features.answer_features(grid, chances, related, paragraph, quoted_S),
            features.relatedness_features(grid, chances)[paragraph],
            *(words[paragraph, quoted_S].max(0), words[paragraph].max(0), words.max(1).mean(0)),
            scopes[paragraph],
        ]
        return np.concatenate(parts)[self._columns["answer"]]
