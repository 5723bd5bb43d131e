"""Compare a page with its partner in a stack, which may show other pages beside it."""

from __future__ import annotations

from typing import NamedTuple

from esdocimg.arrays import Array, Rgb
from esdocimg.comparison.extent import AREA, unseen_print
from esdocimg.diffing.pages import Bare, Comparison, compare_pages
from esdocimg.diffing.pairing import Partner
from esdocimg.features.keypoints import unpack
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import homography
from esdocimg.registration.outlines import ALONE, covered, outline_of, picture_share
from esdocimg.registration.placing import grey, located
from esdocimg.registration.rectification import rectified_fit


class Checked(NamedTuple):
    found: Comparison | None
    """None if they are not the same page."""
    outline: Array | None = None
    more: bool = False
    """Whether the sheet also holds print that is on none of the pages that were found on it."""


def check(original: Rgb, bare: Bare, spots: bytes, copy: Rgb, partner: Partner, coloured: bool = True) -> Checked:
    if not spots:
        return Checked(None)
    keypoints, picture = unpack(spots), grey(copy)
    fit = partner.sighting and rectified_fit(picture, keypoints, partner.sighting.anchors)
    if not (fit := fit or located(keypoints, picture)):
        return Checked(None)
    outline = outline_of(homography(*fit.anchors()[::-1]))
    alone = not partner.beside and picture_share(outline) > ALONE
    found = compare_pages(original, bare, copy, fit, coloured, alone)
    if alone:
        return Checked(found, outline)
    small = at_area(picture, AREA, most=1)
    return Checked(
        found, outline, bool(found and unseen_print(small, covered((outline, *partner.beside), small.shape)))
    )
