"""List what is in the given files and folders. Paths are plain strings, since there may be millions."""

# ruff: noqa: PTH118, PTH120

from __future__ import annotations

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from esdocimg.ingest.stamps import stamp_of
from esdocimg.reading.paths import scan_folder, stat_path
from esdocimg.stores.embedded.folder import MARKER
from esdocimg.stores.keys import stored_path

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

SYSTEM_FOLDERS = {"@eaDir", "#recycle", "#snapshot", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
"""Thumbnails, deleted files and old versions, as file servers keep them."""


class FoundFile(NamedTuple):
    kind: Literal["file", "folder", "hidden", "link", "special", "dangling", "failed"]
    """The three after "folder" are skipped."""
    path: str
    detail: str = ""
    """A file's stamp, or else the reason."""


def stored_paths(paths: Paths) -> list[str]:
    """Each once, and a folder before what is in it."""
    single = isinstance(paths, str | os.PathLike | bytes | bytearray) or hasattr(paths, "read")
    several: Iterable[Any] = paths if isinstance(paths, Iterable) and not single else [paths]
    return sorted(set(map(stored_path, several)))


def lineage(path: str) -> Iterator[str]:
    """The path, and then every folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def walk(roots: list[str], follow_links: bool = False) -> Iterator[FoundFile]:
    """Every path once. A root is always entered, even if it is hidden or a link."""
    given = set(roots)
    entered: set[tuple[int, int]] = set()
    todo = deque((root, False) for root in reversed(roots))
    while todo:
        path, linked = todo.pop()
        try:
            status = stat_path(path)
            if not stat.S_ISDIR(status.st_mode):
                yield _file(path, status)
                continue
            identity = status.st_dev, status.st_ino
            if linked and (identity in entered or _leads_above(path, roots)):
                yield FoundFile("link", path, "a link to a folder that is covered already, or that lies above this one")
                continue
            if follow_links:
                entered.add(identity)
            with scan_folder(path) as listing:
                children = sorted(listing, key=lambda child: child.name)
                if any(child.name == MARKER for child in children):
                    yield FoundFile("hidden", path, "an esdocimg store")
                    continue
                yield FoundFile("folder", path)
                for child in children:
                    if (below := os.path.join(path, child.name)) in given:
                        continue
                    if entry := _classify(below, child, follow_links):
                        yield entry
                    elif child.is_symlink():
                        todo.appendleft((below, True))  # Last, so that a folder's own name wins.
                    else:
                        todo.append((below, linked))
        except OSError as error:
            yield FoundFile("failed", path, _cause(error))


def _classify(path: str, child: os.DirEntry[str], follow_links: bool) -> FoundFile | None:
    """None for a folder to enter."""
    try:
        status = child.stat()
    except OSError as error:
        if child.is_symlink():
            return FoundFile("dangling", path, "a link that leads nowhere")
        return FoundFile("special" if isinstance(error, FileNotFoundError) else "failed", path, _cause(error))
    if child.is_symlink() and not follow_links:
        return FoundFile("link", path, "a link; name it, or use --follow-links")
    if not stat.S_ISDIR(status.st_mode):
        return _file(path, status)
    if child.name.startswith(".") or child.name in SYSTEM_FOLDERS:
        return FoundFile("hidden", path, "a hidden or system folder; name it to index it")
    return None


def _file(path: str, status: os.stat_result) -> FoundFile:
    if stat.S_ISREG(status.st_mode):
        return FoundFile("file", path, stamp_of(status))
    return FoundFile("special", path, "not a regular file")


def _leads_above(link: str, roots: list[str]) -> bool:
    target = os.path.realpath(link)
    return any(target in lineage(os.path.realpath(root)) for root in roots)


def _cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
