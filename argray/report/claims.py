"""The report of `index`: recurring claims, each with its wordings, its counters and its support."""

import posixpath
from collections.abc import Hashable
from typing import Any
from urllib.parse import quote, urlencode

import numpy as np
import pandas as pd
from upath import UPath

from argray.claims.groups.tables import QUIET_REPLIES
from argray.claims.index.folder import Store, table_file
from argray.files import read_table, write_bytes
from argray.report.elements.tables import ReportTable
from argray.report.page import write_page

Row = dict[Hashable, Any]

MOST_CLAIMS = 150
"""The page shows this many of the claims made most often, and as many of the most contested."""
_WORDINGS, _REPLIES, _PERIODS, _LONGEST = 6, 4, 24, 700
_TYPESET = 20
_COLUMNS = {
    "text": "Claim",
    "sentences": "Made",
    "threads": "Threads",
    "replies": "Replies",
    "agree": "Agree",
    "disagree": "Disagree",
}
_AROUND = 2
"""Sentences shown before and after a wording."""


def _periods(store: Store) -> pd.PeriodIndex:
    """Return the corpus's time span as days, months, quarters or years, whichever gives few enough."""
    created = store.whole("sentences", ["created"])["created"].drop_null().to_numpy()
    if not len(created):
        return pd.PeriodIndex([], freq="D")
    # A few stray dates, such as 1970 for none, would squeeze all the rest into one bar.
    early, late = np.quantile(created, [0.01, 0.99], method="nearest")
    created = created[(early - (late - early) <= created) & (created <= late + (late - early))]
    for unit in "DMQY":
        if len(found := pd.period_range(created.min(), created.max(), freq=unit)) <= 2 * _PERIODS:
            break
    return found[-4 * _PERIODS :] if len(found) > 1 else found[:0]


def _score_page(out: UPath, scored: UPath) -> str | None:
    """Return the link to the scored folder's page, or None if it would name any folder but that one."""
    if (out.protocol, out.anchor) != (scored.protocol, scored.anchor):
        return None
    link = posixpath.relpath((scored / "report.html").path, out.path)
    folders = [name for name in link.split("/")[:-1] if name != ".."]
    return quote(link) if len(folders) <= 1 else None


def _with_context(store: Store, wordings: pd.DataFrame) -> pd.DataFrame:
    """Add to each wording the sentences `before` and `after` it in its message."""
    rows = np.unique(
        (wordings.row.to_numpy()[:, None] + np.arange(-_AROUND, _AROUND + 1)).clip(0, len(store) - 1)
    )
    near = store.sentences(rows, ["thread_id", "message_id", "title", "text"]).to_pylist()
    at = dict(zip(rows.tolist(), near, strict=True))

    def beside(row: int, steps: range) -> str:
        others = (at[row + step] for step in steps if row + step in at)
        others = (other for other in others if other["text"] != other["title"])
        return " ".join(other["text"] for other in others if other | {"text": ""} == at[row] | {"text": ""})

    before, after = range(-_AROUND, 0), range(1, _AROUND + 1)
    return wordings.assign(
        before=[beside(row, before) for row in wordings.row],
        after=[beside(row, after) for row in wordings.row],
    )


def _by_claim(rows: pd.DataFrame) -> dict[Hashable, list[Row]]:
    """Group the rows by claim id, as lists of dicts with the day of each."""
    rows = rows.assign(day=rows.created.dt.strftime("%Y-%m-%d").fillna(""))
    return {claim: some.to_dict("records") for claim, some in rows.groupby("claim_id")}


def _opened(store: Store, claims: pd.DataFrame, periods: pd.PeriodIndex) -> list[Row]:
    """Return each claim with the wordings, counts over time and replies that the page shows."""
    path, chosen = table_file(store.out, "members", "all"), [("claim_id", "in", list(claims.id))]
    members = read_table(path, ["claim_id", "similarity", "row"], chosen).to_pandas()
    members = members.join(store.sentences(members.row.to_numpy()).to_pandas())
    members = members.sort_values("similarity", ascending=False, kind="stable")
    members["times"] = members.groupby("wording").row.transform("size")
    distinct = members.drop_duplicates("wording")
    # Spread from the centre to the edge, so that the reader sees how loose a claim is.
    place, count = distinct.groupby("claim_id").cumcount(), distinct.groupby("claim_id").row.transform("size")
    spread = distinct[place * _WORDINGS % count < _WORDINGS]
    wordings = _by_claim(_with_context(store, spread))

    replies = store.replies(members[["thread_id", "sentence_id"]].to_dict("records")).to_pandas()
    replies = replies.drop(columns="thread_id").merge(members, on="sentence_id")
    replies = replies.sort_values("strength", ascending=False, kind="stable").assign(
        score=lambda rows: rows.score.fillna(0).astype(int)
    )
    replies = replies.drop_duplicates(["claim_id", "thread_id", "comment_id", "stance"])
    sides = {
        side: _by_claim(replies[replies.stance == side].groupby("claim_id").head(_REPLIES))
        for side in ("disagree", "agree")
    }
    made = members.created.dt.tz_localize(None).dt.to_period(periods.freq)
    counts = members.groupby(["claim_id", made]).size().to_dict()
    return [
        claim
        | {
            "wordings": wordings[claim["id"]],
            "times": [counts.get((claim["id"], period), 0) for period in periods],
        }
        | {"answers": {side: found.get(claim["id"], []) for side, found in sides.items()}}
        for claim in claims.to_dict("records")
    ]


def _write_tables(out: UPath, claims: pd.DataFrame) -> None:
    """Write every claim with its id as CSV, and the most frequent ones as LaTeX."""

    def table(rows: pd.DataFrame, columns: dict[str, str]) -> ReportTable:
        caption = "The claims made most often, and the reply paragraphs that answer them."
        cells = rows[list(columns)].astype(object).to_numpy().tolist()
        return ReportTable("claims", caption, list(columns.values()), cells)

    write_bytes(out / "tables" / "claims.csv", table(claims, _COLUMNS | {"id": "claim_id"}).csv())
    write_bytes(out / "tables" / "claims.tex", table(claims.head(_TYPESET), _COLUMNS).latex())


def write_claims_report(store: Store, summary: dict[str, Any], scored: UPath) -> None:
    every = read_table(table_file(store.out, "claims", "all")).to_pandas()
    contested = every[every.disagree > 0].nlargest(MOST_CLAIMS, "contested").index
    claims, periods = every.loc[every.index[:MOST_CLAIMS].union(contested)], _periods(store)
    _write_tables(store.out, every)
    page = _score_page(store.out, scored)

    def address(thread: str, message: str) -> str | None:
        return page and f"{page}#{urlencode({'thread': thread, 'message': message}, quote_via=quote)}"

    context = {
        "run": summary,
        "claims": _opened(store, claims, periods) if len(claims) else [],
        "periods": [str(period) for period in periods],
        "answered": int(every.replies.sum()),
        "disputed": int((every.disagree > 0).sum()),
        "typeset": min(_TYPESET, len(every)),
        "threads": page,
        "address": address,
        "quiet": QUIET_REPLIES,
        "longest": _LONGEST,
    }
    write_page(store.out / "report.html", "claims/claims.html", context)
