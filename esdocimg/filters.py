"""The filters that every way of asking takes, and the store's Scope for them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Any, TypedDict, Unpack

from esdocimg.errors import UsageError
from esdocimg.stores.fields import Condition, equality, parse_condition
from esdocimg.stores.keys import stored_path
from esdocimg.stores.protocol import ColorFilter, Scope

MAX_IDS = 65_536
MAX_CONDITIONS = 20
"""On a server, they share a limit on clauses with the terms of a search."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_MISREAD = re.compile("[\0\ufffd]")
"""What is left of UTF-16, and of bytes that are not UTF-8."""


class Filters(TypedDict, total=False):
    """A page must pass all that are given."""

    tags: str | Iterable[str]
    under: str | os.PathLike[str] | None
    """A file, or a folder above it."""
    where: str | Iterable[str] | Mapping[str, object]
    """Conditions on fields, such as "date>=2024-01-01", or the values that fields must have."""
    ids: str | Iterable[str] | None
    """The documents to look among. An empty list lets nothing pass."""
    filter: str | Mapping[str, Any] | None
    """A query in the server's own language, or its JSON."""


def scope_of(color: ColorFilter | None = None, /, **filters: Unpack[Filters]) -> Scope:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    under, ids, query = filters.get("under"), filters.get("ids"), filters.get("filter")
    scope = Scope(
        _texts(filters.get("tags") or (), "A tag"),
        None if under is None else _folder(under),
        color,
        _conditions(filters.get("where") or ()),
        None if ids is None else _texts(ids, "An id"),
        None if query is None else json.dumps(json_query(query, "The filter")),
    )
    if len(scope.ids or ()) > MAX_IDS and len(set(map(_bare, scope.ids or ()))) > MAX_IDS:
        raise UsageError(f"A search takes up to {MAX_IDS:,} ids.")
    if wrong := next(filter(_SURROGATE.search, scope.ids or ()), None):
        raise UsageError(f"The id {wrong!r} is not UTF-8.")
    if len(scope.where) > MAX_CONDITIONS:
        raise UsageError(f"A search takes up to {MAX_CONDITIONS} conditions.")
    return scope


def listed_ids(content: bytes | str, what: str) -> list[str]:
    """The ids in a file with one a line. Spaces and quotes around one may be its own, so both spellings are given."""
    text = content if isinstance(content, str) else content.decode(errors="replace")
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    for number, line in enumerate(lines, 1):
        if _MISREAD.search(line):
            raise UsageError(f"Line {number} of {what} is not UTF-8. Save the list in that encoding.")
    return list(dict.fromkeys(id for line in lines if line.strip() for id in (line, _bare(line))))


def _bare(id: str) -> str:
    id = id.strip()
    return id[1:-1].replace('""', '"') if len(id) > 2 and id[0] == id[-1] == '"' else id


def _texts(given: str | Iterable[str], what: str) -> tuple[str, ...]:
    texts = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    for text in texts:
        if not isinstance(text, str):
            raise UsageError(f"{what} must be text, not {text!r}.")
    return texts


def _folder(under: str | os.PathLike[str]) -> str:
    if PureWindowsPath(under).drive:  # A cluster may hold another system's paths.
        return os.fspath(under)
    return stored_path(under)


def _conditions(where: str | Iterable[str] | Mapping[str, object]) -> tuple[Condition, ...]:
    if isinstance(where, Mapping):
        return tuple(equality(name, value) for name, value in where.items())
    return tuple(map(parse_condition, _texts(where, "A condition")))


def json_query(query: str | Mapping[str, Any], what: str) -> dict[str, Any]:
    """One query of a server's language. It may come wrapped as a search's body has it."""
    try:
        parsed = json.loads(json.dumps(json.loads(query) if isinstance(query, str) else dict(query), allow_nan=False))
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"{what} is not JSON: {error}.") from None
    if isinstance(parsed, dict) and list(parsed) == ["query"]:
        parsed = parsed["query"]
    if not (isinstance(parsed, dict) and len(parsed) == 1):
        raise UsageError(f'{what} must be one query, such as {{"term": {{"tags": "tax"}}}}.')
    return parsed
