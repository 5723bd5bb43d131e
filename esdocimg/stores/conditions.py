"""Turn a condition on a field into plain comparisons, which are the same for every store."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from esdocimg.errors import FieldError, UsageError
from esdocimg.stores.fields import (
    WORDS,
    Condition,
    Kind,
    Kinds,
    Scalar,
    comparable,
    fitted,
    is_code,
    padded_mark,
    readings,
    shown,
)
from esdocimg.stores.spellings import COMMA, DAY_FIRST, MONTH_FIRST, POINT, amounts, dates, moment

Limits = list[tuple[str, Scalar]]
Texts = Callable[[str, bool], Collection[str] | None]
"""Gives the distinct values of a text field, or None if they are too many. With True, bare digits may be left out."""

MAX_TEXTS = 50_000
"""The most distinct values that are fetched from a server, which lists up to 65,535."""

_OPERATORS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DECIMAL = re.compile(r"\d+\.\d+")


@dataclass(frozen=True)
class Criterion:
    """What a file's `fields.index_entries` must hold for one condition."""

    name: str
    kind: Kind
    limits: Limits | None = None
    """One of its values passes all of these."""
    among: list[str] | None = None
    """One of its values is one of these."""
    mark: str | None = None
    lacks_mark: str | None = None


def criterion(condition: Condition, kinds: Kinds, texts: Texts) -> Criterion:
    """Raises UsageError for a field that the index lacks, and where the answer would be a guess."""
    name, sign, value = condition.name, condition.operator, condition.value
    if (kind := kinds.get(name)) is None:
        raise _unknown(name, kinds)
    if kind == "text":
        return _on_text(condition, texts)
    if kind == "boolean" and sign != "=":
        raise UsageError(f"The field {name!r} is true or false, so it can be compared only by =.")
    if kind == "date" and (limits := _date_limits(sign, str(value).strip())):
        return Criterion(name, kind, limits)
    try:
        bound = fitted(name, value, kind)
    except FieldError as error:
        raise UsageError(f"Nothing can be compared with that: {error}.") from None
    if kind == "date":
        return Criterion(name, kind, _date_limits(sign, str(bound)))
    if isinstance(bound, str) and sign == "=":
        return Criterion(name, kind, mark=bound)
    if (number := comparable(bound, kind)) is None:
        raise UsageError(f"The field {name!r} takes {WORDS[kind]}, so {shown(value)} can be compared only by =.")
    return Criterion(name, kind, [(sign, number)], lacks_mark=padded_mark(number) if sign == "=" else None)


def _unknown(name: str, kinds: Kinds) -> UsageError:
    from difflib import SequenceMatcher

    def likeness(other: str) -> float:
        return max(SequenceMatcher(None, name.lower(), part.lower()).ratio() for part in (other, *other.split(".")))

    hint = f"The nearest is {max(sorted(kinds), key=likeness)!r}" if kinds else "It has no fields at all"
    return UsageError(f"The index has no field {shown(name)}. {hint}.")


def _date_limits(sign: str, text: str) -> Limits | None:
    """The limits in milliseconds for an ISO time, or for a day, month or year, which stands for the whole of it."""
    from calendar import isleap, monthrange

    padded = text + "-01-01"[len(text) - 4 :] if len(text) in (4, 7) else text
    if (start := moment(padded)) is None:
        return None
    days = {4: 365 + isleap(start.year), 7: monthrange(start.year, start.month)[1], 10: 1}.get(len(text), 0)
    first = int(comparable(padded, "date") or 0)
    last = first + max(days * 86_400_000 - 1, 0)
    return [(">=", first), ("<=", last)] if sign == "=" else [(sign, first if sign in ("<", ">=") else last)]


def _on_text(condition: Condition, texts: Texts) -> Criterion:
    """Amounts and dates in a text field are compared by what they stand for, and all else letter by letter."""
    name, sign, value = condition.name, condition.operator, condition.value
    text = str(fitted(name, value, "text"))
    literally = Criterion(name, "text", [(sign, text)])
    if type(value) is str and not moment(text):  # It was quoted.
        return literally
    if sign == "=" and text.lower() in ("true", "false"):
        return Criterion(name, "text", among=sorted({text, text.lower(), text.upper(), text.title()}))
    if not any(_bounds(sign, text)):
        return literally
    stored = texts(name, sign == "=" and text.isdigit())
    if stored is None and sign != "=":
        raise UsageError(
            f"The field {name!r} is text with over {MAX_TEXTS:,} values, too many to compare as amounts or dates. "
            f"Store them in a new field as such, or write '{name}{sign}\"{text}\"' to compare letter by letter."
        )
    among = _by_value(Condition(name, sign, text), frozenset(stored or ()))
    return literally if among is None else Criterion(name, "text", among=among)


