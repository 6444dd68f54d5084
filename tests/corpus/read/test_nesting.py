"""Replies nested in JSON, under any key."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.errors import UserError
from tests.corpus.forum import (
    ANSWER,
    CLAIM,
    OPENING,
    REJOINDER,
    TITLE,
    Read,
    assert_is_the_debate,
    comment,
    post,
    rows,
    write_files,
)

TOP = {"id": "p", "title": TITLE, "text": OPENING}
A, B = {"id": "a", "text": f"> {CLAIM}\n\n{ANSWER}"}, {"id": "b", "text": REJOINDER}
FLAT = [TOP | {"parent_id": None}, A | {"parent_id": "p"}, B | {"parent_id": "a"}]


def without_id(message, **more):
    return {name: value for name, value in message.items() if name != "id"} | more


def tree(key, top=TOP, a=A, b=B):
    return top | {key: [a | {key: [b | {key: []}]}]}


SHAPES = {
    **{key: tree(key) for key in ("replies", "comments", "children", "antworten")},
    "maps by id": {
        "p": without_id(TOP, comments={"a": without_id(A, replies={"b": without_id(B, replies={})})})
    },
    "maps under any key": TOP | {"svar": {"a": without_id(A, svar={"b": without_id(B)})}},
    "no ids": tree("replies", *map(without_id, (TOP, A, B))),
    "ids from 1 at each level": tree("replies", *(each | {"id": 1} for each in (TOP, A, B))),
    "wrapped": {"message": "ok", "result": {"title": "An export", "threads": [tree("replies")]}},
    "pages": TOP | {"comments": {"total": 1, "data": [A | {"comments": {"data": [B]}}]}},
    "edges": TOP | {"comments": {"edges": [{"node": A | {"replies": {"edges": [{"node": B}]}}}]}},
    "post beside its comments": {"post": TOP, "comments": [A | {"replies": [B]}]},
    "a flat list with parents": TOP | {"comments": FLAT[:0:-1]},
    "both": TOP | {"comments": [FLAT[1] | {"replies": [FLAT[2]]}]},
    "a thread's posts": {
        **{"id": 7, "title": TITLE},
        "posts": [{"id": 1, "text": OPENING}, A | {"id": 2}, {"id": 7, "text": f"> {ANSWER}\n\n{REJOINDER}"}],
    },
    "other names": tree("kids", {"id": 1, "title": TITLE, "content": OPENING}, {"id": 2, "body": A["text"]}),
    "ids named after their kind": {
        "items": [
            without_id(TOP, question_id=1)
            | {
                "answers": [
                    without_id(A, answer_id=2, comments=[{"comment_id": 1, "post_id": 2, "body": REJOINDER}])
                ]
            }
        ]
    },
    "beside what is no reply": tree("replies")
    | {"attachments": [{"id": "x", "text": "A map"}], "quoted": {"id": "y", "text": "Elsewhere"}}
    | {"author": {"id": 4, "name": "ann", "text": "About me"}, "hashtags": [{"text": "bus"}]},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_debate_in_each_shape(tmp_path, shape):
    found = Read(write_files(tmp_path, {"thread.json": SHAPES[shape]}))
    assert_is_the_debate(found)
    assert not found.dropped


def test_nested_in_lines_and_in_parquet(tmp_path):
    thread = TOP | {"comments": [A | {"replies": [B]}]}
    for name in ("a.jsonl", "a.parquet"):
        assert_is_the_debate(Read(write_files(tmp_path, {name: [thread]}) / name))


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "list"])
def test_each_way_that_pandas_writes_json(tmp_path, orient):
    frame = pd.DataFrame(FLAT).fillna("")
    text = json.dumps(frame.to_dict("list")) if orient == "list" else frame.to_json(orient=orient)
    assert_is_the_debate(Read(write_files(tmp_path, {"frame.json": text})))


def test_threads_that_each_count_from_one(tmp_path):
    threads = [{"id": 1, "text": top, "replies": [{"id": 2, "text": reply}]} for top, reply in ("AB", "CD")]
    found = Read(write_files(tmp_path, {"a.jsonl": threads}))
    assert found.answers() == {"B": "A", "D": "C"}
    assert {each.parent_source for each in found.messages} == {None, "given"}


@pytest.mark.parametrize("none", [[], {}])
def test_a_post_that_nobody_answered(tmp_path, none):
    (message,) = Read(write_files(tmp_path, {"a.json": without_id(TOP, comments=none)})).messages
    assert (message.kind, message.title) == ("post", TITLE)


def test_the_replies_to_a_deleted_one_are_read(tmp_path):
    found = Read(write_files(tmp_path, {"a.json": TOP | {"replies": [{"id": "gone", "replies": [B]}]}}))
    assert (found.by_id["b"].parent_id, found.dropped) == ("gone", {"empty": 1})


def test_bare_texts_are_replies_only_under_a_key_that_says_so(tmp_path):
    thread = TOP | {"comments": [ANSWER, "t1_x"], "extracts": [{"text": CLAIM}]}
    found = Read(write_files(tmp_path, {"a.json": thread}))
    assert found.answers() == {"Only": "Free"}
    assert "under 'extracts'" in found.counts["warnings"][0]


def test_as_deep_as_the_parser_goes_and_no_deeper(tmp_path):
    def chain(depth):
        opening = "".join(f'{{"id": {n}, "text": "Reply {n}", "replies": [' for n in range(depth))
        return write_files(tmp_path, {"deep.json": opening + "]}" * depth})

    assert len(Read(chain(500)).pairs) == 499
    with pytest.raises(UserError, match=r"deep\.json.*nested deeper than the limit"):
        Read(chain(9000))


def test_replies_that_are_first_nested_far_down_a_dump(tmp_path):
    items = [post(), *(comment(f"c{n}") for n in range(150)), comment("a", replies=[comment("b", "t1_a")])]
    assert ("t1_a", "t1_b") in Read(write_files(tmp_path, {"a.jsonl": items})).pairs


def test_replies_packed_into_a_cell_are_not_lost_in_silence(tmp_path):
    frame = pd.DataFrame([FLAT[0] | {"replies": [A], "score": "1.2K"}])
    packed, score = Read(write_files(tmp_path, {"a.csv": frame.to_csv()})).counts["warnings"]
    assert "the replies in the column replies are not read" in packed and "'1.2K'" in score


def test_a_text_that_is_an_object(tmp_path):
    write_files(tmp_path, {"a.jsonl": rows("id parent content", (1, 0, {"rendered": "Hi"}))})
    with pytest.raises(UserError, match=r"line 1: .*not an object.*COLUMN\.rendered"):
        Read(tmp_path)
    assert Read(tmp_path, text_column="content.rendered").messages[0].text == "Hi"


def test_json_under_a_line_that_is_none(tmp_path):
    write_files(tmp_path, {"a.json": f"```json\n{json.dumps(TOP, indent=1)}\n```"})
    with pytest.raises(UserError, match="line 1: JSON cannot start with '```json'"):
        Read(tmp_path / "a.json")


def test_an_author_that_is_an_object(tmp_path):
    authors = [{"id": 4, "username": "ann"}, {"name": "bo"}, {}]
    write_files(
        tmp_path, {"a.jsonl": [row | {"author": who} for row, who in zip(FLAT, authors, strict=True)]}
    )
    assert [each.author for each in assert_is_the_debate(Read(tmp_path, keep_authors=True))] == [
        "ann",
        "bo",
        None,
    ]
    write_files(tmp_path, {"a.jsonl": rows("id parent_id text author", (1, None, "Hi", {"nick": "ann"}))})
    with pytest.raises(UserError, match=r"line 1: the author is an object .* --author-column author\.nick"):
        Read(tmp_path)
    assert Read(tmp_path, keep_authors=True, author_column="author.nick").messages[0].author == "ann"


@given(st.lists(st.tuples(st.integers(0, 99), st.sampled_from(["replies", "x"]), st.booleans()), max_size=12))
def test_every_reply_is_read_under_its_parent(tmp_path_factory, choices):
    nodes, expected = [{"id": "n0", "text": "n0", "replies": []}], {}
    for number, (above, key, as_map) in enumerate(choices, 1):
        parent, node = nodes[above % number], {"id": f"n{number}", "text": f"n{number}"}
        held = parent.setdefault(key, {} if as_map else [])
        held.update({node["id"]: node}) if isinstance(held, dict) else held.append(node)
        nodes.append(node)
        expected[node["id"]] = parent["id"]
    assert Read(write_files(tmp_path_factory.mktemp("tree"), {"a.json": nodes[0]})).answers() == expected
