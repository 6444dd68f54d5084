"""argray's embedder beside `sentence-transformers`' default `encode`: same model, texts and cores.

python benchmarks/embedding.py FORUM_FILES
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

from sentence_transformers import SentenceTransformer

from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.corpus.reading import read_messages
from argray.corpus.sentences import paragraph_spans, sentence_spans
from argray.corpus.settings import CorpusSettings
from argray.inference.hardware import instruction_sets
from argray.inference.settings import InferenceSettings


def sentences_of(inputs: list[str], count: int) -> list[str]:
    """Distinct ones, so that argray gains nothing by skipping repeats."""
    texts = [message.text for message in read_messages(CorpusSettings(inputs=inputs))]
    found = (
        text[a:b] for text in texts for span in paragraph_spans(text) for a, b in sentence_spans(text, span)
    )
    return list(dict.fromkeys(found))[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--sentences", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    texts, settings = sentences_of(arguments.inputs, arguments.sentences), EmbedderSettings()
    ours = Embedder(settings, InferenceSettings())
    rivals: dict[str, Callable[[list[str]], Any]] = {
        "argray": ours,
        "sentence-transformers": SentenceTransformer(settings.embedder).encode,
    }
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    vectors = {name: embed(texts[:100]) for name, embed in rivals.items()}  # this warms both up
    for _ in range(arguments.repeats):
        for name, embed in rivals.items():
            start = time.perf_counter()
            vectors[name] = embed(texts)
            seconds[name].append(time.perf_counter() - start)

    print(f"{len(texts):,} sentences; {ours.encoder.settings}; {', '.join(instruction_sets())}")
    for name, times in seconds.items():
        print(f"{name}: {len(texts) / statistics.median(times):,.0f} sentences a second")
    ratios = sorted(b / a for a, b in zip(*seconds.values(), strict=True))
    print(f"Ratio {statistics.median(ratios):.2f} (repeats: {ratios[0]:.2f} to {ratios[-1]:.2f})")
    print(f"Mean cosine: {(vectors['argray'] * vectors['sentence-transformers']).sum(1).mean():.4f}")


if __name__ == "__main__":
    main()
