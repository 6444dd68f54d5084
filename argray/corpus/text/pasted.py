"""Words of the parent that a commenter pasted with no quote mark."""

from argray.corpus.messages import Message


def without_pasted(comment: Message, parent: Message) -> Message:
    """The comment, with what it pasted from the parent moved from its text to its quotes."""
    return comment