def _bounds(sign: str, text: str) -> tuple[dict[str, Limits], dict[str, Limits]]:
    """The limits that a condition's text sets as an amount and as a date, by convention."""
    days = dates(text) or dict.fromkeys((DAY_FIRST, MONTH_FIRST), text)
    return (
        {convention: [(sign, number)] for convention, number in readings(text, "number").items()},
        {convention: limits for convention, day in days.items() if (limits := _date_limits(sign, day))},
    )


@lru_cache(4)
def _by_value(condition: Condition, stored: frozenset[str]) -> list[str] | None:
    """The stored texts that pass, or None if none is of the condition's kind. One search asks this several times."""
    text = str(condition.value)
    as_number, as_date = _bounds(condition.operator, text)
    days = {each: dates(each) for each in sorted(stored)} if as_date else {}
    # 20241231 is a number too, and is taken for a date where the condition or another value can only be one.
    if any(found and not (as_number and each.isdigit()) for each, found in days.items()):
        times = {each: {way: comparable(day, "date") for way, day in found.items()} for each, found in days.items()}
        return _passing(condition, "date", times, as_date)
    numbers = {each: amounts(each) for each in sorted(stored)} if as_number else {}
    if not any(numbers.values()):
        return None
    if days and len(text) == 4 and all(days[each] for each in numbers if numbers[each]):
        raise UsageError(f"The field {condition.name!r} may hold numbers or dates. Give a day, as in {text}-01-01.")
    return _passing(condition, "number", numbers, as_number)


def _passing(
    condition: Condition, kind: Kind, stored: Mapping[str, Mapping[str, Any]], bounds: Mapping[str, Limits]
) -> list[str]:
    """The stored texts that pass, given their readings and the condition's under each convention.

    A text that has two readings follows the convention that the field's other values show. If they show none or both,
    it must pass or fail under both.
    """
    name, text, exact = condition.name, str(condition.value), condition.operator == "="
    cents = all(each[-3:-2] == "." for each in stored if _DECIMAL.fullmatch(each))
    evident = {next(iter(found)) for found in stored.values() if len(found) == 1}
    passing = {text} if exact else set()
    for each, found in stored.items():
        if exact and (each == text or (kind == "number" and _are_labels(each, text, cents))):
            continue
        if not found:
            if not exact and re.search(r"\d", each) and not (kind == "number" and is_code(each)):
                raise UsageError(
                    f"The field {name!r} holds {shown(each)}, which is not {WORDS[kind]}. "
                    f"Correct it, or write '{name}{condition.operator}\"{text}\"' to compare letter by letter."
                )
            continue
        if not evident and COMMA in found and _DECIMAL.fullmatch(each):
            found = {POINT: found[POINT]}
        verdicts = set()
        for convention in evident or {*found, *bounds}:
            reading = found.get(convention, next(iter(found.values())))
            limits = bounds.get(convention, next(iter(bounds.values())))
            verdicts.add(all(_OPERATORS[sign](reading, limit) for sign, limit in limits))
        if len(verdicts) > 1:
            doubtful, ways = (each, found) if len(set(found.values())) > 1 else (text, bounds)
            raise UsageError(
                f"Whether {shown(each)} in the field {name!r} passes depends on how {shown(doubtful)} is read: "
                f"{' or '.join(ways)}. Write it as in {'2024-12-31' if kind == 'date' else '1299.00'}."
            )
        if verdicts.pop():
            passing.add(each)
    return sorted(passing)


def _are_labels(first: str, second: str, cents: bool) -> bool:
    """Whether two texts differ even if their numbers are equal, as the postcodes 01067 and 1067 do.

    So do the versions 1.1 and 1.10, unless `cents` says that all of the field's decimals have two places.
    """
    padded = any(re.fullmatch(r"0\d+", text) for text in (first, second))
    return padded or (not cents and all(map(_DECIMAL.fullmatch, (first, second))))
