"""How forum files are read."""

from typing import Annotated

from pydantic import Field

from argray.settings import Locations, Role, RunSettings


class CorpusSettings(RunSettings):
    inputs: Annotated[Locations, Field(min_length=1), Role.POSITIONAL, Role.OPERATIONAL]
    """Forum files, folders or globs, or a folder that `ingest` wrote."""
