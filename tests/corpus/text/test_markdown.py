import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.corpus.messages import Quote
from argray.corpus.text.markdown import clean, clean_title
from argray.corpus.text.sentences import paragraph_spans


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
        ("a|b\n-|-\n1|2", "a; b\n\n1; 2"),
        ("A\n\n&amp;#x200B;\n\nB\n\n&amp;nbsp;\n\n\u200b", "A\n\nB"),
        ("Q&amp;amp;A, 1 &lt; 2, &amp;#8710;", "Q&A, 1 < 2, ∆"),
        ("http://a.b/?x=1&amp;copy=2&reg=3&copy=4", "http://a.b/?x=1&copy=2&reg=3&copy=4"),
        ("&gt;!He dies!&lt; at the end.", "He dies at the end."),
        ("    > not quoted\n\n```sh\n> nor this\n\n*a*\n```", "> not quoted\n\n> nor this\n\n*a*"),
        ("[SEP] </s> <script>x</script> {{x}}", "[SEP] </s> <script>x</script> {{x}}"),
        ("Half \ud83d an emoji", "Half \ufffd an emoji"),
        ("One\u2028two\r\n\r\nthree\x00", "One two\n\nthree"),
        ("2^10 is ^tiny ^(very tiny), snake_case_name", "2^10 is tiny very tiny, snake_case_name"),
        ("~~~~ Update ~~~~\n\nIt *ended*.", "Update\n\nIt ended."),
        ("👩‍👩‍👧", "👩‍👩‍👧"),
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
    assert clean_title(" 1. *A*  &amp;amp; B\n") == "1. *A* & B"


PIECES = ["> ", ">", "&gt;", "\n", "\n\n", "  ", "    ", "*", "`", "```", "[", "](u)", "- ", "1. ", "#", "|"]
PIECES += ["word", "é", "&amp;#x200B;", "&#10;", "\u2028", "\xa0", "\ud83d", "^", "\\", "\r", "\x1c"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["", "Title"]))
def test_offsets_slice_back_to_paragraphs(markdown, title):
    text, quotes = clean(markdown, title)
    spans = paragraph_spans(text)
    assert "\n\n".join(text[start:end] for start, end in spans) == text
    assert {quote.before for quote in quotes} <= {start for start, _ in spans} | {len(text)}
    assert text.encode().startswith(title.encode())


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
