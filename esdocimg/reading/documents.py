"""Open a file of any format in this process."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO, Protocol

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.formats import explained, format_of, open_file
from esdocimg.reading.limits import check_bytes, check_pages


class Decoder(Protocol):
    pages: int
    locked: bool

    def render(self, index: int, pixels: int) -> Rgb: ...

    def close(self) -> None: ...


class Document:
    """The pages of an open file, which stays the caller's to close."""

    def __init__(self, file: BinaryIO, path: str = "", password: str | None = None) -> None:
        with explained():
            self._kind = format_of(file, path)
            check_bytes(file.seek(0, io.SEEK_END))
            file.seek(0)
        with explained(self._kind):
            self._decoder = _decoder(file, self._kind, password)
        self.pages = self._decoder.pages
        self.locked = self._decoder.locked
        """Whether it took the password to open it."""
        try:
            check_pages(self.pages)
        except UnreadableError:
            self.close()
            raise

    def read(self, number: int, pixels: int) -> Rgb:
        if not 1 <= number <= self.pages:
            raise UnreadableError(f"there is no page {number}: the last is {self.pages}")
        with explained(self._kind if self.pages == 1 else f"{self._kind} at page {number}"):
            return self._decoder.render(number - 1, pixels)

    def close(self) -> None:
        self._decoder.close()


def open_content(content: str | bytes) -> BinaryIO:
    with explained():
        return open_file(content) if isinstance(content, str) else io.BytesIO(content)


@contextmanager
def open_document(content: str | bytes, password: str | None = None) -> Iterator[Document]:
    """Open a path, or a file's bytes."""
    path = content if isinstance(content, str) else ""
    with open_content(content) as file, closing(Document(file, path, password)) as document:
        yield document


def _decoder(file: BinaryIO, kind: str, password: str | None) -> Decoder:
    if kind == "PDF":
        from esdocimg.reading.pdf import PdfDecoder

        return PdfDecoder(file, password)
    from esdocimg.reading.raster import RasterDecoder

    return RasterDecoder(file, kind)
