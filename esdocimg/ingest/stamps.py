"""A stamp tells, without reading a file, that it has not changed. A digest tells it from the content."""

from __future__ import annotations

import hashlib
import os
from typing import Any

from esdocimg.stores.keys import key
from esdocimg.stores.protocol import FileRecord

DIGEST = "sha256"


def digest_of(file: Any) -> str:
    """The FileRecord.digest of a binary file that is open at its start."""
    return hashlib.file_digest(file, DIGEST).hexdigest()


def stamp_of(status: os.stat_result) -> str:
    """The change time gives away a file that was replaced by one of the same size and date."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def same_stamp(stored: str, current: str) -> bool:
    return stored.partition(" ")[0] == current


def size_in(stamp: str) -> str:
    return stamp.partition(":")[0]


def with_origin(stamp: str, origin: FileRecord) -> str:
    """A moved file's stamp also names where it came from, so that the next run can finish the move."""
    return f"{stamp} {key(origin.path, origin.stamp)}"


def moved_from(stamp: str, origin: FileRecord) -> bool:
    return stamp.endswith(with_origin("", origin))
