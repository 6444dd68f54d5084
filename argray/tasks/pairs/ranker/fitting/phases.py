"""The ranker's phases of training: quoted links first, then unquoted ones, and last five-way rows."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from argray.models.layers import with_arrays
from argray.tasks.pairs.cross_encoder.losses import listwise
from argray.tasks.pairs.data.rows import FiveWay
from argray.tasks.pairs.ranker.fitting.corpus import LinkCorpus
from argray.tasks.pairs.ranker.fitting.ensemble import RankerEnsemble
from argray.tasks.pairs.ranker.fitting.examples import (
    Example,
    balanced,
    distilled,
    examples_of,
    standardising,
)
from argray.tasks.pairs.ranker.network import PerceptronNetwork
from argray.tasks.pairs.ranker.perceptron import Perceptron
from argray.tasks.pairs.settings import TrainPairsConfig
from argray.training.parallel import in_shares
from argray.training.task import Outputs, Phase, Prepared, Weights

AnyExample = TypeVar("AnyExample")

_VECTOR_DECAY, _WARMUP_STEPS = 8.0, 10
_REPLAYED = 0.4
"""An epoch of unquoted links has this many quoted ones for each, so that those are not forgotten."""
_FIVE_WAY_ROWS_A_FORUM = 2500


class Schedule(NamedTuple):
    epochs: int
    learning_rate: float
    batch_size: int
    weight_decay: float = 0.05
    distils: bool = False
    """Whether the ranker is held to its earlier answers wherever there is no label."""


class _RankerPhase(Phase[TrainPairsConfig, AnyExample]):
    """The command's own epochs, rate and batch size are the cross-encoder's, so these phases have theirs."""

    decays_to_start = True
    from_nothing: ClassVar[Schedule]
    adapting: ClassVar[Schedule]

    def __init__(self, config: TrainPairsConfig, schedule: Schedule | None = None) -> None:
        self.is_adapting = config.start != "nothing"
        self.schedule = schedule or (self.adapting if self.is_adapting else self.from_nothing)
        plain = {"accumulation": 1, "warmup": 0, "precision": "fp32"}
        super().__init__(config.model_copy(update=self.schedule._asdict() | plain))

    def networks(self, model: nn.Module) -> list[nn.Module]:
        """Return no network, so that no gradient is clipped."""
        return []


class QuotedPhase(_RankerPhase[Example]):
    name = "Quoted links"
    from_nothing, adapting = Schedule(6, 4e-3, 64), Schedule(4, 3e-4, 32, distils=True)

    def labelled(self, corpus: LinkCorpus) -> list[Example]:
        """Return the training examples of the quoted links, balanced between forums."""
        return balanced(examples_of(corpus.train.quoted, corpus.documents, corpus.ranker.lexicon))

    def examples(self, prepared: Prepared[Any], weights: Weights) -> Prepared[Example]:
        corpus = prepared.shared.after(weights)
        examples = self.labelled(corpus)
        return Prepared(distilled(examples, corpus.ranker) if self.schedule.distils else examples, [], corpus)

    def build(self, prepared: Prepared[Example]) -> RankerEnsemble:
        return RankerEnsemble(prepared.shared.ranker)

    def cost(self, example: Example) -> float:
        """Return the example's relative work: its paragraphs times its parent's sentences."""
        return example.targets_PS.size

    def rate_factor(self, step: int, steps: int) -> float:
        """Return the share of the peak learning rate at a step. The warm-up has a fixed length."""
        return min((step + 1) / _WARMUP_STEPS, 1 - step / steps)

    def parameter_groups(self, model: RankerEnsemble) -> list[dict[str, Any]]:
        named = dict(model.named_parameters())
        wide = [named.pop(name) for name in list(named) if name.endswith("vector.weight")]
        return [{"params": list(named.values())}, {"params": wide, "weight_decay": _VECTOR_DECAY}]

    def loss(self, model: RankerEnsemble, outputs: Outputs, examples: Sequence[Example]) -> dict[str, Tensor]:
        weights = outputs["losses"].new_tensor([1 if one.replayed else one.weight for one in examples])
        return {"loss": (weights @ outputs["losses"]).sum() / self.config.batch_size}


class UnquotedPhase(QuotedPhase):
    """Some quoted links are replayed, each as half a label of the scope `sentence`."""

    name = "Unquoted links"
    from_nothing, adapting = Schedule(5, 2e-3, 32), Schedule(6, 5e-4, 16, distils=True)

    def labelled(self, corpus: LinkCorpus) -> list[Example]:
        """Return the training examples of the unquoted links, and the quoted ones to replay."""
        own = balanced(examples_of(corpus.train.unquoted, corpus.documents, corpus.ranker.lexicon))
        return own + [
            example._replace(replayed=True, scopes_P3=np.outer(example.targets_PS.any(1), [0.5, 0, 0]))
            for example in (super().labelled(corpus) if own else ())
        ]

    def batches(self, examples: Sequence[Example], random: np.random.Generator) -> list[list[int]]:
        """Batch one epoch's unquoted examples together with a random draw of replayed quoted ones."""
        chosen = [number for number, example in enumerate(examples) if not example.replayed]
        weights = np.array([example.weight * example.replayed for example in examples])
        if count := min(len(examples) - len(chosen), int(_REPLAYED * len(chosen))):
            chosen += random.choice(len(examples), count, p=weights / weights.sum()).tolist()
        batches = super().batches([examples[number] for number in chosen], random)
        return [[chosen[place] for place in batch] for batch in batches]


