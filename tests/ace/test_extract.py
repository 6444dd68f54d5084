import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from argray.ace.embed import Embedder, IsolatingEmbedder
from argray.ace.extract import extract
from argray.ace.settings import EmbedderSettings
from argray.inference.checkpoint import find_checkpoint
from argray.inference.settings import InferenceSettings

CONTEXT = "My cat sleeps all day. Income tax is far too high.\nThe trains never run on time."


def test_each_argument_finds_its_own_block(embedder):
    asked = [("Taxes should be cut", CONTEXT), ("Anything", ""), ("The railway is always late", CONTEXT)]
    tax, empty, railway = extract(embedder, asked, block_tokens=8)
    assert tax.blocks.text(tax.similarities.argmax()) == "Income tax is far too high.\n"
    assert railway.blocks.text(railway.similarities.argmax()) == "The trains never run on time."
    assert tax.blocks.tokens == [6, 7, 7]
    assert empty.blocks.spans == []


@pytest.mark.parametrize("name", ["sup-simcse-tiny", "unsup-simcse-tiny", "plain"])
def test_pooling_matches_transformers(name, tiny_bert, tmp_path):
    folder = shutil.copytree(find_checkpoint(tiny_bert), tmp_path / name)
    texts = ["A short one.", "A text that is a good deal longer than the first."]
    found = Embedder(EmbedderSettings(embedder=folder), InferenceSettings(precision="fp32"))(texts)
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for text, vector in zip(texts, found, strict=True):
        result = model(**tokenizer(text, return_tensors="pt"))
        expected = {
            "sup-simcse-tiny": result.pooler_output[0],
            "unsup-simcse-tiny": result.last_hidden_state[0, 0],
            "plain": result.last_hidden_state[0].mean(0),
        }[name]
        np.testing.assert_allclose(vector, torch.nn.functional.normalize(expected, dim=0).detach(), atol=1e-5)


def test_an_isolated_group_is_not_moved_by_others():
    def first_of(*groups):
        return IsolatingEmbedder(EmbedderSettings(), InferenceSettings()).in_groups(groups)[0]

    np.testing.assert_array_equal(first_of(["Cats sleep."]), first_of(["Cats sleep."], ["Tax is high."]))
