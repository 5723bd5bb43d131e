"""List the library's files as a file manager does."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass, replace
from functools import partial

from esdocimg.errors import UsageError
from esdocimg.stores.keys import path_parts, subfolder
from esdocimg.stores.protocol import MAX_RANKED, Position, Scope, Store, StoredPage
from esdocimg.text import natural

START = Position()
MOST_SORTED = MAX_RANKED
"""A list is read whole to be sorted. A longer one keeps the store's order, in which any screen of it is quick."""
STRIDE = 600
"""Once folders are met, up to so many files are read at a time, so that one request covers several folders."""


@dataclass(frozen=True)
class Entry:
    page: StoredPage
    """The first of a file, or of a file in the folder."""
    folder: str | None


Listed = tuple[list[Entry], Position | None]
"""Entries, and where the list goes on."""


def cursor(position: Position | None) -> str | None:
    return position and base64.urlsafe_b64encode(json.dumps(position).encode()).decode()


def position_of(cursor: str | None) -> Position:
    try:
        return Position(*map(str, json.loads(base64.urlsafe_b64decode(cursor)))) if cursor else START
    except (ValueError, TypeError, RecursionError):
        raise UsageError("after must be the `next` of an earlier answer.") from None


def by_name(store: Store, scope: Scope, after: Position, count: int, *, named: str, folders: bool) -> Listed:
    """Files in the natural order of their names. With `folders`, each subfolder is one entry, and those come first."""
    every = _every(store, scope, named, folders)
    if every is None:
        return by_path(store, scope, after, count, named=named, folders=folders)
    place = partial(_place, under=scope.under, folders=folders)
    reached = () if after == START else place(after)
    rest = sorted((key, each) for each in every if (key := place(each)) > reached)
    ids = [each.id for _, each in rest[:count]]
    return _entries(store, scope, ids, folders), rest[count - 1][1] if len(rest) > count else None


def _every(store: Store, scope: Scope, named: str, folders: bool) -> list[Position] | None:
    if folders and not named:
        return store.children(scope, MOST_SORTED)
    found = store.positions(scope, START, MOST_SORTED + 1, first_pages=True, named=named)
    distinct = {(folders and subfolder(each.path, scope.under)) or each.id: each for each in found}
    return list(distinct.values()) if len(found) <= MOST_SORTED else None


def _place(position: Position, under: str | None, folders: bool) -> tuple[object, ...]:
    """The sort key of a file's entry. It is the same for all the files of a folder that is one entry."""
    if folder := folders and subfolder(position.path, under):
        return 0, natural(path_parts(folder)[-1]), folder
    return 1, natural(path_parts(position.path)[-1]), natural(position.path), position.id


def _entries(store: Store, scope: Scope, ids: list[str], folders: bool) -> list[Entry]:
    return [Entry(page, subfolder(page.path, scope.under) if folders else None) for page in store.fetch(ids)]


def by_path(
    store: Store, scope: Scope, after: Position, count: int, *, named: str = "", folders: bool = False
) -> Listed:
    """Files in order of path. With `folders`, each subfolder is one entry and is stepped over."""
    found: list[tuple[str, Position]] = []
    after = max(after, Position(scope.under or ""))
    wanted = count + 1
    while len(found) <= count:
        batch = store.positions(scope, after, wanted, first_pages=True, named=named)
        for position in batch:
            if len(found) <= count and (position > after or position is batch[0]):
                folder = subfolder(position.path, scope.under) if folders else None
                after = Position(folder + chr(ord(position.path[len(folder)]) + 1)) if folder else position
                found.append((position.id, after))
        if len(batch) < wanted:
            break
        wanted = min(STRIDE, 20 * (count + 1 - len(found)))
    listed = _entries(store, scope, [page_id for page_id, _ in found[:count]], folders)
    return listed, found[count - 1][1] if len(found) > count else None


def descend(store: Store, scope: Scope) -> str | None:
    """The scope's folder, or the first one below it that holds more than a single folder."""
    while True:
        listed, more = by_path(store, scope, START, 1, folders=True)
        if more or not listed or listed[0].folder is None:
            return scope.under
        scope = replace(scope, under=listed[0].folder)
