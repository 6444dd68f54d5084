"""Flags that match nothing, and posts that a Discourse topic lists but does not show."""

import pytest

import argray
from argray.errors import UserError
from tests.corpus.forum import Read, comment, post, write_files, write_lines


@pytest.fixture
def dump(tmp_path):
    """What is rare comes only after the lines by which a file is recognised."""
    common = [comment(f"c{n}", subreddit="town", media={"type": None}) for n in range(1100)]
    return write_lines(
        tmp_path / "dump", [post(subreddit="town"), *common, post("q", subreddit="City", flair=None)]
    )


@pytest.mark.parametrize(
    ("slip", "mended"),
    [
        ({"subreddit": "town,ctiy"}, {"subreddit": "town,city"}),
        ({"keep": "flair,falir"}, {"keep": "flair"}),
        ({"keep": "media.tpye"}, {"keep": "media.type"}),
    ],
)
def test_a_name_that_matches_nothing_is_refused_and_can_be_mended(dump, tmp_path, slip, mended):
    for run in (Read, lambda *inputs, **flags: argray.ingest(*inputs, out=tmp_path / "out", **flags)):
        with pytest.raises(UserError, match=r"--\w+ (ctiy|falir|media.tpye): no "):
            run(dump, **slip)
    assert argray.ingest(dump, out=tmp_path / "out", **mended)["kept"] == 1102


def page(numbers, listed=None, **special):
    posts = [
        {"id": 100 + n, "topic_id": 4, "post_number": n, "cooked": f"<p>Words {n}.</p>"}
        | special.get(f"n{n}", {})
        for n in numbers
    ]
    stream = {"stream": list(range(101, 101 + listed))} if listed else {}
    return {"id": 4, "title": "Buses", "post_stream": {"posts": posts} | stream}


def test_the_posts_that_a_topic_lacks_are_counted_over_all_its_pages(tmp_path):
    found = Read(write_files(tmp_path, {"a.json": page(range(1, 21), 250)}))
    assert found.noted["missing_posts"] == 230
    warnings = argray.ingest(tmp_path / "a.json", out=tmp_path / "_out")["warnings"]
    assert any("230 posts" in warning for warning in warnings)
    rest = page(range(21, 251), n30={"post_type": 3}, n31={"post_type": 4})
    assert "missing_posts" not in Read(write_files(tmp_path, {"b.json": rest})).noted


def test_whispers_and_hidden_posts_are_dropped(tmp_path):
    flagged = "<p>This post was flagged by the community and is temporarily hidden.</p>"
    special = {"n2": {"post_type": 4}, "n3": {"hidden": True}, "n4": {"cooked": flagged}}
    special |= {"n5": {"user_deleted": True}, "n6": {"deleted_at": "2024-01-01"}, "n7": {"hidden": False}}
    found = Read(write_files(tmp_path, {"a.json": page(range(1, 8), 7, **special)}))
    assert (list(found.by_id), found.dropped) == (["4/1", "4/7"], {"deleted": 1, "removed": 3, "whisper": 1})
    table = "topic_id,post_number,raw,post_type,hidden\n4,1,A,1,f\n4,2,B,4,f\n4,3,C,1,t\n"
    assert Read(write_files(tmp_path, {"a.csv": table}) / "a.csv").dropped == {"removed": 1, "whisper": 1}
