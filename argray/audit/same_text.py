"""Whether a cell that came back from a spreadsheet still shows the text that went out in it."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

_COMPARED = 400
_LEAST_LIKENESS = 0.85
_TELLING_LETTERS = 10
_CODE_PAGES = (
    *(f"cp{number}" for number in (1252, 1250, 1251, *range(1253, 1259), 874, 932, 936, 949, 950)),
    *("ascii", "mac-roman", "utf-8"),
)
_CUT = re.compile(r"(?:…|\.\.\.|\?|\x85|â€¦)(?: \((?:audit\.html has|as in the row of) .*)?$")
_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[?!]?|Err:\d+")


def _plain(text: str) -> str:
    start = unicodedata.normalize("NFKC", text[: 2 * _COMPARED]).casefold()
    return " ".join(start.split()).lstrip("'’ ")[:_COMPARED]


def _as_saved(text: str) -> Iterator[str]:
    """Yield the text, and then what becomes of it when it is saved or read in another encoding."""
    yield text
    for page in () if text.isascii() else _CODE_PAGES:
        saved = text.encode(page, "replace")
        yield from (saved.decode(encoding, "replace") for encoding in (page, "latin-1", "cp1252"))


def shows(cell: str, text: str) -> bool | None:
    """Compare a cell with the start of a text. None means that too little is left of it to tell."""
    shown = _plain(_CUT.sub("", cell))
    if not shown or _FORMULA_ERROR.fullmatch(cell) or not any(map(str.isalpha, text[:_COMPARED])):
        return None  # a spreadsheet rewrites what it takes for a formula, a number or a date
    for version in dict.fromkeys(_as_saved(text[: 2 * _COMPARED])):
        own = _plain(version)[: len(shown)]
        matcher = SequenceMatcher(None, shown, own, autojunk=False)
        if own == shown or matcher.quick_ratio() >= _LEAST_LIKENESS <= matcher.ratio():
            return cell == text or sum(map(str.isalpha, shown)) >= _TELLING_LETTERS or None
    return False
