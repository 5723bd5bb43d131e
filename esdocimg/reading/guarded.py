"""Open a file for a caller who must outlive it: in a child process, unless this is a worker or it is harmless."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from typing import Any

from esdocimg.arrays import Rgb
from esdocimg.reading import limits
from esdocimg.reading.documents import Document, for_query, open_content, open_document
from esdocimg.reading.formats import explained, format_of, open_raster
from esdocimg.workers import in_worker
from esdocimg.workers.child import Child

HARMLESS_BYTES = 32 << 20
HARMLESS_PIXELS = 64_000_000
HARMLESS_SCANS = 64  # Each scan of a progressive JPEG is a pass over all its pixels; real files have about ten.
IDLE_CHILDREN = 4

_idle: list[Child] = []


class RemoteDocument:
    def __init__(self, child: Child, content: str | bytes, password: str | None) -> None:
        self._child = child
        self.pages: int = child.call(_open, content, password)

    def read(self, number: int, pixels: int, printed: bool = False) -> Rgb:
        return self._child.call(_read, number, pixels, printed)

    def inspect(self, number: int, question: Callable[[Any], Any]) -> Any:
        return self._child.call(_inspect, number, question)[0]


@contextmanager
def open_guarded(content: str | bytes, password: str | None) -> Iterator[Document | RemoteDocument]:
    if in_worker() or _is_harmless(content):
        with open_document(content, password, for_query(content)) as document:
            yield document
        return
    if isinstance(content, str):
        content = os.path.join(os.getcwd(), content)  # noqa: PTH109, PTH118 (the child may have started elsewhere)
    child = _borrow()
    try:
        yield RemoteDocument(child, content, password)
    finally:
        # As Python ends, no thread is left to read the child's answer.
        if child.alive and len(_idle) < IDLE_CHILDREN and not sys.is_finalizing():
            child.call(_close)
            _idle.append(child)
        else:
            child.kill()


def _is_harmless(content: str | bytes) -> bool:
    """Whether it is an everyday JPEG or PNG, whose time and memory its header bounds."""
    with open_content(content) as file, explained():
        kind = format_of(file, content if isinstance(content, str) else "")
        if kind not in ("JPEG", "PNG") or file.seek(0, os.SEEK_END) > HARMLESS_BYTES:
            return False
        with explained(kind):
            image = open_raster(file, kind)
        limits.check_pixels(*image.size)
        if image.info.get("progressive") and file.read().count(b"\xff\xda") > HARMLESS_SCANS:
            return False
        return image.width * image.height <= HARMLESS_PIXELS


def _borrow() -> Child:
    while True:
        try:
            child = _idle.pop()
        except IndexError:
            return Child(SimpleQueue())
        if child.alive:
            return child
        child.kill()


@atexit.register
def _dismiss() -> None:
    while _idle:
        _idle.pop().kill()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


# The rest runs in the child.

_opened = ExitStack()
_document: list[Document] = []


def _open(content: str | bytes, password: str | None) -> Iterator[int]:
    _document.append(_opened.enter_context(open_document(content, password, for_query(content))))
    yield _document[0].pages


def _read(number: int, pixels: int, printed: bool) -> Iterator[Rgb]:
    yield _document[0].read(number, pixels, printed)


def _inspect(number: int, question: Callable[[Any], Any]) -> Iterator[tuple[Any]]:
    yield (_document[0].inspect(number, question),)  # A bare None would be a sign of life.


def _close() -> Iterator[None]:
    _document.clear()
    _opened.close()
    yield None
