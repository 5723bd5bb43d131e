"""Measure how the ink in one place of a picture differs from the page's: what was gained or lost, and where."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL, grown, pixels_of
from esdocimg.comparison.measures import LEAST_CONTRAST

AROUND, SLIP = 3, 3
"""The cells around a place that give the strength of its ink, and the pixels by which it may lie out of place."""
REACH = 56
"""The pixels by which a fold may have led the registration astray."""
NOISE = 0.12
"""The share of the ink's darkness by which two printings differ anyway."""
RULE = 4
"""The cells that a straight line is longer than any stroke of a glyph."""
_NEIGHBOURS, _STROKES = np.ones((3, 3), np.uint8), np.ones((15, 15), np.uint8)


class InkFeatures(NamedTuple):
    contrast: float
    gain: float
    """The darkness of the page's ink; and the picture's, as a share of that."""
    blur: float
    """How much better a blurred page explains the picture than a sharp one."""
    slip: float
    likeness: float
    """How far out of place the picture fits best, and the correlation there."""
    least_likeness: float
    """That of the worst patch of a glyph's size."""
    printed: float
    gained: float
    lost: float
    """The logarithms of the page's ink, of the picture's ink beyond it, and of what the picture lacks."""
    most_gained: float
    most_lost: float
    """In the worst patch."""
    through: float
    longest_through: float
    """The share of new ink that lies within the bodies of words, as a strike does and an underline does not; and the
    logarithm of how far it runs there."""
    length: float
    height: float
    """The logarithms of the extent of the largest new mark."""
    shading: float
    """How unevenly the picture's paper is lit there, beyond the page's own ground, as along a crease."""
    moved: float
    arrived: float
    """How much better the page's print there fits elsewhere in the picture, and the picture's elsewhere on the page."""


def ink_features(page: Grey, picture: Grey, window: tuple[slice, slice], cells: Array) -> InkFeatures:
    """Of the given cells in a window of cells."""
    height, width = (CELL * (side + 2 * AROUND) for side in cells.shape)
    centre = _centre(window)
    ours: Array
    theirs: Array
    ours, theirs = (
        cv2.getRectSubPix(image, (width + rim, height + rim), centre) for image, rim in ((page, 0), (picture, 2 * SLIP))
    )
    if np.mean(ours) > np.median(ours) + 2:
        ours, theirs = 255 - ours, 255 - theirs
    (ours, even), (theirs, shaded) = _darkness(ours), _darkness(theirs)
    sharp, soft = (cv2.GaussianBlur(ours, (0, 0), sigma) for sigma in (0.7, 1.5))
    inner, rim = np.s_[2 * CELL : -2 * CELL, 2 * CELL : -2 * CELL], 2 * CELL
    scores = cv2.matchTemplate(theirs[rim:-rim, rim:-rim], sharp[inner], cv2.TM_CCORR)
    y, x = np.unravel_index(scores.argmax(), scores.shape) if scores.max() > 0.1 else (SLIP, SLIP)
    theirs = theirs[y : y + height, x : x + width]
    fits = [_correlation(each, theirs) for each in (sharp, soft)]
    due, contrast = (sharp, soft)[int(fits[1] > fits[0])], float(sharp.max())
    gain = (float(np.vdot(due, theirs)) + 0.8) / (float(np.vdot(due, due)) + 1)
    unit = max(contrast, 0.3)
    due, theirs = np.divide(due, unit), np.divide(theirs, unit * max(gain, 0.15))
    own = cv2.dilate(pixels_of(np.pad(cells, AROUND), ours.shape).astype(np.uint8), np.ones((9, 9), np.uint8))
    gained, lost = ((a - cv2.dilate(b, _NEIGHBOURS) - NOISE).clip(0) * own for a, b in ((theirs, due), (due, theirs)))
    shared, first, second = (cv2.blur(a * b, (11, 11)) for a, b in ((due, theirs), (due, due), (theirs, theirs)))
    local = (shared + 0.01) / np.sqrt((first + 0.01) * (second + 0.01))
    new, bodies = (gained > NOISE).view(np.uint8), _bodies(sharp > 0.3 * unit)
    marks = cv2.connectedComponentsWithStats(cv2.dilate(new, np.ones((3, 7), np.uint8)))[2][1:]
    extent = marks[marks[:, cv2.CC_STAT_AREA].argmax(), 2:4] if len(marks) else (0, 0)
    return InkFeatures(
        contrast=contrast,
        gain=min(gain, 2),
        blur=5 * (fits[1] - fits[0]),
        slip=float(np.hypot(x - SLIP, y - SLIP)),
        likeness=_correlation(due[inner], theirs[inner]),
        least_likeness=float(local[own > 0].min()),
        printed=np.log1p((due * own).sum()),
        gained=np.log1p(gained.sum()),
        lost=np.log1p(lost.sum()),
        most_gained=min(float(cv2.blur(gained, (5, 5)).max()), 1.5),
        most_lost=min(float(cv2.blur(lost, (5, 5)).max()), 1.5),
        through=float((gained * bodies).sum() / (gained.sum() + 1)),
        longest_through=np.log1p((new & bodies).any(axis=0).sum()),
        length=np.log1p(extent[0]),
        height=np.log1p(extent[1]),
        shading=min(max(shaded - even, 0), 1),
        moved=_elsewhere(page, picture, centre, (width, height)),
        arrived=_elsewhere(picture, page, centre, (width, height)),
    )


