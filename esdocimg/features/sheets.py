"""Sheets and screens in a scene: finding their outlines, and seeing them from the front."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import at_area, scaled
from esdocimg.features.texture import texture

_PRINT_AREA = 640_000
"""Print is measured at this size, and outlines are traced at a quarter of its sides."""
_WINDOW = np.ones((5, 5), np.uint8)
_LEVELS = 14
_SHARES = (0.015, 0.9)
"""A sheet covers between these shares of the picture."""
_LEAST_FILL = 0.85
"""And fills this share of the quadrilateral around it."""
_EDGE, _LEAST_EDGED = 0.08, 0.4
"""And the brightness falls by so much along this share of its outline, as it does not where light merely fades."""
_NOISE = 5
"""Grey levels."""
_LEAST_PRINT = 0.04
"""And holds this share of the picture's print."""
_OVERLAP = 0.3
"""Outlines that have more of the smaller one in common are of the same sheet."""
FOCAL_LENGTH = 0.7
"""In diagonals of the picture: that of a phone's main camera."""
_RIM = 0.012
"""The share cut off each side of a sheet, lest a sliver of the desk count as ink."""
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


class Quadrilateral(NamedTuple):
    corners: Array
    """Clockwise from the top left, as (x, y) fractions of the picture."""
    print_share: float
    """How much of the picture's print lies on it."""


def find_sheets(picture: Grey) -> list[Quadrilateral]:
    """The bright quadrilaterals that bear print, the fullest first.

    They are extremal regions, as in MSER, of the picture with its print closed over. Of those that overlap, the one
    that holds most print and is most nearly an evenly bright, sharp-edged quadrilateral is kept.
    """
    base = at_area(picture, _PRINT_AREA, most=1)
    if min(base.shape) < 64:
        return []
    paper = cv2.morphologyEx(scaled(base, 0.25), cv2.MORPH_CLOSE, _WINDOW)
    marks = texture(base)
    marks = cv2.subtract(marks, np.full_like(marks, np.median(marks[::4, ::4]) + 1))  # Less the noise.
    inked = cv2.resize(marks.astype(np.float32), paper.shape[::-1], interpolation=cv2.INTER_AREA)
    total = float(inked.sum()) + 1e-6
    rated = []
    for corners, likeness in _quadrilaterals(paper):
        inside = cv2.fillConvexPoly(np.zeros_like(paper), np.rint(corners).astype(np.int32), (1,)).view(bool)
        if (share := float(inked[inside].sum()) / total) >= _LEAST_PRINT:
            usual, lightest = np.percentile(paper[inside], (50, 95))
            rating = share * likeness * (usual / max(lightest, 1)) ** 2
            rated.append((rating, Quadrilateral((corners + 0.5) / paper.shape[::-1], share), inside))
    kept: list[tuple[Quadrilateral, Array]] = []
    for _, sheet, inside in sorted(rated, key=lambda each: -each[0]):
        if all((inside & other).sum() < _OVERLAP * min(inside.sum(), other.sum()) for _, other in kept):
            kept.append((sheet, inside))
    return sorted((sheet for sheet, _ in kept), key=lambda sheet: -sheet.print_share)


def rectified(picture: Grey, sheet: Quadrilateral, pixels: float | None = None) -> tuple[Grey, Array]:
    """The sheet from the front, and the map from its pixels to fractions of the picture.

    It has that many pixels, or as many as in the picture. Its proportions follow from the homography's columns, as in
    Zhang and He's whiteboard scanning, for a usual focal length.
    """
    size = np.array(picture.shape[::-1])
    rays = ((sheet.corners - 0.5) * size / (FOCAL_LENGTH * np.hypot(*size))).astype(np.float32)
    sides = np.linalg.norm(cv2.getPerspectiveTransform(_SQUARE, rays)[:, :2], axis=0)
    seen = cv2.contourArea((sheet.corners * size).astype(np.float32))
    frame = np.ceil(sides * np.sqrt((pixels or seen) / sides.prod())).astype(int)
    rimmed = (_SQUARE + _RIM * (2 * _SQUARE - 1)) * frame - 0.5
    to_picture = cv2.getPerspectiveTransform(rimmed.astype(np.float32), sheet.corners.astype(np.float32))
    source = scaled(picture, min(1.3 * np.sqrt(frame.prod() / seen), 1))
    to_source = np.array([[source.shape[1], 0, -0.5], [0, len(source), -0.5], [0, 0, 1]]) @ to_picture
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    front = cv2.warpPerspective(source, to_source, frame.tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return front, to_picture


def _quadrilaterals(paper: Grey) -> Iterator[tuple[Array, float]]:
    """The corners around each region brighter than some level, and from 0 to 1 how much it looks like a sheet."""
    darkest, lightest = np.percentile(paper[::2, ::2], (2, 99))
    edges = np.zeros(paper.shape, bool)
    inner = np.s_[len(_WINDOW) : -len(_WINDOW), len(_WINDOW) : -len(_WINDOW)]  # The picture's own border is no edge.
    edges[inner] = (cv2.erode(paper, _WINDOW) < (1 - _EDGE) * cv2.dilate(paper, _WINDOW) - _NOISE)[inner]
    for level in np.linspace(darkest, lightest, _LEVELS + 2)[1:-1]:
        bright = cv2.morphologyEx((paper > level).view(np.uint8), cv2.MORPH_OPEN, _WINDOW)
        for outline in cv2.findContours(bright, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
            area = -cv2.contourArea(outline, oriented=True)  # That of a hole is negative.
            if not _SHARES[0] < area / paper.size < _SHARES[1] or len(hull := cv2.convexHull(outline)) < 4:
                continue
            corners = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32)
            corners = corners if cv2.contourArea(corners, oriented=True) > 0 else corners[::-1].copy()
            sides = (np.roll(corners, -1, axis=0) - corners) @ (1, 1j)
            x, y = np.asarray(outline, np.intp)[:, 0].T
            fill, edged = area / cv2.contourArea(corners), edges[y, x].mean()
            if fill > _LEAST_FILL and edged > _LEAST_EDGED and _could_be_rectangle(sides):
                yield np.roll(corners, -np.cos(np.angle(sides)).argmax(), axis=0), edged * fill**8


def _could_be_rectangle(sides: Array) -> bool:
    """Whether opposite sides, given as complex numbers, are as alike as perspective leaves them."""
    return len(sides) == 4 and bool((np.abs(sides[:2] + sides[2:]) < 0.9 * np.abs(sides[:2] - sides[2:]) / 2).all())
