"""Each kind of data finds its benchmark, and each name its model."""

import json

import pytest

import argray
from argray.errors import UserError
from argray.evaluation.data_files import read_benchmark

PARAGRAPH = {"id": "a", "thread": "t", "parent": "Trams are free.", "comment": "No.", "reply_span": [0, 3]}
QUOTATION = {"id": "a", "thread": "t", "quotation": "Trams are free."}


@pytest.mark.parametrize(
    ("content", "name", "task"),
    [
        ("#".join("abcdefghijkl"), "five-way", "pairs"),
        (QUOTATION | {"candidates": [{"reply": "No."}] * 2, "answer": 0}, "five-way", "pairs"),
        (PARAGRAPH | {"quoted_span": [0, 5]}, "links", "pairs"),
        (PARAGRAPH | {"scope": "message"}, "unquoted links", "pairs"),
        (PARAGRAPH | {"scope": "message", "stance": "agree"}, "unquoted links", "stance"),
        (QUOTATION | {"reply": "No."}, "stance", "stance"),
        ("Premise,Conclusion\na,b", "ValNov task A", "valnov"),
        ("Premise,Conclusion 1,Conclusion 2\na,b,c", "ValNov task B", "valnov"),
    ],
)
def test_a_file_says_what_it_tests(tmp_path, content, name, task):
    (tmp_path / "data").write_text(content if isinstance(content, str) else json.dumps(content))
    benchmark = read_benchmark(str(tmp_path / "data"))
    assert (benchmark.name, benchmark.task, len(benchmark.rows)) == (name, task, 1)


def test_stance_data_as_csv_is_told_its_format(tmp_path):
    (tmp_path / "data.csv").write_text("quotation,reply,stance\na,b,agree\n")
    with pytest.raises(UserError, match="the other kinds are JSON Lines"):
        read_benchmark(str(tmp_path / "data.csv"))


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("builtin-fsat", {}, "no pair model called builtin-fsat. Built in: builtin, builtin-fast, "),
        ("builtin-fsat", {"task": "stance", "pooling": "cls"}, "no pair model called builtin-fsat"),
        ("builtin-multilingual", {"task": "valnov"}, "no valnov model called builtin-multilingual"),
        ("builtin", {"stance": "builtin-multilingual"}, "no stance model called builtin-multilingual"),
        ("builtin", {"task": "valnov", "stance": "builtin"}, "--stance goes with a pair model"),
    ],
)
def test_a_name_that_fits_no_model_is_refused(name, settings, cause):
    with pytest.raises(UserError, match=cause):
        argray.load(name, **settings)


def test_a_stance_model_is_not_compared_with_itself():
    with pytest.raises(UserError, match="--stance applies to --against too"):
        argray.evaluate("builtin", "rows.jsonl", stance="runs/stance/model", against="builtin")
