"""Tell a file that was taken away from one whose disk or share is away."""

# ruff: noqa: PTH114, PTH120

from __future__ import annotations

import os
import stat
from contextlib import suppress
from functools import lru_cache

from esdocimg.ingest.walking import lineage
from esdocimg.reading.paths import scan_folder, stat_path
from esdocimg.stores.mounts import mounts
from esdocimg.stores.protocol import FileRecord, Place

LITTER = {"Thumbs.db", "desktop.ini"}


class Places:
    """Where paths lie during one run."""

    def __init__(self) -> None:
        self._mounts = mounts()
        self._remounted: set[tuple[str, int, str, int]] = set()
        self.nearest = lru_cache(1024)(self._nearest)
        self._is_empty = lru_cache(1024)(_is_empty)

    def of_file(self, path: str) -> Place:
        """Its folder stands for it, since an overlay gives files the devices of its layers."""
        place = self.nearest(os.path.dirname(path))[1]
        with suppress(OSError):
            if os.path.islink(path):
                return self._step(place, path, stat_path(path))._replace(inode=place.inode)
        return place

    def _nearest(self, folder: str) -> tuple[str, Place]:
        """The folder, or the nearest above it that is there, and its place."""
        reached, place = "", Place("", -1, "")
        with suppress(OSError, ValueError):
            for below in reversed(list(lineage(folder))):
                if not stat.S_ISDIR((status := stat_path(below)).st_mode):
                    break
                reached, place = below, self._step(place, below, status)
        return reached, place

    def _step(self, above: Place, path: str, status: os.stat_result) -> Place:
        link = path if os.path.islink(path) else above.link
        mounted = status.st_dev != above.device or (os.path.realpath(path) if link else path) in self._mounts
        return Place(path if mounted else above.mount, status.st_dev, link, status.st_ino)

    def note_found(self, file: FileRecord) -> None:
        """A device's number may change when it is mounted again. One file that is still there vouches for the rest."""
        if file.place:
            self._remounted.add((*file.place[:2], *self.nearest(os.path.dirname(file.path))[1][:2]))

    def away(self, file: FileRecord) -> str | None:
        """For a file that is not found: the mount point that is not as it was, if there is one."""
        folder, now = self.nearest(os.path.dirname(file.path))
        if (then := file.place) is None:  # Format 1 kept none.
            return (folder or file.path) if not folder or self._is_empty(folder) else None
        if then.link == then.mount and not os.path.islink(then.link):
            return None
        if then[:2] == now[:2] or (*then[:2], *now[:2]) in self._remounted:
            return None
        return max(then.mount, now.mount, key=len)


def _is_empty(folder: str) -> bool:
    try:
        with scan_folder(folder) as listing:
            return all(child.name in LITTER or child.name.startswith(".") for child in listing)
    except OSError:
        return True


def is_missing(path: str) -> bool:
    try:
        stat_path(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
