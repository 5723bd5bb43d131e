"""Read a stored page from its file if that still has the content that was indexed, or else from its preview."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError
from esdocimg.features.preview import page_picture, preview_structure
from esdocimg.reading import OpenFiles, OpenPicture, PicturePage, open_picture
from esdocimg.reading.formats import digest_of, explained, open_file
from esdocimg.stores import keys
from esdocimg.stores.protocol import FileRecord, PageRef, Store, StoredPage
from esdocimg.structure import Structure, Word


@dataclass(frozen=True)
class PreviewPage:
    """A stored page's preview and thumbnail, standing in for its original."""

    stored: StoredPage
    coloured = digital = False

    def read(self, pixels: int, printed: bool = False) -> Rgb:
        return page_picture(self.stored.preview, self.stored.thumbnail, printed=printed)

    @property
    def structure(self) -> Structure:
        return preview_structure(self.stored.preview)

    @property
    def words(self) -> list[Word]:
        return []

    @property
    def lossy(self) -> bool:
        return self.stored.lossy


def record_of(store: Store, page: PageRef) -> FileRecord | None:
    """The file that a page is from, unless it has been replaced since or was not written whole."""
    records = store.files(page.source, page.path) if page.document is None else [store.document(page.document)]
    content = keys.content_of(page.id)
    return next((each for each in records if each and each.complete and keys.content_key(each) == content), None)


class Originals:
    """The files behind a store's pages. The last few stay open until it is closed."""

    def __init__(self, store: Store, password: str | None) -> None:
        self._store, self._password = store, password
        self._opened = OpenFiles[OpenPicture | None]()

    def file(self, page: PageRef) -> OpenPicture | None:
        """The page's file, or None if that is gone, changed, locked or on another machine."""
        return self._opened.get(keys.content_of(page.id), partial(self._open, page))

    def page(self, page: StoredPage, pixels: int) -> PicturePage | PreviewPage:
        """A page of its file if it can be read at this area, or else the preview that it was fetched with."""
        if file := self.file(page):
            with suppress(UnreadableError):
                (original := PicturePage(file, page.page)).read(pixels)
                return original
        return PreviewPage(page)

    def words(self, page: PageRef) -> list[Word]:
        """The drawn words of a page's text layer; none if its file cannot be read."""
        with suppress(UnreadableError):
            return PicturePage(file, page.page).words if (file := self.file(page)) else []
        return []

    def close(self) -> None:
        self._opened.close()

    @contextmanager
    def _open(self, page: PageRef) -> Iterator[OpenPicture | None]:
        with ExitStack() as stack:
            picture, record = None, record_of(self._store, page)
            with suppress(UnreadableError), explained(), open_file(page.path) as file:
                if record and digest_of(file) == record.digest:
                    opened = stack.enter_context(open_picture(page.path, self._password))
                    picture = opened if os.path.samestat(os.fstat(file.fileno()), Path(page.path).stat()) else None
            yield picture
