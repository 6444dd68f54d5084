"""The cascade: the ranker scores every candidate, and a cross-encoder reads what is in doubt."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import Any, NamedTuple

import numpy as np

from argray.ace.embed import Embedder
from argray.ace.settings import Selection
from argray.corpus.messages import Kind
from argray.corpus.text.characters import with_one_pseudonym
from argray.corpus.text.sentences import Span
from argray.models.encoder import Encoder
from argray.tasks.pairs.cross_encoder.inputs import Argument, Pair, compose, sides
from argray.tasks.pairs.data.reading import placed
from argray.tasks.pairs.data.rows import FiveWay
from argray.tasks.pairs.ranker.documents import (
    Documents,
    Embedded,
    documents_of,
    embed_texts,
    holding,
    read_documents,
)
from argray.tasks.pairs.ranker.judgement import ReplyPair, Shortlist
from argray.tasks.pairs.ranker.narrowing import Narrower
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.settings import ReadingSettings


class Reply(NamedTuple):
    parent: str
    comment: str
    parent_kind: Kind
    wanted: Callable[[Span], bool] = lambda paragraph: True
    """Which paragraphs need a link. The others are still read, as context."""

    def with_one_pseudonym(self) -> "Reply":
        return self._replace(parent=with_one_pseudonym(self.parent), comment=with_one_pseudonym(self.comment))

    def arguments(self, shortlist: Shortlist, count: int) -> list[tuple[Argument, Argument]]:
        """The shortlist's first sentences, each with the reply, for the cross-encoder."""
        reply = Argument(self.comment, shortlist.opening)
        return [(Argument(self.parent, each), reply) for each in shortlist.sentences[:count]]


def _meetings(
    replies: Sequence[Reply], documents: Documents, narrower: Narrower
) -> Iterator[tuple[int, list[tuple[int, Span]], ReplyPair]]:
    """Each meeting that has a wanted paragraph, after its reply's number and those paragraphs."""
    for number, reply in enumerate(replies):
        for parent, comment in narrower.pairs(documents[reply.parent], documents[reply.comment]):
            if wanted := [(turn, span) for turn, span in enumerate(comment.paragraphs) if reply.wanted(span)]:
                yield number, wanted, ReplyPair(parent, comment, reply.parent_kind)


def shortlists(replies: Sequence[Reply], documents: Documents, ranker: Ranker) -> list[list[Shortlist]]:
    """For each reply, one for each wanted paragraph; none if the parent has no text."""
    best: list[dict[Span, Shortlist]] = [{} for _ in replies]
    asked, again = tee(_meetings(replies, documents, Narrower(ranker.rarity)))
    judgements = ranker.judge(meeting for *_, meeting in again)
    for (number, wanted, (parent, comment, *_)), (_, chances, _, scopes, mains) in zip(
        asked, judgements, strict=True
    ):
        for turn, span in wanted:
            order = np.argsort(-chances[turn], kind="stable")
            sentences = [parent.sentences[n] for n in order.tolist()]
            opening = comment.sentences[comment.firsts[turn]]
            found = Shortlist(span, opening, sentences, chances[turn, order], mains[order], scopes[turn])
            if span not in best[number] or found.chance > best[number][span].chance:
                best[number][span] = found
    return [list(each.values()) for each in best]


def answer_rows(rows: Sequence[FiveWay], documents: Documents, ranker: Ranker) -> list[np.ndarray]:
    """For each row, the signals from which the `answer` network scores its candidates."""
    asked: dict[ReplyPair, list[tuple[int, int, int, np.ndarray]]] = {}
    for number, row in enumerate(rows):
        context, quoted = placed(row.quotation, row.quotation_context)
        parent = holding(documents[context], quoted[0])
        for place, candidate in enumerate(row.candidates):
            context, (start, _) = placed(candidate.reply, candidate.context)
            comment = holding(documents[context], start)
            question = number, place, comment.paragraph_at(start), parent.sentences_in(quoted)
            asked.setdefault(ReplyPair(parent, comment, row.parent_kind), []).append(question)
    found = {
        (number, place): ranker.answer_signals(judgement, paragraph, quoted)
        for questions, judgement in zip(asked.values(), ranker.judge(asked), strict=True)
        for number, place, paragraph, quoted in questions
    }
    return [
        np.array([found[number, n] for n in range(len(row.candidates))]) for number, row in enumerate(rows)
    ]


