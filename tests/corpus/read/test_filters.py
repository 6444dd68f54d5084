import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.corpus.read import containers, lines, reading
from argray.errors import UserError
from tests.corpus.forum import (
    FORUM,
    Read,
    as_rows,
    comment,
    post,
    write_csv,
    write_lines,
    write_parquet,
    write_tan,
)

MIXED = [
    post("p", subreddit="ChangeMyView"),
    comment("a", subreddit="ChangeMyView"),
    post("q", subreddit="cats", crosspost_parent_list=[{"subreddit": "changemyview"}]),
    comment("b", "t3_q", 'See "subreddit": "changemyview"', "t3_q", subreddit="changemyview2"),
    comment("c", "t3_q", thread="t3_q"),
]


@pytest.mark.parametrize("save", [write_lines, write_tan, write_csv])
def test_one_subreddit(tmp_path, save):
    found = Read(save(tmp_path / "mixed", MIXED), subreddit="r/changemyview")
    assert (found.pairs, found.dropped) == ([("t3_p", "t1_a")], {"other_subreddit": 3})


@pytest.mark.parametrize("save", [write_lines, write_csv, write_parquet])
@pytest.mark.parametrize("rows", [FORUM[1:6], as_rows(FORUM)])
def test_a_file_that_names_no_subreddit_is_refused(tmp_path, save, rows):
    with pytest.raises(UserError, match="forum has no subreddit column"):
        Read(save(tmp_path / "forum", rows), subreddit="none")


def test_a_table_may_spell_its_subreddit_column_in_any_case(tmp_path):
    rows = [
        row | {"Subreddit": " Cats " if number else None} for number, row in enumerate(as_rows(FORUM[:3]))
    ]
    found = Read(write_lines(tmp_path / "table", rows), subreddit="cats")
    assert (list(found.by_id), found.dropped) == (["t1_a", "t1_b"], {"other_subreddit": 1})


def test_other_subreddits_are_not_parsed_and_damage_is_still_counted(tmp_path, monkeypatch):
    path = write_lines(tmp_path / "mixed", MIXED + [comment("x", subreddit="cats")] * 1500)
    path.write_text(path.read_text() + '\n{"id": "cut\n' + json.dumps(comment("z", subreddit="Dogs")))
    parsed, parse = set(), containers.parse_line
    monkeypatch.setattr(containers, "parse_line", lambda *given: parsed.add(given[2]) or parse(*given))
    found = Read(path, subreddit=["changemyview,dogs"])
    assert found.dropped == {"not_json": 1, "other_subreddit": 1503}
    assert {number for number in parsed if number > 1000} == {1506, 1507, 1508}


LONG = "l" * 35
WANTED = ["cmv", "straße", "k", f"{LONG}x"]
FIELDS = [
    *(
        f'"subreddit":"{name}"'
        for name in ("cmv", "CMV", "cats", "cmv2", "cm", "u_a-b", "", LONG, f"{LONG}x")
    ),
    *(f'"subreddit":"{name}"' for name in ("r/cmv", r"r\/CMV", r"\u0063mv", r"c\u006Dv", " cmv", r"cmv\n")),
    *(f'"subreddit":"{name}"' for name in ("STRASSE", "Straße", r"stra\u00dfe", "\u212a", "Zürich")),
    *(
        f'"subreddit"{gap}"{name}"'
        for gap in (": ", " : ", ":\t", ":" + " " * 34)
        for name in ("cmv", "cats")
    ),
    *(r'"\u0073ubreddit":"cmv"', '"subreddit":null', '"subreddit_id":"cmv"', '"Subreddit":"cmv"'),
]
EXTRAS = [
    *('"a":1', '"flair":"cmv"', r'"quoted":"\"subreddit\":\"cmv\""', r'"ending":"a \"subreddit"'),
    *(f'"crosspost_parent_list":[{{"subreddit":"{name}"}}]' for name in ("cmv", "cats")),
]
ENDINGS = ["\n"] * 8 + ["\r\n", ",\n", "\0", "\n\n", "\n\0", " \n", '\n{"id": "cut\n', "\n{oops}\n", "\n7\n"]
FIELD_AND_EXTRA = st.tuples(st.sampled_from(FIELDS), st.sampled_from(EXTRAS)).flatmap(st.permutations)


