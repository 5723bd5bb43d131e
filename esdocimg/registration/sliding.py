"""Placing a screenshot of a line or two, which has too few whole spots to fit, by sliding it over a page."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import Anchors

AREA = 100_000
"""The pixels of a page at which words are still apart."""
WIDTHS = np.geomspace(1.1, 0.2, 86)
"""The shares of the page's width that are tried, 2% apart."""
LEAST_HEIGHT = 5
FOUND = 0.68
"""The correlation from which a place is worth comparing."""


def slid_anchors(page: Grey, picture: Grey) -> Anchors | None:
    """Where the upright picture correlates best with the page, at any size and in either polarity."""
    small, picture = at_area(page, AREA), at_area(picture, AREA, most=1)
    margin = len(small) // 20
    sheet = np.pad(_along_lines(small), ((0, 0), (margin, margin)))
    best, anchors = FOUND, None
    for width in np.unique(np.rint(WIDTHS * small.shape[1])).astype(int).tolist():
        zoom = width / picture.shape[1]
        if not LEAST_HEIGHT <= zoom * len(picture) < len(small) or width > sheet.shape[1]:
            continue
        strip = _along_lines(cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
        scores = np.abs(cv2.matchTemplate(sheet, strip, cv2.TM_CCORR_NORMED))
        _, score, _, (left, top) = cv2.minMaxLoc(scores)
        if score > best:
            corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0.5, 0.5)])
            on_page = corners * picture.shape[::-1] * zoom + (left - margin, top)
            best, anchors = score, Anchors(on_page / small.shape[::-1], corners)
    return anchors


def _along_lines(image: Grey) -> Array:
    """What changes along each row. All lines of text look alike in the rest."""
    smooth = cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0.7)
    return smooth - cv2.blur(smooth, (15, 1))
