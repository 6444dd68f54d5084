"""The training threads of the five forums that the labels point into, as argray's messages."""

import argparse
import gzip
import hashlib
import html
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from argray.corpus.messages import Message, Quote
from argray.corpus.privacy import Privacy, Pseudonyms
from argray.corpus.read.reading import clean_records, read_messages
from argray.corpus.records import Record, as_text
from argray.corpus.settings import CorpusSettings
from argray.corpus.tally import Tally

_SITE = "4Forums.com Political Debates and Polls - "

Wanted = Callable[[str], bool]
"""Whether a thread, given by its id, is to be read."""


def is_for_training(thread: str) -> bool:
    """The other three tenths of a forum's threads hold its dev and test sets."""
    return int(hashlib.sha256(thread.encode()).hexdigest(), 16) % 10 >= 3


def _dump(folder: Path, wanted: Wanted) -> Iterator[Message]:
    messages = read_messages(CorpusSettings(inputs=[str(folder)], keep_authors=True))
    return (message for message in messages if wanted(message.thread_id))


def _college(clone: Path, wanted: Wanted) -> Iterator[Message]:
    settings = CorpusSettings(inputs=[str(clone)], keep_authors=True)
    for file in sorted(clone.glob("dat/*/*.json")):
        if not wanted(thread := f"t3_{file.stem}"):
            continue
        post = json.loads(file.read_bytes())
        title = as_text(post.get("title:", post.get("title")))  # the key has a stray colon in most files
        records = [Record(thread, thread, None, "post", post["author"], None, title, as_text(post["text"]))]
        waiting = [(thread, post["comments"])]
        while waiting:
            parent, replies = waiting.pop()
            for name, reply in replies.items():
                text = as_text(reply["text"])
                records.append(
                    Record(f"t1_{name}", thread, parent, "comment", reply["author"], None, "", text)
                )
                waiting.append((f"t1_{name}", reply.get("replies", {})))
        yield from clean_records(records, settings, Pseudonyms(Privacy(keep_authors=True)), Tally())


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in as_text(html.unescape(text)).splitlines() if line.strip()]


def _own_words(text: str, ranges: list[list[Any]], title: str) -> tuple[str, tuple[Quote, ...]]:
    """Each line is a paragraph. A range inside another is a quote that the quoted message made."""
    paragraphs, quotes, place = _lines(title), [], 0
    for start, end, about in sorted(ranges, key=lambda span: (span[0], -span[1])):
        if start >= place:
            paragraphs += _lines(text[place:start])
            named = f"iac-post-{about['quote_id']}" if about.get("quote_id") else None
            before = sum(len(paragraph) + 2 for paragraph in paragraphs)
            quotes.append(Quote(" ".join(_lines(text[start:end])), before, named))
            place = end
    return "\n\n".join(paragraphs + _lines(text[place:])), tuple(quotes)


def _four_forums(clone: Path, wanted: Wanted) -> Iterator[Message]:
    root = clone / "v1" / "data" / "fourforum"
    for file in sorted(root.glob("discussions/*.json")):
        if not wanted(thread := f"iac-{file.stem}"):
            continue
        posts, _, about = json.loads(file.read_bytes())
        marked = root / "ranges" / "quotes" / file.name
        ranges: dict[int, list[list[Any]]] = {}
        for name, span in json.loads(marked.read_bytes()) if marked.exists() else ():
            ranges.setdefault(name, []).append(span)
        for turn, (name, _, _, text, _, parent, *_) in enumerate(posts):
            title = "" if turn else " ".join(_lines(about["title"].removeprefix(_SITE)))
            words, quotes = _own_words(text, ranges.get(name, []), title)
            if words:
                above = f"iac-post-{parent}" if turn and parent else None
                yield Message(
                    f"iac-post-{name}",
                    thread,
                    above,
                    "comment" if turn else "post",
                    None,
                    None,
                    title,
                    words,
                    quotes,
                )


def _politics(file: Path, wanted: Wanted) -> Iterator[Message]:
    """Each row is one exchange. It names no parent, so the parent's id is made from the reply's."""
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if wanted(thread := row["thread"]):
                parent = f"{row['id']}-parent"
                yield Message(parent, thread, None, "comment", None, None, "", row["quotation"])
                yield Message(row["id"], thread, parent, "comment", None, None, "", row["reply"])


_RESERVED = {"t3_2qaf6l"}
"""This thread of ChangeMyView's training dump also holds links that people drew, which are for testing."""
_SPLIT_ALREADY = ("cmv", "politics")
_SOURCES = {
    "cmv": (_dump, "the training dump of r/changemyview"),
    "aita": (_dump, "the dump of r/AmItheAsshole"),
    "college": (_college, "a clone of emorynlp/reddit-college"),
    "4forums": (_four_forums, "a clone of sl-m-lab/Internet-Argument-Corpus"),
    "politics": (_politics, "the training file of DEBAGREEMENT's political subreddits"),
}


def add_sources(parser: argparse.ArgumentParser) -> None:
    for forum, (_, about) in _SOURCES.items():
        parser.add_argument(f"--{forum}", type=Path, metavar="PATH", help=about)


def given_sources(arguments: argparse.Namespace) -> dict[str, Path]:
    return {forum: folder for forum in _SOURCES if (folder := getattr(arguments, forum))}


def forum_messages(forum: str, folder: Path, wanted: Wanted) -> Iterator[Message]:
    read, _ = _SOURCES[forum]
    return read(folder, wanted)


def training_messages(forum: str, folder: Path, wanted: Wanted = lambda thread: True) -> Iterator[Message]:
    """Two forums come split already. The others are split by their threads' ids."""

    def is_wanted(thread: str) -> bool:
        return (
            (forum in _SPLIT_ALREADY or is_for_training(thread))
            and thread not in _RESERVED
            and wanted(thread)
        )

    return forum_messages(forum, folder, is_wanted)
