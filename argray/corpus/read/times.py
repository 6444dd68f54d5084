"""A time as files write it, to seconds since 1970 in UTC."""

import re
import time
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from dateutil import parser

from argray.errors import UserError

_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?|\d\.\d{6,}[eE]\+?\d+")
_GROUPED = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3}){3,}")
_NO_TIME = {"", "na", "n/a", "nan", "nat", "none", "null", "\\n"}
_ZERO_DATE = re.compile(r"0000-00-00(?:[ T]00:00:00)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([-/.]) ?(\d\d?)\2 ?\d\d")
_YEAR_FIRST = re.compile(r"\d{4}\D")
_DOTTED = re.compile(r"\d\d?\.\d\d?\.")
_ZONE_NAME = re.compile(r"(?:GMT|UTC)(?=[+-]\d)| \([^()]*\)$")
"""dateutil reads GMT+1 as POSIX does, an hour behind, which no forum means."""
_SHORT_YEAR = re.compile(r"\d\d([-/.])\d\d?\1\d\d?(?!\d)")
_SURE_DIGITS = {12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
"""Numbers of these lengths are dates: as milliseconds they would be too early or too late for a forum."""
_DOUBTFUL_DIGITS = {4: ["%Y"], 6: ["%Y%m", "%y%m%d"], 10: ["%Y%m%d%H", "%y%m%d%H%M"], 12: ["%y%m%d%H%M%S"]}
_SURELY_SECONDS = 1e8, time.time() + 86_400
_YEAR = 366 * 86_400
_DAYS_TO_1970 = 25_569
_LATEST = 1e11
"""This many seconds is the year 5138. A larger number counts milliseconds, or finer units."""


class MixedDates(UserError):
    """One column has dates with the day first and dates with the month first."""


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
        third = parser.parse(text, yearfirst=True) if _SHORT_YEAR.match(text) else one
    # A year of two digits is put within fifty years of now, so it may land in the future.
    in_future = one.year > datetime.now(UTC).year + 1 and str(one.year) not in text
    if one != other or one != third or in_future:
        raise UserError(
            f"the time {text!r} can be read in more than one way. Give --date-format, "
            "such as '%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'."
        )
    return one


def _from_text(text: str, date_format: str | None) -> datetime | float | None:
    if text.casefold() in _NO_TIME or _ZERO_DATE.fullmatch(text):
        return None
    try:
        if date_format and "%" in date_format:
            with suppress(ValueError):
                return datetime.strptime(text, date_format)
            return float(text) if text.isdigit() else datetime.fromisoformat(text)  # as other inputs may be
        if _NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
        return float(re.sub(r"\D", "", text)) if _GROUPED.fullmatch(text) else _parse(text[:100])
    except (ValueError, OverflowError, re.error, parser.UnknownTimezoneWarning):
        fix = (
            f"does not fit --date-format {date_format!r}"
            if "%" in (date_format or "")
            else "needs --date-format"
        )
        raise UserError(f"the time {text[:60]!r} {fix}. '--date-format none' leaves times out.") from None


def _as_date(digits: str, pattern: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.strptime(digits, pattern).replace(tzinfo=UTC)
        if 1970 <= moment.year < 2100 and moment.strftime(pattern).startswith(digits):
            return moment
    return None


def _from_digits(digits: str) -> datetime | None:
    """Read a date that is written with nothing between its parts."""
    if len(digits) in _SURE_DIGITS and (moment := _as_date(digits, _SURE_DIGITS[len(digits)])):
        return moment
    for pattern in _DOUBTFUL_DIGITS.get(len(digits), ()):
        if _as_date(digits, pattern):
            raise UserError(
                f"the time {digits} looks like a date, not seconds since 1970. Give --date-format: "
                f"{pattern!r}, or 'seconds'."
            )
    return None


def _from_number(number: float, date_format: str | None) -> float | None:
    """Convert a numeric time, in whichever unit it seems to have, to seconds since 1970."""
    if not -1e10 < number < 1e20:
        return None
    if date_format == "days" and 0 < number < 1e6:
        return round((number - _DAYS_TO_1970) * 86_400)
    if date_format != "seconds" and (20_000 < number < 80_000 or 19_000_000 < number < 21_000_000):
        raise UserError(
            f"the time {number:.12g} looks like a date, not seconds since 1970. Give --date-format: 'days' "
            "for a spreadsheet's day numbers, '%Y%m%d', or 'seconds'."
        )
    in_doubt = date_format != "seconds" and not _SURELY_SECONDS[0] < number < _SURELY_SECONDS[1]
    if in_doubt and number.is_integer() and (moment := _from_digits(str(int(number)))):
        return moment.timestamp()
    while number > _LATEST:
        number /= 1000
    return float(number)


def seconds(value: Any, date_format: str | None = None) -> float | None:
    """Convert a time to seconds since 1970. A time that names no zone is UTC."""
    if not date_format and type(value) in (int, float) and _SURELY_SECONDS[0] < value < _SURELY_SECONDS[1]:
        return float(value)
    if date_format == "none":
        return None
    if isinstance(value, str) or (type(value) is int and date_format):
        value = _from_text(str(value).strip(), date_format)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
        stamp = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        # The year 1, the year 9999 and the start of 1970 stand for no time.
        return stamp if -1e10 < stamp < _LATEST and stamp not in (0, -1) else None
    is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
    return _from_number(float(value), date_format) if is_number else None


class TimeColumn:
    """Reads the times of one file, which must agree on whether the day or the month comes first."""

    def __init__(self, date_format: str | None, usual_format: str | None = None) -> None:
        self.is_given, self.date_format = bool(date_format), date_format or usual_format
        self.examples: dict[bool, str] = {}
        """This holds a date with the day first under True, and one with the month first under False."""
        self.impossible = 0
        """This counts the times that were left out as before there were forums, or in the future."""

    def _check_order(self, text: str) -> None:
        """Refuse a column in which some dates have the day first and others the month."""
        if not (parts := _DAY_AND_MONTH.search(text)) or int(parts[1]) == int(parts[3]):
            return
        self.examples.setdefault(_parse(text).day == int(parts[1]), text)
        if len(self.examples) > 1:
            raise MixedDates(
                f"the time {self.examples[True]!r} has the day first, and {self.examples[False]!r} the "
                "month. Write them all in one way, or leave times out with '--date-format none'."
            )

    def seconds(self, value: Any) -> float | None:
        if (found := seconds(value, self.date_format)) is None:
            return None
        if self.is_given:
            return None if found in (0, -1) and self.date_format != "seconds" else found
        if not _SURELY_SECONDS[0] < found < _SURELY_SECONDS[1] + _YEAR:
            is_written_out = isinstance(value, date) or bool(re.search(r"\d[-/ ]\w", str(value)))
            if is_written_out and abs(found) > 86_400:  # a corpus of old letters has such dates
                return found
            self.impossible += found not in (0, -1)
            return None
        if type(value) is str and not self.date_format:
            self._check_order(value.strip()[:100])
        return found
