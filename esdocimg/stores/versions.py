"""Make the next version of a file's record, and merge two that were made apart.

The content, a document's name, each tag and each field are last-writer-wins registers: a record keeps the time at which
each was last set or taken away. So two runs at once, or a copy between stores, undo nothing that the other did later.
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from esdocimg.stores.fields import Fields
from esdocimg.stores.keys import key
from esdocimg.stores.protocol import FileRecord

T = TypeVar("T")

ADDED = "add"
"""The source of the documents that the user stores one by one."""

_ALL = ""
"""In `edited`: when the tags and fields were last replaced as a whole."""


def later(before: FileRecord | None) -> int:
    """Now, or just after the record's last change if that was made by a clock that runs ahead."""
    return max(time.time_ns(), max([before.read, *before.edited.values()]) + 1 if before else 0)


def edited(file: FileRecord, before: FileRecord | None, tags: Iterable[str], fields: Fields) -> FileRecord:
    """`file` with these tags and fields, noting which of them, and whether its name, differ from `before`."""
    tags, now = tuple(dict.fromkeys(tags)), later(before)
    old_tags, old_fields, times = (before.tags, before.fields, dict(before.edited)) if before else ((), {}, {})
    times |= {key("tag", tag): now for tag in set(tags) ^ set(old_tags)}
    times |= {key("field", name): now for name in {*fields, *old_fields} if fields.get(name) != old_fields.get(name)}
    if before and before.path != file.path:
        times[key("name", "")] = now
    return replace(file, tags=tags, fields=fields, edited=times)


def replaced(file: FileRecord, before: FileRecord | None) -> FileRecord:
    """A record whose content, tags and fields take the place of all earlier ones."""
    now = later(before)
    return replace(file, read=now, edited={_ALL: now})


def trace(file: FileRecord, stamp: str) -> FileRecord:
    """What stays of a file that is gone: its tags and fields, and no page."""
    return replace(file, stamp=stamp, pages=0, complete=True, read=later(file))


def same_content(first: FileRecord, second: FileRecord) -> bool:
    return (first.digest, first.pages, first.format) == (second.digest, second.pages, second.format)


def merged(first: FileRecord, second: FileRecord) -> FileRecord:
    """The later content, and the later state of the name and of each tag and field. A tie goes to `first`.

    A document from `add` prevails over a followed one with its id, whichever is later: it cannot come back by itself.
    """
    for added, other in ((first, second), (second, first)):
        if added.complete and added.source == ADDED != other.source:
            return added
    newer = second if second.complete and (not first.complete or second.read > first.read) else first
    if first.complete and second.complete and (first.digest, first.pages) == (second.digest, second.pages):
        newer = max(newer, first, second, key=lambda file: file.format)

    def latest(kind: str, ours: dict[str, T], theirs: dict[str, T]) -> dict[str, T]:
        sides = {
            name: theirs if _time(second, kind, name) > _time(first, kind, name) else ours for name in ours | theirs
        }
        return {name: side[name] for name, side in sides.items() if name in side}

    times = {name: max(first.edited.get(name, 0), second.edited.get(name, 0)) for name in first.edited | second.edited}
    return replace(
        newer,
        path=max(newer, first, second, key=lambda file: _time(file, "name", "")).path,
        tags=tuple(latest("tag", dict.fromkeys(first.tags), dict.fromkeys(second.tags))),
        fields=latest("field", first.fields, second.fields),
        edited={name: when for name, when in times.items() if when >= times.get(_ALL, 0)},
    )


def _time(file: FileRecord, kind: str, name: str) -> int:
    return max(file.edited.get(key(kind, name), 0), file.edited.get(_ALL, 0))
