"""The cascade: the ranker scores every candidate, and a cross-encoder reads what is in doubt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from argray.ace.embed import Embedder
from argray.ace.settings import Selection
from argray.corpus.messages import Kind
from argray.corpus.text.sentences import Span
from argray.inference.encoder import Encoder
from argray.pairs.cross_encoder.inputs import Argument, Pair, compose, sides
from argray.pairs.data.reading import placed
from argray.pairs.data.rows import FiveWay
from argray.pairs.ranker.documents import Documents, Embedded, documents_of, embed_texts, read_documents
from argray.pairs.ranker.ranker import Ranker, answer_rows, sigmoid, softmax
from argray.pairs.settings import ReadingSettings

SHORTLIST = 4


class Reply(NamedTuple):
    parent: str
    comment: str
    parent_kind: Kind
    wanted: Callable[[Span], bool] = lambda paragraph: True
    """Which paragraphs need a link. The others are still read, as context."""


@dataclass(frozen=True)
class Shortlist:
    """The sentences of the parent that one paragraph most likely answers, best first."""

    paragraph: Span
    opening: Span
    """The paragraph's first sentence."""
    sentences: list[Span]
    chances: np.ndarray
    """Each sentence's, if the paragraph answers any."""
    related: float
    """The chance that it answers any."""

    @property
    def chance(self) -> float:
        return float(self.chances[0]) * self.related

    def contenders(self, doubt: float) -> int:
        """How many sentences fall short of the best one's chance by less than this share of it."""
        return int(np.count_nonzero(self.chances > (1 - doubt) * self.chances[0]))

    def arguments(self, reply: Reply) -> list[tuple[Argument, Argument]]:
        return [
            (Argument(reply.parent, each), Argument(reply.comment, self.opening)) for each in self.sentences
        ]

    def reread(self, scores: np.ndarray) -> "Shortlist":
        """`scores` are those of the first sentences, and move their share of the chance about among them."""
        read, unread = np.split(self.chances, [len(scores)])
        chances = np.concatenate([softmax(np.log(read) + scores) * read.sum(), unread])
        order = np.argsort(-chances, kind="stable")
        return replace(self, sentences=[self.sentences[n] for n in order], chances=chances[order])


def shortlists(reply: Reply, documents: Documents, ranker: Ranker) -> list[Shortlist]:
    """One for each wanted paragraph; none if the parent has no text."""
    best: dict[Span, Shortlist] = {}
    for comment in documents[reply.comment]:
        wanted = [(turn, span) for turn, span in enumerate(comment.paragraphs) if reply.wanted(span)]
        for parent in documents[reply.parent] if wanted else ():
            _, chances, related = ranker.judge(parent, comment, reply.parent_kind)
            for turn, span in wanted:
                top = np.argsort(-chances[turn], kind="stable")[:SHORTLIST]
                opening, sentences = (
                    comment.sentences[comment.firsts[turn]],
                    [parent.sentences[n] for n in top],
                )
                found = Shortlist(span, opening, sentences, chances[turn, top], float(sigmoid(related[turn])))
                if span not in best or found.chance > best[span].chance:
                    best[span] = found
    return list(best.values())


def five_way_arguments(row: FiveWay) -> list[tuple[Argument, Argument]]:
    quotation = Argument(*placed(row.quotation, row.quotation_context))
    return [(quotation, Argument(*placed(each.reply, each.context))) for each in row.candidates]


@dataclass(frozen=True)
class Reader:
    """A trained cross-encoder."""

    encoder: Encoder
    settings: ReadingSettings
    weight: float
    """Of its logit, beside the ranker's."""


@dataclass(frozen=True)
class Linker:
    embedder: Embedder
    ranker: Ranker
    reader: Reader | None = None
    doubt: float = 0.0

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
        embedded = {text: embedded[text] for text in texts} if embedded else embed_texts(texts, self.embedder)
        documents = documents_of(embedded, self.ranker.rarity)
        found = [shortlists(reply, documents, self.ranker) for reply in replies]
        asked = {
            (number, turn): each.arguments(replies[number])[:count]
            for number, some in enumerate(found)
            for turn, each in enumerate(some)
            if (count := each.contenders(self.doubt)) > 1
        }
        if self.reader and asked:
            logits = self.reader.encoder(self.pairs([pair for some in asked.values() for pair in some]))[:, 0]
            ends = np.cumsum([len(some) for some in asked.values()])
            for (number, turn), scores in zip(asked, np.split(logits, ends[:-1]), strict=True):
                found[number][turn] = found[number][turn].reread(self.reader.weight * scores)
        return found

    def probability(self, shortlist: Shortlist) -> float:
        """That the best sentence is the one answered."""
        return float(self.ranker.calibration(np.array(shortlist.chance)))

    def source(self, shortlist: Shortlist) -> str:
        return "model" if self.probability(shortlist) >= self.ranker.calibration.threshold else "none"

    def rank(self, row: FiveWay) -> np.ndarray:
        """A score for each candidate; the highest most likely answers the quotation."""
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
        return scores + [self.ranker.networks["answer"](each) for each in features]
