"""What one part's links add up to: for each sentence, for each thread, and in all."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from argray.claims.wording import is_statement
from argray.report.scored.parts import ScoredPart

DOUBTFUL = 0.5
"""A link with less confidence is more likely wrong than right."""
BINS = 10
CLASSIFIED = 5000
"""How many of a part's answered sentences get a `form`, or more if more have several replies.

Classifying all of them would double the time.
"""
_TITLE, _LONGEST_TITLE = 120, 300
_QUESTION = re.compile(r"[?？؟]\W{0,4}$")


def thread_rows(part: ScoredPart) -> pd.DataFrame:
    """Return each thread's title and counts, by its id. One with no title gets its first words."""
    messages, links = part.messages, part.links
    by_thread = messages.groupby("thread_id")
    order = messages[["thread_id", "kind", "created", "id"]].sort_values(
        ["kind", "created", "id"], ascending=[False, True, True]
    )
    firsts = messages.loc[order.drop_duplicates("thread_id").index].set_index("thread_id")
    text = firsts["text"].str[: 2 * _TITLE].str.replace(r"\s+", " ", regex=True)
    start = text.str[:_TITLE].str.replace(r" [^ ]{0,20}$", " ", regex=True)
    opening = text.where(text.str.len() <= _TITLE, start + "…")
    stances = {side: links["stance"] == side for side in ("agree", "disagree")}
    counts = links[["thread_id"]].assign(links=1, **stances).groupby("thread_id").sum()
    return pd.DataFrame(
        {
            "title": firsts["title"].str[:_LONGEST_TITLE].where(firsts["title"].fillna("") != "", opening),
            "community": firsts["community"],
            "size": by_thread.size(),
            "deltas": by_thread["deltas"].sum(min_count=1).astype("Int64"),
            **counts.reindex(firsts.index, fill_value=0).astype(int),
        }
    ).sort_index()


def _form(sentence: str) -> str:
    """Class a sentence by its form alone, as `claim`, `question` or `other`."""
    if mark := _QUESTION.search(sentence):
        return "question" if is_statement(sentence[: mark.start()]) else "other"
    return "claim" if is_statement(sentence) else "other"


def sides(links: pd.DataFrame) -> pd.Series:
    """Give 1 to a paragraph that agrees and −1 to one that disagrees. Their sum is a comment's side."""
    return (links["stance"] == "agree").astype(int) - (links["stance"] == "disagree")


def answered_rows(part: ScoredPart, threads: pd.DataFrame) -> pd.DataFrame:
    """Count the replies to each answered sentence, and list claims and questions first.

    A comment counts once for a sentence, on the side that most of its paragraphs about it take.
    """
    links, sentence = part.links[part.links["source"] != "none"], ["thread_id", "parent_id", "start"]
    links = links.assign(quoted=links["source"] == "quote", paragraphs=1, side=sides(links))
    same = {"end": "first", "sentence_id": "first"}
    comments = links.groupby([*sentence, "comment_id"], sort=False, as_index=False).agg(
        same | {"quoted": "max", "side": "sum", "paragraphs": "sum", "confidence": "max"}
    )
    counted = {
        "replies": 1,
        "quoted": comments["quoted"],
        "paragraphs": comments["paragraphs"],
        "agree": comments["side"] > 0,
        "disagree": comments["side"] < 0,
        "doubtful": comments["confidence"] < DOUBTFUL,
    }
    rows = (
        comments.assign(**counted)
        .groupby(sentence, sort=False, as_index=False)
        .agg(same | dict.fromkeys(counted, "sum"))
    )
    places = part.messages[["thread_id", "id"]].rename(columns={"id": "parent_id"}).reset_index(names="row")
    rows = rows.merge(places).merge(threads[["title"]].reset_index())
    parents = rows["row"].unique()
    texts = dict(zip(parents.tolist(), part.messages["text"].take(parents).tolist(), strict=True))
    rows["text"] = [
        texts[row][start:end] for row, start, end in rows[["row", "start", "end"]].to_numpy().tolist()
    ]
    rows = ranked(rows.drop(columns="row").assign(listed=True))
    classified = rows["text"].head(max(CLASSIFIED, (rows["replies"] > 1).sum()))
    forms = pd.Series(map(_form, classified.tolist()), dtype="string").reindex(rows.index)
    rows = rows.assign(form=forms, listed=forms.fillna("").to_numpy() != "other")
    return rows.sort_values("listed", ascending=False, kind="stable")


def ranked(answered: pd.DataFrame) -> pd.DataFrame:
    """Sort answered sentences so that the most answered claims and questions come first."""
    first, ties = ["listed", "replies", "paragraphs", "quoted"], ["thread_id", "parent_id", "start"]
    return answered.sort_values([*first, *ties], ascending=[False] * 4 + [True] * 3, ignore_index=True)


@dataclass
class CorpusCounts:
    counts: Counter[str] = field(default_factory=Counter)
    stances: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Paragraphs by their kind of link and their stance."""
    communities: Counter[str] = field(default_factory=Counter)
    histograms: dict[str, np.ndarray] = field(default_factory=dict)
    """For each kind of probability that the corpus has, its counts in `BINS` bins."""

    def add(self, part: ScoredPart, threads: pd.DataFrame) -> None:
        """Add one part's threads, messages and links to the running totals."""
        messages, links = part.messages, part.links
        guessed = links["confidence"][links["source"] != "quote"]
        self.counts.update(
            threads=len(threads),
            messages=len(messages),
            comments=int((messages["kind"] == "comment").sum()),
            deltas=int(threads["deltas"].sum()),
            guessed=int(guessed.count()),
            doubtful=int((guessed < DOUBTFUL).sum()),
        )
        self.stances.update(links.groupby(["kind", "stance"]).size().to_dict())
        self.communities.update(messages["community"].value_counts().to_dict())
        scores = {"link": guessed, "stance": links["sure"][links["kind"] != "none"]}
        for name, values in (
            scores | {name: part.arguments[name] for name in ("validity", "novelty")}
        ).items():
            if values.count():
                bins = np.bincount((values.dropna() * BINS).clip(0, BINS - 1).astype(int), minlength=BINS)
                self.histograms[name] = self.histograms.get(name, 0) + bins
