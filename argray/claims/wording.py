"""What a sentence affirms and what it denies, word by word. The rules are for English."""

import functools
import re
from typing import NamedTuple

from argray.claims.detection import GRAMMAR, VERDICT, plain, words

_STEM = 4
"""Letters kept of a word, so that `deters` and `deterrent` meet."""
_REACH = 3
"""Words that a `not` denies, within its clause."""
_NEGATOR = re.compile(
    r"not|no|never|cannot|nobody|nothing|none|neither|nor|hardly|fail(?:s|ed)?"
    r"|(?:do|does|did|is|are|was|were|ca|wo|ai|has|have|had|would|should|could|must)n'?t"
)
_NO_DENIAL = re.compile(r"^\W*no\s*[,.!;:—-]|\b(?:not (?:only|just)|no (?:matter|doubt|wonder)|or not)\b")
_CLAUSE = re.compile(r"[,.;:!()—]|\b(?:because|but|since|as|so|if|unless|although|when|while|and)\b")
_PREFIXED = re.compile(
    r"un(?!der|i[voqtf]|til|less|cle)(?=...)|non(?=....)|i[lmr](?=legal|legit|logic|moral|possib|pract|matur"
    r"|ration|relev|respons)|in(?=effect|effici|correct|human|valid|accura|appropri|adequ|consist|compat|sane"
    r"|equal|justice|toler|secur|compet|signif|expens)|dis(?=honest|respect|agree|approv|allow|advant|prov|lik)"
)
_POLES = """
more higher raise raises raised increase increases increased / less fewer lower lowers lowered reduce reduces
reduced decrease decreases decreased; good better best / bad worse worst; right / wrong; true / false;
help helps helped helpful harmless / hurt hurts harm harms harmed harmful; useful / useless; safe safer /
dangerous; allow allowed / ban banned forbidden; innocent / guilty; strong / weak; expensive / cheap;
love / hate; support / oppose; encourages / discourages; cause causes / prevent prevents; real / fake
"""
_POLE = {
    word: (scale.split()[0], bool(side))
    for scale in _POLES.split(";")
    for side, some in enumerate(scale.split("/"))
    for word in some.split()
}
"""For a word, the first of its scale, and whether it is the opposite of that."""
SAME_WORDS = 0.79
"""The share of their words that two sentences have in common, if one is the other's negation."""


class Wording(NamedTuple):
    """The stems that a sentence affirms and denies. `illegal` or `worse` denies its opposite."""

    affirmed: set[str]
    denied: set[str]


@functools.lru_cache(1 << 16)
def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:_STEM]


def wording(text: str) -> Wording:
    """Sort a sentence's content words into those that it affirms and those that it denies."""
    affirmed, denied = set[str](), set[str]()
    for clause in _CLAUSE.split(_NO_DENIAL.sub(" ", VERDICT.sub(" ", plain(text)))):
        reach = 0
        for word in words(clause):
            if _NEGATOR.fullmatch(word):
                reach = _REACH
            elif word not in GRAMMAR or word in _POLE:
                prefix = _PREFIXED.match(word)
                word = word[prefix.end() :] if prefix else word
                word, opposite = _POLE.get(word, (word, False))
                (denied if (reach > 0) ^ opposite ^ bool(prefix) else affirmed).add(_stem(word))
                reach -= 1
    return Wording(affirmed - denied, denied - affirmed)


def contradicts(one: Wording, other: Wording, same_words: float = SAME_WORDS) -> bool:
    """Whether two sentences have much the same words, and one denies what the other affirms."""
    if not (one.affirmed & other.denied or one.denied & other.affirmed):
        return False
    ours, theirs = one.affirmed | one.denied, other.affirmed | other.denied
    return len(ours & theirs) >= same_words * (len(ours) * len(theirs)) ** 0.5
