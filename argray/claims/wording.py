"""What a sentence affirms and what it denies, word by word. The rules are for English."""

import re
from typing import NamedTuple

from argray.claims.judgement import GRAMMAR, plain, words

_STEM = 5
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
_OPPOSITES = """
bad:good worse:better worst:best wrong:right false:true less:more fewer:more lower:higher lowers:raises
decrease:increase decreases:increases reduce:increase reduces:increases reduced:increased hurts:helps
hurt:help harms:helps harm:help harmful:helpful harmless:harmful useless:useful dangerous:safe
banned:allowed ban:allow forbidden:allowed guilty:innocent weak:strong cheap:expensive hate:love
oppose:support discourages:encourages prevents:causes fake:real
"""
_OPPOSITE = dict(pair.split(":") for pair in _OPPOSITES.split())
SAME_WORDS = 0.79
"""The share of their words that two sentences have in common, if one is the other's negation."""
_GRADES = {"more", "less"}


class Wording(NamedTuple):
    """Stems. A word such as `illegal` or `worse` denies its opposite."""

    affirmed: set[str]
    denied: set[str]


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:_STEM]


def wording(text: str) -> Wording:
    affirmed, denied = set[str](), set[str]()
    for clause in _CLAUSE.split(_NO_DENIAL.sub(" ", plain(text))):
        reach = 0
        for word in words(clause):
            if _NEGATOR.fullmatch(word):
                reach = _REACH
            elif word not in GRAMMAR or word in _GRADES:
                base = (
                    word[prefix.end() :] if (prefix := _PREFIXED.match(word)) else _OPPOSITE.get(word, word)
                )
                (denied if (reach > 0) != (base != word) else affirmed).add(_stem(base))
                reach -= 1
    return Wording(affirmed - denied, denied - affirmed)


def contradicts(one: Wording, other: Wording, same_words: float = SAME_WORDS) -> bool:
    """Whether they have much the same words, and one denies what the other affirms."""
    if not (one.affirmed & other.denied or one.denied & other.affirmed):
        return False
    ours, theirs = one.affirmed | one.denied, other.affirmed | other.denied
    return len(ours & theirs) >= same_words * (len(ours) * len(theirs)) ** 0.5
