"""Holds the names that a thread's people go by, and finds where a text uses one."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import pairwise

from argray.corpus.masking.mentions import Mention
from argray.corpus.masking.words import TOKEN, folded, is_given_name, is_ordinary, is_proper, tokens, word_set
from argray.corpus.text.markups.letter import TITLES

Key = tuple[str, ...]

_LONGEST_NAME = 12
"""A name with more tokens than this is ignored."""
_FEW_TOKENS = 20
"""With up to this many name tokens, searching a text for each is quicker than splitting the text."""
_BETWEEN = re.compile(r"[\s_.,'’\\\[\]|*-]{0,3}")
_TO_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_ADDRESSED = re.compile(
    r"(?:@ ?|\b(?i:hi|hello|hey|dear|thanks|thank you|cheers|regards|sincerely|hallo|hej|posted by|mrs?"
    r"|ms|dr),?\.?\s+"
    r"|(?:^|\n)[-–—~]{1,2} ?)\Z"
)
_ENDS_A_PHRASE = re.compile(r"[,.!?:\n]|\Z")
_WROTE = re.compile(r" (?:wrote|writes|said|schrieb|skrev) ?:")
_ABOUT_A_PERSON = re.compile(
    r"[,:]|['’]s\b| (?:said|says|wrote|writes|thinks|claims|argues|is|was|has|makes|made)\b"
)
_NUMBERED = re.compile(r"(?<=Jan|May)\.? \d| \d\d?:\d")
_CAPITALISED = re.compile(r" ([A-Z]\w+)")
_WORD_BEFORE = re.compile(r"(?<!\S)([^\W\d_]+),? \Z")
_DETERMINERS = word_set(
    "a an the this my your his her its our their no any every some of in at on der die das den dem des "
    "ein eine einen einem einer im am zum zur vom le la les un une el los las il"
)


class Evidence(IntEnum):
    """Why a name is taken to be somebody's. Where it could be two people's, the lower decides."""

    AUTHOR = 0
    PROFILE = 1
    """The source gives it as the author's display name or real name."""
    SIGN_OFF = 2
    PART = 3
    """It is the given name or surname in an author's name, a profile or a sign-off."""
    TEXT = 4
    PART_OF_TEXT = 5


def _parts(name: str) -> Iterator[str]:
    """Yield the shorter forms by which others may call somebody."""
    words = re.split(r",? +", name)
    if len(words) > 1:
        yield "".join(tokens(name))
        words = [word for word in words if word.rstrip(".").lower() not in TITLES]
        yield from (word.strip("\"'()") for word in words if len(word) > 2 and not word[0].islower())
        yield from (word for word in words if word.islower() and not is_ordinary(folded(word)))
        if len(words) == 2 and "," in name:
            yield f"{words[1]} {words[0]}"
    elif "@" in name.strip("@"):
        local = name.strip("@").partition("@")[0].partition("+")[0]
        yield from (part for part in (local, *local.split(".")) if not is_ordinary(folded(part)))
    else:
        stem = name.rstrip(string.digits + "_-#")
        yield from (
            part for part in ("".join(tokens(name)), stem) if len(part) > 3 and not is_ordinary(folded(part))
        )


def _is_of_somebody_else(text: str, start: int, end: int) -> bool:
    """Tell whether a given name is part of a date, a verse or a famous name: `Jan 5`, `John McCain`."""
    if _NUMBERED.match(text, end):
        return True
    after = _CAPITALISED.match(text, end)
    return bool(after and is_proper(folded(after[1])))


def _is_used_as_a_name(text: str, start: int, end: int, spellings: set[str]) -> bool:
    """Tell whether ordinary words, which are also somebody's name, stand here for that person."""
    written, near = text[start:end], max(0, start - 24)
    if text.endswith("@", 0, start) or (_WROTE.match(text, end) and written in spellings):
        return True
    word, is_capitalised = folded(written), written[0].isupper()
    if _ADDRESSED.search(text, near, start) and _ENDS_A_PHRASE.match(text, end):
        return written in spellings or (is_capitalised and is_given_name(word))
    if not is_capitalised or is_proper(word) or len(written) < 3:
        return False
    if written not in spellings and not (is_given_name(word) and written.istitle()):
        return False
    before = _WORD_BEFORE.search(text, near, start)
    if (before and before[1].lower() in _DETERMINERS and not is_given_name(word)) or _CAPITALISED.match(
        text, end
    ):
        return False
    if before:
        return (
            before[1].lower() not in ("a", "the")
            and not written.isupper()
            and (before[1].islower() or is_given_name(word))
        )
    is_alone = text[start - 1 : start] in "\n" and text[end : end + 1] in "\n"
    return " " in written or (is_given_name(word) and (is_alone or bool(_ABOUT_A_PERSON.match(text, end))))


