from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from argray.tasks.valnov.benchmark import TaskA, TaskB
from argray.tasks.valnov.data.reading import Row
from argray.tasks.valnov.decisions import Decisions, fit_margin, fit_thresholds, unlabelled_margins
from argray.tasks.valnov.metrics import task_a_metrics, task_b_metrics


def test_task_a_on_a_case_worked_by_hand():
    true = np.array([[1, 1], [1, -1], [1, -1], [-1, -1], [0, 1]])
    said = np.array([[1, 1], [1, 1], [1, -1], [1, -1], [-1, -1]])
    assert task_a_metrics(true, said) == pytest.approx(
        {
            "valnov_f1": (2 / 3 + 1 / 2 + 0 + 0) / 4,
            "validity_f1": (6 / 7 + 0) / 2,
            "novelty_f1": (1 / 2 + 2 / 3) / 2,
        }
    )


@given(st.lists(st.tuples(*[st.integers(-1, 1)] * 4), min_size=1, max_size=12))
def test_task_b_is_the_mean_of_two_three_class_macro_f1s(rows):
    true, said = np.hsplit(np.array(rows), 2)
    each = [
        f1_score(true[:, n], said[:, n], labels=[-1, 0, 1], average="macro", zero_division=0) for n in (0, 1)
    ]
    assert task_b_metrics(true, said)["task_b_f1"] == pytest.approx(np.mean(each))


def test_a_repeated_row_counts_as_in_the_official_evaluators_join():
    rows = [
        Row("1", "t", "p", ("a", other), (label, label))
        for other, label in zip("bbc", (1, 1, 0), strict=True)
    ]
    benchmark = TaskB(rows)
    marks = benchmark.marks([{"labels": [1, 1]}] * 3)
    assert benchmark.statistic(marks)["task_b_f1"] == pytest.approx(2 * 4 / (4 + 5) / 3)


def test_thresholds_find_classes_that_lie_far_from_zero():
    labels = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]] * 5)
    scores = labels + np.array([7.0, -3.0]) + np.random.default_rng(0).normal(0, 0.1, labels.shape)
    assert (Decisions(fit_thresholds(scores, labels), [0, 0]).labels(scores) == labels).all()


def test_an_aspect_with_one_class_in_dev_keeps_its_threshold():
    assert fit_thresholds(np.array([[3.0, 1.0], [4.0, 2.0]]), np.array([[1, -1], [1, 1]]))[0] == 0


def test_the_margin_falls_between_ties_and_wins():
    assert 0.3 < fit_margin(np.array([-2, -1.8, -0.2, 0.1, 0.3, 2.2]), np.array([-1, -1, 0, 0, 0, 1])) < 1.8


def test_without_task_b_data_margins_come_from_pairs_with_one_premise():
    scores = np.array([[0.0, 0.0], [1.0, 2.0], [50.0, 50.0], [51.0, 52.0]])
    assert unlabelled_margins(scores, ["a", "a", "b", "b"]) == [1, 2]


@pytest.mark.parametrize(("kind", "answers", "texts"), [(TaskA, (-1, 1), "a"), (TaskB, (-1, 0, 1), "ab")])
def test_the_random_baseline_is_the_mean_over_every_guess(kind, answers, texts):
    labels = [(1, 1), (1, -1), (0, -1)]
    benchmark = kind([Row("1", "t", str(n), tuple(texts), label) for n, label in enumerate(labels)])
    guesses = product([{"labels": guess} for guess in product(answers, repeat=2)], repeat=len(labels))
    scores = [list(benchmark.statistic(benchmark.marks(guess)).values()) for guess in guesses]
    found = benchmark.statistic(benchmark.baselines()["random"])
    assert list(found.values()) == pytest.approx(np.mean(scores, 0))
