"""Render PDF pages with PDFium, which is not thread-safe."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable
from contextlib import closing, nullcontext
from typing import BinaryIO, TypeVar

import pypdfium2 as pdfium

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.annotations import add_appearances
from esdocimg.reading.fields import as_printed
from esdocimg.reading.formats import LockedError
from esdocimg.reading.limits import MAX_SIDE
from esdocimg.reading.omissions import check_fonts, check_images

Answer = TypeVar("Answer")

TAIL_BYTES = 1 << 16
PAGES_PER_OPENING = 200  # PDFium keeps every object that it has parsed until the document is closed.

DYNAMIC_FORM = "a dynamic XFA form, which only Adobe's viewers can draw; print it to a PDF there"

# PDFium tells of a portfolio only by calling back, as it loads one, that it does not support it.
_unsupported: set[int] = set()
_listener = pdfium.PdfUnspHandler()
_listener.handlers["esdocimg"] = _unsupported.add
_listener.setup(add_default=False)


class PdfDecoder:
    def __init__(self, file: BinaryIO, password: str | None) -> None:
        if _is_cut_short(file):
            raise UnreadableError("truncated PDF: its end is missing")
        self._file = file
        self._password: str | None = None
        self.locked = False
        if not self._open():
            if not password:
                raise LockedError("the PDF is locked and needs a password")
            self._password, self.locked = password, True
            if not self._open():
                raise LockedError("the PDF is locked and the password is wrong")
        self.pages = len(self._pdf)
        count = self._pdf.count_attachments() if pdfium.raw.FPDF_UNSP_DOC_PORTABLECOLLECTION in _unsupported else 0
        self.members = [self._pdf.get_attachment(index).get_name() for index in range(count)]
        """The names of a portfolio's files. An ordinary PDF has none: viewers do not draw its attachments."""

    def member(self, index: int) -> bytes:
        return bytes(self._pdf.get_attachment(index).get_data())

    def inspect(self, index: int, question: Callable[[pdfium.PdfPage], Answer]) -> Answer:
        with closing(self._pdf[index]) as page:
            return question(page)

    def render(self, index: int, pixels: int, printed: bool) -> Rgb:
        """The page, cropped and rotated, with annotations and fields as a viewer shows them or as `printed`."""
        if self._rendered == PAGES_PER_OPENING:
            self.close()
            self._open()
        self._rendered += 1
        page = self._pdf[index]
        try:
            width, height = page.get_size()
            scale = min(math.sqrt(pixels / (width * height)), MAX_SIDE / max(width, height))
            flags = pdfium.raw.FPDF_PRINTING if printed else 0
            check_fonts(page)
            add_appearances(page)
            # The bitmap's buffer belongs to Python, so the array outlives the page without a copy.
            with as_printed(page) if printed else nullcontext():
                drawn = page.render(scale=scale, rev_byteorder=True, extra_flags=flags).to_numpy()
            check_images(page, drawn)
            return drawn
        finally:
            page.close()

    def close(self) -> None:
        self._pdf.close()

    def _open(self) -> bool:
        """False if the password does not open it."""
        _unsupported.clear()
        try:
            self._pdf = pdfium.PdfDocument(self._file, password=self._password)
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                return False
            if error.err_code == pdfium.raw.FPDF_ERR_SECURITY:
                raise UnreadableError("the PDF is locked by a certificate or a rights management scheme") from error
            raise UnreadableError("damaged PDF: no pages can be found in it") from error
        if self._pdf.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
            self.close()
            raise UnreadableError(DYNAMIC_FORM)
        # Fields are drawn only in a form environment. `init_forms` makes none for a merged file that lost its AcroForm.
        settings = pdfium.raw.FPDF_FORMFILLINFO(version=2)
        self._pdf.formenv = pdfium.PdfFormEnv(pdfium.raw.FPDFDOC_InitFormFillEnvironment(self._pdf, settings), settings)
        pdfium.raw.FPDF_RemoveFormFieldHighlight(self._pdf.formenv)
        self._rendered = 0
        return True


def _is_cut_short(file: BinaryIO) -> bool:
    """Whether objects follow the last trailer. PDFium would repair such a file and show lost pages as blank."""
    end = file.seek(0, os.SEEK_END)
    while end:  # Step back over padding.
        start = file.seek(max(0, end - TAIL_BYTES))
        tail = file.read(end - start)
        trailer = max(tail.rfind(b"startxref"), tail.rfind(b"%%EOF"))
        if re.search(rb"\d\s+obj\b|endobj", tail[trailer + 1 :]):
            return True
        if trailer >= 0:
            return False
        end = start and start + len(b"startxref")
    return True
