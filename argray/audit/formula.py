"""From a formula over a study's variables to its naive and corrected coefficients."""

import ast
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import patsy

from argray.audit.regression import Design, TiedTerms, coefficients
from argray.audit.study import NO_NUMBER, Study

MOST_TERMS = 40
_FUNCTIONS = {"log": np.log, "log1p": np.log1p, "sqrt": np.sqrt}
_CALLS = (*_FUNCTIONS, "C", "I", "Q", "Treatment", "center", "standardize")
_SYNTAX = (
    *(ast.Expression, ast.Name, ast.Load, ast.Constant, ast.Call, ast.keyword),
    *(ast.BinOp, ast.operator, ast.UnaryOp, ast.unaryop, ast.Compare, ast.cmpop),
)


class FormulaError(ValueError):
    """A formula that cannot be fitted, through the user's choice or for lack of labels."""


def variables(formula: str) -> list[str]:
    """Return the names that a formula uses. patsy runs its terms as Python, so only arithmetic passes."""
    try:
        sides = patsy.ModelDesc.from_formula(formula)
        terms = [*sides.lhs_termlist, *sides.rhs_termlist]
        trees = [ast.parse(factor.code, mode="eval") for term in terms for factor in term.factors]
    except (patsy.PatsyError, SyntaxError, AssertionError) as error:
        cause = getattr(error, "message", "it cannot be read")
        raise FormulaError(f"{cause}. A name with spaces or signs is written as Q('a name')") from None
    if len(sides.lhs_termlist) != 1 or not sides.rhs_termlist:
        raise FormulaError("expected one outcome and its predictors, such as disagree ~ depth + score")
    names, called = [], set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        name = getattr(node.func, "id", "") if isinstance(node, ast.Call) else None
        if not isinstance(node, _SYNTAX) or name not in (None, *_CALLS):
            raise FormulaError(f"it may hold arithmetic, comparisons and {', '.join(_CALLS)}, and no more")
        if isinstance(node, ast.Call):
            called.add(node.func)
            names += [str(getattr(first, "value", "")) for first in node.args[:1] if name == "Q"]
        elif isinstance(node, ast.Name) and node not in called:
            names.append(node.id)
    return list(dict.fromkeys(names))


def _typed(values: pd.Series) -> pd.Series:
    """Read a column as numbers if it can be, and else as categories with the commonest first."""
    if pd.api.types.is_datetime64_any_dtype(values):
        return values.dt.year + (values.dt.month - 1) / 12
    with suppress(ValueError):
        return pd.to_numeric(values.mask(values.isin(NO_NUMBER))).astype(float)
    values = values.where(values != "").fillna("(missing)")
    order = values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return values.astype(pd.CategoricalDtype(order))