def has_strokes(page: Grey, window: tuple[slice, slice], cells: Array) -> bool:
    """Whether the given cells of a window hold any thin mark, dark or light, that is not part of a rule."""
    size = [CELL * (side + 2 * RULE) for side in cells.shape[::-1]]
    around = cv2.getRectSubPix(page, size, _centre(window))
    own, along = pixels_of(grown(np.pad(cells, RULE)), around.shape), np.ones((1, RULE * CELL + 1), np.uint8)
    for image in (around, 255 - around):
        ruled = cv2.min(*(cv2.morphologyEx(image, cv2.MORPH_CLOSE, each) for each in (along, along.T)))
        ground = cv2.min(cv2.morphologyEx(image, cv2.MORPH_CLOSE, _STROKES), cv2.erode(ruled, _NEIGHBOURS))
        if (cv2.subtract(ground, image)[own] > LEAST_CONTRAST).any():
            return True
    return False


def _centre(window: tuple[slice, slice]) -> list[float]:
    """The x and y in pixels of the middle of a window of cells."""
    return [CELL * (each.start + each.stop) / 2 - 0.5 for each in window[::-1]]


def _darkness(image: Grey) -> tuple[Array, float]:
    """The share of the light that strokes take from their ground; and how far that ground varies in the middle."""
    ground = cv2.blur(cv2.morphologyEx(image, cv2.MORPH_CLOSE, _STROKES), (5, 5)) + np.float32(20)
    middle = ground[2 * CELL : -2 * CELL, 2 * CELL : -2 * CELL]
    return ((ground - 20 - image) / ground).clip(0), float(np.log(middle.max() / middle.min()))


def _elsewhere(source: Grey, target: Grey, centre: list[float], size: tuple[int, int]) -> float:
    """How much better a patch correlates with the target anywhere within reach than in its own place. At half size."""
    width, height = (min(side - 2 * CELL, 160) for side in size)
    patch, around = (
        cv2.pyrDown(cv2.getRectSubPix(image, (width + 2 * rim, height + 2 * rim), centre))
        for image, rim in ((source, 0), (target, REACH))
    )
    if np.ptp(patch) < LEAST_CONTRAST / 2:
        return 0
    scores, near = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED), slice(REACH // 2 - 2, REACH // 2 + 3)
    return float(scores.max() - scores[near, near].max())


def _bodies(ink: Array) -> Array:
    """1 between the baseline and the top of the small letters of each word."""
    words = cv2.morphologyEx(ink.view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 11), np.uint8))
    return cv2.erode(words, np.ones((5, 3), np.uint8))


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(np.vdot(first, second) / np.sqrt(np.vdot(first, first) * np.vdot(second, second) + 1e-3))
