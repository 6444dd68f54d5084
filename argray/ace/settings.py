"""Settings of the embedder, and of argument-context extraction."""

from typing import Annotated, Literal

from pydantic import PositiveInt

from argray.models.settings import Checkpoint
from argray.settings import Role, Settings

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Selection = Literal["most", "least", "random", "none"]


class EmbedderSettings(Settings):
    embedder: Annotated[Checkpoint, Role.OPERATIONAL] = DEFAULT_EMBEDDER
    """Sentence embedder: a Hugging Face name or a folder."""
    pooling: Literal["auto", "mean", "pooler", "cls"] = "auto"
    """How the embedder's tokens become one vector. auto is what its checkpoint declares; failing that,
    pooler for SimCSE, else mean."""


class AceSettings(EmbedderSettings):
    blocks: PositiveInt = 6
    """Blocks of context kept for an argument (the paper's num)."""
    block_tokens: PositiveInt = 42
    """Most tokens in a block (the paper's alpha)."""
    selection: Selection = "most"
    """Which blocks are kept: the most or least similar to the argument, random ones, or none."""
