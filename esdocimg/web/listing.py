"""List the library's files as a file manager does, at the cost of one screen however many there are."""

from __future__ import annotations

import base64
import json
import re
from dataclasses import dataclass, replace

from esdocimg.errors import UsageError
from esdocimg.stores.protocol import Position, Scope, Store, StoredPage

START = Position()
STRIDE = 600
"""Once folders are met, up to so many files are read at a time, so that one request covers several folders."""

_ABSOLUTE = re.compile(r"/|[A-Za-z]:([/\\]|$)|\\\\")


@dataclass(frozen=True)
class Entry:
    page: StoredPage
    """The first of a file, or of a folder's first file."""
    folder: str | None


def is_absolute(path: str) -> bool:
    """On any system, since a cluster may be fed by several. The name of a document that was added by id may not be."""
    return bool(_ABSOLUTE.match(path))


def cursor(position: Position | None) -> str | None:
    return position and base64.urlsafe_b64encode(json.dumps(position).encode()).decode()


def position_of(cursor: str | None) -> Position:
    try:
        return Position(*map(str, json.loads(base64.urlsafe_b64decode(cursor)))) if cursor else START
    except (ValueError, TypeError, RecursionError):
        raise UsageError("after must be the `next` of an earlier answer.") from None


def entries(
    store: Store, scope: Scope, after: Position, count: int, *, named: str = "", folders: bool = False
) -> tuple[list[Entry], Position | None]:
    """Files, and where the list goes on. With `folders`, each subfolder is one entry and is stepped over."""
    found: list[tuple[str, Position]] = []
    after = max(after, Position(scope.under or ""))
    wanted = count + 1
    while len(found) <= count:
        batch = store.positions(scope, after, wanted, first_pages=True, named=named)
        for position in batch:
            if len(found) <= count and (position > after or position is batch[0]):
                folder = _subfolder(position.path, scope.under) if folders else None
                after = Position(folder + chr(ord(position.path[len(folder)]) + 1)) if folder else position
                found.append((position.id, after))
        if len(batch) < wanted:
            break
        wanted = min(STRIDE, 20 * (count + 1 - len(found)))
    pages = store.fetch([page_id for page_id, _ in found[:count]])
    listed = [Entry(page, _subfolder(page.path, scope.under) if folders else None) for page in pages]
    return listed, found[count - 1][1] if len(found) > count else None


def descend(store: Store, scope: Scope) -> str | None:
    """The scope's folder, or the first one below it that holds more than a single folder."""
    while True:
        listed, more = entries(store, scope, START, 1, folders=True)
        if more or not listed or listed[0].folder is None:
            return scope.under
        scope = replace(scope, under=listed[0].folder)


def _subfolder(path: str, under: str | None) -> str | None:
    """The folder directly in `under` that the path lies below."""
    if not is_absolute(path):
        return None
    part = re.compile(r"[^/]+" if path.startswith("/") else r"[^/\\]+")
    ends = [found.end() for found in part.finditer(path)]
    depth = len(part.findall(under)) if under else int(path.startswith("\\\\"))  # A host without its share is no path.
    return path[: ends[depth]] if depth + 1 < len(ends) else None
