"""Write this study's tables to tables/, from the files beside this script."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


def read(name: str) -> pd.DataFrame:
    """Read a table with the types that the codebook gives, and without the apostrophes for spreadsheets."""
    codebook = pd.read_csv(HERE / "codebook.csv", keep_default_na=False)
    texts = codebook.column[(codebook.table == name) & (codebook.type == "category")].tolist()
    types = dict.fromkeys(texts, str)
    table = pd.read_csv(HERE / f"{name}.csv", dtype=types, keep_default_na=False, na_values=[""])
    guard = r"^'(?=\s*[-=+@＝＋－＠])"
    table[texts] = table[texts].replace(guard, "", regex=True)
    return table.set_axis(table.columns.str.replace(guard, "", regex=True), axis=1)


def model_tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield counts of the model's own answers, which are not corrected for its errors."""
    links, comments = read("links"), read("comments")
    yield "links", links.value_counts(["source", "scope"]).sort_index().reset_index()
    yield "stances", pd.crosstab([links.source, links.scope], links.stance, margins=True).reset_index()
    sums = comments.assign(comments=1).groupby("depth")[["comments", "agree", "disagree", "neutral"]].sum()
    yield "depths", sums.reset_index()


def share_rows(study: Any, name: str) -> Iterator[dict]:
    """Yield the corrected shares of stance, scope or a code, from 0 to 1, in all and by group."""
    from shares import LabelledSample, Shares, ThreadTotals, corrected, power_tuning_weight

    links, answers, (labels, weights) = study.links, study.indicators[name], study.sample([name])
    truth = (
        pd.DataFrame({key: labels[name] == answer for key, answer in answers.items()}).groupby(level=0).mean()
    )
    rows, weights = truth.index, pd.Series(weights, labels.index).groupby(level=0).sum().to_numpy()
    guess, thread = links[[f"p_{key}" for key in answers]].to_numpy(), links.thread.to_numpy()
    sample = LabelledSample(truth.to_numpy(float), guess[rows], thread[rows], weights)

    def shares(part: np.ndarray) -> Shares:
        totals = ThreadTotals.of(guess[part], thread[part], thread.max() + 1, links.weight.to_numpy()[part])
        return corrected(sample.where(part[rows]), totals, power_tuning_weight(sample))[0]

    for by, groups in links.filter(regex="^by ").assign(**{"by all": "all"}).items():
        for group in sorted(groups[rows].unique()):
            found = {"share": shares(part := (groups == group).to_numpy())}
            if not part[rows].all():
                found["difference from the rest"] = found["share"].less(shares(~part))
            for kind, figures in found.items():
                for key, ends in figures.named(list(answers)).items():
                    yield {"by": by[3:], "group": group, "answer": key, "figure": kind} | ends


def audit_tables(plan: dict) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield the corrected shares and the regressions."""
    from formula import regress
    from study import Study

    links = read("audit").join(read("links").set_index("id")[["thread_id", "comment_id"]], "link_id")
    links["thread"], labels = pd.factorize(links.thread_id)[0], read("labels")
    labels.index = pd.Index(links.link_id).get_indexer(labels.link_id)
    predicted, labels = (
        table.filter(regex=f"^{kind} ").rename(columns=lambda name: name.partition(" ")[2])
        for kind, table in (("model", links), ("label", labels))
    )
    study = Study(links, predicted, labels, plan["indicators"])
    yield "shares", pd.DataFrame(row for name in labels for row in share_rows(study, name))

    messages, comments = (read(name).set_index("id") for name in ("messages", "comments"))
    messages["created"] = pd.to_datetime(messages.created)
    columns = messages.join(comments.drop(columns=messages.columns, errors="ignore")).loc[links.comment_id]
    for number, one in enumerate(plan["regressions"], 1):
        found = regress(one["formula"], study, columns[one["columns"]].reset_index(drop=True), one["family"])
        table = pd.json_normalize([{"term": term} | figures for term, figures in found["terms"].items()])
        yield f"regression-{number}".removesuffix("-1"), table.dropna(axis=1, how="all")


if __name__ == "__main__":
    (HERE / "tables").mkdir(exist_ok=True)
    plan = HERE / "audit.json"
    for name, table in [
        *model_tables(),
        *(audit_tables(json.loads(plan.read_text())) if plan.exists() else ()),
    ]:
        table.replace(r"^(?=\s*[-=+@＝＋－＠])", "'", regex=True).to_csv(
            HERE / "tables" / f"{name}.csv", index=False
        )
        print(f"\ntables/{name}.csv\n{table.round(4).to_string(index=False, max_rows=40)}")
