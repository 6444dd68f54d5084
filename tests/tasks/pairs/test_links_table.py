"""Links that follow from what a commenter quoted or pasted."""

import pandas as pd
import pytest

import argray

FARES = "Free buses would cost less than collecting the fares does."
DRIVERS = "Drivers would also stop arguing with passengers."
ANSWER = "That is only true in small towns."


def rows(path, *items):
    columns = ["id", "parent_id", "text"]
    pd.DataFrame(items, columns=columns).assign(thread_id="1").to_csv(path, index=False)
    return str(path)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Reply 7 is stored before its parent comes."""
    folder = tmp_path_factory.mktemp("quoted")
    first = rows(
        folder / "first.csv",
        ("1", None, f"Our town spends a fortune on ticket machines. {FARES} {DRIVERS}"),
        ("2", "1", "A third of the budget comes from tickets."),
        ("3", "2", f"> {FARES}\n\n{ANSWER}\n\nAnd a third sounds high to me."),
        ("4", "1", f"{DRIVERS}\n\n{ANSWER}"),
        ("5", "1", FARES),
        ("7", "6", f"Nobody has ever counted the passengers at night.\n\n{ANSWER}"),
    )
    second = rows(folder / "second.csv", ("6", "1", "Well. Nobody has ever counted the passengers at night."))
    for inputs in (first, [first, second]):
        argray.score(inputs, out=str(folder / "out"))
    return {name: pd.read_parquet(folder / "out" / name) for name in ("messages", "sentences", "links")}


def links_of(scored, comment, *columns):
    links = scored["links"].sort_values("reply_start")
    return list(links[links.comment_id == comment][list(columns)].itertuples(index=False, name=None))


def test_a_quote_of_an_earlier_message_links_to_it_and_the_parent_stays(scored):
    quoted, other = links_of(scored, "3", "parent_id", "source", "quotation", "candidates", "sentence_id")
    assert quoted[:4] == ("1", "quote", FARES, 3)
    assert scored["sentences"].set_index("id").text[quoted[4]] == FARES
    assert other[0] == scored["messages"].set_index("id").parent_id["3"] == "2"


def test_pasted_words_are_a_quote_and_never_answer_themselves(scored):
    assert links_of(scored, "4", "reply", "source", "quotation") == [(ANSWER, "quote", DRIVERS)]
    assert links_of(scored, "5", "scope", "source", "probability") == [("none", "none", 0.0)]


def test_so_too_when_the_parent_comes_in_a_later_input(scored):
    assert links_of(scored, "7", "reply", "scope", "source") == [(ANSWER, "sentence", "quote")]
