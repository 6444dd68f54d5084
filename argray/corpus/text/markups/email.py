"""The body of an e-mail: plain text with attributions, a signature and perhaps the whole message before."""

import re
from collections import Counter
from collections.abc import Iterator

import quotequail

from argray.corpus.text.characters import visible
from argray.corpus.text.markups.attribution import name_in
from argray.corpus.text.markups.paragraphs import Paragraph, Source, leave_out
from argray.corpus.text.markups.plain import Line, paragraphs_of

_LONGEST_SIGNATURE, _MOST_HEADERS, _LONGEST_HEADER = 12, 12, 300
"""Lines, lines and characters."""
_SIGNATURE = re.compile(r"--\s?|_{20,}\s*|Sent from my .{1,30}|Get Outlook for .{1,60}")
_FOOTER = re.compile(r"mailing list|unsubscribe|listinfo", re.IGNORECASE)
_BEFORE_HEADERS = re.compile(r"-{2,} ?\w[\w ]+-{2,}\s*|_{20,}\s*|[\w ]{15,40}:\s*")
_SENDER = re.compile(r"\*?(?:From|Von|De|Van|Från|От кого) ?:")
_HEADER = re.compile(r"\*?[\w -]{1,15}:|\s+\S")
_TIGHT = re.compile(r">[$€£]?\d")


def _unescaped(lines: list[str]) -> Iterator[str]:
    """Among quoted lines `>` is always a mark. Elsewhere a mailbox puts one before `From`."""
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        among_quotes = above.startswith(">") or below.startswith(">")
        if among_quotes and _TIGHT.match(line):
            yield f"> {line[1:]}"
        else:
            yield line[1:] if line.startswith(">From ") and not among_quotes else line


def _copied_below(lines: list[str], noted: Counter[str]) -> tuple[list[str], list[Line]]:
    """Outlook puts the earlier message under its headers, with no marks."""
    for first in [place for place, line in enumerate(lines) if _SENDER.match(line)][:_MOST_HEADERS]:
        end = first
        while end < min(len(lines), first + _MOST_HEADERS) and _HEADER.match(lines[end]):
            end += 1
        if found := quotequail.unwrap("\n".join(each[:_LONGEST_HEADER] for each in lines[first:end])):
            above = max((n for n in range(max(0, first - 2), first) if lines[n].strip()), default=first)
            start = above if _BEFORE_HEADERS.fullmatch(lines[above]) else first
            leave_out("\n".join(lines[start:end]), "attribution_words", noted)
            source = Source(None, name_in(found.get("from", "")))
            return lines[:start], [Line(each, source) for each in lines[end:]]
    return lines, []


def _unsigned(lines: list[str], noted: Counter[str]) -> list[str]:
    """A signature runs from its mark to the end, or to the quote that a reply was written above."""
    lines, end = list(lines), len(lines)
    for place in reversed(range(len(lines))):
        if lines[place].startswith(">"):
            end = place
        elif _SIGNATURE.fullmatch(mark := lines[place]):
            stop = end if mark[0] in "-_" else place + 1
            if stop == end < len(lines):  # the quote's attribution comes after the last blank line
                blanks = (n for n in range(place, end - 1) if not lines[n].strip() and lines[n + 1].strip())
                stop = max(blanks, default=end)
            some = [each for each in lines[place:stop] if each.strip()]
            sure = mark[0] != "_" or _FOOTER.search(" ".join(some))
            if sure and (len(some) <= _LONGEST_SIGNATURE or mark == "-- "):
                leave_out(" ".join(some), "signature_words", noted)
                lines[place:stop] = [""]
                end -= stop - place - 1
    return lines


def read(text: str, noted: Counter[str]) -> Iterator[Paragraph]:
    written, copied = _copied_below(list(_unescaped(visible(text).split("\n"))), noted)
    return paragraphs_of([*map(Line, _unsigned(written, noted)), *copied], noted, in_mail=True)
