"""What differs between two pages that have no noise to excuse. Nothing is ever unclear."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.comparison.cells import CELL, cell_max, cells_in, groups, grown, pixels_of
from esdocimg.comparison.detector import ADDED, CHANGED, TYPED, level
from esdocimg.comparison.findings import Findings
from esdocimg.comparison.measures import LEAST_CONTRAST, Measures
from esdocimg.features.sizes import grey
from esdocimg.structure import Word

SAME_FORM = 0.2
"""Two pages were drawn by one program from one form if this share of their glyphs is equal pixel for pixel."""
LEAST_STEP, SMOOTHING = 7, 0.22
"""Anti-aliasing moves a pixel by up to so many grey levels, and this share of the contrast around it."""
PALE = 0.42
"""Ink that lets this share of the light through leaves print legible."""
TALL, THICK = 6.0, 1.2
"""In millimetres. Pale ink that is so tall or so thick is a watermark or a highlight, and not type."""
SPECK, ALONE = 0.7, 2.0
"""In millimetres. A mark so small, and so far from any print, is dust."""
_NEIGHBOURS, _WINDOW, _PATCH = (np.ones((side, side), np.uint8) for side in (3, 5, 7))


def differing_cells(first: Grey, second: Grey) -> Array | None:
    """Where two pages of one form are not equal pixel for pixel. None if they are not so in the rest either."""
    if first.shape != second.shape:
        return None
    differing, printed = cell_max(cv2.absdiff(first, second)) > 0, Measures(first).contrast > 2 * LEAST_CONTRAST
    return differing if np.count_nonzero(printed & ~differing) > SAME_FORM * np.count_nonzero(printed) else None


def differing_pixels(first: Array, second: Array, dust: float = 0) -> Array:
    """1 where two images differ beyond anti-aliasing: where no patch around agrees, even if shifted by up to a pixel.

    With `dust`, the pixels to a millimetre, lone specks do not count.
    """
    found = np.zeros(first.shape[:2], np.uint8)
    unequal = cell_max(_most(cv2.absdiff(first, second))) > LEAST_STEP
    for (rows, columns), own in groups(grown(unequal)):
        window = np.s_[rows.start * CELL : rows.stop * CELL, columns.start * CELL : columns.stop * CELL]
        beyond = _beyond_smoothing(first[window], second[window])
        found[window] |= beyond & pixels_of(own, beyond.shape)
    return _without_dust(found, first, second, dust) if dust and found.any() else found


def _beyond_smoothing(first: Array, second: Array) -> Array:
    ours, theirs = (cv2.GaussianBlur(each, (5, 5), 0.8) for each in (first, second))
    contrast = _most(cv2.max(*(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _WINDOW) for each in (ours, theirs))))
    allowed, (height, width) = cv2.convertScaleAbs(contrast, alpha=SMOOTHING, beta=LEAST_STEP), contrast.shape
    around, unequal = cv2.copyMakeBorder(theirs, 1, 1, 1, 1, cv2.BORDER_REPLICATE), np.ones_like(contrast)
    halfway = cv2.addWeighted(around[:, :-1], 0.5, around[:, 1:], 0.5, 0)  # Glyphs lie at fractions along their line.
    for y, (image, x) in product((1, 0, 2), ((around, 1), (halfway, 0), (halfway, 1), (around, 0), (around, 2))):
        apart = _most(cv2.absdiff(ours, image[y : y + height, x : x + width])) > allowed
        unequal &= cv2.morphologyEx(apart.view(np.uint8), cv2.MORPH_CLOSE, _PATCH)
        if not unequal.any():
            break
    return unequal & (_most(cv2.absdiff(first, second)) > LEAST_STEP)


def _without_dust(found: Array, first: Array, second: Array, scale: float) -> Array:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(found)
    reach = round(ALONE * scale)
    for label in np.flatnonzero(stats[:, 2:4].max(axis=1) <= SPECK * scale + 2):
        left, top, width, height, _ = stats[label].tolist()
        around = np.s_[max(top - reach, 0) : top + height + reach, max(left - reach, 0) : left + width + reach]
        if (
            min(_most(np.ptp(each[around], axis=(0, 1))[None, None]).max() for each in (first, second))
            < 2 * LEAST_CONTRAST
        ):
            found[around][labels[around] == label] = 0
    return found


def _most(image: Array) -> Grey:
    """The greatest of each pixel's colours."""
    return image if image.ndim == 2 else cv2.max(cv2.max(image[..., 0], image[..., 1]), image[..., 2])


