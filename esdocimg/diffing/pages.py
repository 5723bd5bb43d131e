"""The verdict on a whole page and its copy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.comparison.extent import shows_more, unseen_print
from esdocimg.comparison.records import AKIN, Difference
from esdocimg.comparison.verify import verify
from esdocimg.diffing.records import DiffVerdict
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.features.sizes import at_area, legible_area, resized
from esdocimg.registration.correspondences import Fit
from esdocimg.registration.pair import register
from esdocimg.registration.placing import grey

FULL_PIXELS = 8_700_000
"""Pages are read at no more than this area: A4 at 300 dpi."""
AMPLE_PIXELS, AMPLE_LETTER = 3_000_000, 7.0
"""More pixels only show more grain, unless small letters then have fewer than this in height."""
MOST_RESIDUAL = 0.3
"""A copy is of another page if neither its glyphs agree nor, as they would through blur, its words."""
NEAR = 0.015

BLURRED = "the copy is too blurred, coarse or creased to show a changed digit"
PARTIAL = "the copy does not show all of the page"
LARGER = "the copy has print beyond the edges of the original"

Bare = Callable[[], Rgb | None]
"""Draws the original without its empty form fields, as the copy may have been printed."""


@dataclass(frozen=True)
class Comparison:
    verdict: DiffVerdict
    differences: tuple[Difference, ...]
    reason: str | None
    original: Rgb
    copy: Rgb
    """Both in the original's frame. What the copy does not show is grey."""


def compare_pages(
    original: Rgb, bare: Bare, copy: Rgb, fit: Fit, coloured: bool = True, alone: bool = True
) -> Comparison | None:
    """None if they are not the same page. A stored preview has no colours to go by, and is not `coloured`.

    Where the page is not `alone` in the copy, what lies beside it does not count.
    """
    found = _compared(original, copy, fit, coloured, alone)
    if found and found.verdict in ("changed", "unsure"):
        other = bare()
        if other is not None and not np.array_equal(other, original):
            return min(found, _compared(other, copy, fit, coloured, alone) or found, key=_distance)
    return found


def _distance(found: Comparison) -> tuple[int, int]:
    return ("same", "marked", "unsure", "changed").index(found.verdict), len(found.differences)


def _compared(original: Rgb, copy: Rgb, fit: Fit, coloured: bool, alone: bool) -> Comparison | None:
    page = grey(original)
    needed = min(legible_area(page, AMPLE_LETTER), copy[..., 0].size)
    page = at_area(page, max(AMPLE_PIXELS, needed), most=1)
    pair = register(page, grey(copy), fit)
    if pair is None:
        return None
    original, laid = resized(original, *pair.page.shape[::-1]), pair.laid(copy)
    zoom = min(max(PAGE_PIXELS, needed) / pair.page.size, 1) ** 0.5
    evidence = verify(pair, (original, laid) if coloured else None, zoom).evidence
    if evidence.agreement < AKIN and evidence.residual > MOST_RESIDUAL:
        return None
    unseen = tuple(Difference("unclear", box) for box in unseen_print(pair.page, pair.visible))
    reason = None
    if unseen:
        reason = PARTIAL
    elif alone and shows_more(grey(copy), pair):
        reason = LARGER
    elif any(each.kind == "unclear" and not _under_ink(each, evidence.differences) for each in evidence.differences):
        reason = BLURRED
    verdict: DiffVerdict = "unsure" if reason else "marked" if evidence.shows("added") else "same"
    if evidence.shows("changed"):
        verdict, reason = "changed", None
    return Comparison(
        verdict, evidence.differences + unseen, reason, original, np.where(pair.visible[..., None], laid, 205)
    )


def _under_ink(place: Difference, differences: tuple[Difference, ...]) -> bool:
    """Print that a signature crosses is not checked, but that is the signature's doing and not the scan's."""
    (left, top, right, bottom), marks = place.box, (each.box for each in differences if each.kind == "added")
    return any(a - NEAR < left and b - NEAR < top and right < c + NEAR and bottom < d + NEAR for a, b, c, d in marks)
