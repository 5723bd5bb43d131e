"""Hold pages, which may come in any order, until they can be written."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Hashable
from contextlib import suppress

from esdocimg.errors import StoreError
from esdocimg.features.record import Description

MEMORY_BYTES = 2 << 20


class Spool:
    """Past MEMORY_BYTES it uses a file that is private and has no name, so that even a kill leaves nothing behind."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self._offsets: dict[Hashable, int] = {}

    def __len__(self) -> int:
        return len(self._offsets)

    def add(self, key: Hashable, page: Description) -> None:
        try:
            self._offsets[key] = self._file.seek(0, os.SEEK_END)
            pickle.dump(page, self._file)
            self._file.flush()
        except OSError as error:
            raise StoreError(f"Cannot write a temporary file: {error.strerror}. Free space, or set TMPDIR.") from error

    def page(self, key: Hashable) -> Description:
        self._file.seek(self._offsets[key])
        page: Description = pickle.load(self._file)
        return page

    def close(self) -> None:
        with suppress(OSError):  # A full disk fails the flush again.
            self._file.close()
