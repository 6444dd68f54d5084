"""The report of `score`: the findings, and the threads as arguments."""

from collections.abc import Mapping
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd
from upath import UPath

from argray.claims.settings import EMBEDDINGS, INSIDE_SCORED
from argray.files import names_in, write_bytes
from argray.report.elements.long_table import LongTable
from argray.report.elements.tables import Cell, Fixed, ReportTable
from argray.report.pieces.search_index import SYNTAX
from argray.report.pieces.store import Pieces
from argray.report.scored.codes import CodeCounts
from argray.report.scored.counts import BINS, DOUBTFUL, CorpusCounts, answered_rows, ranked, thread_rows
from argray.report.scored.parts import ScoredParts
from argray.report.scored.threads import ORDERS, ThreadPieces

TOP = 10
TOP_WITH_TIES = 25
STANCES = ("agree", "neutral", "disagree")


class _Kind(NamedTuple):
    source: str
    scope: str
    they: str
    label: str


_KINDS = {
    "quote": _Kind("quote", "sentence", "follow a quote of the parent", "A passage that they quote"),
    "sentence": _Kind("model", "sentence", "answer one sentence", "A sentence, says the model"),
    "message": _Kind("none", "message", "answer the parent as a whole", "The parent as a whole"),
    "none": _Kind("none", "none", "answer nothing that it says", "Nothing that it says"),
}
_ANSWERED = {
    "text": "Sentence",
    "title": "Thread",
    "replies": "Replies",
    "quoted": "By quote",
    "agree": "Agree",
    "disagree": "Disagree",
    "doubtful": "Doubtful",
    "paragraphs": "Reply paragraphs",
    "form": "Form",
    "thread_id": "thread_id",
    "parent_id": "message_id",
    "sentence_id": "sentence_id",
    "start": "start",
    "end": "end",
}
_THREADS = {
    "title": "Thread",
    "community": "Community",
    "size": "Messages",
    "links": "Reply paragraphs",
    "agree": "Agree",
    "disagree": "Disagree",
    "deltas": "Deltas",
    "thread_id": "thread_id",
}


def _paragraphs(summary: Mapping[str, Any]) -> dict[str, int]:
    """Count the reply paragraphs of each kind of link."""
    sources, scopes = summary["links"], summary["scopes"]
    return {
        name: scopes.get(kind.scope, 0) if kind.source == "none" else sources.get(kind.source, 0)
        for name, kind in _KINDS.items()
    }


def _stances(totals: CorpusCounts) -> dict[str, dict[str, int]]:
    """Count the stances of all reply paragraphs, and of each kind of link."""
    by_kind = {
        kind.label: {stance: totals.stances[name, stance] for stance in STANCES}
        for name, kind in _KINDS.items()
    }
    everything = {stance: sum(counts[stance] for counts in by_kind.values()) for stance in STANCES}
    return {name: counts for name, counts in ({"All": everything} | by_kind).items() if any(counts.values())}


def _tables(summary: Mapping[str, Any], totals: CorpusCounts) -> dict[str, ReportTable]:
    records: list[list[Cell]] = [["Read", summary["read"]], ["Kept", summary["kept"]]]
    for verb in ("Dropped", "Noted"):
        records += [
            [f"{verb}: {why.replace('_', ' ')}", count] for why, count in summary[verb.lower()].items()
        ]
    paragraphs = _paragraphs(summary)
    links: list[list[Cell]] = [
        [kind.source, kind.they, count, Fixed(100 * count / max(1, sum(paragraphs.values()))), kind.scope]
        for kind, count in zip(_KINDS.values(), paragraphs.values(), strict=True)
    ]
    stances: list[list[Cell]] = [
        [name, *counts.values(), *(Fixed(100 * count / sum(counts.values())) for count in counts.values())]
        for name, counts in _stances(totals).items()
    ]
    sure = {
        name: totals.histograms[name].tolist() for name in ("link", "stance") if name in totals.histograms
    }
    bins = [
        [Fixed(at / BINS), Fixed((at + 1) / BINS), *row]
        for at, row in enumerate(zip(*sure.values(), strict=True))
    ]
    inputs: list[list[Cell]] = [
        [PurePath(file["path"]).name, file["format"], file.get("markup") or "", file["read"], file["hash"]]
        for file in summary.get("inputs", [])
    ]
    sides = [stance.title() for stance in STANCES]
    tables = [
        ReportTable(
            "records",
            "Each record read is kept or dropped. What is noted is outside that sum.",
            ["Records", "Count"],
            records,
        ),
        ReportTable(
            "links",
            "Reply paragraphs by the source and scope of their link.",
            ["Source", "They", "Count", "%", "Scope"],
            links,
        ),
        ReportTable(
            "stances",
            "Reply paragraphs by what they answer and their predicted stance, not corrected for error.",
            ["They answer", *sides, *(f"{side} %" for side in sides)],
            stances,
        ),
        ReportTable(
            "confidence",
            "The model's links, and its stances towards any target, by the probability that it gives them.",
            ["From", "To", *(f"{name.title()}s" for name in sure)],
            bins,
        ),
        ReportTable(
            "inputs", "How each file was read.", ["File", "Format", "Markup", "Records", "Hash"], inputs
        ),
    ]
    return {table.name: table for table in tables}


