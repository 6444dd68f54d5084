import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from argray.audit.formula import FormulaError, regress, variables
from argray.audit.regression import Design, coefficients
from argray.audit.sample_size import more_labels
from argray.audit.study import Study
from benchmarks.regression_coverage import Case, corpus

ANSWERS = {"stance": {"agree": "agree", "disagree": "disagree"}}


def values(figures, name="value"):
    return np.array([one[name] for one in figures])


def test_a_linear_fit_has_the_errors_of_refitting_without_each_thread():
    naive, _ = corpus(Case("score ~ disagree + depth", threads=12), np.random.default_rng(0))
    x, y, thread, _ = naive = naive._replace(weight_N=1.0 + naive.thread_N % 3)
    fits = [
        sm.WLS(y[thread != t], x[thread != t], naive.weight_N[thread != t]).fit().params for t in range(13)
    ]
    found = coefficients(naive, naive, np.arange(len(y)), logistic=False)
    for kind in ("naive", "corrected"):
        np.testing.assert_allclose(values(found[kind]), fits[12])
        np.testing.assert_allclose(values(found[kind], "se"), np.linalg.norm(fits - fits[12], axis=0), 1e-5)


def test_a_logistic_fit_matches_statsmodels_clustered_one():
    naive, _ = corpus(Case(threads=400), np.random.default_rng(0))
    x, y, thread, _ = naive
    expected = sm.Logit(y, x).fit(disp=False, cov_type="cluster", cov_kwds={"groups": thread})
    found = coefficients(naive, naive, np.arange(len(y)), logistic=True)["naive"]
    np.testing.assert_allclose(values(found), expected.params, 1e-6)
    np.testing.assert_allclose(values(found, "se"), expected.bse, 0.03)


def test_the_correction_removes_a_bias_that_the_naive_fit_has():
    naive, true = corpus(Case("score ~ disagree + depth", threads=1500), random := np.random.default_rng(0))
    rows, wanted = random.permutation(len(true.y_N))[:3000], sm.OLS(true.y_N, true.x_NK).fit().params[1]
    found = coefficients(naive, Design(*(array[rows] for array in true)), rows, logistic=False)
    naive, fixed, alone = (found[kind][1] for kind in ("naive", "corrected", "labels_alone"))
    assert fixed["low"] < wanted < fixed["high"] < naive["low"] and fixed["se"] < 0.9 * alone["se"]


def test_a_corrected_error_is_never_above_that_of_the_labels_alone():
    naive, true = corpus(Case(), random := np.random.default_rng(0))
    rows = random.permutation(len(true.y_N))[:40]
    sample = Design(*(array[rows] for array in true))._replace(weight_N=random.lognormal(0, 1, 40))
    found = coefficients(naive, sample, rows, logistic=True)
    assert (values(found["corrected"], "se") <= values(found["labels_alone"], "se")).all()


@pytest.fixture
def study():
    """Half is labelled. One flair is on a single thread, one never agrees, and one has no label."""
    random, thread = np.random.default_rng(0), np.arange(400) // 10
    flair = np.select(
        [thread == 0, thread < 4, thread < 9, thread == 39], ["lone", "sure", "fine", "new"], "usual"
    )
    stance = pd.DataFrame(
        {"stance": np.where((random.random(400) < 0.5) | (flair == "sure"), "disagree", "agree")}
    )
    columns = pd.DataFrame({"flair": flair, "size": random.integers(0, 9, 400).astype(str)})
    columns.loc[:4, "size"] = None
    links = pd.DataFrame({"thread": thread, "stratum": 0, "weight": 1.0})
    return Study(links, stance, stance[:200], ANSWERS), columns


def test_a_term_that_the_labels_cannot_tell_has_no_figure_and_spoils_no_other(study):
    found = regress("disagree ~ flair + size", *study)
    told = [term for term, figures in found["terms"].items() if figures["corrected"]]
    assert told == ["Intercept", "flair[T.fine]", "size"]
    assert (found["baselines"], found["incomplete"], found["n"]) == ({"flair": "usual"}, 5, 195)
    assert all(0.01 < found["terms"][term]["corrected"]["se"] < 1 for term in told)


def test_a_stratum_counts_by_its_size_and_a_link_once_however_many_labelled_it(study):
    links = study[0].links.assign(stratum=(np.arange(400) >= 100).astype(int))
    _, weights = (
        study[0]._replace(links=links, labels=study[0].labels.iloc[[0, 0, 1, 150]]).sample(["stance"])
    )
    assert weights.tolist() == [25, 25, 50, 300]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("disagree", "one outcome"),
        ("disagree ~ size +", "missing an argument|expected a noun"),
        ("disagree ~ open('x')", "may hold arithmetic"),
        ("disagree ~ size.real", "may hold arithmetic"),
        ("disagree ~ my size", r"Q\('a name'\)"),
        ("size ~ flair", "nothing to correct"),
        ("stance ~ size", "outcome is a category"),
        ("size ~ agree + disagree", "follow from each other: Intercept, agree, disagree"),
        ("disagree ~ log(size)", "not finite"),
        ("disagree ~ C(size) * flair", "45 terms"),
    ],
)
def test_a_formula_that_cannot_be_fitted_says_why(study, formula, message):
    with pytest.raises(FormulaError, match=message):
        regress(formula, *study)


def test_a_stray_word_does_not_turn_numbers_into_categories(study):
    study[1].loc[7, "size"] = "n/a"
    assert regress("disagree ~ size", *study)["incomplete"] == 6
    study[1].loc[7, "size"] = "about 3"
    with pytest.raises(FormulaError, match="size holds numbers, and also 'about 3'"):
        regress("disagree ~ size", *study)


def test_the_names_in_a_formula_are_found():
    assert variables("I(deltas > 0) ~ log(Q('a b')) * C(flair, Treatment('x'))") == ["deltas", "a b", "flair"]


def test_half_the_width_takes_four_times_the_labels_unless_there_is_a_floor():
    assert more_labels(0.2, 0, 0.1, 100, 10**9) == 300
    assert more_labels(0.2, 0.08, 0.1, 100, 10**9) == 840
    assert more_labels(0.2, 0, 0.1, 100, 200) == 60
    assert (more_labels(0.2, 0.1, 0.1, 100, 10**9), more_labels(0.1, 0.05, 0.1, 100, 200)) == (None, 0)
