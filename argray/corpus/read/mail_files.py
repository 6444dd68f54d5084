"""The mails of an mbox, each as its headers and its text."""

import email
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import Message
from typing import Any

from upath import UPath

from argray.corpus.read.lines import LONGEST_LINE, OnProgress, read_blocks, split_block
from argray.corpus.text.characters import storable
from argray.errors import UserError

BODY, IS_HTML = "\0body", "\0html"
# `mailbox` needs a local, uncompressed file, and ends a mail at any line that starts with "From ".
SEPARATOR = re.compile(rb"From (?=.{0,300}(?:@|\d:\d\d)).{1,400}\n[\w-]+:\s")
"""With the header that follows it."""
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_SOFT_BREAK = re.compile(r"^(>*+)((?!-- $).* )\n\1(?![>\n]) ?", re.MULTILINE)


def _decoded(content: bytes | str, charset: str | None, encoding: str) -> str:
    if isinstance(content, str):
        return storable(content)
    try:
        return storable(
            content.decode(encoding if charset in (None, "us-ascii") else str(charset), "replace")
        )
    except (LookupError, ValueError):  # such as "unknown-8bit"
        return content.decode(encoding, "replace")


def _header(value: str | Header, encoding: str) -> str:
    try:
        parts = decode_header(value)
    except HeaderParseError:
        parts = [(str(value), None)]
    return " ".join("".join(_decoded(part, charset, encoding) for part, charset in parts).split())


def _text_part(mail: Message) -> Message | None:
    parts = [part for part in mail.walk() if part.get_content_disposition() != "attachment"]
    kinds = ("text/plain", "text/html")
    return next((part for kind in kinds for part in parts if part.get_content_type() == kind), None)


def _mail(lines: list[bytes], encoding: str) -> dict[str, Any]:
    mail = email.message_from_bytes(_ESCAPED.sub(rb"\1", b"\n".join(lines)))
    part, text = _text_part(mail), ""
    if part and isinstance(content := part.get_payload(decode=True), bytes):
        text = _decoded(content, part.get_content_charset(), encoding).replace("\r\n", "\n")
        if str(part.get_param("format")).casefold() == "flowed":
            keep = -1 if str(part.get_param("delsp")).casefold() == "yes" else None
            for _ in range(10):  # each pass halves the lines of a paragraph
                text = _SOFT_BREAK.sub(lambda line: line[1] + line[2][:keep], text)
    headers = {name.casefold(): _header(value, encoding) for name, value in reversed(mail.items())}
    return headers | {BODY: text, IS_HTML: bool(part and part.get_content_subtype() == "html")}


def _raw_mails(path: UPath, on_progress: OnProgress | None) -> Iterator[tuple[int, list[bytes]]]:
    start, size, lines = 0, 0, list[bytes]()
    for first, block in read_blocks(path, on_progress=on_progress):
        for number, line in enumerate(split_block(block), first):
            if lines and lines[-1].startswith(b"From ") and SEPARATOR.match(b"%b\n%b\n" % (lines[-1], line)):
                if start:
                    yield start, lines[:-1]
                start, size, lines = number - 1, 0, [line.removesuffix(b"\r")]
            elif (size := size + len(line) + 1) > LONGEST_LINE:
                raise UserError(f"{path}, line {start}: a mail over the limit of {LONGEST_LINE >> 20} MiB")
            else:
                lines.append(line.removesuffix(b"\r"))
    yield start, lines


def read_mails(path: UPath, encoding: str, on_progress: OnProgress | None) -> Iterator[tuple[int, Any]]:
    """Each with the line where it starts. `encoding` is for those that name none."""
    for start, lines in _raw_mails(path, on_progress):
        try:
            yield start, _mail(lines, encoding)
        except RecursionError:
            raise UserError(f"{path}, line {start}: a mail whose parts are nested too deep") from None
