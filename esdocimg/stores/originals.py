"""Read a stored page from its file, if that still has the content that was indexed."""

from __future__ import annotations

from contextlib import ExitStack, closing, suppress

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError
from esdocimg.ingest.stamps import digest_of
from esdocimg.reading.documents import Document
from esdocimg.reading.formats import explained, open_file
from esdocimg.stores import keys
from esdocimg.stores.protocol import FileRecord, Store, StoredPage

KEPT_OPEN = 4
"""The next pages are mostly from the same files, and opening one may take a run of LibreOffice."""


def record_of(store: Store, page: StoredPage) -> FileRecord | None:
    """The file that a page is from, unless it has been replaced since or was not written whole."""
    records = store.files(page.source, page.path) if page.document is None else [store.document(page.document)]
    content = keys.content_of(page.id)
    return next((each for each in records if each and each.complete and keys.content_key(each) == content), None)


class Originals:
    """It decodes in this process, and so belongs in a worker."""

    def __init__(self, store: Store, password: str | None) -> None:
        self._store, self._password = store, password
        self._opened: dict[str, tuple[ExitStack, Document | None]] = {}

    def read(self, page: StoredPage, pixels: int, empty_fields: bool = True) -> Rgb | None:
        """None if the file is gone, changed, locked or on another machine."""
        with suppress(UnreadableError):
            if document := self._document(page):
                return document.read(page.page, pixels, empty_fields)
        return None

    def text(self, page: StoredPage, number: int) -> str:
        """The text layer of any page of this page's file, or nothing."""
        with suppress(UnreadableError):
            if document := self._document(page):
                return document.text(number)
        return ""

    def _document(self, page: StoredPage) -> Document | None:
        content = keys.content_of(page.id)
        self._opened[content] = self._opened.pop(content) if content in self._opened else self._open(page)
        if len(self._opened) > KEPT_OPEN:
            self._opened.pop(next(iter(self._opened)))[0].close()
        return self._opened[content][1]

    def _open(self, page: StoredPage) -> tuple[ExitStack, Document | None]:
        stack, record = ExitStack(), record_of(self._store, page)
        with suppress(UnreadableError), explained():
            file = stack.enter_context(open_file(page.path))
            if record and digest_of(file) == record.digest:
                return stack, stack.enter_context(closing(Document(file, page.path, self._password)))
        return stack, None