def _with_ties(top: pd.DataFrame, answered: LongTable) -> tuple[pd.DataFrame, int]:
    """Return the top sentences, with ties for last place if all fit, and the number of ties left out."""
    if top.empty:
        return top, 0
    fewest = top["replies"].head(TOP).min()
    as_many = sum(
        count for (listed, replies), count in answered.counts.items() if listed and replies >= fewest
    )
    return (top.head(as_many), 0) if as_many <= TOP_WITH_TIES else (top.head(TOP), as_many - TOP)


def _top_table(top: pd.DataFrame) -> ReportTable:
    names = ["text", "title", "replies", "quoted", "agree", "disagree"]
    caption = "The claims and questions that most comments answer, and how many of those quote them."
    return ReportTable(
        "most-answered", caption, [_ANSWERED[name] for name in names], top[names].to_numpy().tolist()
    )


def write_score_report(out: UPath, summary: dict[str, Any]) -> None:
    scored = ScoredParts(out, with_arguments=bool(summary.get("arguments")), with_codes=True)
    totals, top = CorpusCounts(), pd.DataFrame(columns=list(_ANSWERED))
    pieces, codes = Pieces(out), CodeCounts()
    with TemporaryDirectory(prefix="argray-") as scratch:
        all_answered = LongTable(Path(scratch, "answered"), _ANSWERED, ["listed", "replies"])
        all_threads = LongTable(Path(scratch, "threads"), _THREADS, ["size"])
        readable = ThreadPieces(pieces, Path(scratch))
        for part in scored.parts():
            threads = thread_rows(part)
            answered = answered_rows(part, threads)
            totals.add(part, threads)
            best = answered[answered["form"].isin(["claim", "question"])].head(TOP_WITH_TIES)
            top = ranked(pd.concat([top, best])).head(TOP_WITH_TIES) if len(top) else best
            codes.add(part, threads)
            readable.add(part, threads)
            all_answered.add(answered)
            all_threads.add(threads.reset_index(names="thread_id"))
        all_answered.write(out / "tables" / "most-answered.csv")
        all_threads.write(out / "tables" / "threads.csv")
        readable.finish()

    top, tied = _with_ties(top, all_answered)
    write_bytes(out / "tables" / "most-answered.tex", _top_table(top).latex())
    data = {
        "syntax": SYNTAX,
        "doubtful": DOUBTFUL,
        "threads": totals.counts["threads"],
        "orders": [order for order in ORDERS if order in readable.orders],
        "codes": [[code, [*answers.items()]] for code, answers in codes.answers().items()],
        "index": INSIDE_SCORED if names_in(out / EMBEDDINGS) else None,
    }
    context = {
        "run": summary,
        "totals": totals,
        "codes": codes,
        "paragraphs": _paragraphs(summary),
        "kinds": _KINDS,
        "stances": _stances(totals),
        "tables": _tables(summary, totals),
        "top": top.to_dict("records"),
        "tied": tied,
        "answered": sum(all_answered.counts.values()),
        "data": data,
    }
    pieces.publish("score/page.html", context)
