"""The names under which Markdown was read before there were other markups."""

from argray.corpus.messages import Quote
from argray.corpus.text.characters import storable
from argray.corpus.text.markups import own_words, title_words

__all__ = ["clean", "clean_title", "storable"]


def clean(markdown: str, title: str = "") -> tuple[str, tuple[Quote, ...]]:
    return own_words(markdown, "markdown", title)


def clean_title(title: str) -> str:
    return title_words(title, "markdown")