class Candidates(NamedTuple):
    """A five-way row as the perceptron reads it."""

    features: np.ndarray
    answer: int


class _FiveWayModel(nn.Module):
    def __init__(self, start: Perceptron) -> None:
        super().__init__()
        self.answer = with_arrays(PerceptronNetwork(len(start.centre)), start._asdict())

    def forward(self, examples: Sequence[Candidates]) -> Outputs:
        features = np.concatenate([example.features for example in examples], dtype=np.float32)
        return {"score": self.answer({"features": torch.from_numpy(features).to(self.answer.bias.device)})}


class FiveWayPhase(_RankerPhase[Candidates]):
    name = "Five-way rows"
    from_nothing, adapting = Schedule(10, 3e-3, 64, 0.1), Schedule(10, 3e-4, 64, 0.1)

    def _sample(self, rows: Sequence[FiveWay]) -> list[FiveWay]:
        """Return a bounded number of each forum's rows, in their order."""
        taken, kept = Counter[str | None](), []
        for number in random.Random(self.config.seed).sample(range(len(rows)), len(rows)):
            taken[forum := rows[number].forum] += 1
            if taken[forum] <= _FIVE_WAY_ROWS_A_FORUM:
                kept.append(number)
        return [rows[number] for number in sorted(kept)]

    def examples(self, prepared: Prepared[Any], weights: Weights) -> Prepared[Candidates]:
        corpus = prepared.shared.after(weights)
        rows = self._sample(corpus.train.five_way)
        features = in_shares(corpus.five_way_features, rows)
        return Prepared(list(map(Candidates, features, (row.answer for row in rows))), [], corpus)

    def build(self, prepared: Prepared[Candidates]) -> nn.Module:
        start = prepared.shared.ranker.answer
        if not self.is_adapting:
            centre, scale = standardising(np.concatenate([example.features for example in prepared.train]))
            start = start._replace(centre=centre, scale=scale)
        return _FiveWayModel(start)

    def loss(self, model: nn.Module, outputs: Outputs, examples: Sequence[Candidates]) -> dict[str, Tensor]:
        sizes = [len(example.features) for example in examples]
        right = np.concatenate([np.arange(len(features)) == answer for features, answer in examples])
        return {
            "loss": listwise(outputs["score"], torch.from_numpy(right).to(outputs["score"].device), sizes)
        }


def ranker_phases(config: TrainPairsConfig) -> list[Phase[Any, Any]]:
    return [QuotedPhase(config), UnquotedPhase(config), FiveWayPhase(config)]
