"""The work that is done in child processes."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

from esdocimg.errors import UnreadableError
from esdocimg.features.record import PAGE_PIXELS, Description
from esdocimg.ingest.stamps import size_in, stamp_of
from esdocimg.reading import questions
from esdocimg.reading.documents import Document, open_content
from esdocimg.reading.formats import DIGEST, explained
from esdocimg.reading.limits import check_bytes

HASH_BYTES = 1 << 20


@dataclass(frozen=True)
class FileSummary:
    stamp: str = ""
    digest: str = ""
    pages: int = 0
    """0 if it was not opened."""
    locked: bool = False
    converted: bool = False
    error: UnreadableError | None = None
    """Why it does not open. That is no obstacle if the store has the same content under another name."""


class _LastFile:
    """Stays open, since a worker's next pages are usually from the same file."""

    def __init__(self) -> None:
        self._key: tuple[str, str] | None = None
        self._opened = ExitStack()

    def document(self, path: str, stamp: str, password: str | None) -> Document:
        if self._key != (path, stamp):
            self._key = None
            self._opened.close()
            self.file = self._opened.enter_context(open_content(path))
            _require_stamp(self.file, stamp)
            self._document = self._opened.enter_context(closing(Document(self.file, path, password)))
            self._key = path, stamp
        return self._document


_last = _LastFile()


def examine(path: str, password: str | None, known: str | None) -> Iterator[FileSummary | None]:
    """Hash a file, and open it unless its digest is the `known` one. Each None is a sign of life."""
    with open_content(path) as file, explained():
        stamp = stamp_of(os.fstat(file.fileno()))
        check_bytes(int(size_in(stamp)))
        digest = hashlib.new(DIGEST)
        while block := file.read(HASH_BYTES):
            digest.update(block)
            if len(block) == HASH_BYTES:
                yield None
        _require_stamp(file, stamp)
        examined = FileSummary(stamp, digest.hexdigest())
        if examined.digest != known:
            try:
                document = _last.document(path, stamp, password)
                examined = replace(examined, pages=document.pages, locked=document.locked, converted=document.converted)
            except UnreadableError as error:
                examined = replace(examined, error=error)
    yield examined


def describe_pages(path: str, stamp: str, password: str | None, numbers: range) -> Iterator[tuple[int, Description]]:
    from esdocimg.features.legibility import read_legibly
    from esdocimg.features.page import describe

    document = _last.document(path, stamp, password)
    for number in numbers:
        try:
            page, times = read_legibly(partial(document.read, number))
            structure = document.inspect(number, questions.structure)
            printed = (
                document.read(number, round(times * PAGE_PIXELS), True) if structure and structure.annotated else None
            )
        finally:
            _require_stamp(_last.file, stamp)
        yield number, describe(page, times, structure, printed)


def _require_stamp(file: BinaryIO, stamp: str) -> None:
    with explained():
        if stamp_of(os.fstat(file.fileno())) != stamp:
            raise UnreadableError("the file changed while it was being read")
