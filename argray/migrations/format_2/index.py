"""An index of format 2 recorded no checksums, and less of each reply. Both are completed in memory."""

from typing import Any

import pyarrow as pa
from upath import UPath

from argray.checksums import checksum_of
from argray.files import read_bytes

RETIRED_WORK = ("codes",)
"""The folders of `_work` that an index no longer keeps."""
_ZEROED_SECTOR = bytes(512)
_ASSUMED = {"probability": 1.0, "is_direct": True}


def upgraded_replies(replies: pa.Table, schema: pa.Schema) -> pa.Table:
    """Add the columns that a table of replies lacks. Its stances are taken as sure."""
    for field in schema:
        if field.name not in replies.column_names:
            cells = pa.repeat(pa.scalar(_ASSUMED.get(field.name), field.type), len(replies))
            replies = replies.append_column(field, cells)
    return replies.select(schema.names)


def upgraded_manifest(manifest: dict[str, Any], faiss_file: UPath) -> dict[str, Any]:
    """Add the FAISS file's checksum. A file that was cut or zeroed gets one that it cannot match."""
    if not manifest or "files" in manifest:
        return manifest
    content = read_bytes(faiss_file) if faiss_file.is_file() else b""
    is_intact = len(content) == manifest.get("bytes") and content[0] > 0 and _ZEROED_SECTOR not in content
    checksum = checksum_of(faiss_file) if is_intact else {"size": manifest.get("bytes"), "sha256": ""}
    return manifest | {"files": {faiss_file.name: checksum}}
