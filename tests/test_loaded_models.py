"""What `argray.load` returns, as a program uses it. The models are the first release's tiny ones."""

import json
import pickle
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import argray

RELEASE = Path(__file__).parent / "releases" / "v1"
PARENTS = ["Trams should be free. Schools start too early.", "Cats are lazy. Dogs bark."]
COMMENTS = ["Free trams cost money.\n\nSchools start late here.", "My dog is quiet."]

TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from("ab .?\n\ud83d"), max_size=20)
CELL = TEXT | st.sampled_from([None, np.nan, pd.NA, pd.NaT, 7, True, "post"])
CELLS = st.lists(CELL, max_size=2)
COLUMNS = st.sampled_from(["parent", "comment", "parent_kind", "premise", "conclusion", "topic", 0])
ANYTHING = st.one_of(
    CELL,
    CELLS,
    CELLS.map(lambda cells: pd.Series(cells, dtype=object)),
    st.lists(CELLS | st.binary(max_size=1), max_size=2),
    st.builds(
        lambda cell, names: pd.DataFrame([[cell] * len(names)], None, names, object), CELL, st.lists(COLUMNS)
    ),
    st.sampled_from([b"a", {"a": "b"}, {"a"}, np.array("a"), np.array([["a"]]), object(), print]),
)


@pytest.fixture(scope="module")
def pairs():
    return argray.load(RELEASE / "pairs", precision="fp32", doubt=1)


@pytest.fixture(scope="module")
def valnov():
    return argray.load(RELEASE / "valnov", precision="fp32")


@pytest.mark.parametrize("container", [list, tuple, pd.Series, np.array, iter])
def test_sequences_give_what_their_texts_give_one_by_one(pairs, valnov, container):
    links = pairs.link(container(PARENTS), container(COMMENTS))
    alone = pd.concat(map(pairs.link, PARENTS, COMMENTS)).set_axis([0, 0, 1])
    pd.testing.assert_frame_equal(links, alone, atol=1e-4)
    assessed = valnov.assess(container(PARENTS), container(COMMENTS))
    np.testing.assert_allclose(assessed, list(map(valnov.assess, PARENTS, COMMENTS)), atol=1e-4)
    assert sorted(pairs.rank(PARENTS[0], container(COMMENTS)).reply) == COMMENTS


def test_one_text_goes_with_every_row_of_a_series(pairs, valnov):
    comments = pd.Series(COMMENTS, index=["x", "y"])
    links = pairs.link(PARENTS[0], comments)
    assert links.index.tolist() == ["x", "x", "y"]
    assert all(quotation and quotation in PARENTS[0] for quotation in links.quotation)
    assert valnov.compare(PARENTS[0], comments, "Yes.").index.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    "wrong", [b"a", [b"a"], {"a": "b"}, [["a"]], np.array([["a"]]), pd.DataFrame({"a": ["b"]})], ids=repr
)
def test_what_is_not_text_is_refused(pairs, valnov, wrong):
    for method in (pairs.link, pairs.rank, valnov.assess):
        for arguments in ((wrong, "a"), ("a", wrong)):
            with pytest.raises(argray.UserError):
                method(*arguments)


def test_a_refusal_names_the_argument(pairs, valnov):
    with pytest.raises(argray.UserError, match="comment has 1, parent has 2"):
        pairs.link(PARENTS, COMMENTS[:1])
    with pytest.raises(argray.UserError, match=r"conclusion\[1\] must be text, not bytes"):
        valnov.assess("a", ["b", b"c"])
    with pytest.raises(argray.UserError, match="replies must be a list"):
        pairs.rank("a", None)


def test_empty_results_keep_their_column_types(pairs, valnov):
    for method in (pairs.link, pairs.rank, valnov.assess, lambda a, b: valnov.compare(a, b, b)):
        empty, full = method(PARENTS[0], []), method(PARENTS[0], COMMENTS)
        pd.testing.assert_frame_equal(empty, full[:0])


@given(ANYTHING, ANYTHING, st.just("") | ANYTHING)
@example("Half \ud83d. A word.", ["\ud83d", "\udc00 b"], "")
def test_any_arguments_give_a_result_or_a_user_error(pairs, valnov, first, second, third):
    for call in (
        lambda: pairs.link(first),
        lambda: pairs.link(first, second, parent_kind=third),
        lambda: pairs.rank(first, second, quotation_context=third),
        lambda: pairs.rank("a", first, reply_contexts=second, parent_kind=third),
        lambda: valnov.assess(first, second, third),
        lambda: valnov.compare("a", first, second),
        lambda: valnov.assess_table(first),
        lambda: valnov.compare_table(first),
    ):
        with suppress(argray.UserError):
            result = call()
            assert isinstance(result, tuple) or not result.isna().any(axis=None)


@given(ANYTHING)
@example(None)
@example("")
@example("a\0b")
@example("\ud83d")
def test_only_a_model_loads(wrong):
    with pytest.raises(argray.UserError):
        argray.load(wrong)


def test_a_broken_embedder_shows_on_loading(tmp_path):
    with pytest.raises(argray.UserError, match="expected a Hugging Face model"):
        argray.load("builtin", embedder=tmp_path)
    weights = shutil.copytree(RELEASE / "pairs", tmp_path / "model") / "embedder" / "model.safetensors"
    weights.write_bytes(bytes(weights.stat().st_size))
    with pytest.raises(argray.UserError, match="embedder"):
        argray.load(tmp_path / "model", precision="fp32")


def test_a_pickled_model_gives_the_same(pairs, valnov):
    copies = pickle.loads(pickle.dumps([pairs, valnov]))
    pd.testing.assert_frame_equal(copies[0].link(PARENTS, COMMENTS), pairs.link(PARENTS, COMMENTS))
    assert copies[1].assess(*COMMENTS) == valnov.assess(*COMMENTS)


def test_a_pickle_refuses_a_model_that_has_changed(tmp_path):
    folder = shutil.copytree(RELEASE / "valnov", tmp_path / "model")
    pickled, manifest = pickle.dumps(argray.load(folder)), folder / "argray.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"hash": "retrained"}))
    copy = pickle.loads(pickled)
    with pytest.raises(argray.UserError, match="have changed"):
        copy.assess("a", "b")


FORKING = """
import multiprocessing, os, sys
os.environ.update(OMP_NUM_THREADS="2", TOKENIZERS_PARALLELISM="true")
import argray, numpy

texts = [f"Trams cost {n} pounds. " * 30 for n in range(24)]
pairs = [argray.load(f"{sys.argv[1]}/pairs", threads=2, precision=each) for each in ("int8", "fp32")]
valnov = argray.load(f"{sys.argv[1]}/valnov", threads=2)

def answer(number):
    if number == 2:
        return valnov.assess(texts, "Trams are dear.").validity
    return pairs[number].rank(texts[0], texts, reply_contexts=texts).probability.sort_index()

expected = [*map(answer, range(3)), valnov.assess(texts, "No.")]
with multiprocessing.get_context("fork").Pool(1) as pool:
    found = pool.map_async(answer, range(3)).get(120)
    found.append(pool.apply_async(valnov.assess, (texts, "No.")).get(120))
for one, other in zip(found, expected):
    numpy.testing.assert_allclose(one, other, atol=1e-3)
"""


@pytest.mark.slow
def test_a_forked_pool_answers_after_its_parent_used_threads():
    subprocess.run([sys.executable, "-c", FORKING, RELEASE], check=True)
