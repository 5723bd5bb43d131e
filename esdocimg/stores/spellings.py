"""Read amounts and dates as spreadsheets, accounting programs and people write them.

A text gets a reading for each convention that fits it. So `1,299` has two, and so has `01/02/2024`.
"""

from __future__ import annotations

import math
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime

EXACT = 2**53
"""Whole numbers up to this are exact as a server's `double`."""

POINT, COMMA = "decimal point", "decimal comma"
DAY_FIRST, MONTH_FIRST = "day first", "month first"

_CODES = (
    "AED|AUD|BGN|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KRW|MXN|MYR|NOK|NZD|PHP|PLN|RON|RUB|SAR|SEK|"
    "SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_CURRENCY = rf"[A-Z]{{0,2}}[$¢£¥\u20a0-\u20c0฿]|{_CODES}|kr\.?|Fr\.|Rs\.?|zł|Kč|Ft|円|元"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(]?) ?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)"
    rf"(?P<exponent>[eE][-+]\d{{1,3}})?(?:[.,]--?)?(?P<end>[-)]?) ?(?P<after>{_CURRENCY})?(?P<last>\)?)",
    re.ASCII,
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_GROUPED = {
    convention: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\2\d{{3}})*{lakhs})(?:[{mark}](\d+))?", re.ASCII
    )
    for convention, group, mark, lakhs in ((POINT, ",", ".", r"|[1-9]\d?(?:,\d\d)+,\d{3}"), (COMMA, ".", ",", ""))
}

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d(:?\d\d)?)?)?", re.ASCII)
_TIME = re.compile(
    r"(?:,? |T)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([ap]m)? ?(?:Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?$",
    re.ASCII | re.IGNORECASE,
)
_MONTHS = (
    "january januar jänner janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_YEAR, _NAME, _DAY = r"(?P<y>\d{4}|\d\d)", r"(?P<m>[^\W\d_]{3,10})\.?", r"(?P<d>\d\d?)(?:st|nd|rd|th|er|\.)?"
_EITHER = (DAY_FIRST, MONTH_FIRST)
_LAYOUTS = (
    (r"(?P<y>\d{4})([-/.] ?)(?P<m>\d\d?)\2(?P<d>\d\d?)\.?", _EITHER),
    (r"(?P<y>\d{4})年 ?(?P<m>\d\d?)月 ?(?P<d>\d\d?)日", _EITHER),
    (r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)", _EITHER),
    (rf"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?{_YEAR}", _EITHER),
    (rf"(?:[^\W\d_]+\.?, )?{_DAY}(?: de |[- /])?{_NAME}(?: de |, |[- /])?{_YEAR}", _EITHER),
    (rf"(?:[^\W\d_]+\.?, )?{_NAME} {_DAY},? {_YEAR}", _EITHER),
    (rf"(?P<d>\d\d?)(/|-(?=.*\d{{4}}))(?P<m>\d\d?)\2{_YEAR}", (DAY_FIRST,)),
    (rf"(?P<m>\d\d?)(/|-(?=.*\d{{4}}))(?P<d>\d\d?)\2{_YEAR}", (MONTH_FIRST,)),
)
"""Where a day's parts stand, and under which conventions. `24-12-31` has none, since its year may be at either end."""
_LONGEST = 64


def _plain(text: str) -> str:
    """With ordinary digits, spaces, minus signs and apostrophes. Empty for what is too long to be an amount or date."""
    text = " ".join(text.split())
    return unicodedata.normalize("NFKC", text).translate(str.maketrans("−–’", "--'")) if len(text) <= _LONGEST else ""


def amounts(text: str) -> dict[str, int | float]:
    """The number that a text stands for with a decimal point, and with a decimal comma, where that fits."""
    if not (found := _AMOUNT.fullmatch(_plain(text))):
        return {}
    sign = _SIGNS.get("".join(found.group("sign", "inner", "end", "last")))
    if sign is None or (found["before"] and found["after"]):
        return {}
    readings: dict[str, int | float] = {}
    for convention, pattern in _GROUPED.items():
        if parts := pattern.fullmatch(found["digits"]):
            whole, fraction = re.sub(r"\D", "", parts[1]), parts[3]
            number = float(f"{whole or 0}.{fraction or 0}{found['exponent'] or ''}")
            if fraction or found["exponent"]:
                readings |= {convention: sign * number} if math.isfinite(number) else {}
            elif int(whole) <= EXACT:
                readings[convention] = sign * int(whole)
    if len(set(readings.values())) > 1:  # $1,299 and 1.299 € are as their own countries group thousands.
        usual = POINT if found["before"] else COMMA if found["after"] else ""
        if isinstance(readings.get(usual), int):
            return {usual: readings[usual]}
    return readings


def dates(text: str) -> dict[str, str]:
    """The ISO 8601 text of a date with the day first, and with the month first, where that fits.

    A year of two digits lies between 1950 and 2049.
    """
    if moment(text := _plain(text)):
        return dict.fromkeys(_EITHER, text)
    time = _TIME.search(text)
    readings: dict[str, str] = {}
    for layout, conventions in _LAYOUTS:
        if found := re.fullmatch(layout, text[: time.start()] if time else text):
            year = int(found["y"]) if len(found["y"]) == 4 else 1950 + (int(found["y"]) - 50) % 100
            with suppress(ValueError):
                iso = date(year, _month(found["m"]), int(found["d"])).isoformat() + (_clock(time) if time else "")
                readings |= dict.fromkeys(conventions, iso) if moment(iso) else {}
    return readings


def _month(text: str) -> int:
    """A month's number, from digits or from the start of its name. Anything else raises ValueError."""
    if text.isdecimal():
        return int(text)
    (number,) = (at for at, names in enumerate(_MONTHS, 1) if f" {text.lower()}" in f" {names}")
    return number


def _clock(time: re.Match[str]) -> str:
    hour, minute, second, fraction, half, offset = time.groups("")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(hour)
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return f"T{hours:02}:{minute}:{second or '00'}{fraction and '.'}{fraction}{offset}"


def moment(text: str) -> datetime | None:
    """The time that ISO 8601 text stands for, in UTC, which a time without an offset is taken to be."""
    if _ISO.fullmatch(text):
        with suppress(ValueError, OverflowError):
            parsed = datetime.fromisoformat(text)
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).astimezone(UTC)
    return None
