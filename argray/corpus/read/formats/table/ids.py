"""Ids as tables hold them: turned into floats, given as paths, or left out."""

import hashlib
import re
from typing import Any

from argray.corpus.records import Record, as_text
from argray.errors import UserError

_WHOLE_FLOAT = re.compile(r"(-?\d+)[.,]0+")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_ROUND_IN_R = re.compile(r"\d(?:[.,]\d{1,4})?e\+(?:0[5-9]|1[0-4])")
"""R writes a round number so where that is shorter, as `1e+05`, and loses nothing."""
_REPLY_LINK = re.compile(
    r"(?:^|(?<=<br>))(?:[ \t]*+(?:<(?:a|span)\b[^<>]*+>)?(?:>>|&gt;&gt;|＞＞)\d++(?![\w%])(?:</\w+>)?"
    r"(?: \((?:OP|You)\))?)++[ \t]*+(?:<br>|\r?\n)?",
    re.MULTILINE,
)
_EXACT_FLOATS = 1 << 53
_STEP = re.compile(r"\s*[_./>,|-]\s*")


def table_id(value: Any, column: str, own_id: str = "") -> str:
    """Read an id as text. If the row's `own_id` is a whole number, `17.0` is pandas' way of writing `17`."""
    text = as_text(value.get("id") if isinstance(value, dict) else value).strip()
    if _ROUND_IN_R.fullmatch(text) and len(exact := f"{float(text.replace(',', '.')):.0f}") > len(text):
        return exact
    as_float = isinstance(value, float) or (own_id.isascii() and own_id.isdigit())
    whole = _WHOLE_FLOAT.fullmatch(text) if as_float else None
    if _ROUNDED.fullmatch(text) or (whole and (len(whole[1]) > 17 or int(whole[1]) >= _EXACT_FLOATS)):
        raise UserError(
            f"{column} is {text}, a long id that was saved as a number and lost its last digits. "
            "Save the table again with its ids as text."
        )
    return whole[1] if whole else text


def linked_id(text: str) -> str | None:
    """Find the first `>>ID` that starts a line, by which an imageboard's post names the one it answers."""
    links = _REPLY_LINK.search(text)
    return re.findall(r"(?:>>|&gt;&gt;|＞＞)(\d+)", links[0])[0] if links else None


def with_linked_parent(record: Record) -> Record:
    """Take a reply's parent from its `>>ID`, and such links out of its text."""
    if record.kind == "post" or record.parent_id or not (parent := linked_id(record.text)):
        return record
    return record._replace(parent_id=parent, text=_REPLY_LINK.sub("", record.text))


def steps(path: str) -> list[str]:
    """Split a path of ids such as `1_2_1` into its parts."""
    return [step for step in _STEP.split(path) if step]


def above(path: str) -> str:
    """Drop a path's last step, so that `1_2_1` gives `1_2`, and `1` gives the empty string."""
    return path[: max((step.start() for step in _STEP.finditer(path)), default=0)]


def made_id(*content: object) -> str:
    """Make an id from the content of a message that has none. It is the same wherever the file is moved."""
    return "m" + hashlib.blake2b(ascii(content).encode(), digest_size=6).hexdigest()
