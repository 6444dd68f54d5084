"""BBCode, as phpBB, vBulletin, XenForo, MyBB, SMF and Discourse write it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

import bbcode

from argray.corpus.text.characters import unescaped, visible
from argray.corpus.text.markups.paragraphs import Paragraph, Source, leave_out
from argray.corpus.text.markups.plain import Line, lines_of, paragraphs_of

_CODE = {"code", "php", "html", "pre"}
_LITERAL = {*_CODE, "icode", "noparse", "plain"}
_HIDDEN = {"img", "attach", "attachment", "media", "video", "youtube", "flash"}
_BLOCKS = {*_CODE, "quote", "list", "ul", "ol", "*", "li", "hr", "table", "tr", "center", "indent", "heading"}
_BLOCKS |= {"h1", "h2", "h3"}
_INLINE = {"b", "i", "u", "s", "strike", "sub", "sup", "tt", "color", "size", "font", "highlight", "br", "td"}
_INLINE |= {"th", "url", "email", "user", "mention", "spoiler", "ispoiler", "left", "right", "align"}
_ALONE = {"*", "hr", "br"}
TAGS = _LITERAL | _HIDDEN | _BLOCKS | _INLINE

_PHPBB_ID = re.compile(
    r"(\[/?[a-z*]+(?:=[^\[\]\n]{0,300}?)?)(?::[a-z0-9])?:(?:(?=[a-z]{0,9}\d)[0-9a-z]{5,10}|[a-f]{10})\]"
)
_PHPBB_ID_FIRST = re.compile(r"\[(quote|size|color|list|url):[0-9a-z]{5,10}(?==)")
_APOSTROPHE = re.compile(r"\[(quote|url)=(?![\"'])(?=[^\[\]\n]{0,300}')([^\[\]\n\"]{1,300})\]", re.IGNORECASE)
CLOSING_TAG = re.compile(rf"\[/(?:{'|'.join(sorted(TAGS - {'*'}))})(?::\w+)*\]", re.IGNORECASE)
_CODE_BLOCK = re.compile(rf"\[({'|'.join(sorted(_LITERAL))})\b.*?(?:\[/\1|\Z)", re.IGNORECASE | re.DOTALL)
_QUOTE_END = re.compile(r"\[/quote|</blockquote>", re.IGNORECASE)
_HTML_BREAK = re.compile(r"</?p>|<br ?/?>\n?", re.IGNORECASE)
_BLOCKQUOTE = re.compile(r"<(/?)blockquote\b[^<>]{0,300}>", re.IGNORECASE)
_NUMBER = re.compile(r"(?:\bpost: ?|;n?|msg[=_]?)(\d+)")


class _Token(NamedTuple):
    kind: int
    name: str
    options: Mapping[str, str]
    text: str


_OPENS, _CLOSES = bbcode.Parser.TOKEN_TAG_START, bbcode.Parser.TOKEN_TAG_END


def _parser(tags: Iterable[str]) -> bbcode.Parser:
    parser = bbcode.Parser(install_defaults=False)
    for tag in tags:
        parser.add_formatter(tag, None)
    return parser


_EVERY_TAG, _QUOTES_ALONE = _parser(TAGS), _parser(["quote"])


def _tokens(text: str, parser: bbcode.Parser) -> tuple[list[_Token], dict[int, int]]:
    """Tokenise BBCode, and map each opening tag's place to its closing tag's. `[b side]` is text."""
    text = _APOSTROPHE.sub(r'[\1="\2"]', _PHPBB_ID.sub(r"\1]", _PHPBB_ID_FIRST.sub(r"[\1", text)))
    tokens = [_Token(*parts) for parts in parser.tokenize(text)]
    waiting, closings = defaultdict(list), {}
    for place, (kind, name, _, written) in enumerate(tokens):
        if kind == _OPENS and ("=" in written or " " not in written):
            waiting[name].append(place)
        elif kind == _CLOSES and waiting[name]:
            closings[waiting[name].pop()] = place
    return tokens, closings


def _source(options: Mapping[str, str]) -> Source:
    """Read a quote's post and author from options such as `ann;12`, `"ann, post: 12"` or `ann post_id=12`."""
    said = options.get("quote") or options.get("author") or options.get("name") or ""
    number = _NUMBER.search(f"{said} {options.get('link', '')}")
    of = options.get("post_id") or options.get("pid") or options.get("post") or (number and number[1])
    return Source(of or None, re.split(r";|, ?post:", said)[0].strip(' "') or None)


