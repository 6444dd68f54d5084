"""The words that the light model reads of a question, and a few numbers about them."""

import functools
import math
import re
import zlib
from typing import NamedTuple

import numpy as np

from argray.tasks.pairs.light.question import Question

PARTS = ("reply", "target", "comment's opening", "parent's opening")
_MOST_WORDS = (72, 28, 14, 6)
_LAST_WORDS = 0.25
"""When a passage is too long, this share of the room goes to its end."""
_CHARACTERS_A_WORD = 8
_START = "<start>"
NUMBERS = 14

_WORD = re.compile(r" ?(https?://\S*|[^\W_]++(?:'[^\W_]++|)|/s\b|\.{2,}|[:;]-?[()dp]|[^\w\s])")
_NUMBER = re.compile(r"\d\d*")  # a pattern that starts with no repeat is searched for faster
_VERBS = "is are was were do does did ca wo could would should have has had ai"
_DENIALS = "not no never nothing none nobody neither nor cannot hardly"
_COMMONEST = """a an the and or but if so of to in on at for with by from as that this it it's is are was were
be been do does did have has had can will would should could i you he she we they my your their me them i'm
you're what how why there just about like . , ? ! " ' ( ) : ; - ..."""
_NEGATIONS = {*_DENIALS.split(), *(verb + end for verb in _VERBS.split() for end in ("n't", "nt"))}
_FILLERS = _NEGATIONS | set(_COMMONEST.split())


class QuestionWords(NamedTuple):
    """The parts of one question end to end, each after a mark of its start."""

    hashes: np.ndarray
    echoed: np.ndarray
    """1 for each word of the reply or the target that the other has too."""
    sizes: tuple[int, ...]
    """The number of words in each of `PARTS`."""
    numbers: np.ndarray


def _split(text: str) -> list[str]:
    plain = text.lower().replace("’", "'").replace("‘", "'").replace("“", '"').replace("”", '"')
    words = _WORD.findall(_NUMBER.sub("0", plain))
    return ["http" if word.startswith("http") else word for word in words] if "://" in text else words


@functools.lru_cache(maxsize=256)  # a parent's replies come together, and share targets
def _passage(text: str, most: int) -> list[str]:
    """Split a text into at most `most` words, keeping its start and its end."""
    room = most * _CHARACTERS_A_WORD
    words, last = (
        _split(text if len(text) < 2 * room else text[:room] + text[-room:]),
        int(most * _LAST_WORDS),
    )
    return words if len(words) <= most else words[: most - last] + words[-last:]


@functools.lru_cache(maxsize=256)
def _opening(text: str, most: int) -> list[str]:
    """Return a text's first `most` words."""
    return _split(text[: most * _CHARACTERS_A_WORD])[:most]


@functools.lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    """Return a crude stem, or an empty one where the word says nothing of the topic."""
    return "" if word in _FILLERS else word.removesuffix("s")[:5]


def words_of(question: Question) -> QuestionWords:
    """Turn a question's reply, target and context into the hashed words that the light model reads."""
    (target_text, reply_text), (start, end) = question.texts, question.reply
    reply, target = _passage(reply_text, _MOST_WORDS[0]), _passage(target_text, _MOST_WORDS[1])
    parts = [
        reply,
        target,
        _opening(question.comment[: min(start, _MOST_WORDS[2] * _CHARACTERS_A_WORD)], _MOST_WORDS[2]),
        _opening(question.parent, _MOST_WORDS[3]),
    ]
    stems = ["", *map(_stem, reply), "", *map(_stem, target)]
    ours, theirs = set(stems[: 1 + len(reply)]), set(stems[1 + len(reply) :])
    shared = ours & theirs - {""}
    found, covered = len(shared) / max(1, len(ours) - 1), len(shared) / max(1, len(theirs) - 1)
    we_deny, they_deny = (not _NEGATIONS.isdisjoint(words[:24]) for words in (reply, target))
    flips = 1 if we_deny != they_deny else -1
    numbers = [
        *(math.log1p(len(text)) - 5 for text in (reply_text, target_text)),
        *(2 * found, 2 * covered, 4 * found * covered, 2 * covered * flips, 4 * found * covered * flips),
        *(we_deny, they_deny, "?" in target_text[-3:], "?" in reply_text[-3:]),
        *(start == 0, end == len(question.comment), question.parent_kind == "post"),
    ]
    words = " ".join([" ".join([_START, *part]) for part in parts]).encode(errors="replace").split(b" ")
    return QuestionWords(
        np.fromiter(map(zlib.crc32, words), np.uint32, len(words)),
        np.frombuffer(bytes(map(shared.__contains__, stems)).ljust(len(words), b"\0"), np.int8),
        tuple(1 + len(part) for part in parts),
        np.array(numbers, dtype=np.float32),
    )
