"""What a picture shows beside the pages that were found in it: the other half of a spread, or the rest of a handout."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import to_fractions
from esdocimg.registration.outlines import ALONE, covered, outline_of, picture_share
from esdocimg.search.cascade import FINE_AREA, FINE_KEYPOINTS, FIRST_AREA, FIRST_KEYPOINTS, MORE_WORDS, View
from esdocimg.search.shortlist import Shortlist
from esdocimg.search.verification import Verifier

MOST_ROUNDS = 16
LEAST_PRINT = 0.25
"""The rest is searched if it has this share of the print of the least page that was found."""


def search_beside(picture: Grey, first: View, shortlist: Shortlist, verifier: Verifier) -> bool:
    """Search on, with the known pages blanked out, for as long as that finds more. Gives whether it did."""
    start = known = verifier.registered()
    for _ in range(MOST_ROUNDS):
        view = _remainder(picture, first, [outline_of(each.comparison.pair.to_page) for each in known])
        if view is None:
            break
        for choices in ((0,), (1, 2, 3)):
            shortlist.ask([view.question(MORE_WORDS, choice) for choice in choices], afresh=True)
            verifier.run([each for each in shortlist.placements() if not any(page.holds(each) for page in known)])
            if len(found := verifier.registered()) > len(known):
                break
        else:
            break
        known = found
    return len(known) > len(start)


def _remainder(picture: Grey, first: View, outlines: list[Array]) -> View | None:
    """The rest of the picture, at the size at which a page like those found is best read."""
    shares = [picture_share(outline) for outline in outlines]
    if not (shares and 0 < max(shares) <= ALONE):
        return None
    x, y = first.detection.blobs.xy.astype(int).T
    worth, masks = np.exp(first.detection.repeatability), [covered([each], first.base.shape) for each in outlines]
    if worth[np.max(masks, axis=0)[y, x] == 0].sum() <= LEAST_PRINT * min(
        worth[mask[y, x] > 0].sum() for mask in masks
    ):
        return None
    base = at_area(picture, min(FIRST_AREA / max(shares), 4 * FINE_AREA), most=1.5)
    known = covered(outlines, base.shape)
    left, top, width, height = cv2.boundingRect(1 - known)
    blanked = np.where(known, np.uint8(np.median(base[::4, ::4])), base)[top : top + height, left : left + width]
    count = min(round(FIRST_KEYPOINTS * max(np.mean(known == 0) / max(shares), 1)), FINE_KEYPOINTS)
    return View(blanked, count, to_fractions(base.shape[::-1]) @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]]))
