"""Classifying the stance of a pair model's links."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from argray.ace.embed import Embedder
from argray.corpus.text.characters import with_one_pseudonym
from argray.tasks.pairs.data.rows import STANCES
from argray.tasks.pairs.light.model import Light
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.light.vectors import embedded_vectors, looked_up_vectors
from argray.tasks.pairs.linker import Linker
from argray.tasks.pairs.ranker.documents import Embedded
from argray.tasks.pairs.ranker.outputs import softmax
from argray.tasks.pairs.reader.reader import Reader

COLUMNS = pa.schema({"stance": pa.string(), "p_agree": pa.float64(), "p_disagree": pa.float64()})


def reader_logits(reader: Reader, questions: Sequence[Question]) -> np.ndarray:
    return np.array(
        [reading.stances_P3[-1] for reading in reader([question.shown for question in questions])]
    )


class Calibration(NamedTuple):
    """The weight of each network's logits, and the bias, that give calibrated probabilities."""

    light: float = 1.0
    reader: float = 0.0
    bias: Sequence[float] = (0.0, 0.0, 0.0)

    def __call__(self, light: np.ndarray, reader: np.ndarray | float = 0.0) -> np.ndarray:
        return softmax(self.light * light + self.reader * reader + np.array(self.bias))


def columns_of(probabilities: np.ndarray) -> dict[str, Any]:
    """Turn the three stances' probabilities into the columns `stance`, `p_agree` and `p_disagree`."""
    stance, (agree, disagree, _) = STANCES[int(probabilities.argmax())], probabilities.tolist()
    return {"stance": stance, "p_agree": agree, "p_disagree": disagree}


@dataclass
class StanceClassifier:
    linker: Linker
    light: Light
    calibration: Calibration
    embedder: Embedder | None = None
    """A trained model has an embedder of its own. The built-in one has only the pair model's."""
    read: Callable[[Sequence[Question]], np.ndarray] | None = None
    """This gives a cross-encoder's logits, if the model has one."""
    shares_pass: bool = False
    """Whether that is the pair model's reader, so that a link comes with its logits."""

    @functools.cached_property
    def shares_vectors(self) -> bool:
        """Whether the stance model can reuse the sentence vectors of the pair model's embedder."""
        return self.light.understands(self.linker.embedder)

    def _vectors(self, questions: Sequence[Question], embedded: Mapping[str, Embedded]) -> np.ndarray | None:
        """Return the questions' sentence vectors, if the light model understands the embedder."""
        if embedded and self.shares_vectors:
            return looked_up_vectors(questions, embedded, self.light.width)
        if self.embedder or self.shares_vectors:
            return embedded_vectors(questions, self.embedder or self.linker.embedder, self.light.width)
        return None

    def _read(self, questions: Sequence[Question], given: Sequence[Sequence[float] | None]) -> np.ndarray:
        """Return the cross-encoder's logits. It is asked only where none are given."""
        logits = np.array([its or (0.0, 0.0, 0.0) for its in given])
        if self.read and (unread := [number for number, its in enumerate(given) if not its]):
            logits[unread] = self.read([questions[number] for number in unread])
        return logits

    def logits(
        self,
        questions: Sequence[Question],
        embedded: Mapping[str, Embedded] | None = None,
        given: Sequence[Sequence[float] | None] = (),
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the light model's logits and the cross-encoder's. The pair model may give its own."""
        alike = functools.cache(with_one_pseudonym)
        questions = [
            asked._replace(parent=alike(asked.parent), comment=alike(asked.comment)) for asked in questions
        ]
        embedded = {alike(text): vectors for text, vectors in (embedded or {}).items()}
        light = list(self.light.logits(questions, functools.partial(self._vectors, embedded=embedded)))
        read = self._read(questions, given if given and self.shares_pass else [None] * len(questions))
        return np.array(light, float).reshape(-1, 3), read.reshape(-1, 3)

    def __call__(self, questions: Sequence[Question]) -> np.ndarray:
        """Return each question's probabilities of `STANCES`."""
        return self.calibration(*self.logits(questions))

    def of_links(
        self,
        links: Sequence[Mapping[str, Any]],
        texts: Sequence[tuple[str, str, Any]],
        embedded: Mapping[str, Embedded],
    ) -> Iterator[dict[str, Any]]:
        """Yield the stance columns of each link. `texts` has its parent, comment and parent's kind."""
        questions = [
            Question(
                parent,
                (link["parent_start"], link["parent_end"]),
                comment,
                (link["reply_start"], link["reply_end"]),
                kind,
            )
            for link, (parent, comment, kind) in zip(links, texts, strict=True)
        ]
        logits = self.logits(questions, embedded, [link.get("stance_logits") for link in links])
        for link, probabilities in zip(links, self.calibration(*logits), strict=True):
            if link["scope"] == "none":  # it takes no side, unless the link is wrong
                sure = max(link["confidence"], 0.5)
                probabilities = (1 - sure) * probabilities + (0, 0, sure)
            yield columns_of(probabilities)
