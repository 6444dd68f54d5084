"""What a search asks, and where an index is."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field
from upath import UPath

from argray.files import locate_input
from argray.settings import Location, Role, Settings

MANIFEST = "index.json"
INSIDE_SCORED, EMBEDDINGS = "index", "embeddings"
"""What `score --index` adds to a scored folder: the index, and the table of vectors that it is made from."""


def index_folder(address: str | UPath) -> UPath | None:
    """Find the index at an address or inside its scored folder, even if its manifest is lost."""
    path = locate_input(address)
    signs = (MANIFEST, "index.faiss")
    return next(
        (out for out in (path, path / INSIDE_SCORED) if any((out / name).exists() for name in signs)), None
    )


def _some_text(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.encode(errors="replace").decode()


class IndexLocation(Settings):
    index: Annotated[Location, Role.POSITIONAL, Role.OPERATIONAL]
    """A folder that `index` or `score --index` wrote."""


class SearchQuery(Settings):
    text: Annotated[str, AfterValidator(_some_text), Role.POSITIONAL, Role.OPERATIONAL]
    """A sentence to look for, in quotes."""
    top: Annotated[int, Field(ge=1, le=100_000), Role.OPERATIONAL] = 10
    """How many results."""
    stance: Annotated[Literal["agree", "disagree", "neutral"] | None, Role.OPERATIONAL] = None
    """Give the replies that take this stance to the nearest sentences."""
