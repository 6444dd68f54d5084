import numpy as np
import pytest
import torch

from argray.models.builtins import BUILTINS
from argray.models.layers import as_tensors, with_arrays
from argray.tasks.pairs.light.model import Light, joined
from argray.tasks.pairs.light.network import LightNetwork
from argray.tasks.pairs.light.question import Question
from argray.tasks.pairs.light.vectors import embedded_vectors, looked_up_vectors
from argray.tasks.pairs.light.words import words_of
from argray.tasks.pairs.ranker.documents import embed_texts

PARENT, COMMENT = (
    "Cats purr. Trams are free. Buses are not. Dogs bark.",
    "Hm.\n\nNo. They cost money. A lot. Sadly.",
)
QUESTIONS = [
    Question(PARENT, (13, 30), COMMENT, (5, len(COMMENT)), "post"),
    Question(PARENT, (0, 10), COMMENT, (0, 3)),
    Question("", (0, 0), COMMENT, (0, 3)),
    Question.between("Trams are free. " * 99, "No they aren't! " * 99),
]
WORDS = [words_of(each) for each in QUESTIONS]


@pytest.fixture(scope="module")
def light():
    return Light.load(BUILTINS / "stance/builtin-fast")


@pytest.fixture(scope="module")
def vectors(light):
    return np.random.default_rng(0).normal(0, 0.05, (len(WORDS), 3, light.width)).astype(np.float32)


def by_torch(light, vectors):
    network = with_arrays(LightNetwork(len(light.vocabulary), light.width, dropout=0.5), light.weights)
    return network.eval()(as_tensors(light.inputs(WORDS, vectors)))


def test_scoring_and_training_compute_the_same(light, vectors):
    with torch.no_grad():
        trained = joined(by_torch(light, vectors))
    np.testing.assert_allclose(light(WORDS, vectors), trained, atol=1e-4)


def test_no_question_depends_on_its_neighbours(light, vectors):
    alone = [light([words], its[None])[0] for words, its in zip(WORDS, vectors, strict=True)]
    np.testing.assert_allclose(light(WORDS, vectors), alone, atol=1e-4)


def test_no_vectors_are_the_zeros_of_training(light, vectors):
    np.testing.assert_allclose(light(WORDS, None), light(WORDS, 0 * vectors), atol=1e-5)


class Numbering:
    """Gives each sentence an axis of its own."""

    def __init__(self):
        self.axes = {}

    def in_groups(self, groups):
        return [np.eye(16)[[self.axes.setdefault(text, len(self.axes)) for text in each]] for each in groups]


def test_vectors_are_of_the_first_sentences_that_a_passage_touches():
    embedder = Numbering()
    known = looked_up_vectors(QUESTIONS[:3], embed_texts([PARENT, COMMENT, ""], embedder), 16)
    read = [[{text for text, axis in embedder.axes.items() if row[axis]} for row in each] for each in known]
    assert read == [
        [{"No."}, {"No.", "They cost money.", "A lot."}, {"Trams are free.", "Buses are not."}],
        [{"Hm."}, {"Hm."}, {"Cats purr."}],
        [{"Hm."}, {"Hm."}, set()],
    ]
    np.testing.assert_array_equal(known, embedded_vectors(QUESTIONS[:3], embedder, 16))


def test_mixed_precision_pools_in_full_precision(light, vectors, monkeypatch):
    """CUDA has no gradient of a bag's maximum in bf16, though a CPU has."""
    bag, given = torch.nn.functional.embedding_bag, set()

    def noting(rows, values, *more, **options):
        given.add(values.dtype)
        return bag(rows, values, *more, **options)

    monkeypatch.setattr(torch.nn.functional, "embedding_bag", noting)
    with torch.autocast("cpu", torch.bfloat16):
        logits = by_torch(light, vectors)
    logits.sum().backward()
    assert given == {torch.float32}
    np.testing.assert_allclose(joined(logits.detach().float()), light(WORDS, vectors), atol=0.1)
