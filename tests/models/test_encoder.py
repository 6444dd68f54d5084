import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from argray.ace.settings import DEFAULT_EMBEDDER
from argray.corpus.text.sentences import all_sentence_spans
from argray.errors import UserError
from argray.models.checkpoint import find_checkpoint, load_pretrained
from argray.models.encoder import Encoder
from argray.models.hardware import has_int8_dot_product, resolve
from argray.models.pooling import Pooling
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer, token_batches
from argray.models.torch_backend import Pooled

TEXTS = ["No.", "Rent control shrinks the supply of flats.", "word " * 700, "", "Half an emoji \ud83d here"]
ON_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def plain():
    return Encoder(DEFAULT_EMBEDDER, "mean", InferenceSettings(precision="fp32", device="cpu"), 128)


@given(st.lists(st.integers(1, 300), max_size=60), st.integers(1, 1024))
def test_batches_hold_each_row_once_within_the_budget(lengths, budget):
    batches = [batch.tolist() for batch in token_batches(lengths, budget)]
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(
        len({lengths[row] for row in rows}) == 1 for rows in token_batches(lengths, budget, padded=False)
    )
    assert all(
        len(batch) == 1 or len(batch) * max(lengths[row] for row in batch) <= budget for batch in batches
    )


@pytest.mark.parametrize("precision", ["int8", "bf16", pytest.param("fp16", marks=ON_CUDA)])
def test_fast_backends_stay_close_to_fp32(precision, plain):
    fast = Encoder(DEFAULT_EMBEDDER, "mean", InferenceSettings(precision=precision), 128)
    seven_bits = precision == "int8" and not has_int8_dot_product()
    assert (unit(fast(TEXTS)) * unit(plain(TEXTS))).sum(1).min() > (0.96 if seven_bits else 0.97)


def test_fp32_does_not_depend_on_the_batch(plain):
    np.testing.assert_allclose(plain(TEXTS), np.concatenate([plain([text]) for text in TEXTS]), atol=1e-5)
    assert plain([]).shape == (0, 384)


def test_in_int8_a_vector_is_the_same_with_any_batch_mates_order_and_threads(sample_rows):
    messages = dict.fromkeys(link.parent for link in sample_rows[0])
    texts = [text[start:end] for text in messages for start, end in all_sentence_spans(text)][:80]
    alone, together = (
        Encoder(DEFAULT_EMBEDDER, "mean", InferenceSettings(precision="int8", threads=n, batch_tokens=tokens))
        for n, tokens in [(1, 1), (3, 4096)]
    )
    assert len({*map(len, alone.tokenizer.encode(texts))}) < len(texts) / 2  # so batches are shared
    np.testing.assert_array_equal(alone(texts), together([*TEXTS, *reversed(texts)])[: -len(texts) - 1 : -1])


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-4), ("int8", 0.3)])
def test_dropping_the_other_tokens_leaves_the_first_ones_state(tiny_bert, precision, error):
    ours = Encoder(tiny_bert, "cls", InferenceSettings(precision=precision, device="cpu"))
    batch = {
        name: torch.from_numpy(each)
        for name, each in ours.tokenizer.pad(ours.tokenizer.encode(TEXTS)).items()
    }
    whole = load_pretrained("AutoModel", ours.checkpoint)(**batch).last_hidden_state
    np.testing.assert_allclose(ours(TEXTS), whole[:, 0].detach(), atol=error)
    assert Pooled(ours.checkpoint, Pooling(("cls",))).model(**batch).last_hidden_state.shape[1] == 1


def test_a_large_model_keeps_its_weights_beside_the_onnx_file(tiny_bert, tmp_path, monkeypatch):
    settings = InferenceSettings(precision="int8", threads=1)
    expected = Encoder(tiny_bert, "mean", settings)(TEXTS)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("argray.models.onnx_backend._MOST_BYTES_INSIDE", 1000)
    np.testing.assert_array_equal(Encoder(tiny_bert, "mean", settings)(TEXTS), expected)
    graph, weights = sorted(tmp_path.rglob("*.onnx*"))
    assert graph.stat().st_size < weights.stat().st_size / 10


def test_a_repeated_text_runs_once(plain, monkeypatch):
    backend, rows = plain.backend, []
    monkeypatch.setattr(
        plain, "backend", lambda batch: rows.append(len(batch["input_ids"])) or backend(batch)
    )
    vectors = plain(["a cat", "a dog", "a cat"])
    assert sum(rows) == 2
    np.testing.assert_array_equal(vectors[0], vectors[2])


def test_running_out_of_gpu_memory_halves_the_batch(plain, monkeypatch):
    texts, model = ["one", "two", "three", "four", "five"], plain.backend.model
    expected = plain(texts)

    def small_memory(**inputs):
        if len(inputs["input_ids"]) > 2:
            raise torch.OutOfMemoryError
        return model(**inputs)

    monkeypatch.setattr(plain.backend, "model", small_memory)
    np.testing.assert_allclose(plain(texts), expected, atol=1e-5)


def test_of_the_workers_on_a_machine_one_downloads(tiny_bert, tmp_path, monkeypatch):
    source, downloads = find_checkpoint(tiny_bert), []

    def download(name, revision, allow_patterns):
        downloads.append(allow_patterns)
        time.sleep(0.1)
        for path in (path for pattern in allow_patterns for path in source.glob(pattern)):
            (tmp_path / path.name).symlink_to(path)
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr(
        "huggingface_hub.try_to_load_from_cache", lambda name, file, **_: str(tmp_path / file)
    )
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(find_checkpoint, ["someone/model"] * 4)) == {tmp_path}
    assert len(downloads) == 2  # the small files, and then the weights


def test_special_tokens_in_a_text_stay_text(tiny_bert):
    (encoding,) = Tokenizer(tiny_bert).encode([("before [SEP] after", "other")])
    assert encoding.ids.count(encoding.ids[-1]) == 2


def test_a_pair_of_long_texts_is_cut_on_both_sides(tiny_bert):
    (encoding,) = Tokenizer(tiny_bert, 33).encode([("first " * 99, "second " * 99)])
    assert (encoding.type_ids.count(0), encoding.type_ids.count(1)) == (17, 16)


def test_what_is_no_model_is_refused_by_name(tmp_path, tiny_bert):
    with pytest.raises(UserError, match="expected a Hugging Face model"):
        Tokenizer(tmp_path)
    with pytest.raises(UserError, match="missing/model is no folder"):
        Tokenizer(tmp_path / "missing" / "model")
    with pytest.raises(UserError, match="no trained weights for its logits"):
        Encoder(tiny_bert, "logits", InferenceSettings(precision="fp32"))


def test_half_precision_on_a_cpu_is_refused():
    with pytest.raises(UserError, match="needs a GPU"):
        resolve(InferenceSettings(precision="fp16", device="cpu"))


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that can use no GPU")
def test_a_driver_that_torch_cannot_use_is_passed_over_with_one_line(monkeypatch, capsys):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("shutil.which", lambda name: name)
    assert [resolve(InferenceSettings()).device for _ in range(2)] == ["cpu", "cpu"]
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Running on CPUs, since torch cannot use the GPU: ")
    with pytest.raises(UserError, match="torch cannot use it"):
        resolve(InferenceSettings(device="cuda"))
