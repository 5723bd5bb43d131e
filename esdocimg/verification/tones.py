"""Telling apart pages with the same print in other strengths, such as agenda slides that each grey out other lines."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import resized
from esdocimg.registration.overlay import Overlay

SHRINK = 4
"""Tones are read at this much less than full size, where blur hardly weakens print."""
LEAST_INK = 0.02
"""Contrast, as a share of the paper's brightness, from which a cell counts as printed."""
SAME_PRINT = 0.85
"""The correlation from which two pages have the same print in a cell."""
OTHER_TONE = 1.5
"""How many times stronger or weaker than the rest such print must be."""
LEAST_CELLS = 10
"""About two words."""
LEANING, LEANING_TO_BLACK = 0.6, 0.9
"""From 0, the sibling's tones, to 1, the page's. A 1-bit scan blackens pale print, so a darker page needs more."""


def favour_page(overlay: Overlay, sibling: Grey) -> bool:
    """Whether the picture has the page's tones wherever an aligned sibling has the same print in others."""
    page, picture, other = map(_detail, (overlay.page, overlay.picture, sibling))
    ours, seen, theirs = (np.sqrt(_cells(each * each, overlay)) + 1e-6 for each in (page, picture, other))
    same = (ours > LEAST_INK) & (_cells(page * other, overlay) > SAME_PRINT * ours * theirs)
    if np.count_nonzero(same) < 2 * LEAST_CELLS:
        return True
    stronger, shown = np.log(theirs / ours)[same], np.log(seen / ours)[same]
    gap = stronger - np.median(stronger)
    apart = np.abs(gap) > np.log(OTHER_TONE)
    if np.count_nonzero(apart) < LEAST_CELLS:
        return True
    leaning = 1 - np.mean((shown - np.median(shown))[apart] / gap[apart])
    has_pale_print = np.count_nonzero(stronger > np.log(OTHER_TONE)) >= LEAST_CELLS
    return bool(leaning > (LEANING if has_pale_print else LEANING_TO_BLACK))


def contrast(overlay: Overlay, image: Grey) -> Array:
    """The strength of the print in each cell of an image that is roughly aligned with the overlay."""
    return np.sqrt(_cells(_detail(image) ** 2, overlay))


def likeness(seen: Array, theirs: Array) -> float:
    """The correlation of two contrasts."""
    return float(seen @ theirs / (np.linalg.norm(seen) * np.linalg.norm(theirs) + 1e-9))


def _detail(image: Grey) -> Array:
    """As a share of the brightness around it, so that shadows drop out."""
    small = resized(image, image.shape[1] // SHRINK, image.shape[0] // SHRINK).astype(np.float32)
    paper = cv2.blur(cv2.dilate(small, np.ones((7, 7), np.uint8)), (5, 5))
    return (cv2.GaussianBlur(small, (3, 3), 0.7) - cv2.blur(small, (7, 7))) / (paper + 1)


def _cells(values: Array, overlay: Overlay) -> Array:
    """The mean around each cell that lies well inside the picture."""
    inside = cv2.erode(overlay.visible.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return cv2.blur(resized(values, *inside.shape[::-1]), (3, 1))[inside]
