"""A time as files write it, to seconds since 1970 in UTC."""

import re
import warnings
from datetime import UTC, date, datetime
from typing import Any

from dateutil import parser

from argray.errors import UserError

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3}){3,}")
_NO_TIME = {"", "na", "n/a", "nan", "nat", "none", "null", "\\n"}
_YEAR_FIRST = re.compile(r"\d{4}\D")
_DOTTED = re.compile(r"\d\d?\.\d\d?\.")
_ZONE_NAME = re.compile(r"(?:GMT|UTC)(?=[+-]\d)| \([^()]*\)$")
"""dateutil reads GMT+1 as POSIX does, an hour behind, which no forum means."""
_LATEST = 1e11
"""The year 5138. A larger number counts milliseconds, or finer units."""


def _parse(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # Read twice, from different defaults: a part that is left out or in doubt shows as a difference.
    text = _ZONE_NAME.sub("", text)
    year_first = bool(_YEAR_FIRST.match(text))
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        one = parser.parse(text, default=datetime(2000, 1, 1), dayfirst=not year_first)
        other = parser.parse(text, default=datetime(2004, 3, 3), dayfirst=bool(_DOTTED.match(text)))
    if one != other:
        raise UserError(
            f"the time {text!r} can be read in more than one way. Give --date-format, "
            "such as '%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'."
        )
    return one


def _from_text(text: str, date_format: str | None) -> datetime | float | None:
    if text.casefold() in _NO_TIME:
        return None
    try:
        if date_format and not (text.isdigit() and not date_format.replace("%", "").isalpha()):
            return datetime.strptime(text, date_format)
        if _NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
        return float(re.sub(r"\D", "", text)) if _GROUPED.fullmatch(text) else _parse(text[:100])
    except (ValueError, OverflowError, re.error, parser.UnknownTimezoneWarning):
        fix = f"does not fit --date-format {date_format!r}" if date_format else "needs --date-format"
        raise UserError(f"the time {text[:60]!r} {fix}. Seconds since 1970 and ISO 8601 need none.") from None


def seconds(value: Any, date_format: str | None = None) -> float | None:
    """A time that names no zone is UTC."""
    if isinstance(value, str):
        value = _from_text(value.strip(), date_format)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
        value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, bool) or not isinstance(value, int | float) or not -1e10 < value < 1e20:
        return None
    while value > _LATEST:
        value /= 1000
    return float(value)
