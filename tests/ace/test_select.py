import subprocess
import sys

import faiss
import numpy as np
import pytest

from argray.ace.select import select, similarities

COSINES = np.array([0.2, 0.9, -0.1, 0.5])
NO_GPU = pytest.mark.skipif(not faiss.get_num_gpus(), reason="needs faiss-gpu and a GPU")


@pytest.mark.parametrize("on_gpu", [False, pytest.param(True, marks=NO_GPU)])
@pytest.mark.parametrize("blocks", [0, 1, 37])
def test_faiss_agrees_with_numpy(blocks, on_gpu):
    vectors = np.random.default_rng(0).normal(size=(3 + blocks, 16)).astype(np.float32)
    vectors.flags.writeable = False
    found = similarities(vectors[:3], vectors[3:], on_gpu)
    np.testing.assert_allclose(found, vectors[:3] @ vectors[3:].T, atol=1e-5)


@pytest.mark.parametrize(
    ("selection", "count", "kept"),
    [("most", 2, [1, 3]), ("least", 2, [2, 0]), ("none", 2, []), ("most", 9, [1, 3, 0, 2])],
)
def test_selections(selection, count, kept):
    assert select(COSINES, count, selection) == kept


def test_a_random_selection_follows_its_seed():
    draws = [select(np.zeros(50), 3, "random", seed) for seed in "aab"]
    assert draws[0] == draws[1] != draws[2]
    assert sorted(select(COSINES, 9, "random")) == [0, 1, 2, 3]


def test_on_macos_faiss_is_never_loaded(monkeypatch):
    vectors = np.random.default_rng(0).normal(size=(9, 16)).astype(np.float32)
    expected = similarities(vectors[:3], vectors[3:])
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setitem(sys.modules, "faiss", None)  # an import would raise
    np.testing.assert_allclose(similarities(vectors[:3], vectors[3:]), expected, atol=1e-5)


def test_scoring_with_the_built_in_ranker_needs_no_faiss():
    program = (
        "import sys; sys.modules['faiss'] = None; import argray, argray.commands.score;"
        "model = argray.load(); model.link('One. Two.', 'Three.'); model.rank('One.', ['Two.', 'Three.'])"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
