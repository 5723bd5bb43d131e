"""Open a file of any format in this process."""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, Protocol

from esdocimg.arrays import Grey, Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.formats import OFFICE_KINDS, LockedError, explained, format_of, open_file
from esdocimg.reading.limits import MAX_NESTING, QUERY_BYTES, check_bytes, check_pages


class Decoder(Protocol):
    pages: int
    locked: bool

    def render(self, index: int, pixels: int, printed: bool) -> Rgb: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Allowance:
    """What reading one file may draw on."""

    office: bool = True
    """Whether LibreOffice may be given it."""
    memory: float = math.inf
    """Bytes to decode a raster."""
    nesting: int = MAX_NESTING


INDEXING = Allowance()


def for_query(content: str | bytes) -> Allowance:
    """Bytes may be a stranger's upload, so only a file on disk is converted."""
    return Allowance(office=isinstance(content, str), memory=QUERY_BYTES)


class Document:
    """The pages of an open file, which stays the caller's to close."""

    def __init__(
        self, file: BinaryIO, path: str = "", password: str | None = None, allowance: Allowance = INDEXING
    ) -> None:
        with explained():
            self._kind = format_of(file, path)
            check_bytes(file.seek(0, io.SEEK_END))
            file.seek(0)
        with explained(self._kind):
            self._decoder = _decoder(file, self._kind, password, allowance)
        self.pages = self._decoder.pages
        self.converted = self._kind in OFFICE_KINDS
        """Whether opening it took a run of LibreOffice."""
        self.locked = self._decoder.locked
        """Whether it took the password to open it."""
        try:
            check_pages(self.pages)
        except UnreadableError:
            self.close()
            raise

    def read(self, number: int, pixels: int, printed: bool = False) -> Rgb:
        with explained(self._kind if self.pages == 1 else f"{self._kind} at page {number}"):
            return self._decoder.render(number - 1, pixels, printed)

    def read_grey(self, number: int, pixels: int) -> Grey | None:
        """A raster's page in grey, which may be quicker than in colour. None for a PDF."""
        with explained(self._kind):
            return self._decoder.render_grey(number - 1, pixels) if hasattr(self._decoder, "render_grey") else None

    def inspect(self, number: int, question: Callable[[Any], Any]) -> Any:
        """What a function says of a PDF's page, given as PDFium's. None for a raster."""
        with explained(self._kind):
            return self._decoder.inspect(number - 1, question) if hasattr(self._decoder, "inspect") else None

    def close(self) -> None:
        self._decoder.close()


def open_content(content: str | bytes) -> BinaryIO:
    with explained():
        return open_file(content) if isinstance(content, str) else io.BytesIO(content)


@contextmanager
def open_document(
    content: str | bytes, password: str | None = None, allowance: Allowance = INDEXING
) -> Iterator[Document]:
    """Open a path, or a file's bytes."""
    path = content if isinstance(content, str) else ""
    with open_content(content) as file, closing(Document(file, path, password, allowance)) as document:
        yield document


def _decoder(file: BinaryIO, kind: str, password: str | None, allowance: Allowance) -> Decoder:
    if kind in OFFICE_KINDS:
        from esdocimg.reading.office import is_encrypted, to_pdf

        if not allowance.office:
            raise UnreadableError(f"a {kind}, which is not converted here; save it as a PDF")
        try:  # First, since LibreOffice knows the fixed passwords of files that are only guarded against edits.
            file, kind = to_pdf(file, OFFICE_KINDS[kind]), "PDF"
        except UnreadableError:
            if is_encrypted(file):
                raise LockedError(f"the {kind} is locked; save a copy without its password, or as a PDF") from None
            raise
    if kind != "PDF":
        from esdocimg.reading.raster import RasterDecoder

        return RasterDecoder(file, kind, allowance.memory)
    from esdocimg.reading.pdf import PdfDecoder
    from esdocimg.reading.portfolio import PortfolioDecoder

    pdf = PdfDecoder(file, password)
    if not pdf.members:
        return pdf
    if not allowance.nesting:
        raise UnreadableError(f"over the limit of {MAX_NESTING} portfolios within each other")
    inner = replace(allowance, nesting=allowance.nesting - 1)
    return PortfolioDecoder(pdf, lambda member: Document(member, "", password, inner))
