from dataclasses import replace
from functools import partial

import pyarrow as pa
import pytest

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.corpus.messages import Message
from argray.migrations.format_1.conclusions import first_release_scores
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import SCHEMA, ArgumentFinder, argument_rows
from argray.tasks.valnov.model import CONCLUSIONS

TITLE = "Cities need more bus lanes"
REASONS = "Buses sit in the same jams as cars do. A bus lane lets a bus pass the traffic."
CLAIM = "So the city should give buses their own lanes."


def messages(*texts, title=""):
    return [Message(str(n), "t", None, "comment", None, None, title, each) for n, each in enumerate(texts)]


@pytest.fixture(scope="module")
def finder():
    runtime = InferenceSettings(precision="fp32", threads=1)
    return ArgumentFinder(Embedder(EmbedderSettings(), runtime), CONCLUSIONS.open(runtime))


@pytest.fixture(scope="module")
def rows_of(classifier, finder):
    return lambda *texts, title="": argument_rows(TITLE, messages(*texts, title=title), classifier, finder)


def test_the_claim_is_the_conclusion_and_the_rest_of_the_body_its_premise(rows_of, predictor):
    (row,) = pa.Table.from_pylist(rows_of(f"{TITLE}\n\n{REASONS} {CLAIM}", title=TITLE), SCHEMA).to_pylist()
    assert (row["topic"], row["premise"], row["conclusion"]) == (TITLE, REASONS, CLAIM)
    assert (row["validity"], row["novelty"]) == pytest.approx(
        predictor.assess(REASONS, CLAIM, TITLE), abs=1e-4
    )


def test_a_long_message_keeps_the_blocks_most_like_its_claim(finder):
    asides = [
        f"My aunt baked {n} lemon cakes last winter, and ate them with tea by the fire." for n in range(12)
    ]
    claim = "I think lemon cakes should be baked in winter."
    (message,) = messages("\n\n".join([*asides[:6], REASONS, *asides[6:], claim]))
    ((_, argument, _),) = finder.arguments("", [(message, (message.text.index(claim), len(message.text)))])
    assert "Buses" not in argument.premise
    assert 20 < len(argument.premise.split()) < 126


def test_a_message_needs_a_claim_and_something_more(rows_of):
    assert (
        rows_of() == rows_of("", CLAIM, f"Yes. {CLAIM}", "Why would that be so? Who would pay for it?") == []
    )


def test_a_story_gives_no_row_unless_the_first_release_began_the_folder(finder, rows_of):
    story = "My sister borrowed my car in March. She drove it to the coast. It came back on a Tuesday."
    assert rows_of(story, "Thanks so much for the link! I will have a look at it tonight.") == []
    first_release = replace(finder, rate=partial(first_release_scores, finder.embedder))
    assert len(first_release.conclusions(messages(story))) == 1


def test_every_sentence_of_a_long_message_gets_a_score_of_its_own(finder):
    sentences = [f"{REASONS} " * 20, *(f"We rode the number {n} bus." for n in range(11)), CLAIM]
    alone, (_, together) = finder.rate([sentences])[0], finder.rate([[REASONS, CLAIM], sentences])
    assert len(alone) == 13 and alone[-1] > alone[1:-1].max()
    assert together == pytest.approx(alone, abs=1e-4)
