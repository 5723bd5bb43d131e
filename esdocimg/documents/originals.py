"""Read a stored page from its file, if that still has the content that was indexed."""

from __future__ import annotations

import os
from contextlib import closing

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError
from esdocimg.ingest.stamps import digest_of, stamp_of
from esdocimg.reading.documents import Document
from esdocimg.reading.formats import explained, open_file
from esdocimg.stores.protocol import Store, StoredPage


class Originals:
    """It decodes in this process, and so belongs in a worker."""

    def __init__(self, store: Store, password: str | None) -> None:
        self._store, self._password = store, password
        self._digests: dict[tuple[str, str], str] = {}

    def stored_digest(self, page: StoredPage) -> str | None:
        records = self._store.files(page.source, page.path)
        return next((each.digest for each in records if each.path == page.path and each.complete), None)

    def read(self, page: StoredPage, pixels: int) -> Rgb | None:
        """None if the file is gone, changed, locked or on another machine."""
        digest = self.stored_digest(page)
        try:
            with explained(), open_file(page.path) as file:
                version = page.path, stamp_of(os.fstat(file.fileno()))
                if version not in self._digests:
                    self._digests[version] = digest_of(file)
                    file.seek(0)
                if self._digests[version] != digest:
                    return None
                with closing(Document(file, page.path, self._password)) as document:
                    return document.read(page.page, pixels)
        except UnreadableError:
            return None
