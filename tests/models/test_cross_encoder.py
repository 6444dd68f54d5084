import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from argray.errors import UserError
from argray.models.cross_encoder import CrossEncoder
from argray.models.deberta import quicken_attention
from argray.models.deltas import write_delta
from argray.models.encoder import Encoder
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer

TINY = Path(__file__).parents[1] / "releases" / "v1" / "encoder"
PAIRS = [("the bus is late", "no"), ("a", "it is not so, and it never was"), ("yes", "the tram")]


def fine_tuned(base=TINY, **options):
    torch.manual_seed(0)
    encoder = CrossEncoder(base, ["for", "against"], dropout=0, **options)
    optimizer = torch.optim.Adam(encoder.parameters(), lr=0.01)
    for _ in range(30):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(encoder(PAIRS)[0], torch.tensor([0, 1, 0])).backward()
        optimizer.step()
    return encoder.eval()


def scored(folder, precision="fp32"):
    return Encoder(folder, "logits", InferenceSettings(precision=precision, threads=1))(PAIRS)


def test_adapters_learn_and_leave_the_encoders_own_weights_alone():
    encoder, start = fine_tuned(lora_rank=2), CrossEncoder(TINY).model.encoder.state_dict()
    assert encoder(PAIRS)[0].argmax(1).tolist() == [0, 1, 0]
    weights = encoder.model.base_model.encoder.state_dict()
    own = {name.replace(".base_layer", ""): weights[name] for name in weights if "lora_" not in name}
    torch.testing.assert_close(own, dict(start), rtol=0, atol=0)
    assert any(weights[name].any() for name in weights if "lora_B" in name)


def test_a_frozen_layer_gets_no_adapter(tiny_bert):
    encoder = CrossEncoder(tiny_bert, ["one"], frozen_layers=1, lora_rank=2)
    trained = [name for name, weights in encoder.named_parameters() if weights.requires_grad]
    assert {name.split(".")[4] for name in trained if ".layer." in name} == {"1"}


@pytest.mark.parametrize("lora_rank", [0, 2])
def test_a_saved_model_scores_as_it_did_in_training(lora_rank, tmp_path):
    (encoder := fine_tuned(lora_rank=lora_rank)).save(tmp_path / "saved")
    expected = encoder(PAIRS)[0].detach()
    np.testing.assert_allclose(scored(tmp_path / "saved"), expected, atol=1e-4)
    again = CrossEncoder(tmp_path / "saved", ["against", "for"]).eval()
    torch.testing.assert_close(again(PAIRS)[0], expected.flip(1), atol=1e-4, rtol=0)


def test_a_delta_has_a_byte_for_each_trained_weight_and_gives_the_trained_vectors(
    tiny_bert, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    fine_tuned(tiny_bert, frozen_layers=1).save(tmp_path / "whole")
    write_delta(tmp_path / "whole", tiny_bert, tmp_path / "delta")
    stored = load_file(tmp_path / "delta" / "delta.safetensors")
    assert all(name.startswith("encoder.layer.1.") for name in stored)
    assert sum(array.nbytes for array in stored.values()) < 1.1 * 198_272
    settings = InferenceSettings(precision="fp32", threads=1)
    base, whole, delta = (
        Encoder(model, "cls", settings)(PAIRS)
        for model in (tiny_bert, tmp_path / "whole", tmp_path / "delta")
    )
    assert np.abs(delta - whole).max() < 0.02 * np.abs(base - whole).max()


def test_a_delta_refuses_a_base_that_has_changed(tmp_path):
    base = shutil.copytree(TINY, tmp_path / "base")
    fine_tuned().save(tmp_path / "whole")
    write_delta(tmp_path / "whole", str(base), tmp_path / "delta")
    weights = load_file(base / "model.safetensors")
    save_file({name: 2 * values for name, values in weights.items()}, base / "model.safetensors")
    with pytest.raises(UserError, match="trained on another version of"):
        scored(tmp_path / "delta")


def test_each_piece_is_the_mean_of_its_own_tokens(tiny_bert):
    tokenizer, pieces = Tokenizer(tiny_bert), (("Trams are free.", "", "¶ Buses [SEP] too"), ("No!", "Never"))
    (encoding,), (means,) = tokenizer.encode_pieces([pieces])
    taken = [" ".join(np.array(encoding.tokens)[row > 0]) for row in means]
    assert taken == ["[CLS]", "trams are free .", "", "¶ buses [ sep ] too", "no !", "never"]
    assert means.sum(1) == pytest.approx([1, 1, 0, 1, 1, 1])


@pytest.mark.parametrize("length", [2, 7, 40])
def test_the_quicker_attention_gives_debertas_states_and_gradients(length):
    from transformers import DebertaV2Config, DebertaV2Model

    torch.manual_seed(0)
    sizes = {"vocab_size": 30, "hidden_size": 24, "intermediate_size": 8, "num_attention_heads": 3}
    like_v3 = {"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]}
    far = {"position_buckets": 8, "max_position_embeddings": 32, "position_biased_input": False}
    model = DebertaV2Model(
        DebertaV2Config(num_hidden_layers=2, initializer_range=0.5, **sizes, **like_v3, **far)
    )
    tokens, mask = (
        torch.randint(30, (2, length)),
        torch.arange(length) < torch.tensor([[length], [length // 2]]),
    )

    def run():
        model.eval().zero_grad()
        states = model(tokens, mask.long()).last_hidden_state[mask]
        states[:, 0].sum().backward()
        return states, [weights.grad for weights in model.parameters()]

    expected = run()
    quicken_attention(model)
    assert "forward" in vars(model.encoder.layer[0].attention.self)
    torch.testing.assert_close(run(), expected, atol=1e-4, rtol=1e-3)
