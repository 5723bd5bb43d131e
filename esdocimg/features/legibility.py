"""Read a page at the area that keeps its print legible: PAGE_PIXELS, or more for large sheets and very small type.

Grain and the crumbs of worn print look like tiny letters. But they stay as small when the page is read again, closer,
while letters grow with it.
"""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.features.record import MOST_PAGE_PIXELS, PAGE_PIXELS
from esdocimg.features.sizes import letters

TOO_SMALL, LEGIBLE = 5, 8
"""Heights of small letters in pixels. On A4 they are those of about 4 pt and 9 pt type."""
BANDS = 24
"""The page is also measured band by band, so that a few lines of small print count."""
ON_PAGE, IN_BAND = 40, 100
"""The letters that it takes."""
STRIPE, SKIP = 48, 5
"""Most pages are settled by a glimpse of one upright stripe of so many pixels in so many."""
FILL = 0.85
"""Of its box. A tiny letter is nearly a blot."""
CLOSER = 4
"""The area of the second look, in times PAGE_PIXELS."""
GROWTH = 0.65
"""Letters grow by at least this share of the zoom. Their blurred rim, of a pixel, does not grow."""


def read_legibly(read: Callable[[int], Rgb]) -> tuple[Rgb, float]:
    """The page, and how many times an ordinary page's area it was given. `read` gives it at about an area."""
    page = read(PAGE_PIXELS)
    if _area(page) < PAGE_PIXELS / 2 or _smallest_print(_glimpse(page), 0.5 / SKIP) > TOO_SMALL:
        return page, 1
    if (height := _smallest_print(page)) > TOO_SMALL:
        return page, 1
    closer = read(CLOSER * PAGE_PIXELS)
    zoom, grown = len(closer) / len(page), _smallest_print(closer)
    wanted = min(_area(closer) * (LEGIBLE / (grown - 1)) ** 2, MOST_PAGE_PIXELS)
    if zoom < 1.25 or grown <= max(GROWTH * zoom, 1) * height or wanted <= PAGE_PIXELS:
        return page, 1
    page = read(round(wanted))
    return page, max(min(_area(page), wanted) / PAGE_PIXELS, 1)


def _area(page: Rgb) -> int:
    return page.shape[0] * page.shape[1]


def _glimpse(page: Rgb) -> Rgb:
    return np.hstack([page[:, left : left + STRIPE] for left in range(0, page.shape[1], SKIP * STRIPE)])


def _smallest_print(page: Rgb, share: float = 1) -> float:
    """The median height of the letters, where that is least. It takes this `share` of the usual number of them."""
    grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    tops, heights = letters(grey if grey[::16, ::16].mean() > 100 else 255 - grey, FILL)
    bands = tops * BANDS // len(grey)
    groups = [heights[bands == band] for band in np.flatnonzero(np.bincount(bands) >= share * IN_BAND)]
    return min(float(np.median(each)) for each in (heights, *groups)) if len(heights) >= share * ON_PAGE else np.inf
