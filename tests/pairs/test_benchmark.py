import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.evaluation.benchmark import measure
from argray.files import locate
from argray.pairs.benchmark import FiveWayBenchmark, LinksBenchmark, is_right, rank_chances, read_benchmark
from argray.pairs.data.rows import Link
from argray.pairs.loading import PairModel
from argray.pairs.settings import LinkSettings


def test_a_constant_model_scores_20_not_100(sample_rows):
    benchmark = FiveWayBenchmark([row.model_copy(update={"answer": 0}) for row in sample_rows[1]])
    figures = measure(benchmark, [{"scores": [0.7] * 5}] * len(benchmark.rows))
    assert figures["metrics"]["p_at_1"]["value"] == pytest.approx(0.2)
    assert figures["metrics"]["mrr"]["value"] == pytest.approx(0.4567, abs=1e-4)
    assert figures["baselines"]["TF-IDF"]["p_at_1"]["value"] > 0.2
    assert sum(part["n"] for part in figures["parts"].values()) == figures["n"]


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=5))
def test_ties_get_their_mean_over_all_orders(candidates):
    orders = list(itertools.permutations(candidates))
    expected = np.zeros(len(candidates))
    for order in orders:
        ranked = [right for _, right in sorted(order, key=lambda each: -each[0])]
        if any(ranked):
            expected[ranked.index(True)] += 1 / len(orders)
    np.testing.assert_allclose(
        rank_chances(*map(np.array, zip(*candidates, strict=True))), expected, atol=1e-9
    )


def test_the_mark_uses_its_own_pieces_of_the_parent():
    parent = "First one. second, in lower case. Third one.\nFourth"
    link = Link(id="", thread="", parent=parent, comment="No.", reply_span=(0, 3), quoted_span=(11, 17))
    assert [is_right(link, parent.index(word)) for word in ("First", "case", "Third", "Fourth")] == [
        1,
        1,
        0,
        0,
    ]


def test_a_prediction_depends_on_no_other_row_and_on_no_label(sample_rows):
    def predict(rows):
        return LinksBenchmark(rows).predict(PairModel.at(None).open(LinkSettings(), isolating=True))

    links = sample_rows[0][:6]
    relabelled = [link.model_copy(update={"quoted_span": (0, 1)}) for link in links[:1:-1]]
    assert predict(links)[:1:-1] == predict(relabelled)


@pytest.mark.slow
def test_the_builtin_ranker_holds_its_level_on_real_dev_data(real_data):
    benchmark = read_benchmark(locate(real_data / "cmv-links" / "dev.jsonl.gz"))
    figures = measure(benchmark, benchmark.predict(PairModel.at(None).open(LinkSettings(), isolating=True)))
    assert figures["metrics"]["recall_at_1"]["value"] > 0.62
    assert figures["calibration"]["error"] < 0.08
