"""Register a whole page and its copy at the size that their print needs, and compare them."""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol

import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.comparison.comparing import Context, compare
from esdocimg.comparison.records import AGREEING
from esdocimg.comparison.result import Comparison
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.features.sizes import at_area, grey, legible_area, resized
from esdocimg.registration.correspondences import Fit
from esdocimg.registration.pair import register

FULL_PIXELS = 8_700_000
"""Pages are read at no more than this area: A4 at 300 dpi."""
AMPLE_PIXELS, AMPLE_LETTER = 3_000_000, 7.0
"""More pixels only show more grain, unless small letters then have fewer than this in height."""
UNSEEN_GREY = 205


class PageSource(Protocol):
    """A page of a file, or the stored preview that stands in for it."""

    @property
    def coloured(self) -> bool:
        """Whether its colours are true. A preview is only tinted."""

    def read(self, pixels: int, empty_fields: bool = True) -> Rgb: ...


def compare_pages(
    original: PageSource, copy: Rgb, fit: Fit, coloured: bool = True, alone: bool = True
) -> Comparison | None:
    """The comparison of two whole pages, or None if the copy cannot be registered on the original.

    Where the page is not `alone` in the copy, what lies beside it does not count.
    """
    drawn, coloured = original.read(FULL_PIXELS), coloured and original.coloured
    found = _compared(drawn, copy, fit, coloured, alone)
    if found and found.verdict not in AGREEING:
        printed = original.read(FULL_PIXELS, empty_fields=False)
        if not np.array_equal(printed, drawn):
            return min(found, _compared(printed, copy, fit, coloured, alone) or found, key=lambda each: each.severity)
    return found


def _compared(original: Rgb, copy: Rgb, fit: Fit, coloured: bool, alone: bool) -> Comparison | None:
    page, picture = grey(original), grey(copy)
    needed = min(legible_area(page, AMPLE_LETTER), picture.size)
    pair = register(at_area(page, max(AMPLE_PIXELS, needed), most=1), picture, fit)
    if pair is None:
        return None
    original, warped = resized(original, *pair.page.shape[::-1]), pair.warped(copy)
    zoom = min(max(PAGE_PIXELS, needed) / pair.page.size, 1) ** 0.5
    found = compare(pair, Context((original, warped) if coloured else None, zoom, True, picture if alone else None))
    return replace(found, colours=(original, np.where(pair.visible[..., None], warped, UNSEEN_GREY)))