@given(
    rows=st.lists(st.tuples(FIELD_AND_EXTRA, st.sampled_from(ENDINGS)), min_size=8, max_size=10),
    encoding=st.sampled_from(["utf-8", "utf-16"]),
    chunk=st.sampled_from([50, 400, 1 << 18]),
)
def test_ruling_lines_out_gives_what_parsing_them_all_gives(tmp_path_factory, rows, encoding, chunk):
    start = [post(), *(comment(f"w{number}") for number in range(100))]  # these settle the format
    text = "".join(
        json.dumps(item | {"subreddit": (WANTED + ["cats"] * 99)[number]}) + "\n"
        for number, item in enumerate(start)
    )
    for number, (fields, ending) in enumerate(rows):
        text += f"{json.dumps(comment(f'c{number}'))[:-1]},{','.join(fields)}}}{ending}"
    (path := tmp_path_factory.getbasetemp() / "mixed").write_bytes(text.encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_CHUNK", chunk)
        filtered = Read(path, subreddit=WANTED, encoding=encoding)
        patch.setattr(reading, "LineFilter", lambda _: None)
        parsed = Read(path, subreddit=WANTED, encoding=encoding)
    assert (filtered.messages, filtered.counts) == (parsed.messages, parsed.counts)


@pytest.mark.parametrize(
    ("line", "dropped"),
    [
        ({"subreddit": "cats", "replies": [comment("y")]}, {"other_subreddit": 1001}),
        ({"subreddit": "cats", "replies": [comment("y", subreddit="cmv")]}, {"other_subreddit": 1001}),
        ({"subreddit": "cmv", "replies": [comment("y")]}, {"other_subreddit": 1001}),
        (b'{"subreddit": "cats", oops \xe9}', {"other_subreddit": 1001}),
        (b'{"subreddit": "cmv", oops}', {"not_json": 1, "other_subreddit": 1000}),
        (b'{"subreddit": "cats", "body": "cut', {"not_json": 1, "other_subreddit": 1000}),
    ],
)
def test_a_line_that_is_ruled_out_is_one_row_whatever_else_it_holds(tmp_path, line, dropped):
    path = write_lines(tmp_path / "mixed", [post(subreddit="cmv"), *[comment("x", subreddit="cats")] * 1000])
    line = line if isinstance(line, bytes) else json.dumps(comment("z") | line).encode()
    path.write_bytes(path.read_bytes() + line)
    found = Read(path, subreddit="cmv")
    assert found.dropped == dropped
    assert len(found.messages) == 1 + (b'"cmv"' in line and b"replies" in line)


def test_dates_include_the_start_and_not_the_end(tmp_path):
    times = {"a": 1704067199, "b": 1704067200, "c": 1706745599, "d": 1706745600, "e": None}
    path = write_lines(tmp_path / "dump", [comment(name, created_utc=time) for name, time in times.items()])
    found = Read(path, since="2024-01-01", until="2024-02-01")
    assert (list(found.by_id), found.dropped) == (["t1_b", "t1_c"], {"no_date": 1, "outside_dates": 2})
    with pytest.raises(UserError, match="--since must be before"):
        Read(path, since="2024-02-01", until="2024-01-01")
    with pytest.raises(UserError, match=r"--since .*such as 2024-01-31"):
        Read(path, since="2024")


def test_a_sample_is_of_whole_threads_and_follows_the_seed(tmp_path):
    items = [
        each for n in range(400) for each in (post(f"p{n}"), comment(f"c{n}", f"t3_p{n}", thread=f"t3_p{n}"))
    ]
    dump = write_lines(tmp_path / "dump", items)
    found = Read(dump, sample=0.25)
    assert 70 < len(found.pairs) < 130
    assert len(found.messages) == 2 * len(found.pairs)
    assert Read(dump, sample=0.25, seed=1).pairs != found.pairs
    assert set(Read(dump, sample=0.1).pairs) < set(found.pairs)
    table = write_csv(tmp_path / "a.csv", [row | {"thread_id": ""} for row in as_rows(items)])
    assert (Read(table, sample=0.25).pairs, Read(table, sample=0.25).counts) == (found.pairs, found.counts)
