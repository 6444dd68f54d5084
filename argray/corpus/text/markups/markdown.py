"""Markdown, as Reddit and Discourse write it. Each list item, heading and table is a paragraph."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from argray.corpus.text.characters import single_spaced, unescaped, visible
from argray.corpus.text.markups.attribution import attribution
from argray.corpus.text.markups.bbcode import has_quote_tags, quoted_parts
from argray.corpus.text.markups.paragraphs import UNNAMED, Paragraph, Source, leave_out
from argray.corpus.text.markups.plain import AMOUNT, NEVER_A_QUOTE
from argray.corpus.text.markups.wrapping import flowed

# The parser is quadratic on some inputs, so it only ever sees pieces of bounded size.
_BOUNDED_LINES = re.compile(r"(?:[^\n]*\n){1,200}")
_BOUNDED_WORDS = re.compile(r".{1,4000}(?:\s|\Z)|.{4000}", re.DOTALL)
_DEEPEST = 40
"""Marks nested deeper than this stay in the text. A quote is one level, and a list two."""
_DEEP_QUOTE = re.compile(r"^((?: {0,3}>){6})(?: *>)+", re.M)

_SPOILER = re.compile(r">!|!<")
_TIGHT_HEADING = re.compile(r"^(#{2,6}|#(?=\*))(?=[^#\s])", re.M)
_TILDES = re.compile(r"~{3,}")
_SUPERSCRIPT = re.compile(r"(?<![\w)^])\^++(?:\(([^()\n]*+)\)|(?=[^\W_]))")
_NO_MARK = re.compile(rf"^(?={NEVER_A_QUOTE})", re.M)
_ESCAPED_MARK = re.compile(rf"^ ?\\(?!{NEVER_A_QUOTE}|{AMOUNT})(?=>)", re.M)  # as Reddit's editor writes it
_AMOUNT = re.compile(AMOUNT)
_PRODUCT = re.compile(r"(?<=\d)\*[^\W_]|(?<=[^\W_])\*\d")
_LABEL = re.compile(r"\[([^\[\]\n]+)\]")
_DEFINITION = re.compile(r"\[([^\[\]\n]+)\]:\s*<?(?:\w+://|www\.|mailto:|[/#])\S*")
_ADDRESS = re.compile(r"[/.:#|@]")
_CELL_EDGE = re.compile(r"(?<!\\)\|")

_TOP_LEVEL_BREAK = re.compile(r"\n[ \t]*\n(?=\S)")
_BLOCK_START = r"[ \t>#=+*_`\[|:-]|\d+[.)](?:\s|$)"
_BLOCK_MARKUP = re.compile(rf"^(?:{_BLOCK_START})", re.M)
_NO_BLOCK = re.compile(rf"(> ?)?(?:(?!{_BLOCK_START})|\*++(?![\s*_-]|$))")
_INLINE_MARKUP = re.compile(r"[*_`\[<\\~](?!(?<=[^\W_]_)[^\W_])")
_PLAINLY_MARKED = re.compile(
    r"\*(?<![^\s(]\*)(\*{0,2})([^\W_][^*_`\[\]<\\~\n]*+)(?<!\s)\1\*(?![^\s.,;:!?)])"
    r"|\[(?<!!\[)([^*_`\[\]<\\~\n]++)\]\(https?://[^\s()<>\\`]*+\)"
)
_ANY_MARKUP = re.compile(r"[*_`\[<\\~>|^#&]")
_HARD_BREAK = re.compile(r"  \n")


class _Block(NamedTuple):
    text: str
    source: Source | None = None
    literal: bool = False
    doubt: str | None = None
    """A doubtful quote is the writer's own words if none follow it. This mark then goes before its lines."""


class _ParserEnv(dict[str, Any]):
    """This holds what the parser remembers while it reads one message."""

    def __init__(self, text: str, noted: Counter[str]) -> None:
        self.text, self.noted = text, noted

    @cached_property
    def labels(self) -> Counter[str]:
        return Counter(_LABEL.findall(self.text.casefold()))


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a block past the nesting limit as a paragraph, where the parser would skip it."""
    return state.level >= _DEEPEST and rules_block.paragraph(state, start, end, silent)


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a link's definition only if it has an address and is used, so that `[Edit]: sorry` is text."""
    env: Any = state.env
    found = _DEFINITION.match(state.src, state.bMarks[start] + state.tShift[start])
    if not (found and env.labels[found[1].casefold()] > 1):
        return False
    return rules_block.reference(state, start, end, silent)


