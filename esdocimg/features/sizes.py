"""Shrinking and enlarging."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey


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
    bands = page[np.arange(len(page)) // 64 % 2 == 0]
    ink = (cv2.subtract(cv2.blur(bands, (15, 15)), bands) > 25).view(np.uint8)
    _, _, widths, heights, areas = cv2.connectedComponentsWithStats(ink)[2][1:].T
    heights = heights[(heights > 2) & (widths > heights / 2) & (areas < 0.7 * widths * heights) & (areas > 7)]
    return page.size * (letter / float(np.percentile(heights, 25))) ** 2 if len(heights) >= 40 else 0
