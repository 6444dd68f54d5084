"""Surface cues of one sentence: what makes it likely to be quoted, and how a reply begins."""

import math
from collections.abc import Sequence

_AUXILIARIES = (
    "is isn't was wasn't it's that's",
    "are aren't were weren't they're you're",
    "do don't does doesn't did didn't",
    "can can't cannot could couldn't",
    "will won't would wouldn't",
    "should shouldn't must",
    "have haven't has hasn't",
)
_PRONOUNS = (
    "they them their they're",
    "he him his he's",
    "she her she's",
    "we us our we're",
    "there there's",
)
_I, _YOU = "i i'm i've i'd i'll me my", "you you're you've you'd your"
_ANYWHERE = (
    *_AUXILIARIES,
    *_PRONOUNS,
    _I,
    _YOU,
    "not no never nothing none nobody",
    "all always every everyone only any",
    "because since therefore thus",
    "think believe feel opinion view",
    "example instance",
    "agree agreed true exactly fair right",
    "why how what who where",
    "http https www",
)
_OPENERS = (
    "yes yeah yep sure absolutely",
    "no nope not",
    "because",
    "and also",
    "but however yet",
    "so then therefore",
    "if when",
    "this that that's these those it it's",
    "why how what who where",
    "do does did is are can would should",
    "edit tl tldr",
    _I,
    _YOU,
)
_OPENING_WORDS = 6


def _classes(groups: Sequence[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, group in enumerate(groups):
        for word in group.split():
            found.setdefault(word, []).append(number)
    return found


_ANYWHERE_CLASSES, _OPENER_CLASSES = _classes(_ANYWHERE), _classes(_OPENERS)

AUXILIARIES = slice(0, len(_AUXILIARIES))
PRONOUNS = slice(AUXILIARIES.stop, AUXILIARIES.stop + len(_PRONOUNS))
FIRST_PERSON, SECOND_PERSON = PRONOUNS.stop, PRONOUNS.stop + 1
WORD_CLASSES = len(_ANYWHERE)

CLASS_NAMES = [f"has_{group.split()[0]}" for group in _ANYWHERE]
SURFACE_NAMES = [
    *("words", "is_short", "asks", "exclaims", "ends_in_colon", "is_unstopped"),
    *("has_quote_marks", "has_digits", "is_bracketed"),
    *(f"opens_{group.split()[0]}" for group in _OPENERS),
]


def word_classes(words: Sequence[str]) -> list[int]:
    present = [0] * WORD_CLASSES
    for word in words:
        for number in _ANYWHERE_CLASSES.get(word, ()):
            present[number] = 1
    return present


def opening_classes(words: Sequence[str]) -> list[int]:
    """A reply often echoes the verb or subject of what it answers: "No, they aren't"."""
    return word_classes(words[:_OPENING_WORDS])


def surface(sentence: str, words: Sequence[str]) -> list[float]:
    opener = [0.0] * len(_OPENERS)
    for number in _OPENER_CLASSES.get(words[0], ()) if words else ():
        opener[number] = 1
    return [
        math.log1p(len(words)),
        len(words) < 5,
        "?" in sentence[-3:],
        sentence.endswith("!"),
        sentence.endswith(":"),
        sentence[-1].isalnum(),
        '"' in sentence or "“" in sentence,
        not set(sentence).isdisjoint("0123456789"),
        sentence.startswith("("),
        *opener,
    ]
