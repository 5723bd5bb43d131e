"""Which part of a page a copy does not show, and whether the copy shows more than the page."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.allowances import in_margin
from esdocimg.comparison.cells import CELL, boxes, cell_max, grown
from esdocimg.comparison.measures import Measures
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import transform
from esdocimg.registration.outlines import covered, outline_of
from esdocimg.registration.pair import Pair
from esdocimg.structure import Box, Structure

AREA = 1_000_000
PRINT = 47
"""In grey levels."""
OTHER_GROUND = 0.2
"""A ground that differs by this share from the paper is a desk."""
LEAST_CELLS = 3
THIN = 0.01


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


def print_beyond(copy: Grey, pair: Pair, structure: Structure) -> tuple[list[Box], bool]:
    """The print that a copy has beyond the original's edges.

    Gives the lines in the copy's margin, as a fax adds them, each at the nearest edge of the original; and whether
    there is any other, so that the original is only a part of the copy.
    """
    copy = at_area(copy, AREA, most=1)
    beyond = unseen_print(copy, covered([outline_of(pair.to_page).clip(-2, 3)], copy.shape))
    size = np.array(copy.shape[::-1]) * structure.millimetres / max(copy.shape)
    lines = [box for box in beyond if in_margin(np.tile(size, 2) * box, size, CELL * size[0] / copy.shape[1])]
    corners = [transform(np.reshape(box, (2, 2)), pair.to_page) for box in lines]
    edges = [np.r_[each.min(axis=0).clip(0, 1 - THIN), each.max(axis=0).clip(THIN, 1)] for each in corners]
    return [tuple(each.astype(float).round(4).tolist()) for each in edges], len(lines) < len(beyond)
