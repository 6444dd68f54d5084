"""The page that leads to all the reports of `demo`."""

from collections.abc import Sequence
from typing import NamedTuple

from upath import UPath

from argray.report.page import write_page


class Entry(NamedTuple):
    title: str
    about: str
    path: str
    """A file's path from the folder of the index."""


def is_own_page(path: UPath) -> bool:
    """Whether a file is an HTML page that argray wrote."""
    return path.is_file() and b'<p class="brand">argray ' in path.read_bytes()


def write_index(out: UPath, entries: Sequence[Entry]) -> None:
    """Write the demo's `index.html`, which links to each of its reports."""
    context = {"run": {"sample": True}, "entries": entries}
    write_page(out / "index.html", "demo.html", context)