def _times(state: StateInline, silent: bool) -> bool:
    """Read `*` beside a digit as a multiplication sign, so that `2*3*4` has no emphasis."""
    if not _PRODUCT.match(state.src, state.pos):
        return False
    state.pending += "" if silent else "*"
    state.pos += 1
    return True


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # addresses are thrown away, and encoding them is slow

    def validateLink(self, url: str) -> bool:
        return not url or bool(_ADDRESS.search(url))  # `[Edit](sorry)` is text

    def normalizeLinkText(self, link: str) -> str:
        return link


_BLOCKS = _Parser("commonmark", {"html": False, "maxNesting": _DEEPEST + 4}).enable("table")
_BLOCKS.block.ruler.before("table", "too_deep", _too_deep)
_BLOCKS.block.ruler.at("reference", _definition)
_INLINE = _Parser("commonmark", {"html": False}).enable("strikethrough").disable("entity")
_INLINE.inline.ruler.before("emphasis", "times", _times)


def _standard(text: str) -> str:
    """Rewrite Reddit's dialect as CommonMark."""
    if ">" in text:
        text = _ESCAPED_MARK.sub("", _NO_MARK.sub(r"\\", _SPOILER.sub("", text) if ">!" in text else text))
    if "#" in text:
        text = _TIGHT_HEADING.sub(r"\1 ", text)
    return _TILDES.sub("", text) if "~~~" in text else text  # people draw rules with them, not fences


def _wraps(line: str, following: str) -> bool:
    """Whether a line break only wraps a sentence that goes on in the following line."""
    return 55 <= len(line) <= 120 and following.lstrip()[:1].islower() and line.rstrip()[-1:] not in ".?!:"


def _quoted(content: str, written: list[str]) -> Iterator[_Block]:
    """Split a quote from the unmarked lines under it, which most people mean as their answer."""
    lines, kinds = content.split("\n"), list[tuple[Source | None, str | None]]()
    for place, (line, whole) in enumerate(zip(lines, written, strict=False)):
        if not place or whole.lstrip().startswith(">"):
            kinds.append((UNNAMED, ">" if _AMOUNT.match(whole) else None))
        else:
            kinds.append((UNNAMED, "") if kinds[-1][0] and _wraps(lines[place - 1], line) else (None, None))
    kinds += kinds[-1:] * (len(lines) - len(kinds))
    for (source, doubt), some in groupby(zip(kinds, lines, strict=True), lambda pair: pair[0]):
        yield _Block("\n".join(line for _, line in some), source, doubt=doubt)


def _parse_blocks(text: str, env: _ParserEnv) -> Iterator[_Block]:
    tokens: list[Token] = []
    _BLOCKS.block.parse(_DEEP_QUOTE.sub(r"\1", text) if ">" in text else text, _BLOCKS, env, tokens)
    written, depth, number, surplus = text.split("\n"), 0, "", ""
    cells: list[str] | None = None
    rows: list[str] = []
    for token in tokens:
        source = UNNAMED if depth else None
        if token.tag == "blockquote":
            depth += token.nesting
        elif token.type == "list_item_open" and token.info:
            number += f"{token.info}{token.markup} "  # kept, since replies refer to points by number
        elif token.type == "list_item_close" and number:
            yield _Block(number, source)  # a reply such as "42."
            number = ""
        elif token.type == "tr_open" and token.map:
            cells, surplus = [], written[token.map[0]].lstrip("> \t").removeprefix("|")
        elif token.type == "th_open":
            surplus = ""
        elif token.type == "tr_close" and cells is not None:
            cells += map(str.strip, _CELL_EDGE.split(surplus)[len(cells) :])  # more than the header has
            rows.append("; ".join(filter(None, cells)))
            cells = None
        elif token.type == "table_close":
            yield _Block("  \n".join(rows), source)
            rows = []
        elif token.type == "inline" and cells is not None:
            cells.append(token.content)
        elif token.type == "inline":
            if depth and token.map:
                yield from _quoted(number + token.content, written[slice(*token.map)])
            else:
                yield _Block(number + token.content)
            number = ""
        elif token.tag == "code":
            opening = token.info if " " in token.info.strip() else ""  # words, not a language's name
            leave_out(token.info.removeprefix(opening), "hidden_words", env.noted)
            code = f"{opening}\n{token.content}"
            # Indented paragraphs are more often prose than code.
            for part in [code] if token.type == "fence" else re.split(r"\n[^\S\n]*\n", code):
                yield _Block(part, source, literal=True)


