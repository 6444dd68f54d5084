"""Finding the damaged files of an index's folder.

The manifest holds a checksum for each. A shard that a killed run left has none, and is judged by its content.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import dropwhile
from typing import Any

import numpy as np
from upath import UPath

from argray.checksums import Checksums, checksums_of, damage_error, is_unreadable, json_if_intact, mismatched
from argray.claims.index.folder import FAISS_FILE, REPLIES, table_file, vector_file
from argray.claims.settings import MANIFEST
from argray.concurrency import map_in_threads
from argray.corpus.store.tables import stored_schema
from argray.errors import UserError
from argray.files import existing, names_in, read_bytes, read_table, remove
from argray.migrations.format_2.index import upgraded_manifest

Json = dict[str, Any]

REMEDY = "Run the `argray index` or `argray score --index` command that wrote it again."
RESULTS = (FAISS_FILE, "claims/all.parquet", "members/all.parquet", "answers/all.parquet")
_PIECES = {"vectors": ".f16", "sentences": ".parquet", "replies": ".parquet"}
"""A shard's files, in the order in which they are written."""


def refusal(path: UPath) -> UserError:
    """Return the error for a damaged or missing file of an index."""
    return damage_error(path, REMEDY)


def read_index_manifest(out: UPath) -> Json:
    """Read `index.json` in today's format. A missing or damaged one gives an empty dict."""
    return upgraded_manifest(json_if_intact(out / MANIFEST), out / FAISS_FILE)


def piece_names(shards: Iterable[str]) -> list[str]:
    """List the vector, sentence and reply files of these shards, in the order of writing."""
    return [f"{folder}/{shard}{ending}" for shard in shards for folder, ending in _PIECES.items()]


def are_unit(vectors: np.ndarray) -> np.ndarray:
    """Whether each vector has length 1, which a zeroed one has lost."""
    return np.abs(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32) - 1) < 0.003


def _looks_intact(out: UPath, name: str, manifest: Json) -> bool:
    """Whether a table can be read, or a file of vectors holds a unit vector for each sentence."""
    path = out / name
    try:
        if path.suffix == ".parquet":
            return not is_unreadable(path)
        content = read_bytes(path)
        counts = (part["sentences"] for part in manifest.get("parts", ()) if part["name"] == path.stem)
        count = next(counts, None) or len(read_table(table_file(out, "sentences", path.stem), ["place"]))
        if not count:
            return not content
        return bool(are_unit(np.frombuffer(content, "<f2").reshape(count, -1)).all())
    except (FileNotFoundError, UserError, ValueError):
        return False


def damaged(out: UPath, names: Sequence[str], manifest: Json) -> list[UPath]:
    """Read the named files through, and return those that are damaged or missing."""
    checksums = manifest.get("files", {})
    others = [name for name in names if name not in checksums]
    intact = list(map_in_threads(lambda name: _looks_intact(out, name, manifest), others))
    recorded = mismatched(out, {name: checksums[name] for name in names if name in checksums})
    return recorded + [out / name for name, sound in zip(others, intact, strict=True) if not sound]


def outdated_replies(out: UPath, shards: Iterable[str], spoilt: Sequence[UPath]) -> list[UPath]:
    """Return the tables of replies that are intact, but have the columns of an earlier format."""
    paths = sorted(existing(table_file(out, "replies", shard) for shard in shards).difference(spoilt))
    names = map_in_threads(lambda path: stored_schema(path).names, paths)
    return [path for path, stored in zip(paths, names, strict=True) if stored != REPLIES.names]


def cut_or_missing(out: UPath, manifest: Json) -> list[UPath]:
    """Return the shards' files that are missing or of the wrong size, without reading any."""
    sizes = {
        entry["name"]: entry["size"]
        for folder in _PIECES.keys() & names_in(out)
        for entry in out.fs.ls((out / folder).path, detail=True)
    }
    expected = {(out / name).path: entry["size"] for name, entry in manifest.get("files", {}).items()}
    for part in manifest["parts"]:
        expected[vector_file(out, part["name"]).path] = 2 * manifest["width"] * part["sentences"]
    paths = (out / name for name in piece_names(part["name"] for part in manifest["parts"]))
    return [
        path
        for path in paths
        if path.path not in sizes or expected.get(path.path) not in (None, sizes[path.path])
    ]


def forget_pieces(out: UPath, shards: Iterable[str], spoilt: Iterable[UPath]) -> None:
    """Remove the `spoilt` files, and each shard's later files, which mark those as done."""
    spoilt = set(spoilt)
    for shard in shards:
        paths = dropwhile(lambda path: path not in spoilt, (out / name for name in piece_names([shard])))
        for path in reversed(list(paths)):
            remove(path)


def stored_shards(out: UPath) -> set[str]:
    """Return the names of the shards that have any file in the index's folder."""
    return {
        name.removesuffix(ending)
        for folder, ending in _PIECES.items()
        for name in names_in(out / folder)
        if name.endswith(ending)
    }


def remove_shards(out: UPath, shards: Iterable[str]) -> None:
    for name in reversed(piece_names(shards)):
        remove(out / name)


def file_checksums(out: UPath, shards: Iterable[str], known: Mapping[str, Json]) -> Checksums:
    """Return the checksum of each file of the index. Those in `known` are not computed again."""
    names = [*RESULTS, *piece_names(shards)]
    checksums = {**known, **checksums_of(out, set(names) - known.keys())}
    return {name: checksums[name] for name in names}
