import numpy as np
import pytest

from argray.evaluation.calibration import calibration
from argray.evaluation.intervals import compare, estimate

ROWS = [str(number) for number in range(400)]


def mean(marks):
    return {"share": marks.mean()}


def test_independent_rows_give_the_textbook_interval():
    found = estimate(mean, np.arange(400) % 2, ROWS)["share"]
    assert found == pytest.approx({"value": 0.5, "low": 0.451, "high": 0.549}, abs=0.006)


def test_rows_of_one_thread_are_not_counted_as_independent():
    threads = np.arange(400) // 40
    found = estimate(mean, threads % 2, list(map(str, threads)))["share"]
    assert found["high"] - found["low"] > 0.5


def test_a_paired_test_sees_a_small_steady_gain_and_no_gain():
    marks = np.arange(400) % 2
    better = marks.copy()
    better[:24] = 1
    gain = compare(mean, better, marks, ROWS)["share"]
    assert gain["value"] == pytest.approx(0.03)
    assert gain["low"] > 0
    assert gain["p"] < 0.01
    assert compare(mean, marks, marks, ROWS)["share"] == {"value": 0, "low": 0, "high": 0, "p": 1}


def test_calibration_error_is_over_five_bins_of_equal_count():
    found = calibration(np.repeat([0.9, 0.7, 0.5, 0.3, 0.1], 2), np.array([1, 1, 1, 0, 1, 0, 0, 0, 0, 0]))
    assert [each["accuracy"] for each in found["bins"]] == [0, 0, 0.5, 0.5, 1]
    assert found["error"] == pytest.approx((0.1 + 0.3 + 0 + 0.2 + 0.1) / 5)
