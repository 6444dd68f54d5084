"""How much of a conclusion is copied from its premise and its topic."""

import re
from itertools import pairwise

import numpy as np

from argray.corpus.text.sentences import sentence_spans
from argray.corpus.text.stops import simple_stops
from argray.tasks.valnov.data.reading import Argument

OVERLAP_FEATURES = (
    "share_not_in_premise",
    "share_new",
    "log_count_new",
    "share_of_topic",
    "share_in_closest_sentence",
    "share_of_word_pairs_copied",
)

_STEM = 5


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def stems(text: str) -> set[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # which takes a second, and 100 MB

    return {word[:_STEM] for word in _words(text) if word not in ENGLISH_STOP_WORDS}


def sentences_of(premise: str) -> list[str]:
    """Split a premise into sentences by a simple rule, whose cuts stored models were fitted to."""
    spans = sentence_spans(premise, (0, len(premise)), simple_stops)
    return [premise[start:end] for start, end in spans]


def closest_sentence(premise: str, conclusion: str) -> str:
    """Return the premise's sentence that shares most word stems with the conclusion."""
    wanted = stems(conclusion)
    return max(sentences_of(premise), key=lambda sentence: len(wanted & stems(sentence)), default="")


def word_overlap(argument: Argument) -> list[float]:
    """Return the features of how much of the conclusion is copied from the premise and the topic."""
    topic, premise, conclusion = map(stems, argument)
    size = max(1, len(conclusion))
    two_words = set(pairwise(_words(argument.conclusion)))
    return [
        len(conclusion - premise) / size,
        len(conclusion - premise - topic) / size,
        np.log1p(len(conclusion - premise - topic)),
        len(conclusion & topic) / max(1, len(topic)),
        len(conclusion & stems(closest_sentence(argument.premise, argument.conclusion))) / size,
        len(two_words & set(pairwise(_words(argument.premise)))) / max(1, len(two_words)),
    ]
