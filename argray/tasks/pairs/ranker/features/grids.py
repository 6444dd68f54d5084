"""The ranker's cheap features, for every paragraph of a comment against every sentence of its parent.

Shapes are named by letters: P paragraphs of the comment, S sentences of the parent, F features.
These are the first release's features, and are frozen. `names.py` names them.
"""

from collections.abc import Iterator

import numpy as np

from argray.corpus.text.sentences import Span
from argray.tasks.pairs.ranker.documents import Document
from argray.tasks.pairs.ranker.features import cues, names
from argray.tasks.pairs.ranker.features.evidence import evidence
from argray.tasks.pairs.ranker.features.pair_batch import PairBatch, neighbour, starts_of

SIMILARITIES = len(names.SIMILARITIES)
"""The first features are embedding and lexical similarity alone, of sentences and their surroundings."""
EVIDENCE = len(names.EVIDENCE)
"""The first features say how well the texts match. The rest are of position and surface."""


def _moved(values: np.ndarray, step: int, axis: int) -> np.ndarray:
    """Shift the values by `step` along an axis, and fill the edge with 0."""
    moved = np.zeros_like(values)
    source, target = values.swapaxes(axis, 0), moved.swapaxes(axis, 0)
    if step > 0:
        target[1:] = source[:-1]
    else:
        target[:-1] = source[1:]
    return moved


def table(parts: list[np.ndarray]) -> np.ndarray:
    """Return a table with a column for each feature, from parts that hold one or several."""
    return np.ascontiguousarray(np.vstack(parts, dtype=np.float32).T)


def _places(spans: list[Span], documents: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return how far through its document each span starts, and how long it is."""
    (starts, ends), firsts = np.array(spans).T, starts_of(sizes)
    first, last = starts[firsts][documents], ends[firsts + sizes - 1][documents]
    return (starts - first) / (last - first), ends - starts


def position_and_surface(at: PairBatch) -> tuple[list[np.ndarray], ...]:
    """Return the features of each cell, of each sentence of a parent, and of each paragraph of a comment."""
    parents, comments, row, column = at.parents, at.comments, at.row, at.column
    spans = [span for document in parents.documents for span in document.sentences]
    there, _ = _places(spans, parents.of_sentence, parents.sizes)
    spans = [span for document in comments.documents for span in document.paragraphs]
    here, lengths = _places(spans, comments.of_paragraph, comments.heights)
    of, theirs = parents.turn[parents.paragraph_of], parents.heights[parents.of_sentence]
    turn, ours = comments.turn, comments.heights[comments.of_paragraph]

    gaps = np.array([there[column] - here[row], ((of + 0.5) / theirs)[column] - ((turn + 0.5) / ours)[row]])
    same_turn = [of[column] == turn[row], (theirs - of)[column] == (ours - turn)[row]]
    openings, classes = comments.openings[row], parents.classes[column]
    echoes = [np.vecdot(openings[:, some], classes[:, some]) for some in (cues.AUXILIARIES, cues.PRONOUNS)]
    persons = [cues.FIRST_PERSON, cues.SECOND_PERSON]
    echoes.append(np.vecdot(openings[:, persons], classes[:, persons[::-1]]))

    overall = np.array([at.is_post, np.log(parents.sizes), np.log(parents.heights)])
    sizes = parents.paragraph_sizes[parents.paragraph_of]
    within = np.arange(len(sizes)) - parents.firsts[parents.paragraph_of]
    is_last = parents.place == parents.sizes[parents.of_sentence] - 1
    of_sentences = [
        overall[:, parents.of_sentence],
        *(there, parents.place == 0, is_last, of == 0, of == theirs - 1),
        *(within == 0, within == sizes - 1, (within + 0.5) / sizes, np.log(sizes)),
        parents.surface.T,
        neighbour(parents.surface.T[:3], 1, ~is_last),
        parents.classes.T,
    ]
    of_paragraphs = [
        *(overall[:, at.parent_of[comments.of_paragraph]], np.log(ours)),
        *(here, turn == 0, turn == ours - 1, np.log(lengths)),
        comments.surface[comments.firsts].T,
    ]
    return [gaps, np.abs(gaps), *same_turn, *echoes], of_sentences, of_paragraphs


def pair_features(at: PairBatch) -> Iterator[np.ndarray]:
    """Return for each reply pair the features of every paragraph against every parent sentence."""
    paired, *alone = position_and_surface(at)
    sentences, paragraphs = map(table, alone)
    sentences, paragraphs = sentences[at.column], paragraphs[at.row]
    cells = np.hstack([table(evidence(at) + paired), paragraphs[:, :4], sentences[:, 3:], paragraphs[:, 4:]])
    for own, _, rows in at.places():
        yield cells[own].reshape(rows.stop - rows.start, -1, len(names.PAIR))


def _in_order(first_PS: np.ndarray) -> np.ndarray:
    """Return where each paragraph should point, given those before, if replies keep the parent's order."""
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
    """Return features of what the comment's other paragraphs seem to answer, from the first pass."""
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
    return np.concatenate(parts, dtype=np.float32).transpose(1, 2, 0)


def relatedness_features(grid_PSF: np.ndarray, probabilities_PS: np.ndarray) -> np.ndarray:
    """Return for each paragraph the features of whether it answers this parent at all."""
    paragraphs, sentences = probabilities_PS.shape
    matches = grid_PSF[..., :EVIDENCE]
    expected, best = (probabilities_PS[:, None] @ matches)[:, 0], matches.max(1)
    sizes = np.log([sentences, paragraphs])
    overall = np.concatenate([best.mean(0), best[:, :12].max(0), sizes, [abs(sizes[0] - sizes[1])]])
    peak = np.log(probabilities_PS.max(1, keepdims=True) * sentences)
    return np.hstack([expected, best[:, :12], peak, overall[None].repeat(paragraphs, 0)], dtype=np.float32)


def answer_features(
    grid_PSF: np.ndarray,
    probabilities_PS: np.ndarray,
    related_P: np.ndarray,
    paragraph: int,
    quoted_S: np.ndarray,
) -> np.ndarray:
    """Return the features of whether one paragraph answers a given passage. `related_P` holds logits."""
    mass = probabilities_PS[:, quoted_S].sum(1)
    own, sentences = probabilities_PS[paragraph, quoted_S], probabilities_PS.shape[1]
    probabilities = [
        mass[paragraph],
        own.max(),
        own[0],
        mass[paragraph] / mass.sum(),
        mass[paragraph] / mass.max(),
    ]
    probabilities += [own.max() / probabilities_PS[paragraph].max(), mass.sum(), sentences, len(mass)]
    related = [related_P[paragraph], related_P.mean(), -np.logaddexp(0, -related_P.mean())]
    matches = grid_PSF[paragraph, quoted_S, :EVIDENCE].max(0)
    return np.concatenate([np.log(probabilities), related, matches], dtype=np.float32)
