"""The ranker's cheap signals, for every paragraph of a comment against every sentence of its parent.

Shapes are named by letters: P paragraphs of the comment, S sentences of the parent, F features.
These are the first release's signals, and are frozen. `names.py` names them.
"""

import numpy as np

from argray.corpus.messages import Kind
from argray.pairs.ranker.documents import Document
from argray.pairs.ranker.signals import cues, names
from argray.pairs.ranker.signals.lexical import shared_columns

SIMILARITIES = len(names.SIMILARITIES)
"""The first features are embedding and lexical similarity alone, of sentences and their surroundings."""
EVIDENCE = len(names.EVIDENCE)
"""The first features say how well the texts match. The rest are of position and surface."""


def stack(parts: list[np.ndarray], paragraphs: int, sentences: int) -> np.ndarray:
    """Arrays that broadcast to (some features, P, S), as one of (P, S, F)."""
    grid = np.empty((sum(len(part) for part in parts), paragraphs, sentences), dtype=np.float32)
    start = 0
    for part in parts:
        grid[start : start + len(part)] = part
        start += len(part)
    return grid.transpose(1, 2, 0)


def _moved(values: np.ndarray, step: int, axis: int) -> np.ndarray:
    """Each place gets its neighbour's value (the one before for `step` 1), or 0 at the edge."""
    moved = np.zeros_like(values)
    source, target = values.swapaxes(axis, 0), moved.swapaxes(axis, 0)
    if step > 0:
        target[1:] = source[:-1]
    else:
        target[:-1] = source[1:]
    return moved


def evidence(parent: Document, comment: Document) -> list[np.ndarray]:
    shared = [shared_columns(*bags) for bags in zip(comment.bags, parent.bags, strict=True)]
    products = np.array(
        [comment.vectors @ parent.vectors.T, *(ours @ theirs.T for ours, theirs, _ in shared)]
    )
    cosines = comment.passages @ products @ parent.passages.swapaxes(1, 2)
    cosines[1:] = np.sqrt(cosines[1:])  # lexical cosines crowd near zero

    ours, theirs = len(comment.sentences), len(parent.sentences)
    best_sentence = np.maximum.reduceat(cosines[:, :ours], comment.firsts, axis=1)
    replies = np.concatenate([cosines[:, comment.firsts], cosines[:, ours:-1], best_sentence])
    to_sentence, to_paragraph = replies[..., :theirs], replies[..., theirs + parent.paragraph_of]
    # The embedding and the lexical view, of the reply's first sentence and of its paragraph.
    brief = np.concatenate([to_sentence[[0, 4]], (to_sentence[[1, 5]] + to_sentence[[2, 6]]) / 2])
    whole, both = brief[1::2], cosines[:3, None, -1]

    # A term that only one sentence of the parent holds points at that sentence.
    pointing = []
    for in_comment, in_parent, rarity in shared[:2]:
        held, used = in_parent > 0, np.add.reduceat(in_comment, comment.firsts) > 0
        weights = (held * (rarity / held.sum(0) / np.sqrt(used.sum(0)))).T
        pointing += [(in_comment[comment.firsts] > 0) @ weights, used @ weights]
    return [
        to_sentence,
        to_paragraph,
        _moved(brief, 1, 2),
        _moved(brief, -1, 2),
        np.log1p(np.array(pointing)),
        brief - brief.max(2, keepdims=True),
        brief - brief.max(1, keepdims=True),
        _moved(whole, 1, 1),
        _moved(whole, -1, 1),
        both[..., :theirs],
        both[..., -1:],
        replies[[0, 4, 5, 6], :, -1:],
    ]


def _places(spans: list[tuple[int, int]]) -> np.ndarray:
    """How far through the document each span starts."""
    starts = np.array([start for start, _ in spans]) - spans[0][0]
    return starts / (spans[-1][1] - spans[0][0])


