"""No model's answer depends on the key with which users' names were replaced."""

import numpy as np
import pandas as pd
import pytest

import argray
from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.claims.wording import words
from argray.corpus.messages import Message
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import ArgumentFinder

KEYS = [("3fa85f6457174562", "b3fc2c963f66afa6"), ("deadbeefcafeface", "0102030405060708")]
PARENT = "I think u/{0} is right that buses should be free. Fares cost more to collect, as @{1} showed."
COMMENT = "@{1} never showed that, and u/{0} knows it.\n\nYes, ask u/{0} why the buses should be free."


@pytest.mark.parametrize("name", ["builtin", "builtin-fast"])
def test_two_keys_give_the_same_links_stances_and_ranks(name):
    model, answers = argray.load(name), []
    for key in KEYS:
        parent, comment = PARENT.format(*key), COMMENT.format(*key)
        links = model.link(parent, comment)
        assert key[1] in links.reply.iloc[0]
        ranks = model.rank(parent, comment.split("\n\n")).drop(columns="reply")
        answers.append([links.drop(columns=["reply", "quotation"]), model.stance(parent, comment), ranks])
    for first, second in zip(*answers, strict=True):
        pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_two_keys_give_the_same_arguments_and_wordings():
    rated = []

    def prefer_the_first(messages):
        rated.extend(messages)
        return [-np.arange(len(sentences)) for sentences in messages]

    finder = ArgumentFinder(Embedder(EmbedderSettings(), InferenceSettings()), prefer_the_first)
    texts = [f"{PARENT} {'@{0} and @{1} and ' * 20}I agree.".format(*key) for key in KEYS]
    messages = [Message("1", "t", None, "comment", None, None, "", text) for text in texts]
    (_, shown, first), (_, _, second) = finder.arguments("Buses", finder.conclusions(messages))
    assert rated[0] == rated[1] and first == second and KEYS[0][0] in shown.premise
    assert words(texts[0]) == words(texts[1])
