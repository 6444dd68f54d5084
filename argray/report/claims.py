"""The report of `index`: recurring claims, each with its wordings, its counters and its support."""

import posixpath
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from upath import UPath

from argray.claims.groups.tables import QUIET_REPLIES
from argray.claims.index.folder import table_file
from argray.files import read_table, write_bytes
from argray.report.elements.tables import ReportTable
from argray.report.pieces.search_index import SYNTAX, SearchIndex
from argray.report.pieces.sorting import SortedRows
from argray.report.pieces.store import Pieces
from argray.report.scored.claims import Row, wording_rows
from argray.report.scored.parts import ScoredParts

_PERIODS, _TYPESET = 24, 20
_COLUMNS = {
    "text": "Claim",
    "authors": "People",
    "sentences": "Made",
    "threads": "Threads",
    "replies": "Replies",
    "agree": "Agree",
    "disagree": "Disagree",
}
_ORDERS = ("authors", "contested", "replies")
_OF_DENIAL = ["id", "text", "authors"]


def _periods(created: np.ndarray) -> pd.PeriodIndex:
    """Return the corpus's time span as days, months, quarters or years, whichever gives few enough."""
    if not len(created):
        return pd.PeriodIndex([], freq="D")
    # A few stray dates, such as 1970 for none, would squeeze all the rest into one bar.
    early, late = np.quantile(created, [0.01, 0.99], method="nearest")
    created = created[(early - (late - early) <= created) & (created <= late + (late - early))]
    for unit in "DMQY":
        if len(found := pd.period_range(created.min(), created.max(), freq=unit)) <= 2 * _PERIODS:
            break
    return found[-4 * _PERIODS :] if len(found) > 1 else found[:0]


def _way(start: UPath, folder: UPath) -> str | None:
    """Return the relative path to a folder, or None if it would name any folder but that one."""
    if (start.protocol, start.anchor) != (folder.protocol, folder.anchor):
        return None
    way = posixpath.relpath(folder.path, start.path)
    return way if sum(name != ".." for name in way.split("/")) <= 1 else None


def _gather(scored: UPath, members: pd.DataFrame, rows: SortedRows) -> pd.PeriodIndex:
    """Add every claim's wordings to `rows`, and return the periods of the corpus."""
    created = [np.empty(0, "datetime64[us]")]
    for part in ScoredParts(scored).parts() if len(members) else ():
        rows.add(wording_rows(part, members))
        created.append(part.messages["created"].dropna().dt.tz_localize(None).to_numpy())
    return _periods(np.concatenate(created))


def _opened(
    claims: pd.DataFrame, answers: pd.DataFrame, rows: SortedRows, periods: pd.PeriodIndex
) -> Iterator[Row]:
    """Yield each claim with all that the page shows of it."""
    days = [period.start_time.strftime("%Y-%m-%d") for period in periods.union(periods[-1:] + 1)]
    answered, by_id = answers.groupby("claim_id").indices, claims.set_index("id", drop=False)[_OF_DENIAL]
    answers = answers.drop(columns=["claim_id", "strength"]).fillna({"score": 0, "like": 0}).round(2)
    groups = groupby(rows, itemgetter(0))
    for claim in claims[["id", *_COLUMNS, "given", "denial_id"]].fillna({"denial_id": ""}).to_dict("records"):
        wordings = [row for _, row in next(groups)[1]] if claim["sentences"] else []
        wordings.sort(key=lambda row: -row.pop("similarity"))
        places = {row.pop("sentence_id"): at for at, row in enumerate(wordings)}
        own = answers.iloc[answered[claim["id"]]].to_dict("records") if claim["replies"] else []
        for answer in own:
            answer["wording"] = places[answer.pop("sentence_id")]
        made, denial = Counter(bisect_right(days, row["day"]) - 1 for row in wordings), claim.pop("denial_id")
        yield claim | {
            "wordings": wordings,
            "answers": own,
            "denial": denial and by_id.loc[[denial]].to_dict("records")[0],
            "times": [made[at] for at in range(len(periods))],
        }


def _write_tables(out: UPath, claims: pd.DataFrame) -> None:
    """Write every claim with its id as CSV, and the most frequent ones as LaTeX."""

    def table(rows: pd.DataFrame, columns: dict[str, str]) -> ReportTable:
        caption = "The claims that most people make, and the people who answer them."
        cells = rows[list(columns)].fillna({"denial_id": ""}).astype(object).to_numpy().tolist()
        return ReportTable("claims", caption, list(columns.values()), cells)

    more = {"id": "claim_id", "denial_id": "denial_id"}
    write_bytes(out / "tables" / "claims.csv", table(claims, _COLUMNS | more).csv())
    write_bytes(out / "tables" / "claims.tex", table(claims.head(_TYPESET), _COLUMNS).latex())


def write_claims_report(out: UPath, summary: dict[str, Any], scored: UPath) -> None:
    claims, answers = (read_table(table_file(out, name, "all")).to_pandas() for name in ("claims", "answers"))
    columns = ["claim_id", "sentence_id", "message_id", "thread_id", "similarity"]
    members = read_table(table_file(out, "members", "all"), columns).to_pandas()
    members["claim"] = pd.Index(claims["id"]).get_indexer(members["claim_id"])
    pieces, texts = Pieces(out), []

    def noted(claim: Row) -> Row:
        # The mark is a word to the index, so no phrase runs from one wording into the next.
        texts.append(" ¦ ".join(dict.fromkeys(row["text"] for row in [claim, *claim["wordings"]])))
        return claim

    with TemporaryDirectory(prefix="argray-") as scratch:
        rows, index = SortedRows(Path(scratch, "rows")), SearchIndex(Path(scratch, "terms"))
        periods = _gather(scored, members, rows)
        pieces.add_rows("claims", map(noted, _opened(claims, answers, rows, periods)))
        index.add_texts(0, pd.Series(texts, dtype="string"))
        index.add_terms(claims["id"], "#{}".format)
        index.add_terms(members.set_index("claim")["thread_id"].sort_index(), "@{}".format)
        index.write(pieces)

    for order in _ORDERS:
        pieces.add_rows(
            order, claims.sort_values(["given", order], ascending=False, kind="stable").index.tolist()
        )
    _write_tables(out, claims)
    way = _way(out, scored)
    data = {
        "syntax": SYNTAX,
        "periods": [str(period) for period in periods],
        "threads": way and quote(f"{way}/report.html"),
        "back": _way(scored, out),
    }
    context = {
        "run": summary,
        "answered": int(claims["replies"].sum()),
        "given": int(claims["given"].sum()),
        "disputed": int((claims["disagree"] > 0).sum()),
        "typeset": min(_TYPESET, len(claims)),
        "quiet": QUIET_REPLIES,
        "data": data,
    }
    pieces.publish("claims/claims.html", context)