def five_way_arguments(row: FiveWay) -> list[tuple[Argument, Argument]]:
    quotation = Argument(*placed(row.quotation, row.quotation_context))
    return [(quotation, Argument(*placed(each.reply, each.context))) for each in row.candidates]


def _five_way_with_one_pseudonym(row: FiveWay) -> FiveWay:
    def alike(part: Any, *fields: str) -> Any:
        return part.model_copy(update={name: with_one_pseudonym(getattr(part, name)) for name in fields})

    candidates = tuple(alike(candidate, "reply", "context") for candidate in row.candidates)
    return alike(row, "quotation", "quotation_context").model_copy(update={"candidates": candidates})


@dataclass(frozen=True)
class Reranker:
    """A trained cross-encoder."""

    encoder: Encoder
    settings: ReadingSettings
    weight: float
    """Of its logit, beside the ranker's."""


@dataclass(frozen=True)
class Linker:
    embedder: Embedder
    ranker: Ranker
    reader: Reranker | None = None
    doubt: float = 0.0
    """How close a call must be for the reader to look again, as in `LinkSettings`."""
    finds_pasted: bool = True
    """Whether a paragraph that is pasted from the parent counts as a quote."""

    def pairs(
        self, arguments: Sequence[tuple[Argument, Argument]], selection: Selection | None = None
    ) -> list[Pair]:
        """What the cross-encoder is shown."""
        assert self.reader is not None
        settings = self.reader.settings
        if selection and settings.selection != "none":
            settings = settings.model_copy(update={"selection": selection})
        side = sides([each for pair in arguments for each in pair], self.embedder, settings)
        return [compose(side[quotation], side[reply], settings) for quotation, reply in arguments]

    def link(
        self, replies: Sequence[Reply], embedded: Mapping[str, Embedded] | None = None
    ) -> list[list[Shortlist]]:
        """For each reply, its paragraphs' shortlists. `embedded` has the texts, if they are read already."""
        texts = [text for reply in replies for text in (reply.parent, reply.comment)]
        embedded = embedded or embed_texts(texts, self.embedder)
        documents = documents_of(
            {with_one_pseudonym(text): embedded[text] for text in texts}, self.ranker.rarity
        )
        replies = [reply.with_one_pseudonym() for reply in replies]
        found = shortlists(replies, documents, self.ranker)
        asked = {
            (number, turn): replies[number].arguments(each, count)
            for number, some in enumerate(found)
            for turn, each in enumerate(some)
            if self.reader and (count := each.contenders(self.doubt)) > 1
        }
        if self.reader and asked:
            logits = self.reader.encoder(self.pairs([pair for some in asked.values() for pair in some]))[:, 0]
            ends = np.cumsum([len(some) for some in asked.values()])
            for (number, turn), scores in zip(asked, np.split(logits, ends[:-1]), strict=True):
                found[number][turn] = found[number][turn].reread(self.reader.weight * scores)
        return found

    def rank(self, row: FiveWay) -> np.ndarray:
        """A score for each candidate; the highest most likely answers the quotation."""
        row = _five_way_with_one_pseudonym(row)
        arguments, scores = five_way_arguments(row), np.zeros(len(row.candidates))
        if self.reader:
            logits = self.reader.encoder(self.pairs(arguments, row.selection))[:, 0]
            if not self.reader.settings.ranker:
                return logits
            scores += self.reader.weight * logits
        texts = [each.context for pair in arguments for each in pair]
        (features,) = answer_rows(
            [row], read_documents(texts, self.embedder, self.ranker.rarity), self.ranker
        )
        # Row by row: a matrix product may round equal rows differently, which would break a tie.
        return scores + [self.ranker.answer(each) for each in features]
