"""Register a whole page and its copy at the size that their print needs, and compare them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.comparison.comparing import Context, compare
from esdocimg.comparison.exact import differing_cells
from esdocimg.comparison.printing import printed_places
from esdocimg.comparison.result import Comparison
from esdocimg.comparison.wording import in_frame, worded
from esdocimg.features.sizes import at_area, grey, legible_area, resized
from esdocimg.registration.correspondences import Fit
from esdocimg.registration.outlines import ALONE, outline_of, picture_share
from esdocimg.registration.pair import Pair, coinciding, register
from esdocimg.structure import A4_MILLIMETRES, Box, Structure, Word

FULL_PIXELS = 8_700_000
"""Scans, and what they are compared with, are read at no more than this area: A4 at 300 dpi."""
AMPLE_PIXELS, AMPLE_LETTER = 2_200_000, 7.0
"""More pixels only show more grain, unless small letters then have fewer than this in height."""
EXACT_PIXELS, MOST_EXACT_PIXELS = 3_000_000, 36_000_000
"""Two digital pages are drawn at this area on A4, and with as many pixels to the inch up to about A0."""
UNSEEN_GREY = 205


class PageSource(Protocol):
    """A page of a file, or the stored preview that stands in for it."""

    @property
    def coloured(self) -> bool:
        """Whether its colours are true. A preview is only tinted."""

    @property
    def lossy(self) -> bool:
        """Whether it may have lost faint print."""

    @property
    def digital(self) -> bool:
        """Whether a program drew it, so that it has no noise."""

    @property
    def structure(self) -> Structure: ...

    @property
    def words(self) -> list[Word]:
        """Those of its text layer that are drawn."""

    def read(self, pixels: int, printed: bool = False) -> Rgb: ...


def comparing_area(original: PageSource, copy: PageSource) -> int:
    """The area at which two pages are read to be compared."""
    if not (original.digital and copy.digital):
        return FULL_PIXELS
    return round(min(EXACT_PIXELS * max(original.structure.millimetres / A4_MILLIMETRES, 1) ** 2, MOST_EXACT_PIXELS))


def compare_pages(
    original: PageSource,
    copy: PageSource,
    place: Callable[[], Fit | None],
    beside: bool | None = False,
    ignored: Sequence[Box] = (),
) -> Comparison | None:
    """The comparison of two whole pages, or None if the copy cannot be registered on the original.

    `place` gives where the original lies in the copy, and is not asked if they coincide. Print beyond the original's
    edges does not count if other pages lie `beside` it; None says so of any copy that has room for them.
    """
    area, digital = comparing_area(original, copy), original.digital and copy.digital
    ours, theirs = original.read(area), copy.read(area)
    page, picture = grey(ours), grey(theirs)
    if coincide := differing_cells(page, picture) is not None:
        pair: Pair | None = coinciding(page, picture)
    else:
        needed = area if digital else max(AMPLE_PIXELS, min(legible_area(page, AMPLE_LETTER), picture.size))
        pair = register(at_area(page, needed, most=1), picture, fit) if (fit := place()) else None
    if pair is None:
        return None
    size, small = pair.page.shape[::-1], picture_share(outline_of(pair.to_page)) <= ALONE
    colours = (ours, theirs) if coincide else (resized(ours, *size), pair.warped(theirs))
    context = Context(
        original.structure,
        colours if original.coloured and copy.coloured else None,
        exact=digital or coincide,
        dusty=not digital,
        words=lambda: in_frame(copy.words, pair.to_page),
        lossy=original.lossy or copy.lossy,
        ignored=ignored,
        whole=True,
        sheet=None if coincide or (small if beside is None else beside) else picture,
    )
    found = compare(pair, context)
    if found.verdict != "same" and not np.array_equal(paper := original.read(area, printed=True), ours):
        paper = resized(paper, *size)
        places = printed_places(pair.page, grey(paper), pair.picture)
        colours = np.where(places[..., None], paper, colours[0]), colours[1]
        again = compare(replace(pair, page=grey(colours[0])), replace(context, colours=context.colours and colours))
        found = min(found, again, key=lambda each: each.severity)
    return replace(found, colours=(colours[0], np.where(pair.visible[..., None], colours[1], UNSEEN_GREY)))


def in_words(found: Comparison, original: PageSource, copy: PageSource) -> Comparison:
    """The comparison of two whole pages, with the `was` and `now` of its differences."""
    if not found.differences:
        return found
    return replace(found, differences=worded(found, original.words, in_frame(copy.words, found.pair.to_page)))
