"""Each claim's wordings and replies, read from the scored folder as its own report reads them."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from argray.claims.index.gather import vote_weight
from argray.report.scored.counts import sides, thread_rows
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
        "similarity": member["similarity"],
        "text": text[start:end],
        "before": "…" + before.split(" ", 1)[-1] if early > body else before.lstrip(),
        "after": after.rsplit(" ", 1)[0] + "…" if late < len(text) else after,
    }


def _replies(part: ScoredPart, members: pd.DataFrame) -> Iterator[tuple[int, str, Row]]:
    """Yield a row for each comment that answers a claim, or the whole message whose main sentence it is."""
    targets = members[["claim", "sentence_id", "title", "kind", "sentence"]].rename(columns={"kind": "of"})
    links = part.links[part.links["kind"] != "none"].merge(targets)
    comments = part.messages[["thread_id", "id", "text", "score"]].rename(columns={"id": "comment_id"})
    links = links.merge(comments).fillna({"score": 0})
    links = links.assign(
        strength=links["confidence"] * links["sure"] * vote_weight(links["score"].to_numpy()),
        side=sides(links),
    )
    found: dict[tuple[Any, ...], list[Row]] = {}
    for link in links.to_dict("records"):
        key = link["claim"], link["thread_id"], link["comment_id"], link["kind"] == "message"
        found.setdefault(key, []).append(link)
    for (claim, thread, comment, is_whole), own in found.items():
        side, best = sum(link["side"] for link in own), max(own, key=lambda link: link["strength"])
        spans = [(link["reply_start"], link["reply_end"]) for link in own]
        reply = {name: best[name] for name in ("title", "sentence", "strength")} | {
            "thread_id": thread,
            "message_id": comment,
            "whole": is_whole and best["of"],
            "side": "agree" if side > 0 else "disagree" if side < 0 else "neutral",
            "confidence": round(best["confidence"], 2),
            "score": int(best["score"]),
            "paragraphs": [(start, end, best["text"][start:end]) for start, end in spans],
        }
        yield claim, "answers", reply


def claim_rows(part: ScoredPart, members: pd.DataFrame) -> list[tuple[int, str, Row]]:
    """Return the `wordings` and `answers` in one part, each after the number of its `claim`."""
    members = members.merge(part.sentences.rename(columns={"id": "sentence_id"}))
    messages = part.messages[["thread_id", "id", "kind", "title", "text", "created"]]
    members = members.merge(messages.rename(columns={"id": "message_id", "title": "own_title"}))
    members = members.join(thread_rows(part)["title"], on="thread_id").fillna({"own_title": ""})
    members["day"] = members["created"].dt.strftime("%Y-%m-%d").fillna("")
    wordings = [(member["claim"], "wordings", _wording(member)) for member in members.to_dict("records")]
    members["sentence"] = [row["text"] for *_, row in wordings]
    return [*wordings, *_replies(part, members)]
