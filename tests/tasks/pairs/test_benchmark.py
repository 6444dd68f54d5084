import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.evaluation.benchmark import measure
from argray.files import locate
from argray.tasks.pairs.benchmarks.five_way import FiveWayBenchmark
from argray.tasks.pairs.benchmarks.links import LinksBenchmark, UnquotedBenchmark
from argray.tasks.pairs.benchmarks.marks import is_right, rank_probabilities
from argray.tasks.pairs.data.reading import read_rows
from argray.tasks.pairs.data.rows import Link, Unquoted
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import LinkSettings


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
        rank_probabilities(*map(np.array, zip(*candidates, strict=True))), expected, atol=1e-9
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


def unquoted(scope, targets, **more):
    """The parent's main sentence is its first."""
    texts = {
        "parent": "Main one. Detail. Other.",
        "comment": "No.",
        "reply_span": (0, 3),
        "main_span": (0, 9),
    }
    return Unquoted(id="", thread="", scope=scope, target_spans=targets, **texts | more)


@pytest.mark.parametrize(
    ("scope", "targets", "right"),
    [
        ("sentence", [(10, 17), (18, 24)], {10, 18}),
        ("sentence", [(0, 9)], {0, "message"}),
        ("message", [], {0, "message"}),
        ("none", [], {"none"}),
    ],
)
def test_the_mark_of_unquoted_links(scope, targets, right):
    row = unquoted(scope, targets)
    found = {start for start in (0, 10, 18) if is_right(row, start)}
    assert found | {said for said in ("message", "none") if is_right(row, 10, said)} == right


def test_labellers_who_had_to_choose_a_passage_are_compared_by_passage():
    said = [{"parent_start": 10, "scope": "none", "confidence": 0.9, "probability": 0.25}] * 5
    free, forced = (
        UnquotedBenchmark([unquoted("sentence", [(10, 17)], stance=stance, main_span=None)] * 5)
        for stance in ("neutral", "agree")
    )
    assert free.statistic(free.marks(said)) == pytest.approx({"link_accuracy": 0, "calibration_error": 0.9})
    assert forced.statistic(forced.marks(said)) == {"link_accuracy": 1, "calibration_error": 0.75}


def test_a_prediction_depends_on_no_other_row_and_on_no_label(sample_rows):
    def predict(rows):
        return LinksBenchmark(rows).predict(PairModel.at(None).open(LinkSettings(), caching=True))

    links = sample_rows[0][:6]
    relabelled = [link.model_copy(update={"quoted_span": (0, 1)}) for link in links[:1:-1]]
    among_others, alone = (pd.DataFrame(rows) for rows in (predict(links)[:1:-1], predict(relabelled)))
    pd.testing.assert_frame_equal(among_others, alone, atol=1e-4)


@pytest.mark.slow
def test_the_builtin_model_holds_its_level_on_real_dev_data(real_data):
    benchmark = UnquotedBenchmark(read_rows(locate(real_data / "unquoted" / "dev.jsonl.gz")))
    figures = measure(benchmark, benchmark.predict(PairModel.at(None).open(LinkSettings(), caching=True)))
    assert figures["metrics"]["link_accuracy"]["value"] > 0.61
    assert figures["metrics"]["calibration_error"]["value"] == figures["calibration"]["error"] < 0.07
    assert figures["baselines"]["whole parent"]["link_accuracy"]["value"] < 0.55
