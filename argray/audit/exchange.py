"""A link as a labeller sees it. The links of one message share its object, and what is worked out for it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from argray.corpus.text.sentences import Span, paragraph_spans
from argray.files import digest_value


@dataclass(frozen=True, eq=False)
class Parent:
    kind: str
    text: str
    spans: list[Span]

    @cached_property
    def sentences(self) -> list[str]:
        return [" ".join(self.text[start:end].split()) for start, end in self.spans]

    @cached_property
    def numbered(self) -> str:
        """Return the parent's sentences one to a line, each after its number."""
        return "\n".join(f"[{number}] {text}" for number, text in enumerate(self.sentences, 1))

    @cached_property
    def digest(self) -> str:
        return digest_value(self.sentences)


@dataclass(frozen=True, eq=False)
class Comment:
    text: str
    quotes: list[tuple[int, str]]
    """What the commenter quoted, each with the offset of the paragraph that followed it."""

    @cached_property
    def parts(self) -> list[tuple[int | None, str]]:
        """Return the comment as written: each paragraph with its offset, and each quote with None."""
        parts, quotes = list[tuple[int | None, str]](), defaultdict(list)
        for before, text in self.quotes:
            quotes[before].append((None, text))
        waiting = sorted(quotes, reverse=True)
        for start, end in paragraph_spans(self.text):
            while waiting and waiting[-1] < end:
                parts += quotes[waiting.pop()]
            parts.append((start, self.text[start:end]))
        return parts

    @cached_property
    def as_written(self) -> str:
        """Return the comment's text with its quotes put back, each after `>`."""
        return "\n\n".join(f"> {text}" if start is None else text for start, text in self.parts)


@dataclass(frozen=True)
class LinkToLabel:
    """A reply paragraph with its comment and its parent, and without any prediction."""

    id: str
    thread: str
    parent: Parent
    comment: Comment
    reply_span: Span

    @property
    def reply(self) -> str:
        return self.comment.text[slice(*self.reply_span)]

    @property
    def check(self) -> str:
        """Return a digest of the labelled texts. Its first letter stops a sheet reading it as a number."""
        return "k" + digest_value([self.parent.digest, self.reply])[:8]
