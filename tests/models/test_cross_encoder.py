import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from argray.errors import UserError
from argray.models.cross_encoder import CrossEncoder
from argray.models.encoder import Encoder
from argray.models.settings import InferenceSettings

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
@pytest.mark.parametrize("save", [CrossEncoder.save, CrossEncoder.save_delta])
def test_a_saved_model_scores_as_it_did_in_training(save, lora_rank, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    save(encoder := fine_tuned(lora_rank=lora_rank), tmp_path / "saved")
    expected = encoder(PAIRS)[0].detach()
    np.testing.assert_allclose(scored(tmp_path / "saved"), expected, atol=1e-4)
    again = CrossEncoder(tmp_path / "saved", ["against", "for"]).eval()
    torch.testing.assert_close(again(PAIRS)[0], expected.flip(1), atol=1e-4, rtol=0)


def test_a_delta_is_small_and_scores_in_int8(tmp_path):
    (encoder := fine_tuned(lora_rank=2)).save_delta(tmp_path)
    assert not any(
        "embeddings" in name or "base_layer" in name for name in load_file(tmp_path / "delta.safetensors")
    )
    np.testing.assert_allclose(scored(tmp_path, "int8"), encoder(PAIRS)[0].detach(), atol=0.1)


def test_a_delta_refuses_a_base_that_has_changed(tmp_path):
    base = shutil.copytree(TINY, tmp_path / "base")
    CrossEncoder(base, ["one"], lora_rank=2).save_delta(tmp_path / "delta")
    weights = load_file(base / "model.safetensors")
    save_file({name: 2 * values for name, values in weights.items()}, base / "model.safetensors")
    with pytest.raises(UserError, match="trained on another version of"):
        scored(tmp_path / "delta")
