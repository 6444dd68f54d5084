"""Recognises the line that introduces a quote, as in `On 1 June 2024, Ann wrote:`."""

import re
from collections.abc import Sequence

import quotequail

from argray.corpus.masking.mentions import mentions
from argray.corpus.masking.words import is_ordinary, tokens
from argray.corpus.text.markups.paragraphs import UNNAMED, Source

WROTE = (
    r"wrote|writes|said|says|schrieb|skrev|skriver|schreef|a [é?]crit|escribió|escreveu|ha scritto|napisał"
    r"|napsal|kirjoitti|пишет|писал|написал|写道"
)
DATE = re.compile(
    r"\d:\d\d|\d[/.-]\d\d?[/.-]\d|\b\d\d?\b\D{1,18}\b(?:19|20)\d\d\b|\d{4}\W?[年년]|\d{4}\. \w+\.? \d"
)
"""Matches a time of day or a whole date, in any language."""
_LONGEST = 300
_VERB = re.compile(rf"(?<![a-z])(?:{WROTE})(?:\(\w\)|a|а)?(?!\w)")
_YEAR = re.compile(r"\d{4}|\d[/.-]\d\d?[/.-]\d")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DAY = re.compile(rf"On (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,|\d\d? {_MONTH}|{_MONTH}[a-z]* \d)")
_UP_TO_THE_TIME = re.compile(r"^.*\d:\d\d(?:\s?[AP]M)?")
_MESSAGE_ID = re.compile(r"(?i:in (?:article|message)|news:) ?(<?[^\s<>@]+@[^\s<>]+>?)")
_NAME = re.compile(r"(?!(?:I|You|He|She|We|They)$)[\"']?[A-Z][\w.'-]*(?:,? [A-Z][\w.'-]*){0,3}[\"']?")
_DISGUISED = re.compile(r"<\S+ \S+ (?:\S+ )?\S+[.@]\w+>|\(\S+ at \S+\.\w+\)")


def has_address(text: str) -> bool:
    return bool(_DISGUISED.search(text)) or any("@" in mention.name for mention in mentions(text))


def is_attribution(line: str, above_a_quote: bool, known_names: int = 0) -> bool:
    """Judge a line by how many signs of an attribution it has.

    `known_names` counts its words that are names of the thread's people.
    """
    if len(line) > _LONGEST or sum(word.islower() and word.isalpha() for word in line.split()) > 9:
        return False
    verb, address, dated = _VERB.search(line), has_address(line), bool(DATE.search(line))
    introduces, other_words = (
        line.endswith((":", "：", "...", "---")),
        len(re.findall(r"\w+", line)) - known_names,
    )
    is_stamped, has_time = dated and bool(_YEAR.search(line)), bool(re.search(r"\d[:.]\d\d", line))
    is_named = known_names > 1 and (has_time or other_words < 3)
    signs = is_stamped + address + bool(verb) + is_named
    if signs > 1 and (introduces or (above_a_quote and line[-1] not in ".?!")):
        return True
    if not ((introduces or (address and line.endswith(">"))) and above_a_quote):
        return False
    speaker = _UP_TO_THE_TIME.sub("", line[: verb.start()]).strip(" ,") if verb else ""
    is_handle = 0 < len(speaker.split()) < 4 and not any(map(is_ordinary, tokens(speaker)))
    says = other_words < 12 and bool(is_handle or _NAME.fullmatch(speaker))
    return (
        says
        or (address and other_words < 12 and (introduces or ":" in line))
        or (is_stamped and has_time)
        or 0 < other_words <= known_names
    )


def source_of(line: str) -> Source:
    """Return the message or the author that an attribution names."""
    if named := _MESSAGE_ID.search(line):
        return Source(f"<{named[1].strip('<>,:.')}>")
    found = quotequail.unwrap(line) or {}
    verb = _VERB.search(line)
    name = found.get("from") or (line[: verb.start()] if verb and not DATE.search(line) else "")
    return Source(None, name_in(_UP_TO_THE_TIME.sub("", name))) if name else UNNAMED


def name_in(address: str) -> str | None:
    return address.partition("<")[0].strip(' ",') or None


def attribution(lines: Sequence[str]) -> tuple[int, Source] | None:
    """Return how many of the last lines before a quote in a forum introduce it, and whom they name.

    It takes a date, or a day and a name, since in a forum people write such a line themselves.
    """
    if not lines or not lines[-1].endswith((":", "：")):
        return None
    wrapped = len(lines) > 1 and not _YEAR.search(lines[-1]) and not lines[-2].endswith((".", "?", "!", ":"))
    for count in (2, 1) if wrapped else (1,):
        line = " ".join(lines[-count:])
        dated = _YEAR.search(line) or DATE.search(line)
        if (
            len(line) <= _LONGEST
            and (dated or _DAY.match(line))
            and (quotequail.unwrap(line) or {}).get("type") == "reply"
        ):
            source = source_of(line)
            if dated or "@" in line or _NAME.fullmatch(source.author or ""):
                return count, source
    return None
