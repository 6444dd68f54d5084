"""Any markup to one form: a message's own words, and the quotes that stood between them."""

from collections import Counter
from collections.abc import Iterable

from argray.corpus.messages import Quote
from argray.corpus.text.characters import unescaped, visible
from argray.corpus.text.markups import bbcode, chat, email, html, markdown, plain
from argray.corpus.text.markups.letter import NO_CONTEXT, Context
from argray.corpus.text.markups.paragraphs import ADDRESSES, CELL, Paragraph, assemble, with_runs_joined
from argray.corpus.text.markups.recognition import Markup, has_html, recognise, without_phpbb_xml

__all__ = ["Markup", "own_words", "recognise", "title_words"]

_PARSERS = {
    "markdown": markdown.read,
    "html": html.read,
    "bbcode": bbcode.read,
    "chat": chat.read,
    "tweet": chat.read_tweet,
    "plain": plain.read,
}


def title_words(title: str, markup: Markup) -> str:
    """Clean a title, which is escaped as its text is but has no markup."""
    return " ".join(visible(title if markup in ("email", "plain") else unescaped(title)).split())


def own_words(
    text: str,
    markup: Markup,
    title: str = "",
    noted: Counter[str] | None = None,
    context: Context = NO_CONTEXT,
    on_reddit: bool = False,
) -> tuple[str, tuple[Quote, ...]]:
    """Split markup into the writer's text, after any `title`, and its quotes.

    Other words count in `noted`.
    """
    noted = Counter() if noted is None else noted
    if markup == "bbcode":
        text = without_phpbb_xml(text)
        markup = "html" if has_html(text) else markup  # whose reader takes BBCode too
    paragraphs: Iterable[Paragraph]
    if markup == "email":
        paragraphs = with_runs_joined(email.read(text, noted, context), CELL, 4)
    else:
        paragraphs = _PARSERS[markup](text, noted)
    if "/" in text and text.count("://") + text.count("www.") > 1:
        # The labelled Reddit comments have up to five addresses in a row, and their offsets must hold.
        paragraphs = with_runs_joined(paragraphs, ADDRESSES, 6 if on_reddit else 2)
    return assemble(paragraphs, title)
