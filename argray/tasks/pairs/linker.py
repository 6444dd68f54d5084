"""The cascade: the ranker scores every candidate, and a cross-encoder reads the likeliest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from typing import Any, NamedTuple

import numpy as np

from argray.ace.embed import Embedder
from argray.ace.settings import Selection
from argray.corpus.messages import Kind
from argray.corpus.text.characters import with_one_pseudonym
from argray.corpus.text.sentences import Span, paragraph_spans
from argray.models.encoder import Encoder
from argray.tasks.pairs.cross_encoder.inputs import ArgumentSpan, Pair, compose, sides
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
from argray.tasks.pairs.ranker.narrowing import Narrower
from argray.tasks.pairs.ranker.outputs import ReplyPair, Shortlist
from argray.tasks.pairs.ranker.ranker import Ranker
from argray.tasks.pairs.reader.cascade import Cascade
from argray.tasks.pairs.reader.passes import Excerpt, excerpts
from argray.tasks.pairs.reader.reader import Blend, Reader
from argray.tasks.pairs.settings import ReadingSettings

_UNFITTED = Blend()


class Reply(NamedTuple):
    parent: str
    comment: str
    parent_kind: Kind
    wanted: Callable[[Span], bool] = lambda paragraph: True
    """Which paragraphs need a link. The others are still read, as context."""

    def with_one_pseudonym(self) -> "Reply":
        """Spell all pseudonyms in both texts alike, so that their digits cannot sway a model."""
        return self._replace(parent=with_one_pseudonym(self.parent), comment=with_one_pseudonym(self.comment))

    def arguments(self, shortlist: Shortlist, count: int) -> list[tuple[ArgumentSpan, ArgumentSpan]]:
        """Pair each of the shortlist's first sentences with the reply, for the cross-encoder."""
        reply = ArgumentSpan(self.comment, shortlist.opening)
        return [(ArgumentSpan(self.parent, sentence), reply) for sentence in shortlist.sentences[:count]]


def _reply_pairs(
    replies: Sequence[Reply], documents: Documents, narrower: Narrower
) -> Iterator[tuple[int, list[tuple[int, Span]], ReplyPair]]:
    """Yield each reply's number, its wanted paragraphs and the pair of documents that holds them."""
    for number, reply in enumerate(replies):
        for parent, comment in narrower.pairs(documents[reply.parent], documents[reply.comment]):
            if wanted := [(turn, span) for turn, span in enumerate(comment.paragraphs) if reply.wanted(span)]:
                yield number, wanted, ReplyPair(parent, comment, reply.parent_kind)


def shortlists(replies: Sequence[Reply], documents: Documents, ranker: Ranker) -> list[list[Shortlist]]:
    """Rank the parent's sentences for each wanted paragraph of each reply. An empty parent gives none."""
    best: list[dict[Span, Shortlist]] = [{} for _ in replies]
    asked, again = tee(_reply_pairs(replies, documents, Narrower(ranker.idf)))
    outputs = ranker.score(pair for *_, pair in again)
    for (number, wanted, (parent, comment, *_)), (_, probabilities, _, scopes, mains) in zip(
        asked, outputs, strict=True
    ):
        for turn, span in wanted:
            order = np.argsort(-probabilities[turn], kind="stable")
            sentences = [parent.sentences[n] for n in order.tolist()]
            opening = comment.sentences[comment.firsts[turn]]
            found = Shortlist(
                span, opening, sentences, probabilities[turn, order], mains[order], scopes[turn]
            )
            if span not in best[number] or found.probability > best[number][span].probability:
                best[number][span] = found
    return [list(by_span.values()) for by_span in best]


def excerpts_of(
    replies: Sequence[Reply], embedded: Mapping[str, Embedded], documents: Documents, ranker: Ranker
) -> list[list[Excerpt]]:
    """Return what the reader is shown of each reply. A paragraph's pass is the same whichever are wanted."""
    asked = [reply for reply in replies if any(map(reply.wanted, paragraph_spans(reply.comment)))]
    found = dict(
        zip(asked, shortlists([Reply(*reply[:3]) for reply in asked], documents, ranker), strict=True)
    )
    return [
        list(excerpts(found.get(reply, ()), embedded[reply.parent], embedded[reply.comment], reply.wanted))
        for reply in replies
    ]


def answer_rows(rows: Sequence[FiveWay], documents: Documents, ranker: Ranker) -> list[np.ndarray]:
    """Return each row's features, from which the `answer` network scores its candidates."""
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
        (number, place): ranker.answer_features(output, paragraph, quoted)
        for questions, output in zip(asked.values(), ranker.score(asked), strict=True)
        for number, place, paragraph, quoted in questions
    }
    return [
        np.array([found[number, n] for n in range(len(row.candidates))]) for number, row in enumerate(rows)
    ]


def five_way_arguments(row: FiveWay) -> list[tuple[ArgumentSpan, ArgumentSpan]]:
    """Pair the row's quotation with each of its candidate replies."""
    quotation = ArgumentSpan(*placed(row.quotation, row.quotation_context))
    return [
        (quotation, ArgumentSpan(*placed(candidate.reply, candidate.context))) for candidate in row.candidates
    ]


