"""Where a page's pieces lie: inside the page while they are few, and else in a folder beside it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import orjson
from upath import UPath

from argray.concurrency import map_in_threads
from argray.files import PAGE_FILES, write_bytes
from argray.report.page import write_page

INLINE_BYTES = 8_000_000
PIECE_BYTES = 200_000
_OURS = re.compile(r"\.?[0-9a-f]{16}\.js(\.[0-9a-f]{32})?")
"""The name of a piece, or of a draft that a kill left."""


def _sizes(folder: UPath) -> dict[str, int]:
    try:
        return {file["name"].rpartition("/")[2]: file["size"] for file in folder.fs.ls(folder.path, True)}
    except FileNotFoundError:
        return {}


class Pieces:
    """A piece is named by its content, so a rerun writes only what is new, and the old page works meanwhile.

    Each is a script, since a page that is opened from disk may load no other kind of file.
    """

    def __init__(self, out: UPath) -> None:
        self.out, self.folder = out, out / PAGE_FILES
        self.directory: dict[str, list[tuple[int | str, str]]] = defaultdict(list)
        """For each series of pieces, the first key and the name of each, in the order of the keys."""
        self._waiting: dict[str, bytes] = {}
        self._stored, self._bytes = _sizes(self.folder), 0

    @property
    def are_inline(self) -> bool:
        return self._bytes <= INLINE_BYTES

    def add(self, series: str, first: int | str, value: Any) -> None:
        content = orjson.dumps(value).replace(b"<", rb"\u003c")  # so that no text closes a script element
        name = hashlib.sha256(content).hexdigest()[:16]
        self.directory[series].append((first, name))
        self._waiting[name] = content
        self._bytes += len(content)
        if not self.are_inline and len(self._waiting) >= 32:
            self._flush()

    def add_rows(self, series: str, rows: Iterable[Any], key: Callable[[Any], str] | None = None) -> None:
        """Cut rows into pieces of about equal size. They are found by `key`, or else by their number."""
        some: list[orjson.Fragment] = []
        size = 0
        for number, row in enumerate(rows):
            if not some:
                first = key(row) if key else number
            some.append(orjson.Fragment(content := orjson.dumps(row)))
            if (size := size + len(content)) >= PIECE_BYTES:
                self.add(series, first, some)
                some, size = [], 0
        if some:
            self.add(series, first, some)

    def _flush(self) -> None:
        def write(name: str) -> None:
            script = b"piece(%b)\n" % self._waiting[name]
            if self._stored.get(f"{name}.js") != len(script):
                write_bytes(self.folder / f"{name}.js", script)

        list(map_in_threads(write, self._waiting))
        self._waiting = {}

    def publish(self, template: str, context: Mapping[str, Any]) -> None:
        """Write the page once all its pieces are there, and then delete those of earlier pages."""
        if not self.are_inline:
            self._flush()
        data = {**context["data"], "pieces": self.directory, "folder": not self.are_inline and PAGE_FILES}
        inline = {name: content.decode() for name, content in self._waiting.items()}
        write_page(self.out / "report.html", template, {**context, "data": data, "inline": inline})
        used = {f"{name}.js" for series in self.directory.values() for _, name in series if not inline}
        stale = [(self.folder / name).path for name in self._stored.keys() - used if _OURS.fullmatch(name)]
        list(map_in_threads(self.folder.fs.rm_file, stale))
        if not self.folder.protocol:
            with suppress(OSError):  # unless it is empty
                self.folder.fs.rmdir(self.folder.path)
