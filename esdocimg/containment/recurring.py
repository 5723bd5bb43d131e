"""Find the thing in a loosely drawn box: the part of the picture that recurs on other pages.

Another page may have part of the picture because it has a different thing, as a stamp of the same make. So the test is
turned round: all that this page has there must be in the picture too. Where every page has print of its own there,
the median of three stands in for a clean one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.containing import presence
from esdocimg.comparison.records import Box
from esdocimg.containment.fitting import Overlay, detail
from esdocimg.features.sizes import resized

INK = 0.4
"""Ink has this share of the depth of the darkest print."""
SHARED = 0.8
"""A mark on the other page is the picture's if so much of it is inked there."""
LEAST_AREA = 0.1
"""The share of the box that the thing takes up."""
LEAST_AROUND = 0.03
"""The share of the picture's ink that lies around the thing, in a box that is loose."""
CENTRED = 0.12
"""A box that cuts through no print is only taken for loose if the thing is so near its middle."""
WHOLE = 0.7
"""A part with less than this share of the largest one's area is only a piece of the thing."""
MARGIN = 3
HANDFUL, MOST_STUDIES = 16, 3


class RecurringPart(NamedTuple):
    box: Box
    picture: Grey
    """The thing alone."""
    share: float
    """How much of what the other page has there is in the picture: the more, the cleaner."""


class Recurrence:
    """Gathers the places that have part of a picture, and studies them a handful at a time."""

    def __init__(self) -> None:
        self._near_misses: list[Overlay] = []
        self._studies = 0
        self._part: RecurringPart | None = None

    def add(self, near_misses: Sequence[Overlay]) -> RecurringPart | None:
        self._near_misses += near_misses
        return self.conclude() if len(self._near_misses) >= HANDFUL else None

    def conclude(self) -> RecurringPart | None:
        if self._near_misses and not self._part and self._studies < MOST_STUDIES:
            self._part, self._studies = _recurring(self._near_misses), self._studies + 1
        self._near_misses = []
        return self._part


def _recurring(near_misses: Sequence[Overlay]) -> RecurringPart | None:
    """The thing in the middle of the picture that these pages have, if the rest is print around it."""
    picture = sorted((each.picture for each in near_misses), key=np.size)[len(near_misses) // 2]
    pages = [_on_white(resized(each.page, *picture.shape[::-1])) for each in near_misses]
    picture = _on_white(picture)
    parts = [part for page in _impressions(pages) if (part := _shared(picture, page))]
    largest = max((part.picture.size for part in parts), default=0)
    return max(parts, key=lambda part: (part.picture.size > WHOLE * largest, part.share), default=None)


def _impressions(pages: list[Grey]) -> Iterator[Grey]:
    """Each page, and its median with the two that are most like it."""
    yield from pages
    rows = np.stack([detail(page).ravel() for page in pages])
    nearest = np.argsort(-(rows @ rows.T) / (np.linalg.norm(rows, axis=1) + 1e-9), axis=1)[:, :3]
    for three in sorted({tuple(sorted(row)) for row in nearest.tolist() if len(row) == 3}):
        a, b, c = (pages[at] for at in three)
        yield cv2.max(cv2.min(a, b), cv2.min(cv2.max(a, b), c))


def _shared(picture: Grey, page: Grey) -> RecurringPart | None:
    ours, theirs = _ink(picture), _ink(page)
    near = cv2.dilate(ours, np.ones((3, 3), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(theirs)
    areas = stats[:, cv2.CC_STAT_AREA]
    kept = (np.bincount(labels.ravel(), near.ravel(), count) >= SHARED * areas) & (areas > 0.01 * areas[1:].sum())
    kept[0] = False
    left, top, width, height = cv2.boundingRect(kept[labels].view(np.uint8))
    low, size = np.array([left, top]), np.array(picture.shape[::-1])
    high = low + np.array([width, height])
    if width * height < LEAST_AREA * picture.size or (low < 1).any() or (high >= size).any():
        return None
    off_centre = np.abs(low + high - size) / 2
    low, high = np.maximum(low - MARGIN, 0), np.minimum(high + MARGIN, size)
    window, around = np.s_[low[1] : high[1], low[0] : high[0]], ours.copy()
    around[window] = 0
    cuts_print = around.sum() > around[1:-1, 1:-1].sum()
    if (
        around.sum() < LEAST_AROUND * ours.sum()
        or (off_centre > ((high - low) / 2 if cuts_print else CENTRED * size)).any()
    ):
        return None
    if (around & theirs).sum() > around.sum() / 2:  # The page has that too, so it is the box's print that recurs.
        return None
    found = presence(page[window], picture[window])
    if not found.whole:
        return None
    thing = cv2.max(page, cv2.erode(picture, np.ones((3, 3), np.uint8)))[window]
    return RecurringPart(tuple((np.r_[low, high] / np.tile(size, 2)).round(4).tolist()), thing, found.share)


def _on_white(image: Grey) -> Grey:
    return cv2.convertScaleAbs(image, alpha=255 / max(float(np.percentile(image, 85)), 1))


def _ink(image: Grey) -> Array:
    return (255 - image > INK * (255 - np.percentile(image, 1))).view(np.uint8)
