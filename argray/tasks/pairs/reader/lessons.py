"""From labelled rows to the passes that the reader is trained on, and their loss."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from argray.corpus.messages import Kind
from argray.corpus.text.sentences import Span
from argray.tasks.pairs.benchmarks.marks import overlaps, reply_paragraph
from argray.tasks.pairs.data.rows import SCOPES, Labelled, Unquoted
from argray.tasks.pairs.data.stances import StanceRow, labelled_stances
from argray.tasks.pairs.linker import Reply, excerpts_of
from argray.tasks.pairs.ranker.fitting.corpus import LinkCorpus
from argray.tasks.pairs.ranker.outputs import logit
from argray.tasks.pairs.reader.passes import PRIOR_WEIGHT, Excerpt, Pass
from argray.tasks.pairs.reader.reader import Reading

_AFTER_A_QUOTE = 0.3
"""A paragraph that followed a quote counts as this much of a label of the scope `sentence`."""
_WEIGHTS = {"target": 1.0, "main": 0.3, "scope": 1.0, "central": 0.3, "stance": 1.3}


class Lesson(NamedTuple):
    """A pass with its labels. Each question has a row for each paragraph, but for `main`, which has one."""

    shown: Pass
    priors: dict[str, np.ndarray]
    """For each question, the logits that the reader's are added to."""
    labels: dict[str, np.ndarray]
    """For each question, the weight on each answer. A row of zeros has no label."""
    is_quoted: bool = False


class Taught(NamedTuple):
    """An excerpt, with the labelled rows of each of its paragraphs."""

    excerpt: Excerpt
    rows: list[list[Labelled]]


def taught(rows: Sequence[Labelled], corpus: LinkCorpus) -> list[Taught]:
    """Return the excerpts that scoring would read for these rows' paragraphs."""
    labelled: dict[tuple[str, str, Kind], dict[Span, list[Labelled]]] = {}
    for row in rows:
        own = labelled.setdefault((row.parent, row.comment, row.parent_kind), {})
        own.setdefault(reply_paragraph(row), []).append(row)
    replies = [Reply(*texts, frozenset(own).__contains__) for texts, own in labelled.items()]
    shown = excerpts_of(replies, corpus.embedded, corpus.documents, corpus.ranker)
    return [
        Taught(excerpt, [own.get(shortlist.paragraph, []) for shortlist in excerpt.shortlists])
        for own, some in zip(labelled.values(), shown, strict=True)
        for excerpt in some
    ]


def _marked(sentences: Sequence[Span], spans: Sequence[Span]) -> np.ndarray:
    """Mark the sentences that overlap the spans, or else the last column, which stands for the unread."""
    marks = [overlaps(sentence, spans) for sentence in sentences]
    return np.array([*marks, bool(spans) and not any(marks)], dtype=float)


def answers(rows: Sequence[Labelled], sentences: Sequence[Span]) -> dict[str, np.ndarray]:
    """Return the labels that some rows give to one paragraph."""
    targets = [span for row in rows for span in row.target_spans]
    unquoted = next((row for row in rows if isinstance(row, Unquoted)), None)
    main = [unquoted.main_span] if unquoted and unquoted.main_span else []
    is_central = any(overlaps(span, main) for span in targets)
    return {
        "target": _marked(sentences, targets),
        "main": _marked(sentences, main),
        "scope": np.eye(3)[SCOPES.index(unquoted.scope)]
        if unquoted
        else np.eye(3)[0] * _AFTER_A_QUOTE * bool(rows),
        "central": np.eye(2)[int(is_central)] * bool(main and targets),
        "stance": labelled_stances(unquoted) if unquoted else np.zeros(3),
    }


def link_lesson(
    excerpt: Excerpt, rows: Sequence[Sequence[Labelled]], leaning: Mapping[str, np.ndarray]
) -> Lesson:
    """`leaning` has the logits of the stances that each forum's own shares account for."""
    some, first = excerpt.shortlists, next(row for own in rows for row in own)
    each = [answers(own, excerpt.sentences) for own in rows]
    labels = {question: np.array([own[question] for own in each]) for question in _WEIGHTS}
    labels["main"] = labels["main"].max(0, keepdims=True)
    priors = {
        "target": np.array([excerpt.logits(one, one.probabilities) for one in some]),
        "main": excerpt.logits(some[0], some[0].mains)[None],
        "scope": PRIOR_WEIGHT * np.log([one.scopes[:3] for one in some]),
        "central": PRIOR_WEIGHT * np.array([[0, logit(one.scopes[3])] for one in some]),
        "stance": leaning.get(source_of(first), np.zeros(3)),
    }
    return Lesson(
        excerpt.as_pass(first.parent, first.comment), priors, labels, not isinstance(first, Unquoted)
    )


def stance_lesson(row: StanceRow, leaning: Mapping[str, np.ndarray]) -> Lesson:
    shown = Pass.towards(row.quotation, (0, len(row.quotation)), row.reply, (0, len(row.reply)))
    priors = {"stance": leaning.get(source_of(row), np.zeros(3))}
    return Lesson(shown, priors, {"stance": labelled_stances(row)[None]})


def source_of(row: Labelled | StanceRow) -> str:
    return f"{row.forum} {isinstance(row, StanceRow)}"


def readings(outputs: Mapping[str, Tensor], lessons: Sequence[Lesson]) -> Iterator[Reading]:
    """Cut the network's outputs into each pass's."""
    heights, widths = zip(*(lesson.shown.priors_PS.shape for lesson in lessons), strict=True)
    sizes = np.multiply(heights, widths).tolist(), widths, heights, heights
    parts = (outputs[name].split(list(its)) for name, its in zip(Reading._fields, sizes, strict=True))
    for height, targets, *others in zip(heights, *parts, strict=True):
        yield Reading(targets.view(height, -1), *others)


def log_probabilities(lesson: Lesson, reading: Reading) -> dict[str, Tensor]:
    """Return the answer to each of the lesson's questions."""
    pad = torch.nn.functional.pad
    own = {
        "target": pad(reading.targets_PS, (0, 1)),
        "main": pad(reading.mains_S[None], (0, 1)),
        "scope": reading.scopes_P4[:, :3],
        "central": pad(reading.scopes_P4[:, 3:], (1, 0)),
        "stance": reading.stances_P3,
    }
    return {
        name: (own[name] + own[name].new_tensor(prior)).log_softmax(1)
        for name, prior in lesson.priors.items()
    }


def distilled(lesson: Lesson, reading: Reading) -> Lesson:
    """Hold the reader to what it said before training, wherever there is no label. Else it would forget."""
    labels = dict(lesson.labels)
    for name, said in log_probabilities(lesson, reading).items():
        if name != "target":
            labels[name] = labels[name] + said.exp().numpy() * (1 - labels[name].sum(1, keepdims=True)).clip(
                0
            )
    return lesson._replace(labels=labels)


def losses(lessons: Sequence[Lesson], outputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return each question's loss and their sum. A paragraph's target may be any of those that are marked."""
    parts = dict.fromkeys(_WEIGHTS, outputs["stances_P3"].new_zeros(()))
    for lesson, reading in zip(lessons, readings(outputs, lessons), strict=True):
        for name, said in log_probabilities(lesson, reading).items():
            label = said.new_tensor(lesson.labels[name])
            if name == "target":
                said, label = said.where(label > 0, -1e4).logsumexp(1), label.amax(1)
            parts[name] = parts[name] - (label * said).sum() / len(lessons)
    return {"loss": torch.stack([_WEIGHTS[name] * part for name, part in parts.items()]).sum()} | parts
