"""Embedding training data in the workers, and each text only once on this machine."""

import functools
import hashlib
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from argray.ace.embed import Embedder, embedder_fingerprint, pooling_of
from argray.ace.settings import EmbedderSettings
from argray.files import FORMAT_VERSION
from argray.models.settings import InferenceSettings
from argray.models.tokens import Tokenizer
from argray.training.mapper import Mapper

_TEXTS_A_SHARD = 4000
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).digest()


def _stored(store: sqlite3.Connection, text: str) -> bytes | None:
    """None where the vector is missing or damaged."""
    key = _key(text)
    row = store.execute("SELECT CAST(vector AS BLOB), crc FROM vectors WHERE key = ?", [key]).fetchone()
    return row[0] if row and row[0] and zlib.crc32(key + row[0]) == row[1] else None


class SharedEmbedder(Embedder):
    """Vectors are kept in half precision, so a first run and a later one see the same."""

    def __init__(
        self, settings: EmbedderSettings, runtime: InferenceSettings, mapper: Mapper, cache: Path
    ) -> None:
        self.set_up = functools.partial(Embedder, settings, runtime)
        self.vocabulary, self.on_gpu = Tokenizer(settings.embedder), False
        self.mapper = mapper
        name = f"{embedder_fingerprint(settings)}-{pooling_of(settings)}-{FORMAT_VERSION}"
        self.file = cache / "vectors" / f"{name}.sqlite"

    def _vectors(self, texts: Sequence[str]) -> dict[str, bytes]:
        with closing(sqlite3.connect(self.file, timeout=600)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, crc INT)")
            found = {text: vector for text in set(texts) if (vector := _stored(store, text))}
            new = sorted(set(texts) - found.keys(), key=lambda text: (len(text), text))
            shards = [tuple(new[n : n + _TEXTS_A_SHARD]) for n in range(0, len(new), _TEXTS_A_SHARD)]
            for shard, vectors in self.mapper(self.set_up, shards):
                found |= zip(shard, map(np.ndarray.tobytes, vectors.astype("<f2")), strict=True)
                rows = ((_key(text), found[text], zlib.crc32(_key(text) + found[text])) for text in shard)
                with store:
                    store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        return found

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        try:
            found = self._vectors(texts)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGED:
                raise
            self.file.unlink(missing_ok=True)
            found = self._vectors(texts)
        joined = np.frombuffer(b"".join(found[text] for text in texts), "<f2")
        return joined.reshape(len(texts), -1 if texts else 0).astype(np.float32)
