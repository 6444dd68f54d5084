import re
import sys
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argray.corpus.messages import Quote
from argray.corpus.text.markups import markdown as reader
from argray.corpus.text.markups import own_words, title_words

LONG = "Collecting the fares of a small town brings in rather less money"


def clean(markdown, title=""):
    return own_words(markdown, "markdown", title)


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("**Bold**, *slanted*, ~~struck~~ and `code`.", "Bold, slanted, struck and code."),
        ("See [this](http://a.b/c_(d)) and <http://e.f>.", "See this and http://e.f."),
        ("See [this][1].\n\n[1]: http://a.b", "See this."),
        ("One\nline.  \nAnother.\n\n\n\nNext.", "One line.\nAnother.\n\nNext."),
        ("# Head\n##Tight\n#1 reason\n\n---\n\nEnd", "Head\n\nTight\n\n#1 reason\n\nEnd"),
        ("- a\n- b\n\n1. c\n2) d", "a\n\nb\n\n1. c\n\n2) d"),
        ("42.", "42."),
        ("a|b\n-|-\n1|2", "a; b\n1; 2"),
        ("A\n\n&amp;#x200B;\n\nB\n\n&amp;nbsp;\n\n\u200b", "A\n\nB"),
        ("Q&amp;amp;A, 1 &lt; 2, &amp;#8710;", "Q&A, 1 < 2, ∆"),
        ("http://a.b/?x=1&amp;copy=2&reg=3&copy=4", "http://a.b/?x=1&copy=2&reg=3&copy=4"),
        ("&gt;!He dies!&lt; at the end.", "He dies at the end."),
        ("    > not quoted\n\n```sh\n> nor this\n\n*a*\n```", "> not quoted\n\n> nor this\n*a*"),
        ("[SEP] </s> <script>x</script> {{x}}", "[SEP] </s> <script>x</script> {{x}}"),
        ("Half \ud83d an emoji", "Half \ufffd an emoji"),
        ("One\u2028two\r\n\r\nthree\x00", "One two\n\nthree"),
        ("2^10 is ^tiny ^(very tiny), snake_case_name", "2^10 is tiny very tiny, snake_case_name"),
        ("~~~~ Update ~~~~\n\nIt *ended*.", "Update\n\nIt ended."),
        ("👩‍👩‍👧", "👩‍👩‍👧"),
        ("a|b\n-|-\n1|2|3", "a; b\n1; 2; 3"),
        ("[Edit](sorry) [Source]: http://a.b", "[Edit](sorry) [Source]: http://a.b"),
        ("![gif](giphy|abc)", ""),
    ],
)
def test_own_words(markdown, text):
    assert clean(markdown) == (text, ())


def test_a_quote_points_at_the_paragraph_after_it():
    text, quotes = clean(
        "Hi.\n\n&gt; *first*\n\n&amp;#x200B;\n\nNo.\n\n>> old\n>\n> new\n\nYes.\n\n> last", "Title"
    )
    assert text == "Title\n\nHi.\n\nNo.\n\nYes."
    assert [(quote.text, text[quote.before :][:3]) for quote in quotes] == [
        ("first", "No."),
        ("old\n\nnew", "Yes"),
        ("last", ""),
    ]


def test_a_quote_nested_past_the_parsers_depth_loses_nothing():
    assert clean(">" * 500 + " deep\n\nReply") == ("Reply", (Quote("deep", 0),))


def test_a_title_is_unescaped_but_is_not_markdown():
    assert title_words(" 1. *A*  &amp;amp; B\n", "markdown") == "1. *A* & B"


@pytest.mark.parametrize(
    ("markdown", "text", "quotes"),
    [
        ("\\&gt; Fares are low.\n\nNo.", "No.", [Quote("Fares are low.", 0)]),
        ("> Fares are low.\nThey are not.", "They are not.", [Quote("Fares are low.", 0)]),
        (
            ">fares are low\nno\n\n>and fair\nnope",
            "no\n\nnope",
            [Quote("fares are low", 0), Quote("and fair", 4)],
        ),
        (f"> {LONG}\nthan it costs.\n\nNo.", "No.", [Quote(f"{LONG}\n\nthan it costs.", 0)]),
        (f"> {LONG}\nnot so", "not so", [Quote(LONG, 0)]),
        (">50% of people ride\n\nNo.", "No.", [Quote("50% of people ride", 0)]),
        ('[quote="ann, post:3, topic:9"]\n*Low*\n[/quote]\n**No.**', "No.", [Quote("Low", 0, "3", "ann")]),
        ("Hi <blockquote>Low</blockquote> No.", "Hi\n\nNo.", [Quote("Low", 4)]),
        ("Type `[quote]a[/quote]`.", "Type [quote]a[/quote].", []),
        ("On 1 June 2024, Ann wrote:\n> Low\n\nNo.", "No.", [Quote("Low", 0)]),
        ("On Monday, he wrote:\n> Low\n\nNo.", "On Monday, he wrote:\n\nNo.", [Quote("Low", 22)]),
    ],
)
def test_quotes(markdown, text, quotes):
    assert clean(markdown) == (text, tuple(quotes))


PIECES = [
    "*",
    "**",
    "***",
    " ",
    " ",
    "a",
    "2",
    "é",
    "_",
    ".",
    "(",
    ")",
    "[",
    "]",
    "](http://a.b/c_d)",
    "!",
    "\n",
]
PIECES += ["*a*", "**a b.**", "[a](http://b.c)", "\n\n", "> ", "- ", "1. ", "`", "&nbsp;"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_the_shortcuts_give_what_the_parser_gives(markdown):
    never, always = re.compile("(?!)"), re.compile("")
    shortcuts = {"_PLAINLY_MARKED": never, "_NO_BLOCK": never, "_ANY_MARKUP": always, "_BLOCK_MARKUP": always}
    with patch.multiple(reader, **shortcuts):
        expected = clean(markdown)
    assert clean(markdown) == expected


def _steps(markdown):
    """Lines of Python that cleaning runs, which unlike seconds is the same on every machine."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        clean(markdown)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    "unit", [">", "> ", "*", "*a ", "[", "[a](", "> > a\n", "> ```\nb\n", "- ", "`a``", "a|b\n-|-\n"]
)
def test_work_grows_with_the_length_and_no_faster(unit):
    text = unit * (800 // len(unit))
    assert _steps(text * 2) <= 2.5 * _steps(text)