def find_exactly(
    pages: tuple[Rgb, Rgb], differing: Array, odds: Array, glyphs: Array, words: Sequence[Word], scale: float
) -> Findings:
    """Sort the `differing` pixels. `words` are the copy's, in the page's frame, and `scale` the pixels to a millimetre.

    Ink is added only if it is a tint, or if the detector is sure of a pen or a stamp. Anything else is a change.
    """
    cells = cell_max(differing) > 0
    changed, typed, added = np.zeros((3, *cells.shape), bool)
    worded, pen, other = (
        cells_in((word.box for word in words), differing.shape),
        level(odds, ADDED),
        level(odds, CHANGED),
    )
    for window, near in groups(grown(cells), 0):
        own, place = near & cells[window], tuple(slice(each.start * CELL, each.stop * CELL) for each in window)
        ours, theirs = (page[place] for page in pages)
        marks = differing[place] & pixels_of(near, ours.shape)
        around = cv2.dilate(ours, _NEIGHBOURS), cv2.erode(ours, _NEIGHBOURS)
        lost = cell_max(marks & (_most(cv2.subtract(theirs, around[0])) > LEAST_CONTRAST)) > 0
        darker = cell_max(marks & (_most(cv2.subtract(around[1], theirs)) > LEAST_STEP)) > 0
        tint = _tint(ours, theirs, marks, scale)
        if _continues(ours, theirs, marks, scale):
            changed[window] |= own
            continue
        if tint is not None:
            added[window] |= own
            own = own & grown(cell_max(marks & ~tint) > 0, 0, 0)
        for part, each in groups(own):
            at = tuple(
                slice(outer.start + inner.start, outer.start + inner.stop)
                for outer, inner in zip(window, part, strict=True)
            )
            intact = not (lost[part] & each & glyphs[at]).any() and other[at][each].max() < 2
            written = intact and pen[at][each].mean() > 0 and (worded[at] & ~glyphs[at])[each].mean() < 0.5
            is_type = (
                intact and (darker[part] & each).any() and odds[TYPED][at][each].max() > odds[CHANGED][at][each].max()
            )
            (added if written else typed if is_type else changed)[at] |= each
    return Findings(changed, typed, added & ~changed & ~typed, np.zeros_like(cells))


def _tint(ours: Rgb, theirs: Rgb, marks: Array, scale: float) -> Array | None:
    """1 on the marks that only tint the page, if they are a watermark or a highlight."""
    seen = grey(theirs)
    light, still_dark = (seen + np.float32(60)) / (grey(ours) + np.float32(60)), seen < 0.7 * cv2.dilate(seen, _PATCH)
    pale: Array = marks & (light > PALE) & ((light < 1 / PALE) | still_dark)
    dimmed: Array = pale & (light < 1)
    solid = cv2.morphologyEx(dimmed, cv2.MORPH_CLOSE, _WINDOW)
    tall = cv2.connectedComponentsWithStats(solid)[2][1:, cv2.CC_STAT_HEIGHT].max(initial=0) > TALL * scale
    thick = cv2.erode(dimmed, np.ones((round(THICK * scale),) * 2, np.uint8), borderValue=0).any()
    return pale if (tall or thick) and pale.sum() > 0.8 * marks.sum() and (light[marks > 0] < 1).mean() > 0.6 else None


def _continues(ours: Rgb, theirs: Rgb, marks: Array, scale: float) -> bool:
    """Whether solid marks go on from an area of their own colour, as a bar that has grown does."""
    square = np.ones((round(THICK * scale),) * 2, np.uint8)
    if not (solid := cv2.erode(marks, square, borderValue=0)).any():
        return False
    colour = np.median(theirs[solid > 0], axis=0)
    before = cv2.erode(cv2.inRange(ours, colour - LEAST_STEP, colour + LEAST_STEP), square, borderValue=0)
    return bool(cv2.dilate(before, square, iterations=3)[solid > 0].any())
