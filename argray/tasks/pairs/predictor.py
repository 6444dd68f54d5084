"""The pair model's methods of what `argray.load` returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, ClassVar, get_args

import pandas as pd
import pyarrow as pa

from argray.corpus.messages import Kind
from argray.corpus.text.python_values import Texts, many_texts, one_text, text_rows
from argray.errors import UserError
from argray.models.loaded_model import LoadedModel, Opened
from argray.tasks.pairs.data.rows import Candidate, FiveWay
from argray.tasks.pairs.linker import Linker, Reply
from argray.tasks.pairs.links_table import SCHEMA, model_answers, paragraph_rows
from argray.tasks.pairs.ranker.documents import Embedded
from argray.tasks.pairs.ranker.outputs import softmax

_ROWS_AT_ONCE = 500
_RANKING = pa.schema([("reply", pa.string()), ("probability", pa.float64())])


def _kind(text: str) -> Kind:
    if text and text not in get_args(Kind):
        raise UserError(f"parent_kind is {text!r}, and must be 'post' or 'comment'")
    return "post" if text == "post" else "comment"


class PairPredictor(LoadedModel[Opened], ABC):
    """The base of the stance model's predictor, which adds its own columns to the links."""

    _columns: ClassVar[pa.Schema] = pa.schema(
        [*list(SCHEMA)[SCHEMA.names.index("reply_start") :], ("candidates", pa.int64())]
    )

    @property
    @abstractmethod
    def _linker(self) -> Linker: ...

    @abstractmethod
    def _rows(self, replies: Sequence[Reply]) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield what `_links` does, with all of `_columns`."""

    def _links(
        self, replies: Sequence[Reply], embedded: Mapping[str, Embedded]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield the number of each paragraph's reply, and the paragraph's row."""
        for number, answers in enumerate(model_answers(replies, self._linker, embedded)):
            candidates = {"candidates": len(embedded[replies[number].parent].spans)}
            yield from ((number, row | candidates) for row in paragraph_rows(replies[number], answers))

    def link(self, parent: Texts, comment: Texts = None, *, parent_kind: Texts = "comment") -> pd.DataFrame:
        """Return a row for each paragraph of the comment, with what it answers in the parent, and how.

        It takes texts, sequences of them, or one DataFrame with `parent`, `comment` and, optionally,
        `parent_kind`. The result's index is that of the row which each paragraph came from.
        """
        if isinstance(parent, pd.DataFrame) != (comment is None):
            raise UserError("link takes a parent and a comment, or one DataFrame with those columns")
        if comment is None:
            frame = parent
            if missing := [name for name in ("parent", "comment") if name not in frame]:
                raise UserError(f"the DataFrame has no column {missing[0]!r}")
            parent, comment = frame["parent"], frame["comment"]
            parent_kind = frame.get("parent_kind", parent_kind)
        texts, index = text_rows(comment=comment, parent=parent, parent_kind=parent_kind)
        replies = [Reply(parent, comment, _kind(kind)) for comment, parent, kind in texts]
        rows, origins = [], []
        for start in range(0, len(replies), _ROWS_AT_ONCE):
            for number, row in self._rows(replies[start : start + _ROWS_AT_ONCE]):
                rows.append(row)
                origins.append(start + number)
        return pa.Table.from_pylist(rows, self._columns).to_pandas().set_axis(index.take(origins))

    def rank(
        self,
        quotation: str,
        replies: Texts,
        *,
        quotation_context: str = "",
        reply_contexts: Texts = None,
        parent_kind: Kind = "comment",
    ) -> pd.DataFrame:
        """Return the replies, best first, each with the `probability` that it answers the quotation.

        A context is the whole message that its text is from. The index is each reply's place in `replies`.
        """
        if isinstance(replies, Set) and reply_contexts is None:  # no order is needed
            replies = list(replies)
        texts = many_texts([replies] if isinstance(replies, str) else replies, "replies")
        contexts = [""] * len(texts)
        if reply_contexts is not None:
            given = [reply_contexts] if isinstance(reply_contexts, str) else reply_contexts
            contexts = many_texts(given, "reply_contexts")
        if len(contexts) != len(texts):
            raise UserError(f"there are {len(texts)} replies and {len(contexts)} reply_contexts")
        quotation = one_text(quotation, "quotation")
        quotation_context = one_text(quotation_context, "quotation_context")
        kind = _kind(one_text(parent_kind, "parent_kind"))
        probabilities = [1.0] * len(texts)
        if len(texts) > 1:
            row = FiveWay(
                id="",
                thread="",
                parent_kind=kind,
                quotation=quotation,
                quotation_context=quotation_context,
                candidates=tuple(Candidate(reply=a, context=b) for a, b in zip(texts, contexts, strict=True)),
                answer=0,
            )
            probabilities = softmax(self._linker.rank(row)).tolist()
        frame = pa.table([texts, probabilities], schema=_RANKING).to_pandas()
        return frame.sort_values("probability", ascending=False, kind="stable")