def has_tags(text: str) -> bool:
    return bool(CLOSING_TAG.search(text))


def has_quote_tags(text: str) -> bool:
    return "/" in text and bool(_QUOTE_END.search(text))


def outside_code(text: str) -> str:
    """Return the text without its code blocks."""
    return _CODE_BLOCK.sub(" ", text)


def _without_html(text: str) -> str:
    broken = _HTML_BREAK.sub(lambda tag: "\n" if tag[0][1] in "bB" else "\n\n", text)
    return _BLOCKQUOTE.sub(r"[\1quote]", broken)


def quoted_parts(text: str) -> Iterator[tuple[str, Source | None]]:
    """Cut Markdown at the quote tags that Discourse and some writers put in it, outside code."""
    spans = re.split(r"(`+[^`]*`+)", text)
    spans[::2] = map(_without_html, spans[::2])
    tokens, closings = _tokens("".join(spans), _QUOTES_ALONE)
    part: list[str] = []
    source, ends, ticks = None, list[int](), 0
    for place, token in enumerate(tokens):
        opens = place in closings and ticks % 2 == 0
        if opens or (ends and place == ends[-1]):
            yield "".join(part), source
            part, ends = [], [*ends[:20], closings[place]] if opens else ends[:-1]
            source = (source or _source(token.options)) if ends else None
        else:
            part.append(token.text)
            ticks += token.text.count("`")
    yield "".join(part), source


def pieces(text: str, noted: Counter[str]) -> Iterator[Line]:
    """Yield the text between tags. An unclosed tag is text, as in `a[i]`, unless it is plainly a quote's."""
    tokens, closings = _tokens(text, _EVERY_TAG)
    source, quote_end, skipped_to, numbers = None, -1, -1, list[Iterator[int] | None]()
    for place, (kind, name, options, written) in enumerate(tokens):
        if place <= skipped_to:
            continue
        is_tag = kind == _CLOSES or place in closings or written.lower()[1:-1] in _ALONE
        if not (is_tag or (name == "quote" and "=" in written)):
            yield Line(written, source)
            continue
        if name == "tr":
            follows_a_row = kind == _OPENS and place > 0 and tokens[place - 1].name == "tr"
            yield Line("\n" * follows_a_row, source)
        elif name in _BLOCKS or name == "br":
            yield Line("\n" if name == "br" else "\n\n", source)
        if kind == _CLOSES:
            source = None if place == quote_end else source
            numbers = numbers[:-1] if name in ("list", "ol", "ul") else numbers
        elif name == "quote" and source is None and place in closings:
            source, quote_end = _source(options), closings[place]
        elif name in _LITERAL or name in _HIDDEN:
            skipped_to = closings[place] - 1
            inside = "".join(token.text for token in tokens[place + 1 : skipped_to + 1])
            if name in _HIDDEN:
                leave_out(inside, "hidden_words", noted)
            else:
                yield Line(inside, source, name in _CODE)
        elif name in ("list", "ol", "ul"):
            numbers.append(count(1) if name == "ol" or options.get("list") == "1" else None)
        elif name in ("*", "li") and numbers and numbers[-1]:
            yield Line(f"{next(numbers[-1])}. ", source)
        elif name in ("td", "th"):
            yield Line(" ", source)
        if place < quote_end <= skipped_to:
            source = None


def read(text: str, noted: Counter[str]) -> Iterator[Paragraph]:
    """Parse BBCode into paragraphs of own text and quotes, and count in `noted` what is left out."""
    return paragraphs_of(lines_of(pieces(visible(unescaped(text)), noted)), noted)
