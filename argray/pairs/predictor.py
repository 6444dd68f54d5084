"""What `argray.load` returns for a pair model."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd

from argray.corpus.messages import Kind
from argray.corpus.text.markdown import storable
from argray.errors import UserError
from argray.pairs.data.rows import Candidate, FiveWay
from argray.pairs.linker import Linker, Reply
from argray.pairs.links_table import SCHEMA, model_answers, paragraph_rows
from argray.pairs.ranker.ranker import softmax

_ROWS_AT_ONCE = 500
_COLUMNS = SCHEMA.names[SCHEMA.names.index("reply_start") :]


def _text(value: object) -> str:
    return "" if pd.isna(value) is True else storable(str(value))


def _kind(value: object) -> Kind:
    if (kind := _text(value) or "comment") not in get_args(Kind):
        raise UserError(f"parent_kind is {value!r}, and must be 'post' or 'comment'")
    return "post" if kind == "post" else "comment"


class PairPredictor:
    """Texts are read as they are: plain, with paragraphs apart by a blank line."""

    def __init__(self, linker: Linker) -> None:
        self._linker = linker

    def link(
        self, parent: str | pd.DataFrame, comment: str | None = None, *, parent_kind: Kind = "comment"
    ) -> pd.DataFrame:
        """A row for each paragraph of the comment, with the sentence of the parent that it answers.

        In place of two texts it takes a DataFrame with `parent`, `comment` and, optionally, `parent_kind`.
        The result's index is then that of the row which each paragraph came from.
        """
        if not isinstance(parent, pd.DataFrame) and comment is None:
            raise UserError("link takes a parent and a comment, or a DataFrame with those columns")
        frame = (
            parent
            if isinstance(parent, pd.DataFrame)
            else pd.DataFrame({"parent": [parent], "comment": [comment]})
        )
        if missing := [name for name in ("parent", "comment") if name not in frame]:
            raise UserError(f"the DataFrame has no column {missing[0]!r}")
        kinds = frame["parent_kind"] if "parent_kind" in frame else [parent_kind] * len(frame)
        replies = list(
            map(Reply, map(_text, frame["parent"]), map(_text, frame["comment"]), map(_kind, kinds))
        )
        rows, origins = [], []
        for start in range(0, len(replies), _ROWS_AT_ONCE):
            for number, answers in enumerate(
                model_answers(replies[start : start + _ROWS_AT_ONCE], self._linker), start
            ):
                for row in paragraph_rows(replies[number], answers):
                    rows.append(row)
                    origins.append(number)
        return pd.DataFrame(rows, columns=_COLUMNS, index=frame.index[origins])

    def rank(
        self,
        quotation: str,
        replies: Sequence[str] | pd.Series,
        *,
        quotation_context: str = "",
        reply_contexts: Sequence[str] | pd.Series | None = None,
        parent_kind: Kind = "comment",
    ) -> pd.DataFrame:
        """The replies, best first, each with the `probability` that it is the one to answer the quotation.

        A context is the whole message that its text is from. The index is each reply's place in `replies`.
        """
        texts = [replies] if isinstance(replies, str) else list(map(_text, replies))
        contexts = [""] * len(texts) if reply_contexts is None else list(map(_text, reply_contexts))
        if len(contexts) != len(texts):
            raise UserError(f"there are {len(texts)} replies and {len(contexts)} reply_contexts")
        probabilities = [1.0] * len(texts)
        if len(texts) > 1:
            row = FiveWay(
                id="",
                thread="",
                parent_kind=_kind(parent_kind),
                quotation=_text(quotation),
                quotation_context=_text(quotation_context),
                candidates=tuple(Candidate(reply=a, context=b) for a, b in zip(texts, contexts, strict=True)),
                answer=0,
            )
            probabilities = softmax(self._linker.rank(row)).tolist()
        frame = pd.DataFrame({"reply": texts, "probability": probabilities})
        return frame.sort_values("probability", ascending=False, kind="stable")
