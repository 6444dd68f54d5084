import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.corpus.text.sentences import LONGEST_SENTENCE, paragraph_spans, sentence_spans


def sentences(text):
    return [text[a:b] for paragraph in paragraph_spans(text) for a, b in sentence_spans(text, paragraph)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It is late.", "Go home!", "Why?"],
        ["no capitals here.", "none at all"],
        ["Dr. Smith paid 3.50 in the U.S. today.", "He left."],
        ["1. First point.", "It stands."],
        ['She said "stop."', "He did not."],
        ["Well... maybe not."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@given(st.text('aB1 .?"\n…', max_size=120))
def test_no_character_is_lost_or_doubled(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(sentence == sentence.strip() != "" for sentence in sentences(text))


@pytest.mark.parametrize("text", ["word " * 8000, "x" * 40_000])
def test_a_run_with_no_stop_is_cut(text):
    assert max(map(len, sentences(text))) <= LONGEST_SENTENCE
