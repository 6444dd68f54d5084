"""The built-in models whose embedders stand in for `builtin`'s."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import argray
from argray.ace.settings import EmbedderSettings
from argray.errors import UserError
from argray.models.builtins import BUILTINS, builtin_names
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.settings import FAST_NAME, MULTILINGUAL_NAME, LinkSettings

ODD = ["", " ", "Half an emoji \ud83d here", "[SEP] [PAD]", "x" * 100_000, "word " * 5000, "免费公交"]


@pytest.fixture(scope="module")
def static():
    return PairModel.at(FAST_NAME).open(LinkSettings()).embedder


@pytest.fixture(scope="module")
def sentences(sample_rows):
    return list({link.reply for link in sample_rows[0]})


@pytest.mark.parametrize("name", [FAST_NAME, MULTILINGUAL_NAME])
def test_it_is_small_has_a_card_and_takes_no_other_embedder(name):
    assert sum(file.stat().st_size for file in (BUILTINS / "pairs" / name).iterdir()) < 15e6
    assert (
        f"recipes.{name.replace('builtin-', 'pairs_')}"
        in ((BUILTINS / "pairs" / name) / "README.md").read_text()
    )
    with pytest.raises(UserError, match="holds its own embedder"):
        PairModel.at(name, EmbedderSettings(pooling="cls"))


def test_a_rerun_can_tell_the_fast_model_from_builtin():
    fast, usual = PairModel.at(FAST_NAME), PairModel.at(None)
    assert not set(fast.hashes().values()) & set(usual.hashes().values())
    assert builtin_names("pairs") == ["builtin", FAST_NAME, MULTILINGUAL_NAME]


def test_static_vectors_lie_in_the_space_of_builtins(static, embedder, sentences):
    cosines = static(sentences) @ embedder(sentences).T
    assert cosines.diagonal().mean() > 0.75
    assert np.mean(cosines.argmax(1) == np.arange(len(sentences))) > 0.95


def test_cutting_word_by_word_gives_the_tokenizers_tokens(static, sentences):
    texts = [*sentences, "Don't—naïve,\u00a0café!\n免费 [SEP] e.g.\t1,000"]
    for row, whole in zip(static.counts(texts).toarray(), static.tokenizer.encode(texts), strict=True):
        expected = np.bincount([static.tokenizer.padding_id, *whole.ids[1:-1]], minlength=len(row))
        np.testing.assert_array_equal(row, expected)


def test_any_text_gets_a_unit_vector_of_its_own(static):
    together = static(ODD)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(together, np.concatenate([static([text]) for text in ODD]), atol=1e-5)
    assert static([]).shape == (0, 384) and static.in_groups([]) == []


def test_the_fast_model_links_and_can_be_sent_to_another_process():
    model = pickle.loads(pickle.dumps(argray.load(FAST_NAME)))
    parent = "Schools start too early. A physician should see every child. Trams are cheap."
    (found,) = model.link(parent, "There are not enough doctors for so many kids.").quotation
    assert found == "A physician should see every child."


def test_linking_imports_nothing_heavy():
    argray.load("builtin")  # this converts the models, which does need torch
    code = (
        "import argray, sys\n"
        "for name in ('builtin', 'builtin-fast'): argray.load(name, device='cpu').link('Yes.', 'No.')\n"
        "print(*{'torch', 'transformers', 'ray', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_scoring_imports_no_library_that_only_training_or_plotting_needs():
    heavy = {"torch", "sklearn", "scipy.stats", "scipy.optimize", "matplotlib", "statsmodels"}
    code = f"import argray.commands.score, sys; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.slow
def test_the_multilingual_model_reads_other_languages(embedder):
    model = argray.load(MULTILINGUAL_NAME, precision="fp32")  # int8 would first be converted
    english = ["A doctor should see every child.", "The trams are too expensive."]
    other = ["En læge bør se hvert barn.", "电车太贵了。"]
    cosines = model._linker.embedder(other) @ embedder(english).T
    assert cosines.diagonal().min() > 0.5 > cosines[::-1].diagonal().max()
    parent = "Skolen starter for tidligt. En læge bør se hvert barn. Sporvogne er billige."
    assert model.link(parent, "医生太少，看不了这么多孩子。").quotation.tolist() == [
        "En læge bør se hvert barn."
    ]
