"""What `argray.load` returns for a pair model or a stance model."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from argray.corpus.text.python_values import Texts, text_rows
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.linker import Linker, Reply
from argray.tasks.pairs.predictor import PairPredictor
from argray.tasks.pairs.ranker.documents import embed_texts
from argray.tasks.stance.classifier import COLUMNS, StanceClassifier, columns_of


class StancePredictor(PairPredictor[StanceClassifier]):
    """Links with their stance. Texts are read as they are: plain, with paragraphs apart by a blank line."""

    _columns = pa.schema([*PairPredictor._columns, *COLUMNS])

    @property
    def _linker(self) -> Linker:
        return self._opened.linker

    def _rows(self, replies: Sequence[Reply]) -> Iterator[tuple[int, dict[str, Any]]]:
        embedded = embed_texts(
            (text for reply in replies for text in (reply.parent, reply.comment)), self._linker.embedder
        )
        found = list(self._links(replies, embedded))
        texts = [replies[number][:3] for number, _ in found]
        stances = self._opened.of_links([link for _, link in found], texts, embedded)
        return ((number, link | stance) for (number, link), stance in zip(found, stances, strict=True))

    def stance(self, quotation: Texts, reply: Texts) -> pd.DataFrame:
        """Return `stance`, `p_agree` and `p_disagree` of a whole reply, towards the passage that it answers.

        It takes texts or sequences of them. The result has a row for each pair.
        """
        texts, index = text_rows(reply=reply, quotation=quotation)
        probabilities = self._opened([Question.between(quotation, reply) for reply, quotation in texts])
        return pa.Table.from_pylist(list(map(columns_of, probabilities)), COLUMNS).to_pandas().set_axis(index)
