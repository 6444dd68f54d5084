import pytest

from argray.claims.detection import is_claim
from argray.claims.wording import contradicts, wording


@pytest.mark.parametrize(
    "text",
    [
        "Abortion is murder.",
        "Stealing is wrong.",
        "God exists.",
        "Rent Control Is Bad For Tenants",
        "the death penalty deters crime",
        "NTA, your house means your rules.",
        "Thanks to vaccines, smallpox is gone.",
        "Die Todesstrafe schreckt niemanden ab.",
        "死刑不能阻止犯罪。",
    ],
)
def test_a_statement_about_something_is_a_claim(text):
    assert is_claim(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Context",
        "If I changed your view even slightly, please award a delta.",
        "Posted: March 1, 2005 7:30 pm.",
        "We’ve been married for three years.",
        "You took the words right out of my mouth!",
        "The Economics of Rent Control",
        "(continued)",
        "Thanks!",
        "NTA",
        "NTA. Not the asshole at all, OP.",
        "Thank you for the thoughtful and detailed reply.",
        "That’s not what I said.",
        "I completely agree with this.",
        "Does the death penalty deter murder?",
        "My three main reasons against tariffs:",
        "See https://example.org/death-penalty-deters-murder",
        "I am a bot, and this action was performed automatically.",
        "Please contact the moderators of this subreddit if you have any questions or concerns.",
    ],
)
def test_talk_about_the_talk_is_none(text):
    assert not is_claim(text)


@pytest.mark.parametrize(
    ("one", "other", "opposed"),
    [
        ("Prison deters crime.", "Prison doesn’t deter crime.", True),
        ("guns keep us safe", "guns dont keep us safe", True),
        ("There is a god.", "There is no god.", True),
        ("Abortion is moral.", "Abortion is immoral.", True),
        ("Immigration raises wages.", "Immigration lowers wages.", True),
        ("Tariffs are good.", "Tariffs are not bad.", False),
        ("Prison deters crime.", "No, prison deters crime.", False),
        ("Prison deters crime.", "Prison not only deters crime.", False),
        ("Prison deters crime.", "Prison deters crime, but it is not cheap.", False),
    ],
)
def test_a_denial_is_told_from_words_that_only_look_like_one(one, other, opposed):
    assert contradicts(wording(one), wording(other)) == contradicts(wording(other), wording(one)) == opposed
