"""Bringing a stored file of `messages/` up to date. Its rows, texts and offsets stay as they are."""

from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from argray.corpus.messages import completed
from argray.files import digest_files, read_table, write_table

ROW_GROUP = 1000
_FORMER = b"argray.former_hashes"

Deltas = Mapping[str, Mapping[str, int]]
"""By thread and message id."""


def revise(path: UPath, keep: Sequence[str], deltas: Deltas) -> None:
    """Give it every column, and the deltas that later inputs confirmed. Doing so twice changes nothing."""
    stored = read_table(path)
    table = completed(stored, keep)
    if deltas:
        rows = zip(*(table[name].to_pylist() for name in ("thread_id", "id", "deltas")), strict=True)
        counts = pa.array([deltas.get(thread, {}).get(name, old) for thread, name, old in rows], pa.int64())
        table = table.set_column(table.column_names.index("deltas"), "deltas", counts)
    if not table.equals(stored):
        metadata = dict(stored.schema.metadata or {})
        metadata[_FORMER] = b" ".join([*metadata.get(_FORMER, b"").split(), digest_files([path]).encode()])
        write_table(path, table.replace_schema_metadata(metadata), ROW_GROUP)


def was_revised_from(path: UPath, digest: str) -> bool:
    """A run that read the file before need not take it for changed."""
    try:
        with path.open("rb") as file:
            return digest.encode() in (pq.read_schema(file).metadata or {}).get(_FORMER, b"").split()
    except pa.ArrowInvalid:
        return False
