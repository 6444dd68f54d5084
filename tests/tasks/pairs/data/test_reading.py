import gzip
import json

import pytest

from argray.errors import UserError
from argray.files import locate
from argray.tasks.pairs.data.reading import as_link, both_kinds, placed, read_rows

LINK = {
    "id": "007",
    "thread": "t",
    "parent": "Olé. Two.",
    "comment": "No.",
    "reply_span": [0, 3],
    "quoted_span": [0, 4],
}
FIVE = {"id": 1, "thread": "t", "quotation": "q", "candidates": [{"reply": "a"}, {"reply": "b"}], "answer": 1}


def saved(tmp_path, content, name="rows.jsonl"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return locate(tmp_path / name)


def twelve(number):
    return "#".join([f"post {number // 2}", "quote", "true", "its context", *["wrong", "other context"] * 4])


def test_files_as_people_save_them_read_the_same(tmp_path):
    line = json.dumps(LINK | {"parent_kind": None, "more": 1}, ensure_ascii=False)
    clean = read_rows(saved(tmp_path, json.dumps(LINK)))
    assert (clean[0].id, clean[0].quotation, clean[0].parent_kind) == ("007", "Olé.", "comment")
    assert read_rows(saved(tmp_path, f"\ufeff\r\n{line}\r\n\r\n")) == clean
    assert read_rows(saved(tmp_path, gzip.compress(line.encode()), "rows.jsonl.gz")) == clean
    assert read_rows(saved(tmp_path, json.dumps(LINK | {"parent_kind": " Comment"}))) == clean
    assert read_rows(saved(tmp_path, line.encode("cp1252")), "cp1252") == clean
    with pytest.raises(UserError, match="--encoding"):
        read_rows(saved(tmp_path, line.encode("cp1252")))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([LINK, LINK | {"quoted_span": [5, 99]}], r"line 2: quoted_span \[5, 99\] is no passage"),
        ([FIVE, FIVE | {"answer": 2}], "line 2: answer is 2, and must be from 0 to 1"),
        ([FIVE, LINK], "line 2: quotation: Field required"),
        ([{"id": "x", "body": "a comment"}], "line 1: expected five-way data"),
        ([], "holds no rows"),
    ],
)
def test_a_bad_row_is_named(rows, message, tmp_path):
    with pytest.raises(UserError, match=rf"rows\.jsonl.*{message}"):
        read_rows(saved(tmp_path, "\n".join(map(json.dumps, rows))))


def test_the_twelve_field_format_is_shuffled_and_grouped_by_context(tmp_path):
    rows = read_rows(saved(tmp_path, "\n".join(map(twelve, range(20))), "train.txt"))
    assert {(row.quotation, *dict(row.candidates[row.answer]).values()) for row in rows} == {
        ("quote", "true", "its context")
    }
    assert len({row.answer for row in rows}) > 2
    assert len({row.thread for row in rows}) == 10


def test_a_hash_inside_a_field_never_shifts_the_fields(tmp_path):
    with pytest.raises(UserError, match=r"train\.txt, line 2: 13 fields"):
        read_rows(saved(tmp_path, f"{twelve(0)}\n{twelve(1).replace('quote', 'my #1 quote')}", "train.txt"))


def test_an_argument_is_found_in_its_context_or_put_there():
    assert placed("No.", "I said No. Twice.\n\nNo.") == ("I said No. Twice.\n\nNo.", (19, 22))
    assert placed("Yes.", "Other words.") == ("Yes.\n\nOther words.", (0, 4))


def test_a_label_given_in_both_kinds_counts_once(sample_rows):
    links, rows = sample_rows
    assert {as_link(row).reply for row in rows} <= {link.reply for link in links}
    assert [len(each) for each in both_kinds([*links, *rows], seed=1)] == [len(links), len(rows)]


def test_unquoted_links_may_have_null_targets(tmp_path):
    row = {"id": 1, "thread": "t", "parent": "Yes. So.", "comment": "No.", "reply_span": [0, 3]}
    labels = [{"target_spans": None}, {"target_spans": [[5, 8]]}, {"scope": "message", "main_span": None}]
    (path := locate(tmp_path / "rows.jsonl")).write_text(
        "".join(json.dumps(row | each) + "\n" for each in labels)
    )
    assert [each.scope for each in read_rows(path)] == ["none", "sentence", "message"]
    for wrong, cause in (
        ({"scope": "sentence"}, "needs a passage"),
        ({"target_spans": [[5, 9]]}, "no passage"),
    ):
        path.write_text(json.dumps(row | wrong))
        with pytest.raises(UserError, match=f"line 1: .*{cause}"):
            read_rows(path)
