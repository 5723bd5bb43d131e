"""The one rule for whether a page or a picture is blank.

Ink is wherever the morphological gradient, the range of greys in a small window, is a fair share of the lightest grey
there. A scanner's own traces are then set aside by their shape and place, and any mark that is left is content.
"""

from __future__ import annotations

from itertools import pairwise

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import at_area

AREA = 1_000_000
"""Pixels, which is four to the millimetre on A4. The lengths in pixels below are at this size."""
PREFILTER_AREA, WELL_INKED = 300_000, 0.01
LEAST_SIDE, WINDOW = 20, 7
INK = 0.16
"""Print that shows through from the other side darkens paper by less than this share."""
CRISP_INK = 0.085
"""Paler print still counts if it darkens paper so much within three pixels. What shows through is blurred."""
SIGMAS, SHARP = (0.7, 1.2, 2.0), 0.88
"""The blurs that part fine detail from coarse, and the ratio of their powers from which pale print is on this side of
the sheet. Scanned print has 1 to 1.7, and what shows through 0.4 to 0.75."""
LEAST_FADED = 100
"""The pixels across, below which a picture has no room for a page of print."""
LEAST_STEP = 12
"""Grey levels. A smaller step is noise, however dark the picture."""
DUST = 11
"""A mark that is shorter than this many pixels, as a speck or a lone page number is."""
# The rest are shares of the shorter side.
RIM, EDGE = 0.015, 0.07
"""The shadow of a sheet's edge reaches into the rim or runs along it, and no further in than EDGE."""
HOLE, HOLE_MARGIN = 0.05, 0.13
"""The widest punched hole, and how far from the edge holes end."""

MOST_SKEW, MOST_KURTOSIS, MOST_LEAN = 0.2, 3.6, 0.15


def is_blank(grey: Grey) -> bool:
    """Whether it shows only paper, with any noise, dust, show-through, scanner edges and punched holes."""
    if min(grey.shape) < LEAST_SIDE:
        return True
    small = at_area(grey, PREFILTER_AREA, most=1)
    if (noise := _is_noise(small)) or _is_well_inked(small):
        return noise
    smooth = cv2.GaussianBlur(page := at_area(grey, AREA, most=1), (3, 3), 0.6)
    return not (_has_marks(_ink(smooth)) or _is_faded(page, smooth))


def _is_well_inked(page: Grey) -> bool:
    """The quick way out for most pages: there is more ink away from the edges than dust could be."""
    inset = round(HOLE_MARGIN * min(page.shape))
    contrast, paper = _gradient(page[inset:-inset, inset:-inset], 3)
    return int(np.count_nonzero(contrast >= _share(paper, 2 * INK))) > WELL_INKED * contrast.size


def _is_faded(page: Grey, smooth: Grey) -> bool:
    """Whether a page is full of print that is as pale as show-through, but sharp. The noise's power is taken off."""
    contrast, paper = _gradient(smooth, WINDOW)
    pale = (contrast > max(2 * np.percentile(contrast[::4, ::4], 20), LEAST_STEP / 2)) & (contrast < _share(paper, INK))
    if pale.mean() <= WELL_INKED or min(smooth.shape) < LEAST_FADED:
        return False
    blurred = (cv2.GaussianBlur(page.astype(np.float32), (0, 0), sigma) for sigma in SIGMAS)
    powers = ((sharper - softer) ** 2 for sharper, softer in pairwise(blurred))
    fine, coarse = (each[pale].mean() - np.percentile(cv2.blur(each, (15, 15))[::8, ::8], 15) for each in powers)
    return bool(fine > SHARP * coarse)


def _ink(smooth: Grey) -> Grey:
    contrast, paper = _gradient(smooth, WINDOW)
    crisp = (_gradient(smooth, 3)[0] >= _share(paper, CRISP_INK)).view(np.uint8)
    dark = (contrast >= _share(paper, INK)).view(np.uint8)
    return cv2.max(dark, cv2.dilate(crisp, np.ones((WINDOW - 2, WINDOW - 2), np.uint8)))


def _gradient(image: Grey, window: int) -> tuple[Grey, Grey]:
    """The range of greys around each pixel, and the lightest of them."""
    square = np.ones((window, window), np.uint8)
    lightest = cv2.dilate(image, square)
    return cv2.subtract(lightest, cv2.erode(image, square)), lightest


def _share(image: Grey, factor: float) -> Grey:
    return np.maximum(cv2.convertScaleAbs(image, alpha=factor), LEAST_STEP)


def _has_marks(ink: Grey) -> bool:
    height, width = ink.shape
    side = min(height, width)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    inset = round(EDGE * side)
    inside = np.zeros(len(stats), bool)
    inside[np.asarray(labels[inset : height - inset, inset : width - inset], np.intp)] = True
    left, top, across, down = stats[:, :4].T
    length = np.maximum(across, down) - WINDOW
    gaps = np.stack([left, top, width - left - across, height - top - down])
    ruled = (length > side / 3) & (stats[:, cv2.CC_STAT_AREA] < 2 * WINDOW * (across + down))
    edge = ~inside & ((gaps.min(axis=0) < RIM * side) | ruled)
    marks = (length >= DUST * min(1, (ink.size / AREA) ** 0.5)) & ~edge
    marks[0] = False  # The paper.
    return bool(marks.any()) and not _are_holes(gaps[:, marks], across[marks], down[marks], side)


def _are_holes(gaps: Array, across: Array, down: Array, side: int) -> bool:
    """Whether the marks are small, two or more, and spread along one edge. `gaps` are to the four edges."""
    if len(across) < 2 or max(across.max(), down.max()) - WINDOW > HOLE * side:
        return False
    near = (gaps + np.stack([across, down, across, down]) < HOLE_MARGIN * side).all(axis=1)
    return any(near[edge] and np.ptp(gaps[(edge + 1) % 2]) > side / 4 for edge in range(4))


def _is_noise(image: Grey) -> bool:
    """Whether an image's detail is Gaussian and has no direction. Print is lopsided, sparse or in lines."""
    smooth = cv2.pyrDown(image.astype(np.float32))
    detail = (smooth - cv2.blur(smooth, (5, 5)))[2:-2, 2:-2]
    if min(detail.shape) < 4:
        return False
    squares = detail * detail
    power = float(squares.mean()) + 1e-6
    if abs((squares * detail).mean()) > MOST_SKEW * power**1.5 or (squares * squares).mean() > MOST_KURTOSIS * power**2:
        return False
    across, down = ((np.diff(detail, axis=axis) ** 2).mean() for axis in (1, 0))
    slant = (detail[1:, 1:] * detail[:-1, :-1]).mean() - (detail[1:, :-1] * detail[:-1, 1:]).mean()
    return bool(abs(across - down) < MOST_LEAN * (across + down) and abs(slant) < MOST_LEAN * power)
