"""The paper's pictorial pair: a whole page's binarised ink, summed by rows and by columns."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.ridges import Ridges
from esdocimg.features.texture import halve

PICTORIAL_SIDE = 640
"""The pair is taken at this long side, so that one filter width suits every size of picture."""
_PAPER_SHARE = 1 / 25
"""Ink is what is darker than the paper around it, and narrower than this share of the picture."""
_INK = 0.8
"""Pale, because shrinking has blended thin strokes with the paper."""
PAPER = 220
"""The brightness of paper that is evenly lit."""
_DARKEST_PAPER = 40
"""Darker ground is brightened no further, as that would only raise its noise."""
_NEGATIVE = 1.5
"""A picture is a negative when its light details outweigh its dark ones by this."""
_LEAST_SKEW = 0.3
"""Degrees below which a page counts as straight."""


def binarize(grey: Grey, level: float = _INK) -> Grey:
    """255 where a pixel is below `level` times the paper's brightness there, otherwise 0."""
    side = 2 * round(max(grey.shape) * _PAPER_SHARE / 2) + 1
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return cv2.compare(grey, cv2.convertScaleAbs(paper, alpha=level), cv2.CMP_LT)


def dark_on_light(grey: Grey) -> Grey:
    """The picture, or its negative where most of its print is lighter than the ground."""
    small = shrunk(grey)
    ground = cv2.medianBlur(small, 5)
    lighter, darker = (cv2.norm(cv2.subtract(a, b), cv2.NORM_L2SQR) for a, b in ((small, ground), (ground, small)))
    return 255 - grey if lighter > _NEGATIVE * darker else grey


def evenly_lit(grey: Grey) -> Grey:
    """The picture divided by the brightness of its paper, which brings the print in shadows up to the rest."""
    small = cv2.resize(grey, [-(-side // 4) for side in grey.shape[::-1]], interpolation=cv2.INTER_NEAREST)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)), (5, 5))
    return cv2.divide(grey, cv2.resize(np.maximum(paper, _DARKEST_PAPER), grey.shape[::-1]), scale=PAPER)


def shrunk(grey: Grey) -> Grey:
    """The picture at a long side of PICTORIAL_SIDE."""
    while max(grey.shape) >= 1.5 * PICTORIAL_SIDE and min(grey.shape) > 1:
        grey = halve(grey)
    size = [max(round(side * PICTORIAL_SIDE / max(grey.shape)), 1) for side in grey.shape[::-1]]
    return cv2.resize(grey, size)


def skew(ridges: Ridges) -> float:
    """How many degrees clockwise the lines are off the nearest axis: their median, by length."""
    lasts = np.cumsum(ridges.counts) - 1
    dx, dy = (ridges.points[lasts] - ridges.points[lasts + 1 - ridges.counts]).T
    angles = np.repeat((np.degrees(np.arctan2(dy, dx)) + 45) % 90 - 45, ridges.counts)
    return float(np.median(angles)) if len(angles) else 0.0


def profiles(small: Grey, degrees: float) -> tuple[Array, Array]:
    """The ink in each row and in each column, after undoing a skew."""
    ink = binarize(dark_on_light(small))
    if abs(degrees) >= _LEAST_SKEW:
        height, width = ink.shape
        ink = cv2.warpAffine(ink, cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1), (width, height))
    return ink.sum(axis=1, dtype=np.int32) / 255, ink.sum(axis=0, dtype=np.int32) / 255
