"""The embedder and the cross-encoder alone, and what their fast arithmetic costs in accuracy."""

import functools
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch

import argray
from argray.ace.embed import Embedder
from argray.ace.settings import DEFAULT_EMBEDDER, EmbedderSettings
from argray.corpus.read.reading import read_messages
from argray.corpus.settings import CorpusSettings
from argray.corpus.text.sentences import paragraph_spans, sentence_spans
from argray.models.checkpoint import load_pretrained
from argray.models.hardware import resolve
from argray.models.settings import InferenceSettings
from argray.models.torch_backend import TYPES
from argray.runtime.cluster import cluster
from argray.tasks.pairs.linker import Reply, excerpts_of
from argray.tasks.pairs.model import PairModel
from argray.tasks.pairs.ranker.documents import documents_of, embed_texts
from argray.tasks.pairs.reader.reader import BUILTIN, Reader
from argray.tasks.pairs.settings import LinkSettings, TrainPairsConfig
from benchmarks.speed.race import FLOATS, Peer, Rival, Track, timed

RERANKER = TrainPairsConfig.parse({"reads": "pairs"}).encoder
_SIDE = 1536


def _paragraphs(text: str) -> list[str]:
    return [text[start:end] for start, end in paragraph_spans(text)]


def _sentences(text: str) -> list[str]:
    return [text[start:end] for span in paragraph_spans(text) for start, end in sentence_spans(text, span)]


def _distinct(texts: list[Any], count: float) -> list[Any]:
    """So that argray gains nothing by skipping repeats."""
    texts = list(dict.fromkeys(texts))
    return random.Random(0).sample(texts, min(len(texts), int(count)))


def _messages(track: Track) -> dict[str | None, Any]:
    return {each.id: each for each in read_messages(CorpusSettings(inputs=[str(track.data / "cmv/train")]))}


def real_pairs(track: Track) -> list[tuple[str, str]]:
    """Paragraphs, each with a sentence of its parent."""
    messages, chance = _messages(track), random.Random(0)
    pairs = [
        (paragraph, chance.choice(sentences))
        for each in messages.values()
        if each.parent_id in messages and (sentences := _sentences(messages[each.parent_id].text))
        for paragraph in _paragraphs(each.text)
    ]
    return _distinct(pairs, 600 * track.scale)


def _product(runtime: InferenceSettings) -> Callable[[], object]:
    """One product of two large square matrices, in the backend's own library and arithmetic."""
    if runtime.precision != "int8":
        square = torch.randn(_SIDE, _SIDE, device=runtime.device, dtype=TYPES[runtime.precision])
        return lambda: (square @ square)[0, 0].item()
    values = np.random.default_rng(0).integers(0, 64, (_SIDE, _SIDE), dtype=np.uint8)
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> product (uint8[N, N] a) => (int32[N, N] c) '
        "{ c = MatMulInteger(a, b) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(values.view(np.int8), "b"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, {"a": values})


def _matrix_rate(runtime: InferenceSettings) -> float:
    """Operations a second, with every core at work: the best of five tries."""
    product, count = _product(runtime), 10 * (runtime.threads or 1)
    with ThreadPoolExecutor(runtime.threads) as pool:
        run = timed(lambda: list(pool.map(lambda _: product(), range(count))))
        return 2 * _SIDE**3 * count / min(run() for _ in range(5))


def _against_peer(track: Track, peer: Peer, ours: Any, texts: list[Any]) -> tuple[float, np.ndarray]:
    """Returns argray's seconds, and the outputs of the peer's default, which is fp32."""
    best = peer.fastest()
    ours(texts[:50])
    rivals: dict[str, Rival] = {
        "argray": timed(ours, texts),
        f"{peer.kind} {best}": functools.partial(peer.run, **best),
        f"{peer.kind} by default": peer.run,
    }
    seconds, *_ = track.race(len(texts), "texts", rivals)
    return seconds, np.load(peer.file.with_suffix(".npy"))


def embedding(track: Track) -> None:
    texts = [sentence for each in _messages(track).values() for sentence in _sentences(each.text)]
    texts, ours = _distinct(texts, 3000 * track.scale), Embedder(EmbedderSettings(), InferenceSettings())
    with Peer(track, "SentenceTransformer", DEFAULT_EMBEDDER, texts) as peer:
        seconds, exact = _against_peer(track, peer, ours, texts)
    print(f"  Mean cosine with fp32: {(ours(texts) * exact).sum(1).mean():.3f}")

    config = load_pretrained("AutoConfig", ours.encoder.checkpoint)
    lengths, width = np.array([len(each) for each in ours.tokenizer.encode(texts)]), config.hidden_size
    a_token = 2 * width * (4 * width + 2 * config.intermediate_size + 2 * lengths)
    rate, most = config.num_hidden_layers * (a_token @ lengths) / seconds, _matrix_rate(ours.encoder.settings)
    print(
        f"  {rate / 1e9:,.0f} G operations a second: {rate / most:.0%} of a large product's {most / 1e9:,.0f}"
    )


def reader(track: Track) -> None:
    """The built-in reader on the passes of real replies. The peer's classifier has no trained weights."""
    messages, linker = _messages(track), PairModel.at(None).open(LinkSettings())
    answered = [(messages[each.parent_id], each) for each in messages.values() if each.parent_id in messages]
    replies = [Reply(parent.text, each.text, parent.kind) for parent, each in answered]
    replies = _distinct(replies, 100 * track.scale)
    embedded = embed_texts([text for reply in replies for text in reply[:2]], linker.embedder)
    shown = excerpts_of(replies, embedded, documents_of(embedded, linker.ranker.idf), linker.ranker)
    passes = [one.as_pass(*reply[:2]) for reply, some in zip(replies, shown, strict=True) for one in some]
    joined = {tuple(map(" ".join, one.pieces)): one for one in passes}
    ours = Reader(BUILTIN, InferenceSettings())
    with Peer(track, "CrossEncoder", str(ours.encoder.checkpoint), list(joined)) as peer:
        _against_peer(track, peer, lambda texts: ours([joined[text] for text in texts]), list(joined))


def accuracy(track: Track) -> None:
    with cluster():
        for precision in (*FLOATS, resolve(InferenceSettings()).precision):
            for data in ("cmv-pairs", "cmv-links"):
                file, out = track.data / data / "dev.jsonl.gz", track.scratch / f"{data} {precision}"
                metrics = argray.evaluate(track.model, file, precision=precision, out=out)["metrics"]
                figures = ", ".join(f"{name} {100 * each['value']:.1f}" for name, each in metrics.items())
                print(f"  {precision}: {figures}", flush=True)
