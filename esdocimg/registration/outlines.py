"""Where pages lie in a picture, and things on a page: quadrilaterals in fractions of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.registration.correspondences import transform

Corners = tuple[tuple[float, float], ...]

ALONE = 0.55
"""A page that takes up more of a picture leaves no room for another beside it."""
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
_FAR, _RASTER = 20, (100, 100)


class Placed(NamedTuple):
    """Where a page holds what a picture shows."""

    corners: Array
    """Clockwise from the picture's top left, as fractions of the page."""
    score: float
    """The share of the picture's print that is there."""
    rewrapped: bool = False


def as_corners(outline: Array) -> Corners:
    return tuple((round(x, 4), round(y, 4)) for x, y in outline.tolist())


def outline_of(to_page: Array) -> Array:
    """The page's corners, clockwise from its top left."""
    return transform(SQUARE, np.linalg.inv(to_page)).clip(-_FAR, _FAR)


def outline_from(corners: Corners) -> Array:
    """The same, from where the picture's corners fall on the page."""
    return outline_of(cv2.getPerspectiveTransform(SQUARE, np.array(corners, np.float32)))


def picture_share(outline: Array) -> float:
    return _share_within(SQUARE, outline)


def common_share(first: Array, second: Array) -> float:
    """The share of the smaller one that lies within the other."""
    return _share_within(*sorted((first, second), key=cv2.contourArea))


def _share_within(own: Array, other: Array) -> float:
    """By pixels. OpenCV's intersection of polygons takes two that touch along a side for one within the other."""
    low, extent = own.min(axis=0), np.ptp(own, axis=0) + 1e-3
    ours, theirs = (covered([(each - low) / extent], _RASTER) for each in (own, other))
    return float(theirs[ours > 0].mean())


def covered(outlines: Iterable[Array], shape: tuple[int, ...]) -> Array:
    """For a picture of this shape, 1 on the pixels within any of the outlines, else 0."""
    mask = np.zeros(shape[:2], np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [np.rint(outline * shape[1::-1]).astype(np.int32)], (1,))
    return mask


def corners_of(to_page: Array) -> Corners:
    """Where the picture's corners fall on the page.

    A corner above the horizon has no place in the page's plane, so the map is then taken without perspective.
    """
    frame = np.array([(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)], float)
    centre = np.linalg.solve(to_page, (0.5, 0.5, 1))
    centre /= centre[2]
    points = frame @ to_page.T / (to_page[2] @ centre)
    if points[:, 2].min() < 0.05:
        slopes = (to_page[:2, :2] - np.outer((0.5, 0.5), to_page[2, :2])) / (to_page[2] @ centre)
        points = np.column_stack([0.5 + (frame[:, :2] - centre[:2]) @ slopes.T, np.ones(4)])
    return tuple((round(x / w, 4), round(y / w, 4)) for x, y, w in points.tolist())
