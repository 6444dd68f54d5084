"""What a stance model is asked, and what it answers."""

from typing import NamedTuple, Self

from argray.corpus.messages import Kind
from argray.corpus.text.sentences import Span
from argray.tasks.pairs.reader.passes import Pass


class Question(NamedTuple):
    """How does this passage of a comment stand towards that passage of its parent?"""

    parent: str
    target: Span
    comment: str
    reply: Span
    parent_kind: Kind = "comment"

    @classmethod
    def between(cls, quotation: str, reply: str) -> Self:
        """Return the question about two texts with nothing around them."""
        return cls(quotation, (0, len(quotation)), reply, (0, len(reply)))

    @property
    def texts(self) -> tuple[str, str]:
        """Return the parent's passage and the reply to it."""
        return self.parent[slice(*self.target)], self.comment[slice(*self.reply)]

    @property
    def shown(self) -> Pass:
        """Return what a reader is shown."""
        return Pass.towards(self.parent, self.target, self.comment, self.reply)