class Names:
    """Maps a thread's names to their owners. No result depends on the order in which names are added."""

    def __init__(self) -> None:
        self._owners: dict[Key, set[tuple[Evidence, str]]] = defaultdict(set)
        self._spellings: dict[Key, set[str]] = defaultdict(set)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        """Maps a token to the lengths of the names that start with it."""
        self._telling: set[str] = set()
        """A text that uses a name has one of these tokens."""
        self._added: set[tuple[str, str, Evidence]] = set()

    def __bool__(self) -> bool:
        return bool(self._telling)

    def _add(self, name: str, owner: str, evidence: Evidence) -> None:
        if 0 < len(key := tokens(name)) <= _LONGEST_NAME:
            self._owners[key].add((evidence, owner))
            self._spellings[key].add(name.strip(string.punctuation))
            if not "".join(key).isdigit():
                self._lengths[key[0]].add(len(key))
                self._telling.add(max(key, key=len))

    def add(self, name: str, owner: str, evidence: Evidence) -> None:
        """Register a name, and its shorter forms, as belonging to `owner`."""
        if (name, owner, evidence) not in self._added:
            self._added.add((name, owner, evidence))
            self._add(name, owner, evidence)
            for part in () if name.isalpha() else _parts(name):
                self._add(part, owner, Evidence.PART if evidence < Evidence.PART else Evidence.PART_OF_TEXT)

    def add_user(self, author: str | None, aliases: Iterable[str]) -> None:
        if author:
            self.add(author, author, Evidence.AUTHOR)
        for alias in aliases:
            self.add(alias, author or alias, Evidence.PROFILE)

    def owner(self, name: str, at_least: Evidence = Evidence.PART_OF_TEXT) -> str | None:
        """Return whose name it is. A name that several people have equal claim to is its own owner."""
        if not (claims := self._owners.get(key := tokens(name))) or (best := min(claims)[0]) > at_least:
            return None
        owners = {owner.casefold() for evidence, owner in claims if evidence == best}
        if len(owners) > 1:
            return name.casefold() if name.casefold() in owners else " ".join(key)
        (owner,) = owners
        if best >= Evidence.TEXT and tokens(owner) != key:  # such as the address of one of the authors
            return self.owner(owner, Evidence.PART) or owner
        return owner

    def _means_a_person(self, key: Key, text: str, start: int, end: int) -> bool:
        """Whether a known name stands for its owner at this place in the text, and is no ordinary word."""
        written, spellings = text[start:end], self._spellings[key]
        if len(key) == 1 and is_given_name(key[0]) and _is_of_somebody_else(text, start, end):
            return False
        is_unspaced = len(written) == len(key) > 1  # a Chinese name, say, whose characters are its tokens
        if is_unspaced or not all(map(is_ordinary, key)):
            return True
        if len(key) > 1 and not re.search(r"[\s,'’]", written) and not is_ordinary(word := folded(written)):
            return "_" in written or word in map(folded, spellings)  # a handle, such as `purple-monkey`
        if len(key) > 1 and is_given_name(key[0]) and written.istitle() and "," not in written:
            return True
        return _is_used_as_a_name(text, start, end, spellings)

    def _may_be_in(self, text: str) -> bool:
        """Tell quickly whether a text could hold any of the known names."""
        plain = folded(text.replace("’", "'"))
        if len(self._telling) <= _FEW_TOKENS and not any(map(plain.__contains__, self._telling)):
            return False
        if not plain.isascii():
            return not self._telling.isdisjoint(TOKEN.findall(plain))
        return not self._telling.isdisjoint(plain.encode().translate(_TO_SPACES).decode().split())

    def used_in(self, text: str) -> list[Mention]:
        """Return each place where a text uses one of the known names."""
        return list(self._uses(text)) if self._telling and self._may_be_in(text) else []

    def _uses(self, text: str) -> Iterator[Mention]:
        found = list(TOKEN.finditer(text))
        words = [folded(token[0]) for token in found]
        for first, word in enumerate(words):
            for length in sorted(self._lengths[word], reverse=True) if word in self._lengths else ():
                key, some = tuple(words[first : first + length]), found[first : first + length]
                gaps = pairwise(some)
                if key not in self._owners or not all(
                    _BETWEEN.fullmatch(text, a.end(), b.start()) for a, b in gaps
                ):
                    continue
                start, end = some[0].start(), some[-1].end()
                if "\n\n" not in text[start:end] and self._means_a_person(key, text, start, end):
                    yield Mention(start - text.endswith("@", 0, start), end, text[start:end])
                    break
