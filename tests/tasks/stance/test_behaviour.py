"""What the built-in model says of replies that any reader would agree on. None is in its training data."""

import numpy as np
import pytest

import argray
from argray.models.builtins import BUILTINS

CLAIMS = [
    "Nuclear power is safe.",
    "The minimum wage should be raised.",
    "Electric cars are better for the climate.",
]
DENIALS = [
    "Nuclear power is not safe.",
    "The minimum wage should not be raised.",
    "Electric cars aren't better for the climate.",
]


def stances(model, quotations, replies):
    return set(model.stance(quotations, replies).stance)


@pytest.mark.parametrize("said", [CLAIMS, DENIALS])
def test_a_reply_that_repeats_its_target_word_for_word_agrees(builtin, said):
    assert stances(builtin, said, said) == {"agree"}


def test_a_negation_on_either_side_disagrees(builtin):
    assert stances(builtin, CLAIMS + DENIALS, DENIALS + CLAIMS) == {"disagree"}


@pytest.mark.parametrize(
    ("reply", "stance"),
    [
        ("I think that you are right about this.", "agree"),
        ("I don't think that you are right about this.", "disagree"),
        ("Yes, and it would help a lot of people too.", "agree"),
        ("Yes, but that ignores what it costs, so it doesn't really hold.", "disagree"),
        ("Interesting. Where can I read more about it?", "neutral"),
        ("How can you seriously believe that when all the evidence says otherwise?", "disagree"),
    ],
)
def test_the_stance_follows_the_reply_whatever_the_topic(builtin, reply, stance):
    assert stances(builtin, CLAIMS, reply) == {stance}


def test_each_link_has_a_stance_and_one_to_nothing_is_neutral(builtin):
    links = builtin.link(
        "AITA for leaving my sister's wedding early?\n\nThey served fish, to which I am allergic.",
        ["NTA. Not at all.\n\nEdit: thanks for the gold, kind stranger!", "YTA, you could have waited."],
        parent_kind="post",
    )
    assert list(links.stance) == ["agree", "neutral", "disagree"] and links.scope.iloc[1] == "none"
    chances = np.stack([links.p_agree, links.p_disagree, 1 - links.p_agree - links.p_disagree], 1)
    assert chances.min() > 0 and list(chances.argmax(1)) == [0, 2, 1]


def test_odd_texts_get_chances(builtin):
    odd = ["", None, " \n", "😀", "[SEP] </s> \ud83d", "word " * 8000, "x" * 5000, "完全同意。"]
    found = builtin.stance(odd + odd, odd + odd[::-1])
    assert len(found) == 16 and (found.p_agree + found.p_disagree).between(0, 1).all()


def test_beside_another_embedder_it_goes_by_the_words(builtin, tiny_encoder):
    other = argray.load("builtin", embedder=tiny_encoder, precision="fp32")
    links = other.link(CLAIMS[0], ["Exactly, I completely agree.", "No, that is simply wrong."])
    assert builtin._opened.shares_vectors and not other._opened.shares_vectors
    assert list(links.stance) == ["agree", "disagree"]


def test_the_package_carries_under_ten_megabytes_of_the_light_model():
    assert sum(file.stat().st_size for file in (BUILTINS / "stance/builtin-fast").iterdir()) < 10_000_000
