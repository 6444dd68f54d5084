"""The line that introduces a quote, as in `On 1 June 2024, Ann wrote:`."""

import re
from collections.abc import Sequence

import quotequail

from argray.corpus.text.markups.paragraphs import Source

_LONGEST = 300
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_DATE = re.compile(r"\d{4}|\d:\d\d|\d[/.-]\d\d?[/.-]\d")
_DAY = re.compile(rf"On (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,|\d\d? {_MONTH}|{_MONTH}[a-z]* \d)")
_UP_TO_THE_TIME = re.compile(r"^.*\d:\d\d(?:\s?[AP]M)?")
_MESSAGE_ID = re.compile(r"(?i:in (?:article|message)|news:) ?(<?[^\s<>@]+@[^\s<>]+>?)")
# Mail programs and languages that quotequail does not know. A writer's own "She wrote:" is not among them.
_WRITES = re.compile(
    r"(?P<name>.*?)\s*\b(?:wrote|writes|schrieb|skrev|schreef|a écrit|escribió|ha scritto|napisał|пишет|写道)"
    r"(?P<rest>\b.{0,100})?[:：]"
)
_NAME = re.compile(r"(?!(?:I|You|He|She|We|They)$)[\"']?[A-Z][\w.'-]*(?:,? [A-Z][\w.'-]*){0,3}[\"']?")


def name_in(address: str) -> str | None:
    return address.partition("<")[0].strip(' ",') or None


def _source(line: str, in_mail: bool) -> Source | None:
    if len(line) > _LONGEST:
        return None
    dated = _DATE.search(line)
    if (
        (dated or in_mail or _DAY.match(line))
        and (found := quotequail.unwrap(line))
        and found["type"] == "reply"
    ):
        name = name_in(_UP_TO_THE_TIME.sub("", found.get("from", "")))
        if dated or "@" in line or _NAME.fullmatch(name or ""):
            return Source(None, name)
    if not (in_mail and (said := _WRITES.fullmatch(line))):
        return None
    if named := _MESSAGE_ID.search(line):
        return Source(f"<{named[1].strip('<>,:.')}>")
    if dated or "@" in line or (_NAME.fullmatch(said["name"]) and not said["rest"]):
        return Source(None, None if dated else name_in(said["name"]))
    return None


def attribution(lines: Sequence[str], in_mail: bool = False) -> tuple[int, Source] | None:
    """How many of the last lines before a quote introduce it, and whom they name.

    Outside mail it takes a date, or a day and a name, since there people write such a line themselves.
    """
    if not lines or not lines[-1].endswith((":", "：")):
        return None
    both = " ".join(lines[-2:])
    wrapped = len(lines) > 1 and not _DATE.search(lines[-1]) and not lines[-2].endswith((".", "?", "!", ":"))
    if wrapped and (_DATE.search(both) or "@" in lines[-2]) and (source := _source(both, in_mail)):
        return 2, source
    source = _source(lines[-1], in_mail)
    return (1, source) if source else None