def _five_way_with_one_pseudonym(row: FiveWay) -> FiveWay:
    """Spell all pseudonyms in the row alike, so that their digits cannot sway a model."""

    def alike(part: Any, *fields: str) -> Any:
        return part.model_copy(update={name: with_one_pseudonym(getattr(part, name)) for name in fields})

    candidates = tuple(alike(candidate, "reply", "context") for candidate in row.candidates)
    return alike(row, "quotation", "quotation_context").model_copy(update={"candidates": candidates})


@dataclass(frozen=True)
class Reranker:
    """A cross-encoder of the paper's kind, which reads one sentence with one reply."""

    encoder: Encoder
    settings: ReadingSettings
    weight: float
    """How much its logit counts when it is added to the ranker's."""


@dataclass(frozen=True)
class Linker:
    embedder: Embedder
    ranker: Ranker
    reranker: Reranker | None = None
    doubt: float = 0.0
    """The reranker reads the sentences that fall short of the best one by less than this share."""
    finds_pasted: bool = True
    """Whether a paragraph that is pasted from the parent counts as a quote."""
    reader: Reader | None = None
    blend: Blend = _UNFITTED
    cascade: Cascade | None = None
    """With none, the reader reads every pass."""

    def pairs(
        self, arguments: Sequence[tuple[ArgumentSpan, ArgumentSpan]], selection: Selection | None = None
    ) -> list[Pair]:
        """Compose the cross-encoder's input for each pair of arguments."""
        assert self.reranker is not None
        settings = self.reranker.settings
        if selection and settings.selection != "none":
            settings = settings.model_copy(update={"selection": selection})
        side = sides([argument for pair in arguments for argument in pair], self.embedder, settings)
        return [compose(side[quotation], side[reply], settings) for quotation, reply in arguments]

    def _read(
        self, reader: Reader, replies: Sequence[Reply], embedded: Mapping[str, Embedded], documents: Documents
    ) -> list[list[Shortlist]]:
        """Return the shortlists of the wanted paragraphs, once the reader has read what it is worth."""
        shown = excerpts_of(replies, embedded, documents, self.ranker)
        asked = [(reply[:3], excerpt) for reply, some in zip(replies, shown, strict=True) for excerpt in some]
        passes = [excerpt.as_pass(*texts[:2]) for texts, excerpt in asked]
        found: list[Any] = [None] * len(asked)
        if self.cascade:
            sized = [(*one, its.size) for one, its in zip(asked, passes, strict=True)]
            found = self.cascade.settled(sized, embedded, self.ranker)
        unsettled = [number for number, some in enumerate(found) if some is None]
        for number, reading in zip(unsettled, reader([passes[number] for number in unsettled]), strict=True):
            excerpt = asked[number][1]
            found[number] = [self.blend(one, excerpt, reading, n) for n, one in enumerate(excerpt.shortlists)]
        in_order = iter(found)
        return [
            [one for its in islice(in_order, len(some)) for one in its if reply.wanted(one.paragraph)]
            for reply, some in zip(replies, shown, strict=True)
        ]

    def link(
        self, replies: Sequence[Reply], embedded: Mapping[str, Embedded] | None = None
    ) -> list[list[Shortlist]]:
        """Return the shortlists of each reply's paragraphs. `embedded` saves embedding the texts again."""
        texts = [text for reply in replies for text in (reply.parent, reply.comment)]
        embedded = embedded or embed_texts(texts, self.embedder)
        alike = {with_one_pseudonym(text): embedded[text] for text in texts}
        documents = documents_of(alike, self.ranker.idf)
        replies = [reply.with_one_pseudonym() for reply in replies]
        if self.reader:
            return self._read(self.reader, replies, alike, documents)
        found = shortlists(replies, documents, self.ranker)
        asked = {
            (number, turn): replies[number].arguments(shortlist, count)
            for number, some in enumerate(found)
            for turn, shortlist in enumerate(some)
            if self.reranker and (count := shortlist.contenders(self.doubt)) > 1
        }
        if self.reranker and asked:
            inputs = self.pairs([pair for some in asked.values() for pair in some])
            logits = self.reranker.encoder(inputs)[:, 0]
            ends = np.cumsum([len(some) for some in asked.values()])
            for (number, turn), scores in zip(asked, np.split(logits, ends[:-1]), strict=True):
                found[number][turn] = found[number][turn].reread(self.reranker.weight * scores)
        return found

    def rank(self, row: FiveWay) -> np.ndarray:
        """Score each candidate. The highest most likely answers the quotation."""
        row = _five_way_with_one_pseudonym(row)
        arguments, scores = five_way_arguments(row), np.zeros(len(row.candidates))
        if self.reranker:
            logits = self.reranker.encoder(self.pairs(arguments, row.selection))[:, 0]
            if not self.reranker.settings.ranker:
                return logits
            scores += self.reranker.weight * logits
        texts = [argument.context for pair in arguments for argument in pair]
        (features,) = answer_rows([row], read_documents(texts, self.embedder, self.ranker.idf), self.ranker)
        # Row by row: a matrix product may round equal rows differently, which would break a tie.
        return scores + [self.ranker.answer(candidate) for candidate in features]
