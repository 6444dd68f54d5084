"""The `claims` and `members` tables."""

import numpy as np
import pandas as pd
import pyarrow as pa

from argray.claims.index.folder import Store

CLAIMS = pa.schema(
    {"id": pa.string(), "text": pa.string()}
    | dict.fromkeys(["sentences", "threads", "replies", "agree", "disagree"], pa.int64())
    | {"contested": pa.float64()}
)
MEMBERS = pa.schema(
    dict.fromkeys(["claim_id", "sentence_id", "message_id", "thread_id"], pa.string())
    | {"similarity": pa.float64(), "created": pa.timestamp("us", "UTC"), "row": pa.int64()}
)
QUIET_REPLIES = 5
"""`contested` adds this many neutral replies to a claim's own, so that a single dispute counts little."""


def claim_tables(store: Store, centre: np.ndarray, similarity: np.ndarray) -> tuple[pa.Table, pa.Table]:
    """Build the tables of claims, the most frequent first, and of members. `centre` is each row's group."""
    rows = np.flatnonzero((centre >= 0) & (np.bincount(centre + 1)[centre + 1] > 1))
    columns = ["sentence_id", "message_id", "thread_id", "created", "wording"]
    members = store.whole("sentences", columns).take(rows).to_pandas()
    members = members.assign(row=rows, centre=centre[rows], similarity=similarity[rows])
    claims = members.groupby("centre").agg(
        sentences=("row", "size"),
        threads=("thread_id", "nunique"),
        messages=("message_id", "nunique"),
        wordings=("wording", "nunique"),
    )
    # The same words twice in one thread are somebody quoting without markup.
    claims = claims[(claims.threads > 1) | ((claims.messages > 1) & (claims.wordings > 1))]
    claims = claims.join(members.set_index("row").sentence_id)
    claims = claims.sort_values(["sentences", "threads", "sentence_id"], ascending=[False, False, True])
    claims["id"] = pd.array([f"c{rank + 1}" for rank in range(len(claims))], "str")
    claims["text"] = pd.array(store.sentences(claims.index.to_numpy(), ["text"])["text"].to_pylist(), "str")
    members = members.merge(claims["id"].rename("claim_id"), left_on="centre", right_index=True)
    members = members.sort_values("sentence_id")

    replies = store.whole("replies", ["sentence_id", "stance"]).to_pandas()
    replies = replies.merge(members[["sentence_id", "centre"]], on="sentence_id")
    sides = {"replies": replies} | {side: replies[replies.stance == side] for side in ("agree", "disagree")}
    for name, some in sides.items():
        claims[name] = some.centre.value_counts().reindex(claims.index, fill_value=0)
    claims["contested"] = claims.disagree / (claims.replies + QUIET_REPLIES)
    return (
        pa.Table.from_pandas(claims, CLAIMS, preserve_index=False).replace_schema_metadata(),
        pa.Table.from_pandas(members, MEMBERS, preserve_index=False).replace_schema_metadata(),
    )
