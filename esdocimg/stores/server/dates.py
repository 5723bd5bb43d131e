"""The dates in a user's own index. Its mapping may give them any format, so the server is asked what they mean."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from esdocimg.stores.spellings import moment

_TYPES = {"date", "date_nanos"}


def asked_dates(mappings: Iterable[Mapping[str, Any]], fields: Sequence[str]) -> list[dict[str, str]]:
    """A search's `fields`, for the dates in these fields and objects. `mappings` has each index's, by dotted name.

    A name that is no date in one of the indices is left out, since that index would refuse the format.
    """
    types: dict[str, set[str]] = {}
    for name, mapping in (entry for each in mappings for entry in each.items()):
        if any(f"{name}.".startswith(f"{field}.") for field in fields):
            types.setdefault(name, set()).add(mapping.get("type"))
    return [{"field": name, "format": "strict_date_optional_time"} for name in sorted(types) if types[name] <= _TYPES]


def as_iso(source: Any, parsed: Sequence[str]) -> Any:
    """A document's date, or its list of them, in ISO 8601, given what the server made of it."""
    given = [each for each in (source if isinstance(source, list) else [source]) if each is not None]
    if len(given) != len(parsed):  # The server has passed over some that are malformed.
        given = [None] * len(parsed)
    texts = [_iso(*pair) for pair in zip(given, parsed, strict=True)]
    return texts if isinstance(source, list) else next(iter(texts), None)


def _iso(given: Any, parsed: str) -> str:
    if (when := moment(parsed)) is None:
        return parsed
    if not isinstance(given, str):
        return when.isoformat()
    if (own := moment(given)) and abs((own - when).total_seconds()) < 0.001:
        return given
    return when.isoformat().removesuffix("T00:00:00+00:00")
