"""`sentence-transformers` on each of its backends. It imports nothing of argray: see `peers.txt`.

python peer.py SentenceTransformer|CrossEncoder MODEL TEXTS.json
"""

import functools
import json
import math
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import sentence_transformers as st
import torch

if torch.cuda.is_available():
    BACKENDS = ["torch", "torch float16", "torch bfloat16", "onnx"]
else:
    BACKENDS = ["torch", "onnx", "onnx int8", "openvino", "openvino int8"]
    BACKENDS += ["torch bfloat16"] * torch.cpu._is_avx512_bf16_supported()
_INT8_FILES = {"onnx": "onnx/model_int8.onnx", "openvino": "openvino/openvino_model_int8.xml"}


def _quantise(model: Any, folder: Path, texts: list[Any]) -> None:
    model.save_pretrained(str(folder))
    if model.backend == "onnx":
        sets = "avx512_vnni" if torch.cpu._is_vnni_supported() else "avx2"
        st.export_dynamic_quantized_onnx_model(model, sets, str(folder), file_suffix="int8")
        return
    sample = folder / "sample" / "train.jsonl"
    sample.parent.mkdir()
    sample.write_text("\n".join(json.dumps({"text": text}) for text in texts[:32]))
    st.export_static_quantized_openvino_model(
        model, None, str(folder), str(sample.parent), "default", "train", "text", file_suffix="int8"
    )


def load(kind: str, name: str, backend: str, texts: Path) -> Any:
    """An int8 model is made once, beside the texts that calibrate it."""
    engine, _, precision = backend.partition(" ")
    opened = functools.partial(getattr(st, kind), backend=engine)
    if precision != "int8":
        return opened(name, model_kwargs={"dtype": precision} if precision else {})
    folder = texts.with_name(f"{Path(name).name} {backend}")
    if not folder.exists():
        _quantise(opened(name), folder, json.loads(texts.read_text()))
    return opened(str(folder), model_kwargs={"file_name": _INT8_FILES[engine]})


def serve(kind: str, name: str, file: Path) -> None:
    """Each line of standard input asks for one run, and is answered with its seconds."""
    texts = json.loads(file.read_text())

    @functools.cache
    def warm(backend: str) -> Any:
        model = load(kind, name, backend, file)
        (run := model.predict if kind == "CrossEncoder" else model.encode)(texts[:50])
        return run

    print(json.dumps(BACKENDS), flush=True)
    for backend, batch_size, count in map(json.loads, sys.stdin):
        with redirect_stdout(sys.stderr):
            try:
                run, start = warm(backend), time.perf_counter()
                outputs = run(texts[:count], batch_size=batch_size)
                seconds = time.perf_counter() - start
                np.save(file.with_suffix(".npy"), outputs)
            except RuntimeError as error:  # OpenVINO cannot quantise a DeBERTa
                print(f"{backend} cannot run this model: {error}")
                seconds = math.inf
        print(json.dumps(seconds), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
