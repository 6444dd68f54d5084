"""Reads the mails of an mbox, each as its headers and its text."""

import codecs
import email
import email.policy
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from typing import Any

import webencodings
from upath import UPath

from argray.corpus.read.lines import LONGEST_LINE, OnProgress, read_blocks, split_block
from argray.corpus.text.characters import storable
from argray.corpus.text.markups import html
from argray.corpus.text.markups.plain import lines_of
from argray.errors import UserError

BODY = "\0body"
# `mailbox` needs a local, uncompressed file, and ends a mail at any line that starts with "From ".
SEPARATOR = re.compile(rb"From (?:(?=.{0,300}(?:@|\d:\d\d)).{1,400}|-? ?\r?)\n[\w-]+:\s")
"""Matches the line that starts a mail, with the first header after it. Thunderbird's may be bare."""
# Archives disguise addresses, which the parser of address headers would drop, so headers stay plain text.
_POLICY = email.policy.default.clone(header_factory=lambda name, value: value)
_LONGEST_ENCODED_HEADER = 4000
_CHARSET_OF_A_WORD = re.compile(r"(?<==\?)[^?\s]+(?=\?[BbQq]\?)")
_ESCAPED = re.compile(rb"^>(>*From )", re.MULTILINE)
_SOFT_BREAK = re.compile(r"^(>*+)((?!-- $).* )\n\1(?![>\n]) ?", re.MULTILINE)


def _codec(charset: str | None, default: str) -> str:
    """Return Python's name for a charset label. ASCII and labels such as `unknown-8bit` give `default`."""
    if not charset or charset.lower() == "us-ascii":
        return default
    if (known := webencodings.lookup(charset)) and known.name not in ("replacement", "x-user-defined"):
        return known.codec_info.name
    try:
        b"\xe9".decode(charset, "replace")
    except (LookupError, ValueError):
        return default
    return codecs.lookup(charset).name


def _header(raw: str, encoding: str) -> str:
    value = " ".join(raw.encode("ascii", "surrogateescape").decode(encoding, "replace").split())
    if "=?" in value:
        value = _CHARSET_OF_A_WORD.sub(lambda label: _codec(label[0], encoding), value)
        with suppress(ValueError):  # such as half an emoji
            value = email.policy.default.header_factory("subject", value[:_LONGEST_ENCODED_HEADER])
    return storable(" ".join(value.split()))


def _text(part: Message, encoding: str) -> str:
    """Return a MIME part's inline text, with HTML turned into plain lines and `>` quotes."""
    kind = part.get_content_type()
    payload: Any = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
    if isinstance(payload, list):
        inline = [inner for inner in payload if inner.get_content_disposition() != "attachment"]
        # A forwarded mail or a named file is the text only where there is no other.
        own = [
            inner
            for inner in inline
            if inner.get_content_maintype() != "message" and not inner.get_filename()
        ]
        if kind == "multipart/alternative":
            own.sort(key=lambda inner: inner.get_content_type() != "text/plain")
        texts = filter(str.strip, (_text(inner, encoding) for inner in own or inline))
        return next(texts, "") if kind == "multipart/alternative" else "\n\n".join(texts)
    if kind not in ("text/plain", "text/html") or not isinstance(payload, bytes):
        return ""
    text = storable(payload.decode(_codec(part.get_content_charset(), encoding), "replace")).replace(
        "\r\n", "\n"
    )
    if kind == "text/html":
        lines = lines_of(html.pieces(text, Counter()))
        return re.sub(r"\n\s*\n", "\n\n", "\n".join("> " * bool(line.source) + line.text for line in lines))
    if str(part.get_param("format")).casefold() == "flowed":
        keep = -1 if str(part.get_param("delsp")).casefold() == "yes" else None
        for _ in range(10):  # each pass halves the lines of a paragraph
            text = _SOFT_BREAK.sub(lambda line: line[1] + line[2][:keep], text)
    return text


def _mail(lines: list[bytes], encoding: str) -> dict[str, Any]:
    """Parse one mail's lines into its decoded headers and its text."""
    mail = email.message_from_bytes(_ESCAPED.sub(rb"\1", b"\n".join(lines)), policy=_POLICY)
    headers = {name.casefold(): _header(raw, encoding) for name, raw in reversed(list(mail.raw_items()))}
    return headers | {BODY: _text(mail, encoding)}


def _raw_mails(path: UPath, on_progress: OnProgress | None) -> Iterator[tuple[int, list[bytes]]]:
    start, size, lines = 0, 0, list[bytes]()
    for first, block, _ in read_blocks(path, on_progress=on_progress):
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
    """Yield each mail with the line where it starts. `encoding` is for mails that name no charset."""
    for start, lines in _raw_mails(path, on_progress):
        try:
            yield start, _mail(lines, encoding)
        except RecursionError:
            raise UserError(f"{path}, line {start}: a mail whose parts are nested too deep") from None
