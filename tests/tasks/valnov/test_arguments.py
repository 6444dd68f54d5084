import pyarrow as pa
import pytest

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.corpus.messages import Message
from argray.migrations.format_1.conclusions import first_release_scores
from argray.models.settings import InferenceSettings
from argray.tasks.valnov.arguments import SCHEMA, ArgumentFinder, argument_rows
from argray.tasks.valnov.builtin.conclusion import ConclusionModel

TITLE = "Cities need more bus lanes"
REASONS = "Buses sit in the same jams as cars do. A bus lane lets a bus pass the traffic."
CLAIM = "So the city should give buses their own lanes."


def messages(*texts, title=""):
    return [Message(str(n), "t", None, "comment", None, None, title, each) for n, each in enumerate(texts)]


@pytest.fixture(scope="module")
def finder():
    embedder = Embedder(EmbedderSettings(), InferenceSettings(precision="fp32", threads=1))
    return ArgumentFinder(embedder, ConclusionModel.load())


@pytest.fixture(scope="module")
def rows_of(classifier, finder):
    return lambda *texts, title="": argument_rows(TITLE, messages(*texts, title=title), classifier, finder)


def test_the_claim_is_the_conclusion_and_the_rest_of_the_body_its_premise(rows_of, predictor):
    (row,) = pa.Table.from_pylist(rows_of(f"{TITLE}\n\n{REASONS} {CLAIM}", title=TITLE), SCHEMA).to_pylist()
    assert (row["topic"], row["premise"], row["conclusion"]) == (TITLE, REASONS, CLAIM)
    assert (row["validity"], row["novelty"]) == pytest.approx(
        predictor.assess(REASONS, CLAIM, TITLE), abs=1e-4
    )


def test_a_long_message_keeps_the_blocks_most_like_its_claim(rows_of):
    asides = [
        f"My aunt baked {n} lemon cakes last winter, and ate them with tea by the fire." for n in range(12)
    ]
    (row,) = rows_of(
        "\n\n".join([*asides[:6], REASONS, *asides[6:], "I think lemon cakes should be baked in winter."])
    )
    assert "Buses" not in row["premise"]
    assert 20 < len(row["premise"].split()) < 126


def test_a_message_needs_a_claim_and_something_more(rows_of):
    assert (
        rows_of() == rows_of("", CLAIM, f"Yes. {CLAIM}", "Why would that be so? Who would pay for it?") == []
    )


@pytest.mark.parametrize("reads_vectors", [True, False])
def test_a_verdict_is_chosen_over_the_story_that_the_first_release_took(finder, reads_vectors):
    verdict = "That is just not fair to you."
    story = messages(
        "My sister borrowed my car in March and said that she should be back by noon. "
        f"She kept my car for 3 weeks. My car came back with an empty tank. {verdict}"
    )

    def chosen(rate):
        ((_, argument, _),) = ArgumentFinder(finder.embedder, rate).arguments("", story)
        return argument.conclusion

    assert chosen(ConclusionModel.load(reads_vectors)) == verdict != chosen(first_release_scores)
