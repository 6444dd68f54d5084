import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from transformers import AutoModel, AutoTokenizer

from argray.ace.embed import CachingEmbedder, Embedder, embedder_fingerprint, save_embedder
from argray.ace.settings import DEFAULT_EMBEDDER, EmbedderSettings
from argray.errors import UserError
from argray.models.checkpoint import _fetch_modules, find_checkpoint, fingerprint
from argray.models.settings import InferenceSettings

TINY = Path(__file__).parents[1] / "releases" / "v1" / "encoder"
TEXTS = ["No.", "A text that is a good deal longer than the first.", "the city needs more buses " * 90]
MODES = ("cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")


def ours(folder, precision="fp32", **settings):
    runtime = InferenceSettings(precision=precision, threads=1)
    return Embedder(EmbedderSettings(embedder=folder, **settings), runtime)(TEXTS)


def theirs(folder):
    return SentenceTransformer(str(folder), device="cpu").encode(TEXTS, normalize_embeddings=True)


def build(folder, modes=MODES, include_prompt=True):
    """With every kind of layer, a prompt, a short input and a cut output."""
    torch.manual_seed(0)
    pooling = modules.Pooling(16, modes, include_prompt)
    layers = [
        modules.Dense(pooling.get_embedding_dimension(), 24),
        modules.Normalize(),
        modules.Dense(24, 12, bias=False, activation_function=torch.nn.Identity()),
        modules.LayerNorm(12),
    ]
    SentenceTransformer(
        modules=[modules.Transformer(str(TINY), max_seq_length=40), pooling, *layers],
        prompts={"ask": "what is said: "},
        default_prompt_name="ask",
        truncate_dim=10,
        device="cpu",
    ).save(str(folder), create_model_card=False)
    return folder


def edit(file, change):
    file.write_text(json.dumps(change(json.loads(file.read_text()))))


def test_the_default_embedder_matches_sentence_transformers():
    np.testing.assert_allclose(ours(DEFAULT_EMBEDDER), theirs(find_checkpoint(DEFAULT_EMBEDDER)), atol=1e-5)
    assert embedder_fingerprint(EmbedderSettings()) == fingerprint(DEFAULT_EMBEDDER)  # as stored runs have it


@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize("modes", ["cls", MODES])
def test_a_declared_model_matches_sentence_transformers(modes, include_prompt, tmp_path):
    folder = build(tmp_path, modes, include_prompt)
    np.testing.assert_allclose(ours(folder), theirs(folder), atol=1e-5)


def test_int8_runs_what_is_declared(tmp_path):
    folder = build(tmp_path, include_prompt=False)
    assert (ours(folder, "int8") * theirs(folder)).sum(1).min() > 0.98


def test_an_older_checkpoint_is_read_and_saved_without_its_pickle(tmp_path):
    folder = build(tmp_path / "old", ("cls", "max"))
    switches = {"pooling_mode_max_tokens": True, "pooling_mode_cls_token": True}
    edit(folder / "1_Pooling" / "config.json", lambda _: switches | {"word_embedding_dimension": 16})
    edit(folder / "sentence_bert_config.json", lambda _: {"max_seq_length": 20})
    dense = folder / "2_Dense" / "model.safetensors"
    torch.save(load_file(dense), dense.with_name("pytorch_model.bin"))
    dense.unlink()
    pooling = save_embedder(EmbedderSettings(embedder=folder), tmp_path / "copy")
    assert not list((tmp_path / "copy").rglob("*.bin"))
    np.testing.assert_allclose(ours(tmp_path / "copy", pooling=pooling), theirs(folder), atol=1e-5)


def test_another_dense_layer_or_prompt_is_another_embedder(tmp_path):
    settings = EmbedderSettings(embedder=build(tmp_path))
    hashes = {embedder_fingerprint(settings)}
    edit(tmp_path / "config_sentence_transformers.json", lambda old: old | {"default_prompt_name": None})
    hashes.add(embedder_fingerprint(settings))
    dense = tmp_path / "2_Dense" / "model.safetensors"
    dense.write_bytes(dense.read_bytes()[:-4] + bytes(4))
    assert len(hashes | {embedder_fingerprint(settings)}) == 3


def test_an_unknown_module_is_refused_unless_the_pooling_is_given(tmp_path):
    edit(build(tmp_path) / "modules.json", lambda old: [*old, {"type": "someone.Dense", "path": "6"}])
    with pytest.raises(UserError, match=r"modules.json: argray cannot run .* someone.Dense"):
        ours(tmp_path)
    assert ours(tmp_path, pooling="cls").shape == (3, 16)


def test_files_that_transformers_left_out_of_the_cache_are_fetched(tmp_path, monkeypatch):
    whole, cached = build(tmp_path / "whole"), shutil.copytree(TINY, tmp_path / "commit")

    def download(name, revision, allow_patterns):
        assert revision == "commit"
        for path in (path for pattern in allow_patterns for path in whole.rglob(pattern)):
            (cached / path.relative_to(whole)).parent.mkdir(exist_ok=True)
            shutil.copy(path, cached / path.relative_to(whole))

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda name, file, **_: str(cached / file))
    np.testing.assert_allclose(ours("someone/model"), theirs(whole), atol=1e-5)


def test_the_hub_is_not_asked_again_about_a_model_that_declares_nothing(tiny_bert, monkeypatch):
    folder, asked = find_checkpoint(tiny_bert), []
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda name, **_: asked.append(name))
    _fetch_modules.__wrapped__(tiny_bert, folder)
    assert not asked


@pytest.mark.parametrize("name", ["sup-simcse-tiny", "unsup-simcse-tiny", "plain"])
def test_a_checkpoint_that_declares_nothing_matches_transformers(name, tmp_path):
    folder = shutil.copytree(TINY, tmp_path / name)
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for text, vector in zip(TEXTS, ours(folder), strict=True):
        result = model(**tokenizer(text, return_tensors="pt", truncation=True, max_length=256))
        expected = {
            "sup-simcse-tiny": result.pooler_output[0],
            "unsup-simcse-tiny": result.last_hidden_state[0, 0],
            "plain": result.last_hidden_state[0].mean(0),
        }[name]
        np.testing.assert_allclose(vector, torch.nn.functional.normalize(expected, dim=0).detach(), atol=1e-5)


def test_an_isolated_group_is_not_moved_by_others():
    def first_of(*groups):
        return CachingEmbedder(EmbedderSettings(), InferenceSettings()).in_groups(groups)[0]

    np.testing.assert_array_equal(first_of(["Cats sleep."]), first_of(["Cats sleep."], ["Tax is high."]))
