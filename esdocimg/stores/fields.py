"""Users' fields: their kinds, the values that each kind takes, and what a store indexes of them.

A server fixes a field's type by its first value. So that the order of the files changes no answer, a field of numbers
takes codes such as 01067 too, and conditions.py compares the amounts and dates in a text field by value.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Literal

from esdocimg.errors import FieldError, UsageError
from esdocimg.stores.spellings import EXACT, POINT, amounts, dates, moment

Scalar = str | int | float | bool
Value = Scalar | list[Scalar]
Fields = dict[str, Value]
"""Dates are ISO 8601 text."""
Kind = Literal["text", "number", "boolean", "date"]
Kinds = dict[str, Kind]

MAX_FIELDS = 200
"""In one index. With the objects that dots in names make, that stays within a server's 1,000 mapped fields."""
MAX_NAME, MAX_DEPTH = 100, 4
MAX_TEXT = 8191
"""Characters in one value: at four bytes each, the most that a server's keyword holds."""
MAX_BYTES = 64_000
"""All of one file's fields, as JSON."""

_NAME_PART = r"[^\s.=<>\x00-\x1f\x7f\ud800-\udfff]([^.=<>\x00-\x1f\x7f\ud800-\udfff]*(?<!\s))?"
_NAME = re.compile(rf"{_NAME_PART}(\.{_NAME_PART}){{0,{MAX_DEPTH - 1}}}")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,15})(\.\d+)?", re.ASCII)
_CENTS = re.compile(r"[-−(]?(?!0\d)\d+([.,'’\s]\d{2,3})*[.,]\d\d[-)]?")
_CODE = re.compile(r"(?=.*\d)(?!\d+ [A-Z]{3,}$)[A-Z0-9]+([ /-][A-Z0-9]+)*", re.ASCII)
_PADDED = re.compile(r"0\d{1,14}", re.ASCII)
_BOOLEANS = {"true": True, "false": False}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
WORDS = {"text": "text", "number": "a number", "boolean": "true or false", "date": "a date"}


class Untyped(str):
    """A value from a command line or a URL. It takes its field's kind, or else the kind that it looks like."""


@dataclass(frozen=True)
class Condition:
    """A file passes if any one of the field's values does."""

    name: str
    operator: str
    """=, <, <=, > or >=."""
    value: Scalar


def parse_fields(pairs: list[str]) -> dict[str, object]:
    """Read KEY=VALUE. A repeated key makes a list, and so does a JSON array; a JSON string is always text."""
    values: dict[str, list[object]] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise UsageError(f"Write a field as KEY=VALUE, not {pair!r}.")
        if re.search("[\ud800-\udfff]", text):
            raise UsageError(f"The field {shown(pair)} is not UTF-8.")
        values.setdefault(name, []).append(_literal(text))
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


