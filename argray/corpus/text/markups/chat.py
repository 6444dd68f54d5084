"""The markup of Slack and Discord, and the escaped text of X. In these a line is never read as a list."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from argray.corpus.text.characters import unescaped, visible
from argray.corpus.text.markups import plain
from argray.corpus.text.markups.paragraphs import Paragraph
from argray.corpus.text.markups.plain import Line, lines_of, paragraphs_of

_FENCED = re.compile(r"```(?:\w{1,20}\n)?(.*?)```", re.DOTALL)
_TAG = re.compile(r"<((?:[@#!]|a?:|t:|https?:|mailto:|tel:)[^<>|\s]{1,2000})(?:\|([^<>\n]{0,2000}))?>")
_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\(<?https?://[^\s()]{1,2000}\)")
_VERBATIM = re.compile(r"`([^`\n]+)`|(https?://[^\s*|~]+|(?<!\w)@[\w.]+)|\\([*_~|`#])")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,2}|~~?|\|\|)(?![\s*_])([^\n]{1,500}?)(?<!\s)\1(?![^\W_]|\*)")
_STRONG = re.compile(r"(\*\*|~~|\|\|)(?!\s)([^\n]{1,500}?)(?<!\s)\1")
_HEADING = re.compile(r"^(?:#{1,3}|-#) ", re.MULTILINE)
_REST_IS_QUOTED = re.compile(r"^>>>[ \n](.*)", re.MULTILINE | re.DOTALL)
_HELD = "\0"
"""Stands for a verbatim part while emphasis is taken off. No visible text has this character."""


def _shown(tag: re.Match[str]) -> str:
    """Write a mention, channel, emoji, time or link as the chat shows it."""
    target, label = tag[1], tag[2]
    if target.startswith(("@&", "!subteam")):
        return (label or "group").lstrip("@")
    if target[0] == "@":
        return " " * tag.string[tag.start() - 1 : tag.start()].isalnum() + f"@{target.lstrip('@!')}"
    if target[0] == "#":
        return f"#{label or 'channel'}"
    if target[0] == "!":
        return label or f"@{target[1:]}"
    if time := re.match(r"t:(\d{1,10})\b", target):
        return f"{datetime.fromtimestamp(int(time[1]), UTC):%Y-%m-%d %H:%M} UTC"
    if emoji := re.match(r"a?(:\w+:)", target):
        return emoji[1]
    return label or target.removeprefix("mailto:")


def _without_emphasis(text: str) -> str:
    held = iter([found[found.lastindex or 0] for found in _VERBATIM.finditer(text)])
    text = _VERBATIM.sub(_HELD, text)
    for _ in range(2):  # one kind may stand inside another
        text = _STRONG.sub(r"\2", _EMPHASIS.sub(r"\2", text))
    return re.sub(_HELD, lambda _: next(held), text)


def _pieces(text: str) -> Iterator[Line]:
    for index, part in enumerate(_FENCED.split(visible(text))):
        part = visible(unescaped(_TAG.sub(_shown, part if index % 2 else _LINK.sub(r"\1", part))))
        if index % 2:
            yield Line(part, literal=True)
        else:
            part = _REST_IS_QUOTED.sub(lambda rest: "> " + rest[1].replace("\n", "\n> "), part)
            yield Line(_without_emphasis(_HEADING.sub("", part)))


def read(text: str, noted: Counter[str]) -> Iterator[Paragraph]:
    """Parse a Slack or Discord message into paragraphs of own text and quotes."""
    return paragraphs_of(lines_of(_pieces(text)), noted)


def read_tweet(text: str, noted: Counter[str]) -> Iterator[Paragraph]:
    """Read plain text with entities. The mentions that X puts before a reply may hide a quote mark."""
    return plain.read(re.sub(r"\A((?:@\w+ )+)(>.*\n+)", r"\2\1", unescaped(text)), noted)
