"""Which part of a page a copy does not show, and whether the copy shows more than the page."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import boxes, cell_max, grown
from esdocimg.comparison.measures import Measures
from esdocimg.comparison.records import Box
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import transform
from esdocimg.registration.pair import Pair

AREA = 1_000_000
PRINT = 47
"""In grey levels."""
OTHER_GROUND = 0.2
"""A ground that differs by this share from the paper is a desk."""
LEAST_CELLS = 3


def unseen_print(page: Grey, visible: Array) -> list[Box]:
    """The print outside what is visible. Where the page lies on a desk, only what is on paper counts."""
    if visible.all():
        return []
    page = at_area(page, AREA, most=1)
    outside = cv2.resize(visible, page.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0
    ground = cv2.medianBlur(page, 21)
    marks = (cv2.absdiff(page, ground) > PRINT) & outside
    paper = float(np.median(ground[~outside])) if not outside.all() else 255
    if abs(float(np.median(np.r_[ground[0], ground[-1], ground[:, 0], ground[:, -1]])) - paper) > OTHER_GROUND * paper:
        marks &= ~grown(np.abs(ground - paper) > OTHER_GROUND * paper, 5, 5)
    cells = (cell_max(marks.view(np.uint8)) > 0) & Measures(page).glyphs
    cells &= cv2.boxFilter(cells.view(np.uint8), -1, (5, 3), normalize=False) >= LEAST_CELLS
    return boxes(cells, page.shape, gap=4)


def shows_more(copy: Grey, pair: Pair) -> bool:
    """Whether the copy has print beyond the original's edges, so that the original is only a part of it."""
    copy = at_area(copy, AREA, most=1)
    outline = transform(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]), np.linalg.inv(pair.to_page))
    corners = np.rint(outline.clip(-2, 3) * copy.shape[::-1]).astype(np.int32)
    return bool(unseen_print(copy, cv2.fillConvexPoly(np.zeros_like(copy), corners, 1)))
