"""Files that could be read as another tree than the one they state."""

import pytest

import argray
from argray.errors import UserError
from tests.corpus.forum import Read, comment, rows, write_files

CHAIN = {"B": "A", "C": "B"}


def thread(field, wrap=lambda parent: parent):
    found = rows("id thread_id text", (1, "t", "A"), (2, "t", "B"), (3, "t", "C"))
    return [row | {field: wrap(row["id"] - 1) if row["id"] > 1 else None} for row in found]


@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("a.csv", thread("svar_til"), "svar_til"),
        ("a.parquet", thread("svar_til"), "svar_til"),
        ("a.jsonl", thread("bezug", lambda parent: {"nr": parent}), "bezug.nr"),
        ("a.json", {"id": 9, "title": "", "messages": thread("re")}, "re"),
    ],
)
def test_a_field_that_holds_other_ids_is_named(tmp_path, name, content, field):
    write_files(tmp_path, {name: content})
    with pytest.raises(UserError, match=f"--parent-column {field}\\. If not"):
        Read(tmp_path)
    assert Read(tmp_path, parent_column=field).answers() == CHAIN
    assert Read(tmp_path, parent_column="").answers() == {"B": "A", "C": "A"}


@pytest.mark.parametrize("field", ["likes", "reply_count", "user_id", "depth"])
def test_small_numbers_that_count_something_are_no_parents(tmp_path, field):
    assert Read(write_files(tmp_path, {"a.csv": thread(field)})).answers() == {"B": "A", "C": "A"}


def test_an_embedded_parent_is_never_a_reply(tmp_path):
    top = {"id": "a", "parent_id": None, "text": "A"}
    reply = {"id": "b", "parent_id": "a", "text": "B", "in_reply_to_posts": [top]}
    found = Read(write_files(tmp_path, {"a.jsonl": [top, reply]}))
    assert (found.answers(), found.dropped) == ({"B": "A"}, {})


def test_styled_pieces_in_any_json(tmp_path):
    reply = {"id": 2, "text": ["Not ", {"type": "bold", "text": "here"}, "."]}
    found = Read(write_files(tmp_path, {"a.json": {"id": 1, "text": "A", "replies": [reply]}}))
    assert found.by_id["2"].text == "Not here."


@pytest.mark.parametrize(
    ("row", "why"),
    [("{n},m{n},B", "12 replies have a parent that is not"), ("{n},1,", "12 have no words.*--text-column")],
)
def test_a_run_that_loses_most_rows_or_parents_stops(tmp_path, row, why):
    lines = ["id,parent_id,text", "1,,A", *(row.format(n=n) for n in range(2, 14))]
    write_files(tmp_path, {"a.csv": "\n".join(lines)})
    with pytest.raises(UserError, match=f"{why}.*--as-is"):
        Read(tmp_path)
    assert Read(tmp_path, as_is=True).counts["read"] == 13
    with pytest.raises(UserError, match=f"{why}.*--as-is"):
        argray.ingest(tmp_path / "a.csv", out=tmp_path / "out")
    assert argray.ingest(tmp_path / "a.csv", out=tmp_path / "out", as_is=True)["read"] == 13


def test_reddits_comments_may_come_before_their_posts(tmp_path):
    found = Read(write_files(tmp_path, {"RC.jsonl": [comment(f"c{n}") for n in range(12)]}))
    assert found.noted == {"missing_parents": 12}
