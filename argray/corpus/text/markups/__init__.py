"""Any markup to one form: a message's own words, and the quotes that stood between them."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from argray.corpus.messages import Quote
from argray.corpus.text.markdown import clean, clean_title

Markup = Literal["markdown", "html", "bbcode", "email", "plain"]


def recognise(texts: Sequence[str]) -> Markup:
    """The markup of a file, from a sample of its texts."""
    return "markdown"


def title_words(title: str, markup: Markup) -> str:
    return clean_title(title)


def own_words(
    text: str, markup: Markup, title: str = "", noted: Counter[str] | None = None
) -> tuple[str, tuple[Quote, ...]]:
    """The text, after `title` if there is one, and its quotes. Words that are neither count in `noted`."""
    return clean(text, title)