def _literal(text: str) -> object:
    if text.startswith(('"', "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return Untyped(text)


def parse_condition(text: str) -> Condition:
    if not (found := re.fullmatch(r"([^=<>]+)(<=|>=|=|<|>)(.*)", text, re.DOTALL)):
        raise UsageError(f"Write a condition as KEY=VALUE, or with <, <=, > or >= for the =, not {text!r}.")
    name, operator, value = found.groups()
    if name != name.rstrip():  # as in "total >= 5"
        value = value.lstrip()
    literal = _literal(value)
    return Condition(name.strip(), operator, literal if isinstance(literal, str) else Untyped(value))


def equality(name: str, value: object) -> Condition:
    try:
        return Condition(name, "=", _scalar(name, value))
    except FieldError as error:
        raise UsageError(f"Cannot filter by it: {error}.") from None


def typed(given: Mapping[str, object], kinds: Kinds) -> Fields:
    """The values as they are stored. None and an empty list are no value. New fields are added to `kinds`."""
    fields: Fields = {}
    after = dict(kinds)
    for name, value in given.items():
        several = isinstance(value, list | tuple)
        values = [_scalar(name, each) for each in (value if several else [value]) if each is not None]  # type: ignore[attr-defined]
        if after.get(name, "text") != "text":  # An export's empty cell is no number, boolean or date.
            values = [each for each in values if not (isinstance(each, str) and not each.strip())]
        if not values:
            continue
        if name not in after:
            _check_new(name, after)
            after[name] = kind_of([_guessed(each) for each in values])
        values = [fitted(name, each, after[name]) for each in values]
        fields[name] = values if several else values[0]
    if len(json.dumps(fields)) > MAX_BYTES:
        raise FieldError(f"its fields are over the limit of {MAX_BYTES:,} bytes")
    kinds.update(after)
    return fields


def _check_new(name: object, kinds: Kinds) -> None:
    if not (isinstance(name, str) and len(name) <= MAX_NAME and _NAME.fullmatch(name)):
        raise FieldError(
            f"{shown(name)} cannot name a field: use up to {MAX_NAME} characters but =, < and >, "
            f"in up to {MAX_DEPTH} parts between dots, with no space at their ends"
        )
    for other in kinds:
        if other.startswith(f"{name}.") or name.startswith(f"{other}."):
            raise FieldError(f"the field {name!r} cannot stand beside {other!r}, since a dot nests one in the other")
    if len(kinds) >= MAX_FIELDS:
        raise FieldError(f"the field {name!r} is over the limit of {MAX_FIELDS} fields in an index")


def _scalar(name: str, value: object) -> Scalar:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str):
        if len(value) > MAX_TEXT:
            raise FieldError(f"the field {name!r} is over the limit of {MAX_TEXT:,} characters")
        return value
    if isinstance(value, int):
        if abs(value) > EXACT:
            raise FieldError(f"the field {name!r} has a number too large to compare exactly; give it as text")
        return value
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return _scalar(name, int(value))
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return float(value)
    raise FieldError(f"the field {name!r} takes text, numbers, booleans, dates or a list of them, not {shown(value)}")


def shown(value: object) -> str:
    return text if len(text := repr(value)) <= 60 else f"{text[:59]}…"


def _guessed(value: Scalar) -> Scalar:
    """What an Untyped value is taken for in a new field. Whatever might be something else stays text."""
    if not isinstance(value, Untyped):
        return value
    text = value.strip()
    if text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if (_NUMBER.fullmatch(text) or _CENTS.fullmatch(text)) and (numbers := readings(value, "number")):
        return next(iter(numbers.values()))
    days = list(dates(text).values())
    certain = len(days) == 2 and days[0][:4] in text and not re.match(r"\d{8}|\d\d?[-/]\d\d?[-/]", text)
    return days[0] if certain else value


def readings(text: str, kind: Kind) -> Mapping[str, Scalar]:
    """What a text may stand for as a number or a date, by convention. A plain number has a decimal point."""
    if kind == "date":
        return dates(text)
    found = amounts(text)
    return {POINT: found[POINT]} if found and _NUMBER.fullmatch(text.strip()) else found


def is_code(text: str) -> bool:
    """Whether a text is a postcode, an account number or the like, which must be kept as it is written."""
    return bool(_PADDED.fullmatch(text) or (_CODE.fullmatch(text) and not amounts(text) and not dates(text)))


def fitted(name: str, value: Scalar, kind: Kind) -> Scalar:
    """A value as a field of this kind holds it. Raises FieldError if it is of another kind, or has two readings."""
    if kind == "text":
        return str(value) if isinstance(value, str) else json.dumps(value)
    if not isinstance(value, str):
        if kind_of(value) == kind:
            return value
    elif kind == "boolean":
        if value.strip().lower() in _BOOLEANS:
            return _BOOLEANS[value.strip().lower()]
    elif kind == "number" and is_code(value.strip()):
        return value.strip()
    elif found := list(dict.fromkeys(readings(value, kind).values())):
        if len(found) > 1:
            raise FieldError(
                f"in the field {name!r}, {shown(value)} may be {found[0]} or {found[1]}; write one of those"
            )
        return found[0]
    raise FieldError(f"the field {name!r} takes {WORDS[kind]}, not {shown(value)}")


def kind_of(value: Value) -> Kind:
    if isinstance(value, list):
        kinds = set(map(kind_of, value))
        return kinds.pop() if len(kinds) == 1 else "text"
    if isinstance(value, str):
        return "text" if moment(value) is None else "date"
    return "boolean" if isinstance(value, bool) else "number"


def comparable(value: Scalar, kind: Kind) -> Scalar | None:
    """What is compared of a `fitted` value: of a date, its milliseconds since 1970; of a code, its number if any."""
    if kind == "date" and (when := moment(str(value))):
        return (when - EPOCH) // timedelta(milliseconds=1)
    if kind == "number" and isinstance(value, str):
        return int(value) if _PADDED.fullmatch(value) else None
    return value + 0.0 if isinstance(value, float) else value  # A server tells -0.0 from 0.0.


def index_entries(name: str, value: Value, kind: Kind) -> tuple[list[Scalar], list[str]]:
    """A field's `fitted` values, and the marks by which its codes are found. Raises FieldError as `fitted` does.

    01067 is 1067 to < and >, but not to =, so a file that has a number only with zeros in front gets a mark for that.
    """
    values = [fitted(name, each, kind) for each in listed(value)]
    codes = [each for each in values if kind == "number" and isinstance(each, str)]
    numbers = {comparable(code, kind) for code in codes} - set(values)
    return values, codes + sorted(filter(None, map(padded_mark, numbers)))


def padded_mark(number: Scalar | None) -> str | None:
    """The mark of a file that has this number only with zeros in front. No code holds its =."""
    whole = isinstance(number, int | float) and not isinstance(number, bool) and number == int(number)
    return f"={int(number or 0)}" if whole else None


def listed(value: Value) -> list[Scalar]:
    return value if isinstance(value, list) else [value]
