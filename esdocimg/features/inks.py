"""Lift coloured ink off the print that it lies across, as a stamp does.

Inks multiply, and black darkens all three channels alike. So the ratio of the lighter of red and green to blue shows
blue and violet ink alone, without black print or most other colours; and likewise for red and for green ink.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.features.sizes import resized

NOISE = 12
"""Grey levels that are added to all channels, so that the noise in black print has no colour."""
LEAST_CONTRAST = 16
"""In grey levels of the lifted ink. Less is a scanner's colour fringe."""
# Lengths are in pixels of the size at which a page's keypoints are found.
STROKE = 9
"""Colour that is wider is a band or a fill."""
LEAST_SIDE, MOST_SIDE = 18, 300
"""The size of a stamp: more than a coloured line of text, and less than a photograph that fills a slide."""
REACH = 25
"""The side of what a small keypoint's descriptor reads."""
ALONE = 0.9
"""Where the page's grey correlates so well with the lifted ink, it has no other print there."""
MOST_PATCHES = 3


class Overprint(NamedTuple):
    """A patch of coloured ink that has other print across or beside it."""

    corner: tuple[int, int]
    ink: Grey
    """Dark on white."""
    crossed: Array
    """True where the other print is within reach."""


def overprints(page: Rgb, base: Grey) -> list[Overprint]:
    """Those of a page, in the frame of its grey `base`. They are sought at half that size, where most pages end."""
    height, width = base.shape
    half = cv2.resize(page, (width // 2 + 1, height // 2 + 1), interpolation=cv2.INTER_LINEAR)
    sample = np.sort(half[::16, ::16].reshape(-1, 3), axis=0)
    paper = sample[len(sample) * 3 // 4].clip(1)
    tones, found = _balanced(half, paper), []
    places = [(box, hue) for hue in range(3) for box in _line_art(_lifted(tones, hue), base.shape)]
    for (left, top, right, bottom), hue in sorted(places, key=lambda place: -_area(place[0]))[:MOST_PATCHES]:
        (x0, y0), (x1, y1) = np.rint(np.array([(left, top), (right, bottom)]) * page.shape[1] / width).astype(int)
        ink = _lifted(_balanced(resized(page[y0:y1, x0:x1], right - left, bottom - top), paper), hue)
        ours, theirs = _detail(ink), _detail(base[top:bottom, left:right])
        shared, own, other = (cv2.blur(each, (REACH, REACH)) for each in (ours * theirs, ours * ours, theirs * theirs))
        inked = cv2.dilate(np.abs(ours), np.ones((5, 5), np.uint8)) > LEAST_CONTRAST / 2
        crossed = inked & (shared**2 < ALONE**2 * own * other)
        if np.count_nonzero(crossed) > LEAST_SIDE**2:
            found.append(Overprint((left, top), ink, crossed))
    return found


def _balanced(image: Rgb, paper: Array) -> list[Grey]:
    """Its channels, with white paper."""
    channels = zip(cv2.split(image), paper.tolist(), strict=True)
    return [cv2.convertScaleAbs(channel, alpha=(255 - NOISE) / white, beta=NOISE) for channel, white in channels]


def _lifted(tones: list[Grey], hue: int) -> Grey:
    return cv2.divide(cv2.max(tones[hue - 1], tones[hue - 2]), tones[hue], scale=255)


def _line_art(half: Grey, shape: tuple[int, ...]) -> Iterator[tuple[int, int, int, int]]:
    """The boxes at full size around strokes that lie close together, of about the size of a stamp."""
    strokes = cv2.morphologyEx(half, cv2.MORPH_BLACKHAT, _square(STROKE)) > LEAST_CONTRAST
    if np.count_nonzero(strokes) < LEAST_SIDE:
        return
    solid = cv2.erode(cv2.dilate(strokes.view(np.uint8), _square(STROKE)), _square(STROKE + LEAST_SIDE))
    grown = cv2.dilate(solid, _square(LEAST_SIDE + 2 * REACH))
    for outline in cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, across, down = (2 * side for side in cv2.boundingRect(outline))
        box = left, top, min(left + across, shape[1]), min(top + down, shape[0])
        if LEAST_SIDE**2 < _area(box) < MOST_SIDE**2:
            yield box


def _square(side: int) -> Array:
    """At half size."""
    return np.ones((side // 2 | 1,) * 2, np.uint8)


def _area(box: tuple[int, int, int, int]) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _detail(image: Grey) -> Array:
    return cv2.subtract(cv2.blur(image, (3, 3)), cv2.blur(image, (13, 13)), dtype=cv2.CV_32F)
