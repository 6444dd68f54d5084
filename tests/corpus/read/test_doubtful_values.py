"""Times and scores that look right one by one, and are not."""

from datetime import UTC, datetime

import pytest

from argray.errors import UserError
from tests.corpus.forum import Read, comment, write_csv, write_lines


def column(tmp_path, name, values, **flags):
    rows = [{"id": n, "parent_id": "", "text": "Hi", name: value} for n, value in enumerate(values)]
    return Read(write_csv(tmp_path / "a.csv", rows), **flags)


@pytest.mark.parametrize(
    "time",
    [0, -1, 17, "17", "0.0", -86_400, 99_999, 9_999_999_999, "1970-01-01 01:00", "0000-00-00 00:00:00"],
)
def test_a_time_that_no_forum_has_is_none(tmp_path, time):
    dump = Read(write_lines(tmp_path / "dump", [comment("a", created_utc=time), comment("b")]))
    utterance = {"id": "p", "root": "p", "reply-to": None, "text": "Hi", "timestamp": time}
    convokit = Read(write_lines(tmp_path / "utterances.jsonl", [utterance]))
    for found in (dump, convokit, column(tmp_path, "created", [time, "2024-01-01"])):
        assert found.messages[0].created is None
    assert dump.messages[1].created.year == 2023


def test_small_times_that_are_left_out_are_said_and_an_old_date_is_kept(tmp_path):
    found = column(tmp_path, "created", ["17", "1787-09-17"])
    assert [message.created for message in found.messages] == [None, datetime(1787, 9, 17, tzinfo=UTC)]
    assert "--date-format seconds" in found.counts["warnings"][0]


@pytest.mark.parametrize("name", ["created", "date"])
@pytest.mark.parametrize(
    "times",
    [
        ("13/01/2024", "01/14/2024"),
        ("01/14/2024 10:00", "13/01/2024 10:00"),
        ("01.02.2024", "01.14.2024"),
        ("Sat 13-01-2024", "Sun 01-14-2024"),
    ],
)
def test_day_first_and_month_first_in_one_column(tmp_path, name, times):
    with pytest.raises(UserError, match=r"a\.csv, line 3: .* has the day first"):
        column(tmp_path, name, times)


def test_dates_that_agree(tmp_path):
    found = column(tmp_path, "created", ["13/01/2024", "02/02/2024", "2024-01-14", "Jan 15, 2024 10:11:12"])
    assert [message.created.day for message in found.messages] == [13, 2, 14, 15]


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        (["1.000", "7", "-2.345", "1.000.000"], [1000, 7, -2345, 1_000_000]),
        (["1.000", "0.000", "12.000"], [1, 0, 12]),
        (["1,000", "1234,000"], [1, 1234]),
        (["1.000"], [None]),
        (["1.000", "2.5", "3.0"], [None, None, 3]),
    ],
)
def test_a_stop_before_three_digits_is_read_as_its_column_shows(tmp_path, cells, scores):
    assert [message.score for message in column(tmp_path, "score", cells).messages] == scores


@pytest.mark.parametrize("name", ["score", "date"])
def test_a_warning_shows_no_name_from_a_wrong_column(tmp_path, name):
    (warning,) = column(tmp_path, name, ["ZqAnn"]).counts["warnings"]
    assert "Zq" not in warning