def position_and_surface(parent: Document, comment: Document, kind: Kind) -> list[np.ndarray]:
    theirs, ours = len(parent.paragraphs), len(comment.paragraphs)
    sentence, turn, of = np.arange(len(parent.sentences)), np.arange(ours), parent.paragraph_of
    sizes, within = np.bincount(of)[of], sentence - parent.firsts[of]
    there, here = _places(parent.sentences), _places(comment.paragraphs)
    gaps = np.array([there - here[:, None], (of + 0.5) / theirs - (turn[:, None] + 0.5) / ours])
    of_sentence = [there, sentence == 0, sentence == sentence[-1], of == 0, of == theirs - 1]
    of_sentence += [within == 0, within == sizes - 1, (within + 0.5) / sizes, np.log(sizes)]
    lengths = np.log([end - start for start, end in comment.paragraphs])
    of_paragraph = [here, turn == 0, turn == ours - 1, lengths]
    echoes = [
        comment.openings[:, some] @ parent.classes[:, some].T for some in (cues.AUXILIARIES, cues.PRONOUNS)
    ]
    persons = [cues.FIRST_PERSON, cues.SECOND_PERSON]
    echoes.append(comment.openings[:, persons] @ parent.classes[:, persons[::-1]].T)
    overall = [kind == "post", np.log(len(sentence)), np.log(theirs), np.log(ours)]
    return [
        gaps,
        np.abs(gaps),
        np.array([of == turn[:, None], theirs - of == ours - turn[:, None], *echoes]),
        np.array(overall)[:, None, None],
        np.array(of_sentence)[:, None],
        parent.surface.T[:, None],
        _moved(parent.surface[:, :3], -1, 0).T[:, None],
        parent.classes.T[:, None],
        np.array(of_paragraph)[..., None],
        comment.surface[comment.firsts].T[..., None],
    ]


def pair_features(parent: Document, comment: Document, kind: Kind) -> np.ndarray:
    """(P, S, F)."""
    parts = evidence(parent, comment) + position_and_surface(parent, comment, kind)
    return stack(parts, len(comment.paragraphs), len(parent.sentences))


def _in_order(first_PS: np.ndarray) -> np.ndarray:
    """Where each paragraph should point, given those before it, if replies follow the parent's order."""
    paragraphs, sentences = first_PS.shape
    jump = np.arange(sentences) - np.arange(sentences)[:, None]
    stride = max(1.0, 1.5 * sentences / paragraphs)
    step = np.where(jump > 0, np.exp(-jump / stride) / stride, 0) + 0.15 * (jump == 0) + 0.1 / sentences
    expected = np.full(first_PS.shape, 1 / sentences)
    for turn in range(1, paragraphs):
        belief = (expected[turn - 1] * first_PS[turn - 1]) @ step
        expected[turn] = belief / belief.sum()
    return np.log(expected * sentences)


def joint_features(first_PS: np.ndarray, parent: Document) -> np.ndarray:
    """(P, S, F): what the comment's other paragraphs seem to answer, from first-pass probabilities."""
    by_paragraph = np.add.reduceat(first_PS, parent.firsts, axis=1)[:, parent.paragraph_of]
    own = np.array([first_PS, by_paragraph, first_PS.cumsum(1) - first_PS])
    before = own[:2].cumsum(1) - own[:2]
    after = own[:2].sum(1, keepdims=True) - own[:2] - before
    orders = np.array([_in_order(first_PS), _in_order(first_PS[::-1, ::-1])[::-1, ::-1]])
    parts = [
        np.log(own[:2]),
        orders,
        _moved(own, 1, 1),
        _moved(own, -1, 1),
        np.log1p(before),
        np.log1p(after),
    ]
    return stack(parts, *first_PS.shape)


def relatedness_features(grid_PSF: np.ndarray, chances_PS: np.ndarray) -> np.ndarray:
    """(P, F): whether a paragraph answers this parent at all, from its own matches and the comment's."""
    paragraphs, sentences = chances_PS.shape
    matches = grid_PSF[..., :EVIDENCE]
    expected, best = (chances_PS[:, None] @ matches)[:, 0], matches.max(1)
    sizes = np.log([sentences, paragraphs])
    overall = np.concatenate([best.mean(0), best[:, :12].max(0), sizes, [abs(sizes[0] - sizes[1])]])
    peak = np.log(chances_PS.max(1, keepdims=True) * sentences)
    return np.hstack([expected, best[:, :12], peak, overall[None].repeat(paragraphs, 0)], dtype=np.float32)


def answer_features(
    grid_PSF: np.ndarray, chances_PS: np.ndarray, related_P: np.ndarray, paragraph: int, quoted_S: np.ndarray
) -> np.ndarray:
    """(F,): whether one paragraph answers one given passage. `related_P` holds logits."""
    mass = chances_PS[:, quoted_S].sum(1)
    own, sentences = chances_PS[paragraph, quoted_S], chances_PS.shape[1]
    chances = [mass[paragraph], own.max(), own[0], mass[paragraph] / mass.sum(), mass[paragraph] / mass.max()]
    chances += [own.max() / chances_PS[paragraph].max(), mass.sum(), sentences, len(mass)]
    related = [related_P[paragraph], related_P.mean(), -np.logaddexp(0, -related_P.mean())]
    matches = grid_PSF[paragraph, quoted_S, :EVIDENCE].max(0)
    return np.concatenate([np.log(chances), related, matches], dtype=np.float32)
