"""From a scored folder and its labels to a study, and to the regressions that the user asks for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from argray.audit.draw import Draw
from argray.audit.labels import Label
from argray.audit.measure import Predictions
from argray.audit.scored import ScoredLinks
from argray.audit.study import Study
from argray.errors import UserError

_FEW_INCOMPLETE = 0.05
"""The share of links that a regression may leave out with no warning. Its caption counts them anyway."""


def study_of(
    links: pd.DataFrame, draw: Draw, people: Sequence[Mapping[str, Label]], every: Iterable[Predictions]
) -> Study:
    threads = pd.factorize(links.thread_id, sort=True)[0]
    columns = {"thread": threads, "stratum": draw.strata.codes, "weight": links.weight.to_numpy()}
    given = [(name, label.given) for person in people for name, label in person.items()]
    predicted, labels, indicators = {}, {}, {}
    for aspect in every:
        name = aspect.field.removeprefix("code_")
        keys = [share.removeprefix("share_") for share in aspect.shares]
        indicators[name] = dict(zip(keys, aspect.classes, strict=True))
        labels[name] = [answers.get(aspect.field) for _, answers in given]
        columns |= {f"p_{key}": column for key, column in zip(keys, aspect.probabilities.T, strict=True)}
        if aspect.said is not None:
            predicted[name] = pd.Categorical.from_codes(aspect.said, list(aspect.classes))
    rows = links.index.get_indexer([name for name, _ in given])
    return Study(pd.DataFrame(columns), pd.DataFrame(predicted), pd.DataFrame(labels, rows), indicators)


def regression(
    formula: str, family: str | None, study: Study, scored: ScoredLinks, warn: Callable[[str], None]
) -> dict[str, Any]:
    """Fit one `--formula`. A label's name hides a column that is called the same."""
    from argray.audit.formula import FormulaError, regress, variables  # statsmodels is slow to import

    asked = f"--formula {formula!r}"
    labels = [key for name, own in study.indicators.items() for key in (name, *own)]
    try:
        names = [name for name in variables(formula) if name not in labels]
        also = f" The labels are {', '.join(labels)}."
        columns = {name: scored.column(name, asked, also).reset_index(drop=True) for name in names}
        found = regress(formula, study, pd.DataFrame(columns), family)
    except FormulaError as error:
        raise UserError(f"{asked}: {error}.") from None
    if found["incomplete"] > _FEW_INCOMPLETE * len(study.links):
        gaps = ", ".join(name for name, values in columns.items() if values.isna().any())
        counts = f"{found['incomplete']:,} of {len(study.links):,}"
        warn(f"{asked} leaves out {counts} links, which lack {gaps or 'a value'}.")
    if lacking := [term for term, figures in found["terms"].items() if not figures["corrected"]]:
        warn(
            f"{asked}: the labels cannot correct {', '.join(lacking)}. A term needs labels of each outcome, "
            "in more than one thread: label more, draw with --balance, or merge categories."
        )
    return found | {"columns": names}
