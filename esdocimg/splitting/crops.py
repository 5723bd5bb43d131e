"""Notice the pages that are crops of one sheet. Tools that cut a spread leave all of it in both pages, half unseen."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from contextlib import closing, suppress
from functools import cached_property

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from esdocimg.arrays import Array
from esdocimg.workers.child import sign_of_life

BLEED = 9
"""The points by which print may run over a page's edge, as printers ask: 3 mm."""


class Crops:
    """Compares the pages of one open PDF, each at most once."""

    def __init__(self, pdf: pdfium.PdfDocument) -> None:
        self._pdf = pdf

    def siblings(self, index: int) -> set[int]:
        """The pages that hold the same sheet as this one, and show another part of it."""
        with suppress(pdfium.PdfiumError), closing(self._pdf[index]) as page:
            (low, high), corners = np.reshape(page.get_bbox(), (2, 2)), _corners(page)
            if (corners < low - BLEED).any() or (corners > high + BLEED).any():
                sheet, own = _sheet_and_view(page)
                return {other for view, others in self._by_sheet[sheet].items() if view != own for other in others}
        return set()

    @cached_property
    def _by_sheet(self) -> dict[bytes, dict[bytes, list[int]]]:
        found: dict[bytes, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index in range(len(self._pdf)):
            with suppress(pdfium.PdfiumError), closing(self._pdf[index]) as page:
                sheet, view = _sheet_and_view(page)
                found[sheet][view].append(index)
            sign_of_life()
        return found


def _corners(page: pdfium.PdfPage) -> Array:
    """The lower left and the upper right corner of each thing that a page draws, seen or not."""
    return np.reshape([each.get_bounds() for each in page.get_objects(max_depth=1)], (-1, 2))


def _sheet_and_view(page: pdfium.PdfPage) -> tuple[bytes, bytes]:
    """A digest of a page's text, images and layout, at any place and scale; and where its box lies on them."""
    if not len(corners := _corners(page)):
        return b"", b""
    points = np.concatenate([np.reshape(page.get_bbox(), (2, 2)), corners])
    percents = np.rint(100 * (points - corners.min(axis=0)) / (np.ptp(corners, axis=0) + 1e-6)).astype(int)
    digest = hashlib.blake2b(percents[2:].tobytes())
    with closing(page.get_textpage()) as text:
        digest.update("".join(sorted("".join(text.get_text_range().split()))).encode(errors="replace"))
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        digest.update(image.get_data())
    return digest.digest(), percents[:2].tobytes()
