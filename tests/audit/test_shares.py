import numpy as np
import pytest
from scipy.stats import binomtest

from argray.audit.agreement import kappa
from argray.audit.shares import (
    LabelledSample,
    Shares,
    ThreadTotals,
    _jackknife,
    corrected,
    estimate,
    power_tuning_weight,
)
from benchmarks.audit_coverage import biased, simulate


@pytest.fixture(scope="module")
def forum():
    """Threads of uneven size that each lean their own way, and a model that is biased in each."""
    random = np.random.default_rng(1)
    thread = np.repeat(np.arange(400), random.geometric(0.1, 400))
    truth = random.multinomial(1, random.dirichlet([1, 2, 2], 400)[thread]).astype(float)
    return truth, biased(truth, thread, favourite=1), thread


def sampled(forum, count):
    rows = np.random.default_rng(2).permutation(len(forum[0]))[:count]
    return LabelledSample(*(each[rows] for each in forum), 1.0 + rows % 2), ThreadTotals.of(*forum[1:], 400)


def plainly(labelled, predicted, trust):
    errors = labelled.truth_LK - trust * labelled.predicted_LK
    return trust * predicted.mean(0) + np.average(errors, 0, labelled.weight_L)


@pytest.mark.parametrize("case", [(100, 200, 1.0), (100, 200, 0.1)], ids=["all", "small group"])
def test_intervals_cover_the_truth_where_the_models_own_do_not(forum, case):
    found = simulate(*forum, case, draws=250)
    assert found.covered.mean() >= 0.93 and found.raw_covered[1] < 0.2
    assert (found.width < 0.97 * found.width_alone).all()


def test_the_estimate_and_its_jackknife_are_the_plain_ones(forum):
    (labelled, totals), (_, predicted, thread) = sampled(forum, 80), forum
    assert estimate(labelled, totals, 0.6).value_K == pytest.approx(plainly(labelled, predicted, 0.6))
    each = [plainly(labelled.where(labelled.thread_L != t), predicted[thread != t], 0.6) for t in range(400)]
    assert _jackknife(labelled, totals, 0.6) == pytest.approx(399 * np.var(each, 0))


def test_labels_alone_in_one_thread_give_wilsons_interval():
    marks, thread = (np.arange(2000) < 300)[:, None].astype(float), np.zeros(2000, int)
    found = estimate(LabelledSample(marks, marks, thread, np.ones(2000)), ThreadTotals.of(marks, thread, 1))
    assert np.ravel(found[1:]) == pytest.approx(binomtest(300, 2000).proportion_ci(method="wilson"), abs=2e-5)


def test_links_that_are_alike_within_threads_widen_the_interval():
    marks = (np.arange(200) < 100)[:, None].astype(float)
    alike, mixed = (
        estimate(
            LabelledSample(marks, marks, thread, np.ones(200)), ThreadTotals.of(marks, thread, 20)
        ).width_K[0]
        for thread in (np.arange(200) // 10, np.arange(200) % 20)
    )
    assert alike > 2.5 * mixed


def test_a_model_with_no_error_on_few_labels_is_not_taken_for_perfect(forum):
    labelled, totals = sampled((forum[0], forum[0], forum[2]), 20)
    shares, alone = corrected(labelled, totals, power_tuning_weight(labelled))
    assert (shares.width_K > 0.25).all() and (shares.width_K < alone.width_K).all()


def test_a_useless_model_does_no_harm_and_one_label_says_nothing(forum):
    labelled, totals = sampled((forum[0], np.roll(forum[0], 1, axis=1), forum[2]), 100)
    assert np.array_equal(*corrected(labelled, totals, power_tuning_weight(labelled)))
    assert corrected(*sampled(forum, 1), trust=0.5)[0].width_K.tolist() == [1, 1, 1]


def test_a_difference_has_newcombes_interval():
    """The first example of Newcombe (1998): 56 of 70 less 48 of 80."""
    first, second = (
        Shares(*np.array([[k / n, *binomtest(k, n).proportion_ci(method="wilson")]]).T)
        for k, n in ((56, 70), (48, 80))
    )
    assert np.ravel(first.less(second)) == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)


def test_kappa_is_cohens():
    assert kappa(np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [20, 5, 10, 15], axis=0)) == pytest.approx(0.4)
