"""Surface cues of one sentence: what makes it likely to be quoted, and how a reply begins.

A class of words is named by its first. Some have their Hindi and Chinese words too.
"""

import math
import re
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
    "he him his he's 他",
    "she her she's 她",
    "we us our we're हम हमें हमारा हमारी हमारे",
    "there there's",
)
_I = "i i'm i've i'd i'll me my मैं मैंने मुझे मेरा मेरी मेरे 我"
_YOU = "you you're you've you'd your आप आपने आपको आपका आपकी आपके तुम 你 您"
_ANYWHERE = (
    *_AUXILIARIES,
    *_PRONOUNS,
    _I,
    _YOU,
    "not no never nothing none nobody नहीं न मत 不 没 沒",
    "all always every everyone only any",
    "because since therefore thus क्योंकि इसलिए",
    "think believe feel opinion view",
    "example instance",
    "agree agreed true exactly fair right",
    "why how what who where क्यों कैसे क्या कौन कहाँ 吗 嗎 谁 誰 哪 怎",
    "http https www",
)
_OPENERS = (
    "yes yeah yep sure absolutely हाँ हां बिल्कुल",
    "no nope not नहीं 不 没 沒",
    "because क्योंकि 因",
    "and also और",
    "but however yet लेकिन पर मगर 但",
    "so then therefore तो इसलिए",
    "if when अगर यदि जब",
    "this that that's these those it it's यह ये 这 這",
    "why how what who where क्यों कैसे कौन कहाँ 谁 誰 哪 怎",
    "do does did is are can would should",
    "edit tl tldr",
    _I,
    _YOU,
)
_OPENING_WORDS = 6
_ASKS, _QUOTE_MARK, _DIGIT = map(re.compile, ("[?？؟]", '["“「『]', r"\d"))


def _classes(groups: Sequence[str]) -> dict[str, list[int]]:
    """Map each word to the numbers of the word lists that hold it."""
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
    """Return a 0 or 1 for each class of cue words, for whether any of these words is in it."""
    present = [0] * WORD_CLASSES
    for word in _ANYWHERE_CLASSES.keys() & words:
        for number in _ANYWHERE_CLASSES[word]:
            present[number] = 1
    return present


def opening_classes(words: Sequence[str]) -> list[int]:
    """Return the cue-word classes of a sentence's first words, which often echo what it answers."""
    return word_classes(words[:_OPENING_WORDS])


def surface(sentence: str, words: Sequence[str]) -> list[float]:
    """Return a sentence's surface features, such as its length, punctuation and opening word."""
    opener = [0.0] * len(_OPENERS)
    for number in _OPENER_CLASSES.get(words[0], ()) if words else ():
        opener[number] = 1
    last = sentence[-1]
    ends_in_a_vowel_sign = bool(words) and last == words[-1][-1]
    return [
        math.log1p(len(words)),
        len(words) < 5,
        bool(_ASKS.search(sentence[-3:])),
        last in "!！",
        last in ":：",
        last.isalnum() or ends_in_a_vowel_sign,
        bool(_QUOTE_MARK.search(sentence)),
        bool(_DIGIT.search(sentence)),
        sentence[0] in "(（",
        *opener,
    ]
