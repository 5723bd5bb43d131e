"""Find the lines of print around a place, to be cut out and read."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.structure import Box

AROUND = 300, 50
"""The pixels across and down in which the rest of a difference's words are sought."""
FAINTEST = 14
"""Grey levels by which print stands out from its ground."""
SPACE, FAR, FARTHEST = 0.9, 3, 14
"""In heights of a line: the gap that ends it, and how far it is read beyond a difference, to a space or at most."""


def lines_through(image: Grey, box: Box, beyond: float = FAR) -> list[Box]:
    """The boxes of the lines of print that pass through a box, each continued to the end of its words.

    Words are taken in for as long as they begin within so many heights of a line `beyond` the box.
    """
    size = np.array(image.shape[::-1])
    near, far = (np.reshape(box, (2, 2)) * size).clip(0, size - 1)
    start, end = ((each + way * np.array(AROUND)).clip(0, size).astype(int) for each, way in ((near, -1), (far, 1)))
    glyphs = _glyphs(
        image[start[1] : end[1], start[0] : end[0]], *(np.array([near, far]) - start).astype(int)
    ) + np.tile(start, 2)
    shared = np.minimum(glyphs[:, 2:], far) - np.maximum(glyphs[:, :2], near)
    heights = glyphs[:, 3] - glyphs[:, 1]
    seeds, lines = (shared[:, 0] > 0) & (shared[:, 1] > 0.4 * np.minimum(heights, far[1] - near[1])), []
    while (seeds & (heights > 4)).any():
        top, bottom = glyphs[np.argmax(heights * seeds), 1::2]
        height, middles = bottom - top, glyphs[:, 1::2].mean(axis=1)
        own = (np.abs(middles - (top + bottom) / 2) < 0.7 * height) & (heights < 2 * height)
        left, right = (
            _reach(-glyphs[own][:, 2::-2], -near[0], height, beyond),
            _reach(glyphs[own][:, ::2], far[0], height, beyond),
        )
        within = glyphs[own & (glyphs[:, 0] >= -left) & (glyphs[:, 2] <= right) | own & seeds]
        top, bottom = within[:, 1].min(), within[:, 3].max()
        line = np.array([(-left, top), (right, bottom)]) + np.array([(-0.4, -0.28), (0.4, 0.28)]) * (bottom - top)
        lines.append(tuple((line / size).clip(0, 1).ravel().tolist()))
        seeds &= ~own
    return sorted(lines, key=lambda line: line[1])


def _glyphs(window: Grey, near: Array, far: Array) -> Array:
    """The boxes of the marks that stand out as much as those between two corners, less rules."""
    contrast = cv2.absdiff(window, cv2.medianBlur(window, 31))
    strongest = np.percentile(contrast[near[1] : far[1] + 1, near[0] : far[0] + 1], 97)
    ink = (contrast > max(0.45 * strongest, FAINTEST)).view(np.uint8)
    for rule in (np.ones((1, 61), np.uint8), np.ones((61, 1), np.uint8)):
        ink[cv2.morphologyEx(ink, cv2.MORPH_OPEN, rule) > 0] = 0
    left, top, width, height, area = cv2.connectedComponentsWithStats(ink)[2][1:].T
    return np.column_stack([left, top, left + width, top + height])[area > 2]


def _reach(spans: Array, edge: float, height: float, beyond: float) -> float:
    """Where print ends that goes on from an edge, given each glyph's start and end along its line."""
    end = edge
    for start, stop in spans[np.argsort(spans[:, 0])].tolist():
        if (
            start - end > height * (SPACE if end - edge < beyond * height else SPACE / 3)
            or end - edge > FARTHEST * height
        ):
            break
        end = max(end, stop)
    return end


def cut_out(image: Array, box: Box) -> Array:
    left, top, right, bottom = np.rint(np.multiply(box, image.shape[1::-1] * 2)).astype(int)
    return image[top:bottom, left:right]
