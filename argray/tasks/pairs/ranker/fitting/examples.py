"""From labelled paragraphs to the examples that the ranker's networks are trained on."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from argray.models.graphs import Arrays
from argray.tasks.pairs.data.rows import SCOPES, Labelled, Unquoted
from argray.tasks.pairs.ranker.documents import Documents, holding
from argray.tasks.pairs.ranker.features.exchange import NAMES, ExchangeFeatures, exchanges_of
from argray.tasks.pairs.ranker.features.pair_batch import in_batches
from argray.tasks.pairs.ranker.features.word_matches import Lexicon
from argray.tasks.pairs.ranker.outputs import ReplyPair
from argray.tasks.pairs.ranker.ranker import Ranker

_AT_ONCE = 64


class Example(NamedTuple):
    """An exchange with its labels, for P paragraphs and S sentences. All zeros mean that there is none."""

    exchange: ExchangeFeatures
    targets_PS: np.ndarray
    scopes_P3: np.ndarray
    main_S: np.ndarray
    central_P: np.ndarray
    """Whether the sentence that each paragraph answers is the main one."""
    central_weight_P: np.ndarray
    soft_main_S: np.ndarray
    """What distillation asks of the main claim, where no label gives it."""
    forum: str | None
    weight: float = 1.0
    replayed: bool = False
    """Whether it is drawn by its weight into some epochs, and then weighs 1."""


def _reply_pair(row: Labelled, documents: Documents) -> ReplyPair:
    parent = holding(documents[row.parent], row.target_spans[0][0] if row.target_spans else 0)
    return ReplyPair(parent, holding(documents[row.comment], row.reply_span[0]), row.parent_kind)


def _example(pair: ReplyPair, exchange: ExchangeFeatures, rows: Sequence[Labelled]) -> Example:
    """Make one training example from a comment's features and its labelled paragraphs."""
    height, width = exchange.cells.shape[:2]
    targets = np.zeros((height, width), dtype=bool)
    scopes, main = np.zeros((height, len(SCOPES))), np.zeros(width, dtype=bool)
    for row in rows:
        turn = pair.comment.paragraph_at(row.reply_span[0])
        for span in row.target_spans:
            targets[turn] |= pair.parent.sentences_in(span)
        if isinstance(row, Unquoted):
            scopes[turn, SCOPES.index(row.scope)] = 1
            main |= pair.parent.sentences_in(row.main_span or (0, 0))
    central, is_known = np.asarray((targets & main).any(1)), scopes[:, 0] * main.any()
    return Example(exchange, targets, scopes, main, central, is_known, np.zeros(width), rows[0].forum)


def examples_of(rows: Sequence[Labelled], documents: Documents, lexicon: Lexicon) -> list[Example]:
    """Return one example for each comment."""
    pairs: dict[ReplyPair, list[Labelled]] = {}
    for row in sorted(rows, key=lambda row: row.parent):  # so that a parent's features are reused
        pairs.setdefault(_reply_pair(row, documents), []).append(row)
    exchanges = (exchange for batch in in_batches(pairs) for exchange in exchanges_of(batch, lexicon))
    return list(map(_example, pairs, exchanges, pairs.values()))


def balanced(examples: Sequence[Example]) -> list[Example]:
    """Weigh the examples so that a forum's weight grows only with the cube root of its labels."""
    sizes: Counter[str | None] = Counter()
    for example in examples:
        sizes[example.forum] += max(1, int((example.targets_PS.any(1) | example.scopes_P3.any(1)).sum()))
    scale = sizes.total() / max(1, sum(size ** (1 / 3) for size in sizes.values()))
    return [example._replace(weight=scale / sizes[example.forum] ** (2 / 3)) for example in examples]


def distilled(examples: Sequence[Example], teacher: Ranker) -> list[Example]:
    """Fill in the teacher's probabilities of the scope and the main claim, where there is no label."""
    batches = (examples[start : start + _AT_ONCE] for start in range(0, len(examples), _AT_ONCE))
    outputs = (output for batch in batches for output in teacher.outputs([one.exchange for one in batch]))
    return [
        example._replace(
            scopes_P3=example.scopes_P3 + said.scopes_P4[:, :3] * ~example.scopes_P3.any(1, keepdims=True),
            central_P=np.where(example.central_weight_P, example.central_P, said.scopes_P4[:, 3]),
            central_weight_P=np.ones(len(example.central_P)),
            soft_main_S=said.mains_S * ~example.main_S.any(),
        )
        for example, said in zip(examples, outputs, strict=True)
    ]


def standardising(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and the scale of each column."""
    rows = rows.astype(float)
    return rows.mean(0).astype(np.float32), rows.std(0).clip(min=0.05).astype(np.float32)


def scaling_of(examples: Sequence[Example]) -> Arrays:
    """Return the `Ranker.scaling` that standardises these examples' features."""
    scaling = {}
    for table, names in NAMES.items():
        rows = [getattr(example.exchange, table).reshape(-1, len(names)) for example in examples]
        scaling[f"{table}.centre"], scaling[f"{table}.scale"] = standardising(np.concatenate(rows))
    return scaling
