"""Shrinking, enlarging and greying an image."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb


def resized(image: Array, width: float, height: float) -> Array:
    """The image at this size, without aliasing. Exact halvings and one bilinear step are quicker than area means."""
    size = (max(round(width), 1), max(round(height), 1))
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    shrink = max(image.shape[1] / size[0], image.shape[0] / size[1])
    if shrink > 1.25:
        image = cv2.GaussianBlur(image, (0, 0) if shrink > 2 else (3, 3), 0.4 * (shrink**2 - 1) ** 0.5)
    return cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if shrink < 0.9 else cv2.INTER_LINEAR)


def scaled(image: Array, factor: float) -> Array:
    return resized(image, image.shape[1] * factor, image.shape[0] * factor)


def at_area(image: Array, pixels: float, most: float = 2.0) -> Array:
    """The image with about this many pixels, but enlarged by no more than `most`."""
    return scaled(image, min((pixels / (image.shape[0] * image.shape[1])) ** 0.5, most))


def legible_area(page: Grey, letter: float) -> float:
    """The area at which the page's small letters are so many pixels high; 0 if it has too few to tell."""
    _, heights = letters(page[np.arange(len(page)) // 64 % 2 == 0], 0.7)
    return page.size * (letter / float(np.percentile(heights, 25))) ** 2 if len(heights) >= 40 else 0


def letters(page: Grey, fill: float) -> tuple[Array, Array]:
    """The top and the height of each dark mark that is shaped like a letter, and has less `fill` than a dot."""
    ink = (cv2.subtract(cv2.blur(page, (15, 15)), page) > 25).view(np.uint8)
    inked = ink.max(axis=1) > 0
    rows = np.flatnonzero(inked | np.r_[True, inked[:-1]])  # One bare row parts two lines as well as many.
    _, tops, widths, heights, areas = cv2.connectedComponentsWithStats(ink[rows])[2][1:].T
    kept = (heights > 2) & (widths > heights / 2) & (areas < fill * widths * heights) & (areas > 7)
    return rows[tops[kept]], heights[kept]


def grey(page: Rgb | Grey) -> Grey:
    return page if page.ndim == 2 else cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