def _with_answers(columns: pd.DataFrame, answers: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Add stance, scope or codes to the links' columns, as categories and as variables of 0 or 1."""
    added = {}
    for name, said in answers.items():
        added[name] = pd.Categorical(said, list(study.indicators[name].values()))
        added |= {key: (said == answer).to_numpy(float) for key, answer in study.indicators[name].items()}
    return columns.reset_index(drop=True).assign(**added)


def _matrices(formula: str, *frames: pd.DataFrame) -> tuple[list[str], list[tuple[np.ndarray, np.ndarray]]]:
    """Return the terms' names, and the predictors and the outcome of each table, coded as in the first."""
    as_is, functions = patsy.NAAction(NA_types=[]), patsy.EvalEnvironment([_FUNCTIONS])
    try:
        with np.errstate(all="ignore"):
            outcome, terms = patsy.incr_dbuilders(formula, lambda: iter(frames[:1]), functions, as_is)
            if (count := len(terms.column_names)) > MOST_TERMS:
                raise FormulaError(f"it has {count:,} terms, and may have {MOST_TERMS}. Merge categories")
            if len(outcome.column_names) > 1 and not outcome.column_names[-1].endswith("[True]"):
                raise FormulaError("its outcome is a category. Name one answer, as in I(stance == 'agree')")
            built = [patsy.build_design_matrices([terms, outcome], frame, as_is) for frame in frames]
    except patsy.PatsyError as error:
        raise FormulaError(error.message) from None
    if not all(np.isfinite(matrix).all() for pair in built for matrix in pair):
        raise FormulaError("a term is not finite on some links, as the log of 0 is. Try log1p")
    return terms.column_names, [(np.asarray(x), np.asarray(y)[:, -1]) for x, y in built]


def regress(formula: str, study: Study, columns: pd.DataFrame, family: str | None = None) -> dict[str, Any]:
    """Fit a formula. `columns` has each link's values of the variables that are no labels."""
    used = variables(formula)
    names = [name for name, own in study.indicators.items() if {name, *own} & set(used)]
    if not names:
        raise FormulaError(f"it has nothing to correct. Name {', '.join(study.indicators)} or an answer")
    columns = pd.DataFrame({name: _typed(values) for name, values in columns.items()}, study.links.index)
    complete, (labels, weight) = columns.notna().all(axis=1).to_numpy(), study.sample(names)
    labels, weight = labels[complete[labels.index]], weight[complete[labels.index]]
    if labels.empty:
        raise FormulaError(f"too few links have a label for {' and '.join(names)}, and its other variables")
    links, rows = study.links[complete], (complete.cumsum() - 1)[labels.index]
    columns = columns[complete]
    for name in columns.select_dtypes("category"):
        columns[name] = columns[name].cat.remove_unused_categories()
    has_model = set(names) <= set(study.predicted)
    said = study.predicted.loc[complete, names] if has_model else None
    if said is None:  # any answers will do, since they only show how terms are coded
        said = labels.sample(len(links), replace=True, random_state=0)
    frames = _with_answers(columns, said, study), _with_answers(columns.iloc[rows], labels, study)
    terms, ((x, y), (true_x, true_y)) = _matrices(formula, *frames)

    categories = frames[0][[name for name in used if any(f"{name}[T." in term for term in terms)]]
    categories = categories.select_dtypes("category")
    for name in columns.columns.intersection(categories.columns):
        values = columns[name].cat.categories.drop("(missing)", errors="ignore")
        if 0 < len(odd := values[pd.to_numeric(values, errors="coerce").isna()]) < len(values) / 2:
            raise FormulaError(f"{name} holds numbers, and also {odd[0]!r}. Mend that, or write C({name})")
    outcomes = np.append(y, true_y)
    logistic = family == "logistic" if family else bool(np.isin(outcomes, (0, 1)).all())
    if logistic and not (0 <= outcomes.min() <= outcomes.max() <= 1):
        raise FormulaError("a logistic model needs an outcome from 0 to 1, such as I(deltas > 0)")
    if not np.ptp(true_y):
        raise FormulaError(f"its outcome is {true_y[0]:g} on every labelled link")
    thread = pd.factorize(links.thread, sort=True)[0] if links.thread.nunique() > 1 else np.arange(len(links))
    naive, true = Design(x, y, thread, links.weight.to_numpy()), Design(true_x, true_y, thread[rows], weight)
    guess = links.get(f"p_{formula.partition('~')[0].strip()}")
    guess_N = None if guess is None else guess.to_numpy(float).clip(0, 1)
    try:
        found = coefficients(naive, true, rows if has_model else None, logistic, guess_N)
    except TiedTerms as error:
        tied = ", ".join(terms[term] for term in error.args)
        raise FormulaError(f"these terms are constant or follow from each other: {tied}") from None
    return {
        "formula": formula,
        "family": "logistic" if logistic else "linear",
        "links": len(links),
        "threads": links.thread.nunique(),
        "n": len(set(rows)),
        "incomplete": len(study.links) - len(links),
        "baselines": {name: values.cat.categories[0] for name, values in categories.items()},
        "terms": {name: {kind: found[kind][term] for kind in found} for term, name in enumerate(terms)},
    }
