from dataclasses import replace

import pytest

from argray.errors import UserError
from argray.files import SAMPLE, locate
from argray.tasks.valnov.data.reading import Argument, Row, read_file
from argray.tasks.valnov.data.train_and_dev import read_splits
from argray.tasks.valnov.settings import TrainValnovConfig
from argray.tasks.valnov.task import ValnovTask

HEADER = "topic,Premise,Conclusion,Validity,Novelty\n"
TASK_B = "topic,Premise,Conclusion 1,Conclusion 2,Validity,Novelty\nt,p,a,b,0,1\n"


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "rows.csv").write_bytes(text.encode(encoding))
        return locate(tmp_path / "rows.csv")

    return write


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "007,None,N/A,1,-1\n",
        "\ufeffMy rows\r\n\r\nTOPIC; premise ;conclusion;validity;novelty\r\n007;None;N/A;1,0;−1\r\n;;;;\r\n",
        ",Novelty,Validity,topic,Premise,Conclusion\n0,-1.0,+1,007,None,N/A",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(write, text):
    assert read_file(write(text)) == [Row("1", "007", "None", ("N/A",), (1, -1))]


def test_another_encoding_needs_its_flag(write):
    path = write(HEADER + "café,p,c,1,1\n", "cp1252")
    with pytest.raises(UserError, match="--encoding"):
        read_file(path)
    assert read_file(path, "cp1252")[0].topic == "café"


def test_the_model_never_sees_how_lines_were_broken(write):
    (row,) = read_file(write(HEADER + 't," one\ntwo ",c,1,1\n'))
    assert (row.premise, row.arguments) == (" one\ntwo ", [Argument("t", "one two", "c")])


def test_task_b_and_unlabelled_files_are_recognised(write):
    assert read_file(write(TASK_B)) == [Row("1", "t", "p", ("a", "b"), (0, 1))]
    assert read_file(write(HEADER + "t,p,c,,\n")) == read_file(write("topic,Premise,Conclusion\nt,p,c\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "t,p,c,1,1\nt,p,c,2,1\n", "line 3: Validity is '2', and must be -1, 0 or 1"),
        (HEADER + "t,p,c,1,1\nt,p,c,1,\n", "line 3: Novelty is ''"),
        (HEADER + "t,p,c,nan,1\n", "line 2: Validity is 'nan'"),
        (HEADER + "t, ,c,1,1\n", "line 2: Premise is empty"),
        (HEADER, "no rows"),
        ("topic,Premise,Conclusion,Validity\nt,p,c,1\n", "no column called Novelty"),
        ("topic,Premise,Validity\nt,p,1\n", r"no column called Conclusion\."),
        ("topic,Premise,Conclusion 1\nt,p,a\n", "no column called Conclusion 2"),
        (HEADER.strip() + ",Novelty-Confidence\nt,p,c,1,1,sure\n", "one of: very confident"),
    ],
)
def test_a_fault_is_named(write, text, message):
    with pytest.raises(UserError, match=message):
        read_file(write(text))


def test_without_dev_data_whole_topics_are_held_out():
    path = SAMPLE / "valnov-train.csv"
    splits = read_splits([str(path)], [], "utf-8", "readings")
    assert not {row.group for row in splits.train} & {row.group for row in splits.dev}
    assert len(splits.train) > len(splits.dev) > 0
    assert len(splits.train) + len(splits.dev) == len(read_file(locate(path)))


def test_rows_with_no_topic_are_grouped_by_premise():
    row = Row("1", "", "One premise", ("c",))
    assert row.group == replace(row, conclusions=("d",)).group != replace(row, premise="Another").group


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("topic,Premise,Conclusion\nt,p,c\n", {}, "has no labels"),
        (HEADER + "t,p,c,1,1\n", {}, "only one topic"),
        (TASK_B, {"preset": "paper"}, "task A alone"),
        (TASK_B, {"dev": SAMPLE / "valnov-dev.csv"}, "training data has no task A row"),
    ],
)
def test_data_that_cannot_train_is_refused(write, text, settings, message):
    with pytest.raises(UserError, match=message):
        ValnovTask(TrainValnovConfig.parse({"train": str(write(text))} | settings)).inventory()


@pytest.mark.parametrize("text", [HEADER + "t,p,c,1,-1\n", TASK_B])
def test_a_file_with_no_topic_column_is_one_with_empty_topics(write, text):
    empty = read_file(write(text.replace("\nt,", "\n,")))
    assert read_file(write(text.removeprefix("topic,").replace("\nt,", "\n"))) == empty
