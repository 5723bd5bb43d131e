"""Open files and folders, however long their paths."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

LONG_PATH = 1000  # bytes; macOS takes 1,024 in one call, and Linux 4,096


@contextmanager
def reach(path: str) -> Iterator[tuple[str, int | None]]:
    """A name short enough for the system, and the `dir_fd` that it is relative to."""
    if len(os.fsencode(path)) < LONG_PATH or os.open not in os.supports_dir_fd:
        yield path, None
        return
    *folders, name = path.split("/")
    with ExitStack() as opened:
        parent = None
        for folder in folders:
            parent = os.open(folder or "/", os.O_DIRECTORY | getattr(os, "O_PATH", os.O_RDONLY), dir_fd=parent)
            opened.close()
            opened.callback(os.close, parent)
        yield name, parent


def stat_path(path: str) -> os.stat_result:
    with reach(path) as (name, parent):
        return os.stat(name, dir_fd=parent)


@contextmanager
def scan_folder(path: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """As os.scandir, but only the entries' `name` is meaningful, not their `path`."""
    with reach(path) as (name, parent), ExitStack() as opened:
        if parent is None:
            yield opened.enter_context(os.scandir(name))
        else:
            folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY, dir_fd=parent)
            opened.callback(os.close, folder)
            yield opened.enter_context(os.scandir(folder))
