"""Embedding training data in the workers, and each text only once on this machine."""

import functools
import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from argray.ace.embed import Embedder, embedder_fingerprint, pooling_of
from argray.ace.settings import EmbedderSettings
from argray.inference.settings import InferenceSettings
from argray.inference.tokens import Vocabulary
from argray.training.mapper import Mapper

_TEXTS_A_SHARD = 4000


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()


class SharedEmbedder(Embedder):
    """Vectors are kept in half precision, so a first run and a later one see the same."""

    def __init__(
        self, settings: EmbedderSettings, runtime: InferenceSettings, mapper: Mapper, cache: Path
    ) -> None:
        self.set_up = functools.partial(Embedder, settings, runtime)
        self.vocabulary, self.on_gpu = Vocabulary(settings.embedder), False
        self.mapper = mapper
        self.file = cache / "vectors" / f"{embedder_fingerprint(settings)}-{pooling_of(settings)}.sqlite"

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.file, timeout=600)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            asked = "SELECT vector FROM vectors WHERE key = ?"
            found = {text: store.execute(asked, [_key(text)]).fetchone() for text in dict.fromkeys(texts)}
            new = sorted((text for text, row in found.items() if not row), key=lambda text: (len(text), text))
            shards = [tuple(new[n : n + _TEXTS_A_SHARD]) for n in range(0, len(new), _TEXTS_A_SHARD)]
            for shard, vectors in self.mapper(self.set_up, shards):
                made = {text: each.tobytes() for text, each in zip(shard, vectors.astype("<f2"), strict=True)}
                with store:
                    rows = ((_key(text), each) for text, each in made.items())
                    store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                found |= {text: (each,) for text, each in made.items()}
        joined = np.frombuffer(b"".join(found[text][0] for text in texts), "<f2")
        return joined.reshape(len(texts), -1 if texts else 0).astype(np.float32)
