"""A message's Markdown to its own words and the quotes that stood between them."""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from argray.corpus.messages import Quote

# The parser is quadratic on some inputs, so it only ever sees pieces of bounded size.
_BOUNDED_LINES = re.compile(r"(?:[^\n]*\n){1,200}")
_BOUNDED_WORDS = re.compile(r".{1,4000}(?:\s|\Z)|.{4000}", re.DOTALL)
# Past its nesting limit the parser skips text, so deeper markers are taken off first.
_DEEP_MARKERS = re.compile(r"^((?: {0,3}(?:>|[-+*] |\d{1,9}[.)] )){6})(?: *(?:>|[-+*] |\d+[.)] ))+", re.M)

# Reddit escapes once more than the writer did. The semicolon keeps `&copy=2` in a URL as it is.
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{1,32};)?")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u2060\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BLANK = " \n\u200c\u200d\u200e\u200f\u2800\u3164\ufe0f"
_SPOILER = re.compile(r">!|!<")
_TIGHT_HEADING = re.compile(r"^(#{2,6}|#(?=\*))(?=[^#\s])", re.M)
_TILDES = re.compile(r"~{3,}")
_SUPERSCRIPT = re.compile(r"(?<![\w)^])\^++(?:\(([^()\n]*+)\)|(?=[^\W_]))")

_TOP_LEVEL_BREAK = re.compile(r"\n[ \t]*\n(?=\S)")
_BLOCK_MARKUP = re.compile(r"^(?:[ \t>#=+*_`\[|:-]|\d+[.)]\s)|\|", re.M)
_INLINE_MARKUP = re.compile(r"[*_`\[<\\~]")
_HARD_BREAK = re.compile(r"  \n")


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # addresses are thrown away, and encoding them is slow

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("entity")


class _Block(NamedTuple):
    text: str
    quoted: bool = False
    literal: bool = False


def _entity(match: re.Match[str]) -> str:
    name = match[1] or ""
    return html.unescape(f"&{name}") if name.startswith("#") else html5.get(name, f"&{name}")


def storable(text: str) -> str:
    """Half an emoji, which JSON allows, cannot be written as UTF-8 or be tokenised."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _decode(text: str) -> str:
    return _UNSEEN.sub("", storable(_ENTITY.sub(_entity, text) if "&" in text else text))


def clean_title(title: str) -> str:
    """Titles are escaped, but they are not Markdown."""
    return " ".join(_decode(title).split())


def _standard(text: str) -> str:
    """Reddit's dialect, as CommonMark."""
    text = _decode(text).replace("\r\n", "\n").replace("\r", "\n")
    if ">!" in text:
        text = _SPOILER.sub("", text)
    if "#" in text:
        text = _TIGHT_HEADING.sub(r"\1 ", text)
    return _TILDES.sub("", text) if "~~~" in text else text  # people draw rules with them, not fences


def _parse_blocks(source: str, references: dict[str, Any]) -> Iterator[_Block]:
    tokens: list[Token] = []
    _PARSER.block.parse(_DEEP_MARKERS.sub(r"\1", source), _PARSER, references, tokens)
    depth, number = 0, ""
    cells: list[str] | None = None
    for token in tokens:
        if token.tag == "blockquote":
            depth += token.nesting
        elif token.type == "list_item_open" and token.info:
            number = f"{token.info}{token.markup} "  # kept, since replies refer to points by number
        elif token.type == "list_item_close" and number:
            yield _Block(number, depth > 0)  # a reply such as "42."
            number = ""
        elif token.type == "tr_open":
            cells = []
        elif token.type == "tr_close":
            yield _Block("; ".join(filter(None, cells or [])), depth > 0)
            cells = None
        elif token.type == "inline" and cells is not None:
            cells.append(token.content)
        elif token.type == "inline":
            yield _Block(number + token.content, depth > 0)
            number = ""
        elif token.tag == "code":
            opening = token.info if " " in token.info.strip() else ""  # words, not a language's name
            for part in re.split(r"\n[^\S\n]*\n", f"{opening}\n{token.content}"):
                yield _Block(part, depth > 0, literal=True)


def _blocks(text: str, references: dict[str, Any]) -> Iterator[_Block]:
    # Only a fence reaches across a blank line to an unindented one.
    for piece in [text] if "```" in text else _TOP_LEVEL_BREAK.split(text):
        piece = piece.strip("\n")
        if "\n\n" not in piece and not _BLOCK_MARKUP.search(piece):
            yield _Block(piece)
        else:
            for source in _BOUNDED_LINES.findall(piece + "\n"):
                yield from _parse_blocks(source, references)


def _inline_text(source: str, references: dict[str, Any]) -> str:
    tokens = _PARSER.inline.parse(source, _PARSER, references, [])
    breaks = {"softbreak": "\n", "hardbreak": "  \n"}
    return "".join(breaks.get(token.type, token.content) for token in tokens if token.type != "image")


def _words(block: _Block, references: dict[str, Any]) -> str:
    text = block.text
    if not block.literal:
        if _INLINE_MARKUP.search(text):
            text = "".join(_inline_text(part, references) for part in _BOUNDED_WORDS.findall(text))
        if "^" in text:
            text = _SUPERSCRIPT.sub(r"\1", text)
    if "\n" not in text:
        return " ".join(text.split())
    # In a quote, each line may come from another passage.
    lines = text.split("\n") if block.literal or block.quoted else _HARD_BREAK.split(text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def clean(markdown: str, title: str = "") -> tuple[str, tuple[Quote, ...]]:
    """The text, after `title` if there is one, and the quotes that a paragraph of it follows.

    Each list item, heading and table row is a paragraph. Quotes in a row, nested or not, are one quote.
    """
    references: dict[str, Any] = {}
    blocks = list(_blocks(_standard(markdown), references))  # a link may be defined after its use
    paragraphs = [title] if title else []
    offset = len(title) + 2 if title else 0
    quotes, waiting = [], []
    for block in blocks:
        words = _words(block, references)
        if not words.strip(_BLANK):
            continue
        if block.quoted:
            waiting.append(words)
            continue
        if waiting:
            quotes.append(Quote("\n\n".join(waiting), offset))
            waiting = []
        paragraphs.append(words)
        offset += len(words) + 2
    return "\n\n".join(paragraphs), tuple(quotes)