def _blocks(text: str, env: _ParserEnv) -> Iterator[_Block]:
    """Split a text into blocks. Only those with block marks go through the slow parser."""
    for piece in [text] if "```" in text or "\n" not in text else _TOP_LEVEL_BREAK.split(text):
        piece = piece.strip("\n")
        if "|" not in piece:
            if "\n" not in piece and (simple := _NO_BLOCK.match(piece)) and not _AMOUNT.match(piece):
                yield _Block(piece[len(simple[1]) :], UNNAMED) if simple[1] else _Block(piece)
                continue
            if "\n\n" not in piece and not _BLOCK_MARKUP.search(piece):
                yield _Block(piece)
                continue
        for some in _BOUNDED_LINES.findall(piece + "\n"):
            yield from _parse_blocks(some, env)


def _inline_text(text: str, env: _ParserEnv) -> str:
    pieces, breaks = [], {"softbreak": "\n", "hardbreak": "  \n"}
    for token in _INLINE.inline.parse(text, _INLINE, env, []):
        if token.attrs:
            unshown = f"{token.content} {token.attrs.get('title', '')}"
            leave_out(unshown, "hidden_words", env.noted)
        else:
            pieces.append(breaks.get(token.type, token.content))
    return "".join(pieces)


def _unmarked(text: str, env: _ParserEnv) -> str:
    """Take off inline marks. Simple emphasis and links skip the slow parser."""
    if not _INLINE_MARKUP.search(bare := _PLAINLY_MARKED.sub(lambda found: found[2] or found[3], text)):
        return bare
    return "".join(_inline_text(part, env) for part in _BOUNDED_WORDS.findall(text))


def _lines(text: str) -> list[str]:
    return [" ".join(words) for line in text.split("\n") if (words := line.split())]


def _words(block: _Block, env: _ParserEnv) -> str:
    """Return a block's plain text, without its inline markup."""
    text = block.text
    if not block.literal:
        if _INLINE_MARKUP.search(text):
            text = _unmarked(text, env)
        if "^" in text:
            text = _SUPERSCRIPT.sub(r"\1", text)
    if "\n" not in text:
        return single_spaced(text)
    if block.literal or block.source:  # in a quote, each line may come from another passage
        return "\n".join(_lines(text))
    return "\n".join(filter(None, (flowed(_lines(part), after_stop=" ") for part in _HARD_BREAK.split(text))))


def _settle(blocks: list[_Block], noted: Counter[str]) -> None:
    """Give back to the writer the doubtful quotes that nothing answers, and take out attributions."""
    for place in reversed(range(len(blocks))):
        if not blocks[place].source:
            break
        if (mark := blocks[place].doubt) is not None:
            blocks[place] = _Block(mark + blocks[place].text.replace("\n", f"\n{mark}"))
    for place, (above, block) in enumerate(pairwise(blocks)):
        if block.source and not above.source and (found := attribution(lines := above.text.split("\n"))):
            leave_out(" ".join(lines[-found[0] :]), "attribution_words", noted)
            blocks[place] = _Block("\n".join(lines[: -found[0]]))


def _bare_paragraphs(text: str) -> list[Paragraph] | None:
    """Split an unmarked text into paragraphs. It gives None if one has a list, code or an odd character."""
    found: list[Paragraph] = []
    for part in text.rstrip().split("\n\n"):
        if not part.isprintable() or _BLOCK_MARKUP.match(part):
            return None
        found.append((" ".join(part.split()) if "  " in part else part.rstrip(), None))
    return found


def read(text: str, noted: Counter[str]) -> list[Paragraph]:
    """Parse Markdown into paragraphs of own text and quotes, and count in `noted` what is left out."""
    if not _ANY_MARKUP.search(text) and (bare := _bare_paragraphs(text)):
        return bare
    text = visible(unescaped(text))
    env = _ParserEnv(text, noted)
    if has_quote_tags(text):
        blocks = [
            block._replace(source=source, doubt=None) if source else block
            for part, source in quoted_parts(text)
            for block in _blocks(_standard(part.lstrip(" ")), env)
        ]
    else:
        blocks = list(_blocks(_standard(text), env))  # all first: a link may be defined after its use
    if ">" in text:
        _settle(blocks, noted)
    return [(_words(block, env), block.source) for block in blocks]
