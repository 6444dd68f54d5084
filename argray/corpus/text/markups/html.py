"""HTML, as a browser would read it, with the quotes of the usual forum and mail programs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from argray.corpus.text.characters import storable, visible
from argray.corpus.text.markups import bbcode
from argray.corpus.text.markups.paragraphs import Aside, Paragraph, Source, leave_out
from argray.corpus.text.markups.plain import Line, lines_of, paragraphs_of

_BLOCKS = {"p", "div", "blockquote", "aside", "pre", "li", "ul", "ol", "dt", "dd", "tr", "table", "hr"}
_BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "header", "footer", "figure", "center"}
_BLOCKS |= {"figcaption", "caption", "details", "summary"}
_UNSHOWN = {"script", "style", "title", "svg", "iframe", "noscript"}

_QUOTE_CLASSES = {"quote", "bbcode_quote", "bbcode_container", "quotecontent", "quotemain", "yahoo_quoted"}
_TITLE_CLASSES = {"quotetitle", "quoteheader", "quotetop", "gmail_attr", "moz-cite-prefix"}
_TITLE_CLASSES_INSIDE = {"title", "bbcodeblock-title", "bbcode_postedby", "ipsquote_citation"}
_BUTTON_CLASSES = {"bbcodeblock-expandlink", "quoteexpand"}
_POST_ATTRIBUTES = ("data-post", "data-source", "data-ipsquote-contentcommentid", "data-post-id")
_AUTHOR_ATTRIBUTES = ("data-username", "data-quote", "data-ipsquote-username", "data-author")

_OTHER_TAGS = (
    "a|abbr|acronym|address|audio|b|bdi|bdo|big|body|br|button|cite|code|col|colgroup|del|dfn|dl|em|embed|font"
    "|form|head|html|i|img|input|ins|kbd|label|link|main|mark|meta|nav|nobr|object|picture|q|rp|rt|ruby|s|samp"
    "|small|source|span|strike|strong|sub|sup|tbody|td|tfoot|th|thead|time|tt|u|var|video|wbr|path|use"
)
# A parser would take `a <b and c`, `<sarcasm>` or `<ann@x.org>` for a tag, and lose the words.
_NO_TAG = re.compile(
    rf"<(?!!doctype|/?(?:{'|'.join(sorted(_BLOCKS | _UNSHOWN))}|{_OTHER_TAGS}|[a-z]++[:-][a-z-]++)"
    r"(?:(?: (?:open|reversed|hidden|controls|nowrap))?\s*+/?>|\s[^<>=]*+=(?:[^<>\"]|\"[^\"]*+\")*+>))",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"<!--(.*?)(-->|\Z)", re.DOTALL)
_CODE = re.compile(r"<(code|pre)\b.*?(?:</\1>|\Z)", re.DOTALL)
_OWN_BREAKS = re.compile(r"<(?:p|br|div)\b", re.IGNORECASE)


def _source(node: LexborNode) -> Source:
    """Read the post and the author that a quote element's attributes name."""
    given = node.attributes
    post = next(filter(None, map(given.get, _POST_ATTRIBUTES)), "").removeprefix("post:").strip()
    if (cited := given.get("cite") or "").startswith("mid:"):
        post = f"<{cited.removeprefix('mid:')}>"
    return Source(post or None, next(filter(None, map(given.get, _AUTHOR_ATTRIBUTES)), None))


def _aside(node: LexborNode, classes: set[str], quoted: bool) -> Aside | None:
    """Say why an element is not part of the message, such as a signature, or return None."""
    if node.tag in _UNSHOWN or classes & _BUTTON_CLASSES or (node.tag == "aside" and "onebox" in classes):
        return "hidden_words"
    if any(name.endswith("signature") for name in classes):
        return "signature_words"
    if classes & _TITLE_CLASSES or (quoted and (node.tag == "cite" or classes & _TITLE_CLASSES_INSIDE)):
        # Thunderbird leaves the writer's words in the element that it made for the attribution.
        return "attribution_words" if quoted or node.text().rstrip().endswith(":") else None
    return None


