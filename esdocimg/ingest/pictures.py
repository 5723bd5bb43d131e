"""Take a folder for the pictures in it, as `index` does."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from esdocimg.errors import UnreadableError, UsageError
from esdocimg.ingest.walking import walk
from esdocimg.reading.formats import NotPictureError, explained, format_of, open_file
from esdocimg.reading.pictures import Picture, several


def pictures_in(given: Picture | Iterable[Picture]) -> Iterator[Picture]:
    """These pictures, with each folder replaced by the pictures below it. Other files there are passed over."""
    for each in several(given):
        folder = os.fsdecode(each) if isinstance(each, str | os.PathLike) else ""
        if not (folder and Path(folder).is_dir()):
            yield each
            continue
        files = (found.path for found in walk([folder]) if found.kind in ("file", "failed"))
        if not (pictures := sorted(filter(_may_be_picture, files))):
            raise UsageError(f"There is no picture in {folder}.")
        yield from pictures


def _may_be_picture(path: str) -> bool:
    """A file that cannot be opened may be one, and fails later with its cause."""
    with suppress(UnreadableError):
        try:
            with explained(), open_file(path) as file:
                format_of(file, path)
        except NotPictureError:
            return False
    return True
