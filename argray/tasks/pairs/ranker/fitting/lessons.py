"""From labelled paragraphs to what the link model's network is taught."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from argray.tasks.pairs.data.rows import SCOPES, Labelled, Unquoted
from argray.tasks.pairs.ranker.documents import Documents, holding
from argray.tasks.pairs.ranker.fitting.fit_network import Lesson
from argray.tasks.pairs.ranker.judgement import ReplyPair
from argray.tasks.pairs.ranker.signals.exchange import exchanges_of
from argray.tasks.pairs.ranker.signals.meetings import in_batches
from argray.tasks.pairs.ranker.signals.word_matches import Lexicon


def _meeting(row: Labelled, documents: Documents) -> ReplyPair:
    parent = holding(documents[row.parent], row.target_spans[0][0] if row.target_spans else 0)
    return ReplyPair(parent, holding(documents[row.comment], row.reply_span[0]), row.parent_kind)


def lessons_of(rows: Sequence[Labelled], documents: Documents, lexicon: Lexicon) -> list[Lesson]:
    """One for each comment."""
    met: dict[ReplyPair, list[Labelled]] = {}
    for row in sorted(rows, key=lambda row: row.parent):  # so that a parent's signals are reused
        met.setdefault(_meeting(row, documents), []).append(row)
    exchanges, lessons = (each for batch in in_batches(met) for each in exchanges_of(batch, lexicon)), []
    for (meeting, some), exchange in zip(met.items(), exchanges, strict=True):
        height, width = exchange.cells.shape[:2]
        targets = np.zeros((height, width), dtype=bool)
        scopes, main = np.zeros((height, len(SCOPES))), np.zeros(width, dtype=bool)
        for row in some:
            turn = meeting.comment.paragraph_at(row.reply_span[0])
            for span in row.target_spans:
                targets[turn] |= meeting.parent.sentences_in(span)
            if isinstance(row, Unquoted):
                scopes[turn, SCOPES.index(row.scope)] = 1
                main |= meeting.parent.sentences_in(row.main_span or (0, 0))
        lessons.append(Lesson(exchange, targets, scopes, main, some[0].forum))
    return lessons


def balanced(lessons: Sequence[Lesson]) -> list[Lesson]:
    """A forum's weight grows only with the cube root of its labels, so that none rules."""
    sizes: Counter[str | None] = Counter()
    for each in lessons:
        sizes[each.forum] += max(1, int((each.targets_PS.any(1) | each.scopes_P3.any(1)).sum()))
    scale = sizes.total() / max(1, sum(size ** (1 / 3) for size in sizes.values()))
    return [each._replace(weight=scale / sizes[each.forum] ** (2 / 3)) for each in lessons]
