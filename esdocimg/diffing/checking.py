"""Compare a page with its partner in a stack, which may show other pages beside it."""

from __future__ import annotations

from typing import NamedTuple

from esdocimg.arrays import Array, Rgb
from esdocimg.comparison.extent import AREA, unseen_print
from esdocimg.comparison.pages import PageSource, compare_pages
from esdocimg.comparison.result import Comparison
from esdocimg.diffing.pairing import Partner
from esdocimg.features.keypoints import unpack
from esdocimg.features.sizes import at_area, grey
from esdocimg.registration.correspondences import homography
from esdocimg.registration.outlines import ALONE, covered, outline_of, picture_share
from esdocimg.registration.placing import located
from esdocimg.registration.rectification import rectified_fit


class Checked(NamedTuple):
    comparison: Comparison
    outline: Array
    more: bool
    """Whether the sheet also holds print that is on none of the pages that were found on it."""


def check(original: PageSource, spots: bytes, copy: Rgb, partner: Partner) -> Checked | None:
    """The comparison of a page with the sheet that it was paired with, or None if that shows another page."""
    if not (spots and len(keypoints := unpack(spots))):
        return None
    picture = grey(copy)
    fit = partner.candidate and rectified_fit(picture, keypoints, partner.candidate.anchors)
    if not (fit := fit or located(keypoints, picture)):
        return None
    outline = outline_of(homography(*fit.anchors()[::-1]))
    alone = not partner.beside and picture_share(outline) > ALONE
    found = compare_pages(original, copy, fit, alone=alone)
    if found is None or found.verdict == "different":
        return None
    small = at_area(picture, AREA, most=1)
    return Checked(
        found, outline, not alone and bool(unseen_print(small, covered((outline, *partner.beside), small.shape)))
    )
