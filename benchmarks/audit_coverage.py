"""How often an audit's 95% intervals hold the true share, and how much the model narrows them.

python benchmarks/audit_coverage.py DATA/unquoted/dev.jsonl.gz [--model builtin]
python benchmarks/audit_coverage.py --codes

The files are unquoted links, whose labels are the truth. Each draw makes a corpus from their threads, drawn
with replacement, and audits a sample of it. With no --model, a biased one is made from the labels: it calls
a further share of each thread's links `disagree` or `sentence`, and that share differs from thread to thread.

--codes needs no file. It makes up a code with a 5% answer, which is common in a few threads and rare in most.
"""

import argparse
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

import argray
from argray.audit.measure import scope_probabilities, stance_probabilities
from argray.audit.scored_codes import code_probabilities
from argray.audit.shares import LabelledSample, ThreadTotals, corrected, estimate, power_tuning_weight
from argray.files import locate
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import SCOPES, STANCES, Unquoted

CASES = ((200, 200, 1.0), (20, 200, 1.0), (200, 30, 1.0), (200, 200, 0.1), (200, 200, 0.025))
"""Threads in the corpus, labels, and the share of the links that is in the group whose shares are wanted."""
CODE_CASES = ((200, 200, 1.0), (200, 100, 1.0), (200, 500, 1.0), (20, 200, 1.0), (200, 200, 0.25))
CODE_MODELS = {"a good model": (0.9, 0.01), "a biased model": (0.7, 0.15), "a timid model": (0.2, 0.002)}
"""How often each gives the rare answer where it is true, and where it is not."""
Simulated = tuple[str, Sequence[str], np.ndarray, np.ndarray, np.ndarray]
"""A name and the classes, with each link's truth, probabilities and thread."""


class Outcome(NamedTuple):
    """Each has a figure for each class."""

    covered: np.ndarray
    raw_covered: np.ndarray
    """By the model's own share, with the interval that it would have if its answers were labels."""
    width: np.ndarray
    width_alone: np.ndarray


def biased(truth: np.ndarray, thread: np.ndarray, favourite: int, seed: int = 0) -> np.ndarray:
    random, classes = np.random.default_rng(seed), np.eye(truth.shape[1])
    swayed = random.random(len(truth)) < random.uniform(0.1, 0.6, thread.max() + 1)[thread]
    guesses = classes[random.integers(len(classes), size=len(truth))]
    said = np.where(random.random((len(truth), 1)) < 0.1, guesses, truth)
    return np.where(swayed[:, None], classes[favourite], said)


def simulate(
    truth: np.ndarray, probabilities: np.ndarray, thread: np.ndarray, case: tuple[int, int, float], draws: int
) -> Outcome:
    """Means over the draws. A group that gets no label has no interval, and its draw is made again."""
    (threads, labels, share), random = case, np.random.default_rng(0)
    members, wanted = [np.flatnonzero(thread == each) for each in np.unique(thread)], truth.mean(0)
    said, outcomes = np.eye(truth.shape[1])[probabilities.argmax(1)], list[Outcome]()
    while len(outcomes) < draws:
        taken = [members[each] for each in random.integers(len(members), size=threads)]
        rows, own = np.concatenate(taken), np.repeat(np.arange(threads), list(map(len, taken)))
        sample, inside = random.permutation(len(rows))[:labels], random.random(len(rows)) < share
        if not inside[sample].any():
            continue
        labelled = LabelledSample(
            truth[rows[sample]], probabilities[rows[sample]], own[sample], np.ones(len(sample))
        )
        rows, own = rows[inside], own[inside]
        totals = ThreadTotals.of(probabilities[rows], own, threads)
        fixed, alone = corrected(labelled.where(inside[sample]), totals, power_tuning_weight(labelled))
        raw = estimate(LabelledSample(said[rows], said[rows], own, np.ones(len(rows))), totals)
        held, raw_held = ((each.low_K <= wanted) & (wanted <= each.high_K) for each in (fixed, raw))
        outcomes.append(Outcome(held, raw_held, fixed.width_K, alone.width_K))
    return Outcome(*np.mean(outcomes, axis=0))


def predictions(name: str, rows: Sequence[Unquoted]) -> pd.DataFrame:
    model, found = argray.load(name), []
    for row in rows:
        links = model.link(row.parent, row.comment, parent_kind=row.parent_kind)
        found.append(links[links.reply_end > row.reply_span[0]].iloc[0])
    return pd.DataFrame(found)


def labelled_links(files: Sequence[str], model: str | None) -> Iterator[Simulated]:
    rows = [row for file in files for row in read_rows(locate(file))]
    thread = pd.factorize(pd.Series([row.thread for row in rows]))[0]
    links = predictions(model, rows) if model else None
    print(f"{len(rows):,} rows in {thread.max() + 1:,} threads")
    for field, classes, probabilities_of in (
        ("stance", STANCES, stance_probabilities),
        ("scope", SCOPES, scope_probabilities),
    ):
        truth = np.equal.outer([getattr(row, field) for row in rows], classes).astype(float)
        said = biased(truth, thread, int(field == "stance")) if links is None else probabilities_of(links)
        yield field, classes, truth, said, thread


def rare_code(threads: int = 2000) -> Iterator[Simulated]:
    """Yield a code with a 5% answer as each of `CODE_MODELS` scores it, and as no model does."""
    random, classes = np.random.default_rng(0), ["rare", "common"]
    thread = np.repeat(np.arange(threads), np.ceil(random.lognormal(2.5, 1, threads)).astype(int))
    rare = random.random(len(thread)) < random.beta(0.5, 9.5, threads)[thread]
    truth = np.column_stack([rare, ~rare]).astype(float)
    print(f"{len(thread):,} links in {threads:,} threads, {rare.mean():.1%} of them with the rare answer")
    for name, (found, mistaken) in CODE_MODELS.items():
        chance = np.where(rare, found, mistaken * random.uniform(0, 2, threads)[thread])
        answer = pd.Categorical.from_codes((random.random(len(rare)) >= chance).astype(int), classes)
        said = pd.DataFrame({"answer": answer, "probability": random.beta(19, 1, len(rare)).clip(0.5)})
        yield name, classes, truth, code_probabilities(said), thread
    yield "no model", classes, truth, np.zeros_like(truth), thread


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--codes", action="store_true", help="simulate a code, in place of the files")
    parser.add_argument("--model", help="a pair model that was not trained on the files")
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument(
        "--case", nargs=3, type=float, action="append", metavar=("THREADS", "LABELS", "SHARE")
    )
    arguments = parser.parse_args()
    if arguments.codes == bool(arguments.files):
        parser.error("give either files or --codes")

    simulated = rare_code() if arguments.codes else labelled_links(arguments.files, arguments.model)
    for name, classes, truth, probabilities, thread in simulated:
        for threads, labels, share in arguments.case or (CODE_CASES if arguments.codes else CASES):
            found = simulate(
                truth, probabilities, thread, (int(threads), int(labels), share), arguments.draws
            )
            table = pd.DataFrame(found._asdict(), classes).assign(
                narrower=1 - found.width / found.width_alone
            )
            print(f"\n{name}: {threads:g} threads, {labels:g} labels, a group of {share:.1%}")
            print(table.round(3), flush=True)


if __name__ == "__main__":
    main()
