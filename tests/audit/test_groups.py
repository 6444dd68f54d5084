import numpy as np
import pandas as pd
import pytest

from argray import UserError
from argray.audit.draw import Draw
from argray.audit.groups import grouped

TIMES = pd.Series(pd.to_datetime(["2020-01-31T23:00Z", "2021-02-01T00:00Z", None]))


@pytest.mark.parametrize(
    ("values", "cuts", "names"),
    [
        ([0, 2, None, 0], "", ["0", "2", "(missing)", "0"]),
        ([-3, 1, 2, 9, 10], "2,10", ["−3 to 1", "−3 to 1", "2 to 9", "2 to 9", "10"]),
        ([0] * 90 + list(range(1, 21)), "", ["0"] * 90 + ["1 to 20"] * 20),
        (["5", "30", None], "10", ["5", "30", "(missing)"]),
        (["b", "", None, "007"], "", ["b", "(missing)", "(missing)", "007"]),
        ([np.nan, np.nan], "", ["(missing)"] * 2),
        (TIMES, "year", ["2020", "2021", "(missing)"]),
        (TIMES, "", ["2020-01-31", "2021-02-01", "(missing)"]),
    ],
)
def test_values_are_grouped(values, cuts, names):
    assert list(grouped(pd.Series(values), cuts, "--by x")) == names


@pytest.mark.parametrize(("values", "cuts"), [(TIMES, "week"), (["a"], "2"), ([1], "year")])
def test_cuts_that_do_not_fit_the_column_are_refused(values, cuts):
    with pytest.raises(UserError, match="--by x"):
        grouped(pd.Series(values), cuts, "--by x")


def test_each_link_has_the_chance_that_is_stated():
    ids, strata = pd.Index(list("abcdefghijkl")), pd.Categorical(["rare"] * 3 + ["common"] * 9)
    draws = [Draw.of(ids, seed, strata) for seed in range(600)]
    assert draws[0].probabilities(draws[0].order[:4]) == {"rare": 2 / 3, "common": 2 / 9}
    taken = np.bincount(np.concatenate([each.order[:4] for each in draws])) / 600
    assert taken == pytest.approx([2 / 3] * 3 + [2 / 9] * 9, abs=0.06)
