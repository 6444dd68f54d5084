"""What `argray.load` returns for a pair model."""

from collections.abc import Set
from typing import get_args

import pandas as pd
import pyarrow as pa

from argray.corpus.messages import Kind
from argray.corpus.text.python_values import Texts, many_texts, one_text, text_rows
from argray.corpus.text.sentences import all_sentence_spans
from argray.errors import UserError
from argray.inference.loaded_model import LoadedModel
from argray.pairs.data.rows import Candidate, FiveWay
from argray.pairs.linker import Linker, Reply
from argray.pairs.links_table import SCHEMA, model_answers, paragraph_rows
from argray.pairs.ranker.judgement import softmax

_ROWS_AT_ONCE = 500
_LINKS = pa.schema([*list(SCHEMA)[SCHEMA.names.index("reply_start") :], ("candidates", pa.int64())])
_RANKING = pa.schema([("reply", pa.string()), ("probability", pa.float64())])


def _kind(text: str) -> Kind:
    if text and text not in get_args(Kind):
        raise UserError(f"parent_kind is {text!r}, and must be 'post' or 'comment'")
    return "post" if text == "post" else "comment"


class PairPredictor(LoadedModel[Linker]):
    """Texts are read as they are: plain, with paragraphs apart by a blank line."""

    def link(self, parent: Texts, comment: Texts = None, *, parent_kind: Texts = "comment") -> pd.DataFrame:
        """A row for each paragraph of the comment, with what it answers in the parent.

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
            some = replies[start : start + _ROWS_AT_ONCE]
            for number, answers in enumerate(model_answers(some, self._opened), start):
                candidates = len(all_sentence_spans(replies[number].parent))
                for row in paragraph_rows(replies[number], answers):
                    rows.append(row | {"candidates": candidates})
                    origins.append(number)
        return pa.Table.from_pylist(rows, _LINKS).to_pandas().set_axis(index.take(origins))

    def rank(
        self,
        quotation: str,
        replies: Texts,
        *,
        quotation_context: str = "",
        reply_contexts: Texts = None,
        parent_kind: Kind = "comment",
    ) -> pd.DataFrame:
        """The replies, best first, each with the `probability` that it is the one to answer the quotation.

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
            probabilities = softmax(self._opened.rank(row)).tolist()
        frame = pa.table([texts, probabilities], schema=_RANKING).to_pandas()
        return frame.sort_values("probability", ascending=False, kind="stable")
