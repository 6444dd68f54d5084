"""Each claim's wordings, read from the scored folder as its own report reads them."""

from typing import Any

import pandas as pd

from argray.report.scored.counts import thread_rows
from argray.report.scored.parts import ScoredPart

Row = dict[Any, Any]
_AROUND = 120
"""Characters shown before and after a wording."""


def _wording(member: Row) -> Row:
    """Return a member's sentence, with the words beside it in its message, less the title."""
    text, start, end = member["text"], member["start"], member["end"]
    body = len(member["own_title"] or "") if start else 0
    early, late = max(body, start - _AROUND), end + _AROUND
    before, after = text[early:start], text[end:late]
    return {name: member[name] for name in ("thread_id", "message_id", "title", "start", "end", "day")} | {
        "sentence_id": member["sentence_id"],
        "similarity": member["similarity"],
        "text": text[start:end],
        "before": "…" + before.split(" ", 1)[-1] if early > body else before.lstrip(),
        "after": after.rsplit(" ", 1)[0] + "…" if late < len(text) else after,
    }


def wording_rows(part: ScoredPart, members: pd.DataFrame) -> list[tuple[int, Row]]:
    """Return the wordings in one part, each after the number of its `claim`."""
    members = members.merge(part.sentences.rename(columns={"id": "sentence_id"}))
    messages = part.messages[["thread_id", "id", "kind", "title", "text", "created"]]
    members = members.merge(messages.rename(columns={"id": "message_id", "title": "own_title"}))
    members = members.join(thread_rows(part)["title"], on="thread_id").fillna({"own_title": ""})
    members["day"] = members["created"].dt.strftime("%Y-%m-%d").fillna("")
    return [(member["claim"], _wording(member)) for member in members.to_dict("records")]
