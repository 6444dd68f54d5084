import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.corpus.messages import Message, Quote
from argray.corpus.text.quotes import match_quote, quoted_message

FIRST = "The tax isn’t fair to the renters of this town, who pay it twice and get nothing for it."
SECOND = "Owners, on the other hand, hardly notice it."
THIRD = "The council should vote again in May. 今天的天气真的非常好啊。"
PARENT = f"İstanbul’s Straße aside: {FIRST} {SECOND}\n\n{THIRD}"


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        (SECOND, SECOND),
        ("the TAX isn't   fair", "The tax isn’t fair"),
        ("The tax isn't fair ... get nothing for it.", FIRST),
        ("The tax […] of this town", "The tax isn’t fair to the renters of this town"),
        ("[They] hardly notice it...", "hardly notice it."),
        ("ouncil should vote aga", "council should vote again"),
        (FIRST.replace("twice", "two times"), FIRST),
        (f"Words of the grandparent, quoted again.\n\n{SECOND}", SECOND),
        (f"{FIRST}\n\n{SECOND}", f"{FIRST} {SECOND}"),
        (f"{FIRST}\n\nvote again in May.", "vote again in May."),
        ("the council", "The council"),
        ("天气真的非常好啊", "天气真的非常好啊"),
    ],
)
def test_the_passage_is_found(quote, passage):
    start, end = match_quote(quote, PARENT)
    assert PARENT[start:end] == passage


@pytest.mark.parametrize(
    "quote",
    [
        "A report says that the tax raised nine million.",
        "The tax isn't fair to the renters of Paris, says a report from the ministry.",
        "The tax isn't fair ... to dogs and their owners",
        "hardly notice it ... The tax isn't fair",
        "the",
        "it ... the ... to ... of ... on ... in ... and",
        "...",
        "",
    ],
)
def test_what_is_from_elsewhere_or_too_short_is_not(quote):
    assert match_quote(quote, PARENT) is None


@given(st.text("ab ßİ.’\n[]", min_size=30, max_size=80), st.integers(0, 10), st.integers(20, 80))
def test_a_span_lies_in_the_parent_and_holds_the_quote(parent, start, end):
    def letters(text):
        return "".join(filter(str.isalnum, text))

    quote = parent[start:end]
    span = match_quote(quote, parent)
    if len(letters(quote)) >= 14:
        assert letters(quote).casefold() in letters(parent[span[0] : span[1]]).casefold()
    assert span is None or 0 <= span[0] < span[1] <= len(parent)


def test_a_passage_ends_with_its_vowel_sign_and_its_stop():
    parent = "शहर बहुत खर्च करता है। मुफ़्त बसें किराया वसूलने से सस्ती पड़ेंगी। ठीक"
    quote = "मुफ़्त बसें किराया वसूलने से सस्ती पड़ेंगी।"
    assert parent[slice(*match_quote(quote, parent))] == quote


THREAD = [
    Message(name, "t", None, "comment", author, None, "", text)
    for name, author, text in [("1", "ann", PARENT), ("2", "bo", SECOND), ("3", "cy", "I never said so.")]
]


@pytest.mark.parametrize(
    ("quote", "name"),
    [
        (Quote(FIRST, 0), "1"),
        (Quote("[It] isn't fair to the renters ... get nothing", 0), "1"),
        (Quote(SECOND, 0), "2"),
        (Quote(SECOND, 0, of="1"), "1"),
        (Quote(SECOND, 0, author="ann"), "1"),
        (Quote(FIRST, 0, of="3"), "1"),
        (Quote("Words since edited away", 0, of="2"), "2"),
        (Quote("never said", 0), "3"),
        (Quote("vote again in May", 0), None),
        (Quote("vote again in May", 0, author="ann"), "1"),
        (Quote("A report says that the tax raised nine million.", 0), None),
        (Quote("...", 0), None),
    ],
)
def test_which_earlier_message_is_quoted(quote, name):
    found = quoted_message(quote, THREAD)
    assert (found and found.id) == name
