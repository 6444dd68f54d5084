"""The embedder's CPU time in int8 against an earlier release, and how far batches move a vector.

python -m benchmarks.speed.batches CHECKOUT LINKS_FILE [--rounds 10]
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from argray.corpus.text.sentences import all_sentence_spans

ROOT = Path(__file__).parents[2]
_SENTENCES = 2000
"""About as many as `score` embeds at once."""
_RIVAL = """
import json, sys, time
from argray.ace.embed import Embedder
from argray.ace.settings import EmbedderSettings
from argray.models.settings import InferenceSettings

texts = json.loads(input())
usual, other = (
    Embedder(EmbedderSettings(), InferenceSettings(precision="int8", threads=1, batch_tokens=tokens))
    for tokens in (None, 100)
)
print(abs(usual(texts[:500]) - other(texts[:500])).max(), flush=True)
for _ in sys.stdin:
    started = time.process_time()
    usual(texts)
    print(time.process_time() - started, flush=True)
"""


def sentences_in(links: Path) -> list[str]:
    """The distinct sentences of a links file's messages."""
    with gzip.open(links) as lines:
        texts = dict.fromkeys(row[side] for row in map(json.loads, lines) for side in ("parent", "comment"))
    return list(dict.fromkeys(text[start:end] for text in texts for start, end in all_sentence_spans(text)))


def _ask(rival: subprocess.Popen[str], line: str = "") -> float:
    assert rival.stdout
    print(line, file=rival.stdin, flush=True)
    return float(rival.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("links", type=Path)
    parser.add_argument("--rounds", type=int, default=10)
    given = parser.parse_args()
    texts, pipe, rivals = sentences_in(given.links)[:_SENTENCES], subprocess.PIPE, []
    with ExitStack() as stack:
        for checkout in (given.checkout.resolve(), ROOT):
            command, variables = [sys.executable, "-c", _RIVAL], os.environ | {"PYTHONPATH": str(checkout)}
            rival = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=checkout, env=variables)
            rivals.append(stack.enter_context(rival))
            print(f"{checkout}: other batches move a vector by up to {_ask(rival, json.dumps(texts)):.2g}")
        rounds = [[_ask(rival) for rival in rivals] for _ in range(given.rounds)]
    ratios = sorted(now / before for before, now in rounds)
    print(f"{statistics.median(ratios):.2f}× the release's CPU time ({ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    main()
