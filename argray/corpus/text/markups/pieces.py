"""A text that is given as a list of styled pieces, as Telegram gives it."""

from typing import Any

from argray.corpus.records import as_text

_OF_A_MESSAGE = frozenset(("id", "author", "user", "from", "date", "created", "replies"))


def are_pieces(value: Any) -> bool:
    """Whether a value is a list of strings and of objects with a `text`, none of which is a message."""
    return isinstance(value, list) and all(
        isinstance(piece, str)
        or (
            isinstance(piece, dict) and isinstance(piece.get("text"), str) and _OF_A_MESSAGE.isdisjoint(piece)
        )
        for piece in value
    )


def _written(piece: str | dict[str, Any]) -> str:
    """Return a styled piece's text, with `>` for a quote and `@` for a mention."""
    if isinstance(piece, str):
        return piece
    if piece.get("type") == "blockquote":
        return "\n> " + piece["text"].strip().replace("\n", "\n> ") + "\n"
    return (" @" if piece.get("type") == "mention_name" else "") + piece["text"]


def joined_text(value: Any) -> str:
    """Give a text as it is, and join the words of a list of pieces. A quoted piece gets its `>`."""
    return as_text("".join(map(_written, value)) if are_pieces(value) else value)
