"""The ranker: small networks over the cheap signals. It runs on NumPy alone."""

import functools
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save

from argray.corpus.messages import Kind
from argray.pairs.data.reading import placed
from argray.pairs.data.rows import FiveWay
from argray.pairs.ranker import features, names
from argray.pairs.ranker.documents import Document, Documents, holding

BUILTIN = Path(__file__).with_name("builtin")
SIGNALS = {
    "similar": names.SIMILARITIES,
    "first": names.PAIR,
    "second": names.PAIR + names.JOINT,
    "related": names.RELATED,
    "answer": names.ANSWER,
}
"""What each network reads, in the order of fitting. The first release's models list none, and read these."""


class Network(NamedTuple):
    """One hidden layer beside a linear path, on standardised features."""

    centre: np.ndarray
    scale: np.ndarray
    linear: np.ndarray
    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    bias: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        rows = (values.reshape(-1, values.shape[-1]) - self.centre) / self.scale
        scores = rows @ self.linear + np.maximum(rows @ self.inner + self.inner_bias, 0) @ self.outer
        return (scores + self.bias).reshape(values.shape[:-1])


def softmax(scores: np.ndarray) -> np.ndarray:
    """Over the last axis, and never quite 0, so that its logarithm is finite."""
    weights = np.exp(np.maximum(scores - scores.max(-1, keepdims=True), -30))
    return weights / weights.sum(-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


@dataclass(frozen=True)
class Calibration:
    """From a link's raw chance to the probability that it is right."""

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.0
    """A link of lower probability answers nothing in particular."""

    @staticmethod
    def logit(chance: np.ndarray) -> np.ndarray:
        chance = np.clip(chance, 1e-6, 1 - 1e-3)
        return np.log(chance / (1 - chance))

    def __call__(self, chance: np.ndarray) -> np.ndarray:
        return sigmoid(self.slope * self.logit(chance) + self.intercept)


class Judgement(NamedTuple):
    """One comment against one parent."""

    grid_PSF: np.ndarray
    chances_PS: np.ndarray
    """Which sentence each paragraph answers, if it answers any."""
    related_P: np.ndarray
    """The logit that it answers any."""


@dataclass(frozen=True)
class Ranker:
    networks: dict[str, Network]
    rarity: np.ndarray
    post_trust: float = 1.0
    """Position and surface cues travel badly to posts, so there they are mixed with plain similarity."""
    calibration: Calibration = Calibration()

    def second_pass_features(self, grid_PSF: np.ndarray, parent: Document) -> np.ndarray:
        joint = features.joint_features(softmax(self.networks["first"](grid_PSF)), parent)
        return np.concatenate([grid_PSF, joint], axis=2)

    def chances(self, grid_PSF: np.ndarray, parent: Document, kind: Kind) -> np.ndarray:
        if len(parent.sentences) == 1:
            return np.ones(grid_PSF.shape[:2], dtype=np.float32)
        scores = self.networks["second"](self.second_pass_features(grid_PSF, parent))
        if kind == "post":
            similar = self.networks["similar"](grid_PSF[..., : features.SIMILARITIES])
            scores = self.post_trust * scores + (1 - self.post_trust) * similar
        return softmax(scores)

    def judge(self, parent: Document, comment: Document, kind: Kind) -> Judgement:
        grid = features.pair_features(parent, comment, kind)
        chances = self.chances(grid, parent, kind)
        return Judgement(
            grid, chances, self.networks["related"](features.relatedness_features(grid, chances))
        )

    def save(self, folder: Path) -> None:
        arrays = {
            f"{name}.{part}": each
            for name, net in self.networks.items()
            for part, each in net._asdict().items()
        }
        (folder / "ranker.safetensors").write_bytes(save(arrays | {"rarity": self.rarity}))
        numbers = {"post_trust": self.post_trust, "calibration": asdict(self.calibration), "signals": SIGNALS}
        (folder / "ranker.json").write_text(json.dumps(numbers, indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path = BUILTIN) -> Self:
        arrays, numbers = (
            load_file(folder / "ranker.safetensors"),
            json.loads((folder / "ranker.json").read_text()),
        )
        for name, wanted in numbers.get("signals", {}).items():
            names.columns(wanted, SIGNALS[name])
        networks = {
            name: Network(*(arrays[f"{name}.{part}"] for part in Network._fields)) for name in SIGNALS
        }
        return cls(networks, arrays["rarity"], numbers["post_trust"], Calibration(**numbers["calibration"]))


def answer_rows(rows: Sequence[FiveWay], documents: Documents, ranker: Ranker) -> Iterator[np.ndarray]:
    """For each row, the features from which the `answer` network scores its candidates."""
    judge = functools.lru_cache(maxsize=256)(ranker.judge)
    for row in rows:
        context, quoted = placed(row.quotation, row.quotation_context)
        parent = holding(documents[context], quoted[0])
        found = []
        for candidate in row.candidates:
            context, (start, _) = placed(candidate.reply, candidate.context)
            comment = holding(documents[context], start)
            judgement = judge(parent, comment, row.parent_kind)
            found.append(
                features.answer_features(*judgement, comment.paragraph_at(start), parent.sentences_in(quoted))
            )
        yield np.array(found)
