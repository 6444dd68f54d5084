"""The report of `score`: counts, the most answered sentences and a thread browser."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from upath import UPath

from argray.report.excerpt import Row, excerpt
from argray.report.overview import overview
from argray.report.page import write_page
from argray.report.tables import Cell, Fixed, Table

_KINDS = {
    ("quote", "sentence"): "follow a quote of the parent",
    ("model", "sentence"): "answer one sentence",
    ("none", "message"): "answer the parent as a whole",
    ("none", "none"): "answer nothing that it says",
}


def _counts(summary: Mapping[str, Any]) -> list[Table]:
    def by_reason(verb: str) -> list[list[Cell]]:
        return [
            [f"{verb}: {reason.replace('_', ' ')}", count] for reason, count in summary[verb.lower()].items()
        ]

    records: list[list[Cell]] = [["Read", summary["read"]], ["Kept", summary["kept"]]]
    total = max(1, sum(summary["links"].values()))
    links: list[list[Cell]] = [
        [*kind, meaning, count, Fixed(100 * count / total)]
        for kind, meaning in _KINDS.items()
        for count in [
            summary["scopes"].get(kind[1], 0) if kind[0] == "none" else summary["links"].get(kind[0], 0)
        ]
    ]
    return [
        Table(
            "records",
            "Each record read is kept or dropped. What is noted is outside that sum.",
            ["Records", "Count"],
            records + by_reason("Dropped") + by_reason("Noted"),
        ),
        Table(
            "links",
            "Reply paragraphs by the source and scope of their link.",
            ["Source", "Scope", "They", "Count", "%"],
            links,
        ),
    ]


def _quoted(sentences: Sequence[Row], threads: Sequence[Row]) -> list[Row]:
    """The sentences with their text, the shortest that starts there, and their thread's title."""
    texts: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for thread in threads:
        for message in thread["messages"]:
            for link in message["links"]:
                found = {"text": link["quotation"], "title": thread["title"]}
                texts[message["parent_id"], link["parent_start"]].append(found)
    return [
        sentence | min(starting, key=lambda each: len(each["text"]))
        for sentence in sentences
        if (starting := texts[sentence["parent_id"], sentence["parent_start"]])
    ]


def write_score_report(out: UPath, summary: dict[str, Any]) -> None:
    found = overview(out)
    sentences = found.most_answered()
    threads = excerpt(found, sentences)
    sentences = _quoted(sentences, threads)
    answered = Table(
        "most-answered",
        "Sentences by the number of comments that answer them, and how many of those quote them.",
        ["Sentence", "Thread", "Replies", "By quote"],
        [[each["text"], each["title"], each["replies"], each["quoted"]] for each in sentences],
    )
    scores = {
        name: np.histogram(found.arguments[name].to_numpy(), bins=10, range=(0, 1))[0].tolist()
        for name in ("validity", "novelty")
    }
    context = {
        "run": summary,
        "counts": _counts(summary),
        "overview": found,
        "answered": answered,
        "scores": scores,
        "browser": {"threads": threads, "sentences": sentences},
        "shown_messages": sum(len(thread["messages"]) for thread in threads),
    }
    write_page(out / "report.html", "score.html", context)
