"""A stamp tells, without reading a file, that it has not changed."""

from __future__ import annotations

import os
import sys

from esdocimg.stores.keys import key
from esdocimg.stores.protocol import FileRecord


def stamp_of(status: os.stat_result) -> str:
    """The change time gives away a file that was replaced by one of the same size and date.

    On Windows `stat` gives the time of creation in its place, and since Python 3.12 `fstat` does not.
    """
    changed = status.st_ctime_ns
    if sys.platform == "win32":
        changed = getattr(status, "st_birthtime_ns", changed)
    return f"{status.st_size}:{status.st_mtime_ns}:{changed}"


def same_stamp(stored: str, current: str) -> bool:
    return stored.partition(" ")[0] == current


def size_in(stamp: str) -> str:
    return stamp.partition(":")[0]


def origin_key(origin: FileRecord) -> str:
    return key(origin.path, origin.stamp)


def with_origin(stamp: str, origin: FileRecord) -> str:
    """A moved file's stamp also names where it came from, so that the next run can finish the move."""
    return f"{stamp} {origin_key(origin)}"


def origin_in(stamp: str) -> str | None:
    return stamp.partition(" ")[2] or None
