import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import argray
from argray.evaluation.benchmark import measure
from argray.evaluation.data_files import read_benchmark
from argray.evaluation.noise_settings import Condition
from argray.files import locate
from argray.tasks.pairs.data.stances import SAMPLE, StanceRow, read_rows
from argray.tasks.stance.data.balance import evenly
from argray.tasks.stance.data.examples import example_of
from argray.tasks.stance.data.noise import StanceNoiser
from argray.tasks.stance.metrics import stance_scores

ROW = {"quotation": "Trams should be free.", "reply": "No, they should not.", "stance": "disagree"}
LINK = {"id": "a", "thread": "t", "parent": ROW["quotation"], "comment": ROW["reply"], "reply_span": [0, 3]}


def written(folder, *rows):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(folder / "rows.jsonl")


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=12))
def test_the_f1_is_scikit_learns(marks):
    expected = f1_score(*zip(*marks, strict=True), average="macro")
    assert stance_scores(np.array(marks))["stance_f1"] == pytest.approx(expected)


def test_a_row_needs_only_its_texts_and_its_label_in_any_case(tmp_path):
    first, second = read_rows(
        locate(written(tmp_path, ROW | {"stance": " Agree "}, ROW | {"id": 7, "reply": "Yes."}))
    )
    assert (first.id, first.stance, second.id) == ("1", "agree", "7") and first.thread != second.thread


def test_a_row_with_no_thread_is_known_by_its_texts_and_not_by_its_file(tmp_path):
    def threads(*rows):
        return [row.thread for row in read_rows(locate(written(tmp_path, *rows)))]

    (first,), (other, same) = threads(ROW), threads(ROW | {"reply": "Yes."}, ROW)
    assert first == same != other


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (
            [ROW, ROW | {"stance": "support"}],
            "line 2: stance: Input should be 'agree', 'disagree' or 'neutral'",
        ),
        ([ROW, ROW | {"stance": 0}], "line 2: stance: Input should be"),
        ([ROW, {"reply": "No."}], "line 2: quotation: Field required"),
        ([ROW, [1]], "line 2: expected a JSON object"),
        ([ROW, ROW | {"stance": None}], "row 2 has no stance"),
        ([LINK | {"scope": "message", "stance": "pro"}], "line 1: stance"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, cause):
    with pytest.raises(argray.UserError, match=f"rows.jsonl.* {cause}"):
        read_benchmark(written(tmp_path, *rows), "utf-8")


def test_the_data_says_whether_stance_is_tested(tmp_path):
    def task(row):
        benchmark = read_benchmark(written(tmp_path, row), "utf-8")
        return benchmark.task, benchmark.labelled

    assert task(ROW | {"stance": ""}) == ("stance", False)
    assert task(LINK | {"scope": "message", "stance": "agree"}) == ("stance", True)
    assert task(LINK | {"scope": "message"}) == task(LINK | ROW | {"quoted_span": [0, 5]}) == ("pairs", True)


def test_unquoted_links_are_marked_for_both_and_may_lack_a_stance(tmp_path, builtin):
    labels = ["disagree", None, "agree"]
    rows = [LINK | {"target_spans": [[0, 5]], "main_span": [0, 5], "stance": each} for each in labels]
    benchmark = read_benchmark(written(tmp_path, *rows), "utf-8")
    figures = measure(benchmark, benchmark.predict(builtin._opened))
    assert figures["confusion"]["stance"]["counts"] == [[0, 1, 0], [0, 1, 0], [0, 0, 0]]
    assert figures["metrics"]["stance_f1"]["value"] == pytest.approx(1 / 3)
    assert figures["metrics"]["link_accuracy"]["value"] == 1 and "scope" in figures["confusion"]


def test_a_rating_near_a_cut_is_a_less_certain_label():
    sure, unsure = (example_of(StanceRow(id="", thread="", **ROW, rating=each), "") for each in (-4, -1.1))
    assert (
        sure.probabilities[1] > 0.99
        and 0.5 < unsure.probabilities[1] < 0.7
        and sum(unsure.probabilities) == pytest.approx(1)
    )


def test_a_bound_on_the_rows_keeps_the_rare_ones():
    rows = read_rows(locate(SAMPLE))
    examples = [example_of(row, "large") for row in rows] + [example_of(row, "small") for row in rows[:2]]
    kept = Counter((each.source, np.argmax(each.probabilities)) for each in evenly(examples, 14))
    assert kept == {("large", 0): 4, ("large", 1): 4, ("large", 2): 4, ("small", 0): 2}


def test_a_noisy_set_reads_back_with_its_labels(tmp_path):
    rows, noiser = read_rows(locate(SAMPLE)), StanceNoiser()
    noisy, changed = noiser.test_set(rows, Condition("lowercase", 1), 0)
    (tmp_path / "noisy.jsonl").write_bytes(noiser.file(noisy))
    assert read_rows(locate(tmp_path / "noisy.jsonl")) == noisy and changed > 0.2
    assert [row.stance for row in noisy] == [row.stance for row in rows] and noisy[0].quotation.islower()
