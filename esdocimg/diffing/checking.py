"""Compare a page with its partner in a stack, which may show other pages beside it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from esdocimg.arrays import Array
from esdocimg.comparison.extent import AREA, unseen_print
from esdocimg.comparison.pages import PageSource, compare_pages, comparing_area, in_words
from esdocimg.comparison.result import Comparison
from esdocimg.diffing.pairing import Partner
from esdocimg.features.keypoints import unpack
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.features.sizes import at_area, grey
from esdocimg.features.spots import page_keypoints
from esdocimg.registration.correspondences import Fit
from esdocimg.registration.outlines import ALONE, covered, outline_of, picture_share
from esdocimg.registration.placing import located
from esdocimg.registration.rectification import rectified_fit
from esdocimg.structure import Box


class Checked(NamedTuple):
    comparison: Comparison
    outline: Array
    more: bool
    """Whether the sheet also holds print that is on none of the pages that were found on it."""


def check(
    original: PageSource, spots: bytes | None, copy: PageSource, partner: Partner, ignored: Sequence[Box] = ()
) -> Checked | None:
    """The comparison of a page with the sheet that it was paired with, or None if that shows another page.

    Without `spots`, the page's keypoints are found if they are needed.
    """
    picture = grey(copy.read(comparing_area(original, copy)))

    def place() -> Fit | None:
        packed = page_keypoints(grey(original.read(PAGE_PIXELS))) if spots is None else spots
        if not (packed and len(keypoints := unpack(packed))):
            return None
        fit = partner.candidate and rectified_fit(picture, keypoints, partner.candidate.anchors)
        return fit or located(keypoints, picture)

    found = compare_pages(original, copy, place, bool(partner.beside) or None, ignored)
    if found is None or found.verdict == "different":
        return None
    outline, small = outline_of(found.pair.to_page), at_area(picture, AREA, most=1)
    shared = bool(partner.beside) or picture_share(outline) <= ALONE
    more = shared and bool(unseen_print(small, covered((outline, *partner.beside), small.shape)))
    return Checked(in_words(found, original, copy), outline, more)