def _uncommented(text: str, noted: Counter[str]) -> str:
    """Take out HTML comments. One that is never closed stays as text."""

    def shown(comment: re.Match[str]) -> str:
        leave_out(comment[1] if comment[2] else "", "hidden_words", noted)
        return "" if comment[2] else comment[0]

    return _COMMENT.sub(shown, text)


def pieces(text: str, noted: Counter[str]) -> Iterator[Line]:
    """Yield the text between tags. If there are no tags for breaks, as in WordPress, line ends are breaks."""
    newline = " " if _OWN_BREAKS.search(text) else "\n"
    root = LexborHTMLParser(_NO_TAG.sub("&lt;", _uncommented(storable(text), noted))).root
    waiting: list[tuple[LexborNode | str | None, Source | None, bool]] = [(root, None, False)]
    numbers: dict[int, Iterator[int]] = {}
    number = ""
    while waiting:
        node, source, literal = waiting.pop()
        if isinstance(node, str):
            yield Line(node, source, literal)
        elif node is None or not (node.is_text_node or node.is_element_node):
            continue
        elif node.is_text_node:
            words = visible(node.text_content or "")
            if number and words.strip():
                words, number = number + words.lstrip(), ""
            yield Line(words if literal else words.replace("\n", newline), source, literal)
        elif why := _aside(node, classes := _classes(node), source is not None):
            leave_out(node.text(separator=" "), why, noted)
        elif node.tag == "img":
            leave_out(node.attributes.get("alt") or "", "hidden_words", noted)
        else:
            tag, parent = node.tag, node.parent
            if tag == "li" and parent is not None and parent.tag == "ol":
                first = parent.attributes.get("start") or ""
                counter = numbers.setdefault(parent.mem_id, count(int(first[:9]) if first.isdecimal() else 1))
                number = f"{next(counter)}. "  # kept, since replies refer to points by number
            if tag == "blockquote" or (tag in _BLOCKS and classes & _QUOTE_CLASSES):
                source = source or _source(node)
            edge = (
                "\n\n"
                if tag in _BLOCKS and not _is_cell_of_one_paragraph(parent)
                else '"'
                if tag == "q"
                else ""
            )
            before = "\n" if tag == "br" else "; " if tag in ("td", "th") and _has_cell_before(node) else edge
            if tag == "tr":
                before, edge = "\n" * _has_cell_before(node), ""
            has_text = tag not in ("tr", "tbody", "thead") and not _is_cell_of_one_paragraph(node)
            inside: list[LexborNode | str] = [edge, *reversed(list(node.iter(include_text=has_text))), before]
            waiting += [(child, source, literal or tag == "pre") for child in inside]


def _classes(node: LexborNode) -> set[str]:
    return set((node.attributes.get("class") or "").lower().split())


def _is_cell_of_one_paragraph(node: LexborNode | None) -> bool:
    """Word and Outlook wrap the words of every cell in a paragraph, which must not break the table."""
    if node is None or node.tag not in ("td", "th"):
        return False
    return [child.tag for child in node.iter(include_text=True, skip_empty=True)] in (["p"], ["div"])


def _has_cell_before(cell: LexborNode) -> bool:
    before = cell.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    return before is not None


def _with_bbcode(pieces: Iterable[Line], noted: Counter[str]) -> Iterator[Line]:
    """Read the BBCode that many forums store as it was typed, inside their own HTML."""
    for (source, literal), some in groupby(pieces, lambda piece: (piece.source, piece.literal)):
        text = "".join(piece.text for piece in some)
        if literal or not bbcode.has_tags(text):
            yield Line(text, source, literal)
        else:
            yield from (line._replace(source=source or line.source) for line in bbcode.pieces(text, noted))


def read(text: str, noted: Counter[str]) -> Iterator[Paragraph]:
    """Parse HTML into paragraphs of own text and quotes, and count in `noted` what is left out."""
    found = pieces(text, noted)
    if bbcode.has_tags(_CODE.sub(" ", text)):
        found = _with_bbcode(found, noted)
    return paragraphs_of(lines_of(found), noted)
