"""`argray label`, against llama.cpp's server and a small instruction model on loopback."""

import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import argray
from tests.audit.corpus import read_sheet

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH"),
]
MODEL, KEY = "HuggingFaceTB/SmolLM2-135M-Instruct", "the-key-of-this-server"


def write_gguf(path):
    """Store the model in llama.cpp's format, which has each attention head's rotary pairs side by side."""
    import gguf
    import safetensors
    from huggingface_hub import snapshot_download

    folder = Path(
        snapshot_download(MODEL, allow_patterns=["*config.json", "tokenizer.json", "model.safetensors"])
    )
    config, tokenizer, chat = (
        json.loads((folder / f"{name}.json").read_text())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    file = gguf.GGUFWriter(path, "llama")
    for key, name in {
        "block_count": "num_hidden_layers",
        "context_length": "max_position_embeddings",
        "embedding_length": "hidden_size",
        "feed_forward_length": "intermediate_size",
        "head_count": "num_attention_heads",
        "head_count_kv": "num_key_value_heads",
        "layer_norm_rms_eps": "rms_norm_eps",
        "rope_freq_base": "rope_theta",
        "bos_token_id": "bos_token_id",
        "eos_token_id": "eos_token_id",
    }.items():
        getattr(file, f"add_{key}")(config[name])
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens, special = (
        sorted(vocabulary, key=vocabulary.get),
        {one["content"] for one in tokenizer["added_tokens"]},
    )
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(tokens)
    file.add_token_types(
        [gguf.TokenType.CONTROL if one in special else gguf.TokenType.NORMAL for one in tokens]
    )
    file.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    file.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        bfloat16 = np.frombuffer(stored["data"], np.uint16).reshape(stored["shape"])
        weights = (bfloat16.astype(np.uint32) << 16).view(np.float32)
        if "q_proj" in name or "k_proj" in name:
            weights = (
                weights.reshape(-1, 2, head // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
            )
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        file.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


@pytest.fixture
def address(tmp_path):
    write_gguf(weights := tmp_path / "SmolLM2-135M-Instruct.gguf")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = ["--host", "127.0.0.1", "--port", str(port), "--api-key", KEY, "--offline", "--no-webui"]
    flags += ["--threads", "1", "--parallel", "1", "--ctx-size", "1024"]
    with (log := tmp_path / "server.log").open("w") as file:
        server = subprocess.Popen(["llama-server", "--model", weights, *flags], stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 300
        while "is listening on" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()
        weights.unlink()


def test_a_real_server_keeps_to_the_schema_and_its_faults_are_understood(
    address, scored, book, tmp_path, monkeypatch
):
    def label(out, **settings):
        return argray.label(
            scored, **{"llm": address, "llm_model": MODEL, "sample": 1} | settings, out=tmp_path / out
        )

    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    with pytest.raises(argray.UserError, match="refuses the key"):
        label("stance")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(argray.UserError, match="serves only SmolLM2"):
        label("stance", llm_model="big-1", llm_option="max_tokens=1")
    assert label("stance", llm_option="max_completion_tokens=2")["blank"]["cut_off"] == 1

    estimate = label("estimate", sample=2, dry_run=True)["prompt_tokens"]
    summary = label("stance", sample=2, retry_blank=True)
    assert summary["labelled"] == 2
    assert summary["provenance"]["llm"]["tokens"]["prompt"] == pytest.approx(estimate, rel=0.4)
    assert {row["labeller"] for row in read_sheet(tmp_path / "stance" / "labels.csv")} == {f"model:{MODEL}"}

    assert label("codes", codebook=book)["answers"].keys() == {"concession", "Heat level"}
    book.write_text(book.read_text().replace("How heated", "How very " * 1000))
    assert label("long", codebook=book)["blank"]["rejected"] == 1
