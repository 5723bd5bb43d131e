"""Users' fields and the conditions on them. A field has the kind of its first value, in every file of an index."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from esdocimg.errors import FieldError, UsageError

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

_EXACT = 2**53
_NAME_PART = r"[^\s.=<>\x00-\x1f\x7f\ud800-\udfff]([^.=<>\x00-\x1f\x7f\ud800-\udfff]*(?<!\s))?"
_NAME = re.compile(rf"{_NAME_PART}(\.{_NAME_PART}){{0,{MAX_DEPTH - 1}}}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d(:?\d\d)?)?)?", re.ASCII)
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,15})(\.\d+)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_WORDS = {"text": "text", "number": "a number", "boolean": "true or false", "date": "an ISO date"}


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
        if not values:
            continue
        if name not in after:
            _check_new(name, after)
            seen = {kind_of(_guessed(each)) for each in values}
            after[name] = seen.pop() if len(seen) == 1 else "text"
        for at, each in enumerate(values):
            if (fitted := _fitted(each, after[name])) is None:
                raise FieldError(f"the field {name!r} takes {_WORDS[after[name]]}, not {_shown(each)}")
            values[at] = fitted
        fields[name] = values if several else values[0]
    if len(json.dumps(fields)) > MAX_BYTES:
        raise FieldError(f"its fields are over the limit of {MAX_BYTES:,} bytes")
    kinds.update(after)
    return fields


def _check_new(name: object, kinds: Kinds) -> None:
    if not (isinstance(name, str) and len(name) <= MAX_NAME and _NAME.fullmatch(name)):
        raise FieldError(
            f"{_shown(name)} cannot name a field: use up to {MAX_NAME} characters but =, < and >, "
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
        if abs(value) > _EXACT:
            raise FieldError(f"the field {name!r} has a number too large to compare exactly; give it as text")
        return value
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    raise FieldError(f"the field {name!r} takes text, numbers, booleans, dates or a list of them, not {_shown(value)}")


def _shown(value: object) -> str:
    return text if len(text := repr(value)) <= 60 else f"{text[:59]}…"


def _guessed(value: Scalar) -> Scalar:
    if isinstance(value, Untyped) and (value in ("true", "false") or _NUMBER.fullmatch(value)):
        parsed: Scalar = json.loads(value)
        if abs(float(value) if value[-1].isdigit() else 0) < _EXACT:
            return parsed
    return value


def _fitted(value: Scalar, kind: Kind) -> Scalar | None:
    if kind == "text":
        return str(value) if isinstance(value, str) else None
    if kind_of(value := _guessed(value)) != kind:
        return None
    return str(value) if isinstance(value, str) else value


def kind_of(value: Value) -> Kind:
    if isinstance(value, list):
        kinds = set(map(kind_of, value))
        return kinds.pop() if len(kinds) == 1 else "text"
    if isinstance(value, str):
        return "text" if moment(value) is None else "date"
    return "boolean" if isinstance(value, bool) else "number"


def moment(text: str) -> datetime | None:
    """In UTC, which a time without an offset is taken to be."""
    if _DATE.fullmatch(text):
        with suppress(ValueError, OverflowError):
            parsed = datetime.fromisoformat(text)
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).astimezone(UTC)
    return None


def comparable(value: Scalar, kind: Kind) -> Scalar:
    """What is compared of a value: of a date, its milliseconds since 1970."""
    if kind == "date" and (when := moment(str(value))):
        return (when - _EPOCH) // timedelta(milliseconds=1)
    return value


def bounds(condition: Condition, kind: Kind) -> list[tuple[str, Scalar]]:
    """The comparisons that one `comparable` value must pass. A day, month or year stands for the whole of it."""
    name, operator, value = condition.name, condition.operator, condition.value
    if kind == "date" and (span := _span(str(value))):
        first, last = span
        if operator == "=":
            return [(">=", first), ("<=", last)]
        return [(operator, first if operator in ("<", ">=") else last)]
    if (fitted := _fitted(value, kind)) is None:
        raise UsageError(f"The field {name!r} takes {_WORDS[kind]}, so it cannot be compared with {_shown(value)}.")
    if kind == "boolean" and operator != "=":
        raise UsageError(f"The field {name!r} is true or false, so it can be compared only by =.")
    return [(operator, fitted)]


def _span(text: str) -> tuple[int, int] | None:
    """The first and last millisecond."""
    from calendar import isleap, monthrange

    padded = text + "-01-01"[len(text) - 4 :] if len(text) in (4, 7) else text
    if (start := moment(padded)) is None:
        return None
    days = {4: 365 + isleap(start.year), 7: monthrange(start.year, start.month)[1], 10: 1}.get(len(text), 0)
    first = int(comparable(padded, "date"))
    return first, first + max(days * 86_400_000 - 1, 0)


def listed(value: Value) -> list[Scalar]:
    return value if isinstance(value, list) else [value]
