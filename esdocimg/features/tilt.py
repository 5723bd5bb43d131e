"""A page as seen from the front, by its print alone, for a picture that shows no edges of a sheet.

Lines and rules run towards one vanishing point, and the stems of letters towards another. A Hough transform over the
local directions of edges finds the pair, among those that a camera can see of two axes at right angles.
"""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.pictorial import PAPER, dark_on_light, evenly_lit
from esdocimg.features.sheets import FOCAL_LENGTH

_CELLS, _BINS = 40, 90
_LEVELS = 4
"""Strokes show at the finer sizes, and whole lines at the coarser."""
_PEAK, _SURROUND = 1, 8
"""In bins: a direction counts by how far it stands out from those around it."""
_DEPTHS = np.linspace(-1, 1, 21)
"""How steeply an axis of the page may run away from the camera, as a tangent."""
_TRIED = 24
"""The strongest vanishing points, for each of which a partner is sought."""
_SQUARENESS = 8
"""The cost of the squared cosine between the axes. It is finite, since the lens and the crop are not known."""
_STEEPEST = np.radians(60)
_FARTHEST = 2.5
"""What lies so many times as far away as the picture's centre is left out."""

_ANGLES = np.arange(_BINS) * np.pi / _BINS
_AXES = np.stack(np.broadcast_arrays(np.cos(_ANGLES)[:, None], np.sin(_ANGLES)[:, None], _DEPTHS), -1).reshape(-1, 3)
_AXES /= np.linalg.norm(_AXES, axis=1, keepdims=True)
_GRID = np.stack([*np.meshgrid(*[np.linspace(0, 1, 17)] * 2), np.ones((17, 17))], axis=-1).reshape(-1, 3)


def frontal(picture: Grey, pixels: int) -> tuple[Grey, Array]:
    """The page from the front and evenly lit, at about this area, and the map from there to the picture's pixels."""
    even, size = evenly_lit(dark_on_light(picture)), np.array(picture.shape[::-1])
    to_rays = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, FOCAL_LENGTH * np.hypot(*size)]])
    to_page = np.linalg.solve(np.column_stack([*_page_axes(even), (0, 0, 1)]), to_rays)
    (a, b), (c, d) = to_page[:2, :2]
    to_page[:2] = np.array([[a + d, c - b], [b - c, a + d]]) @ to_page[:2]  # Unturned, it needs the smallest frame.
    rays = _GRID * (*size, 1) @ to_page.T
    near = rays[rays[:, 2] > to_rays[2, 2] / _FARTHEST]
    places = (near[:, :2] / near[:, 2:]).astype(np.float32)
    extent = np.ptp(places, axis=0)
    area = max(cv2.contourArea(cv2.convexHull(places)), extent.prod() / 2)  # A long strip may lie aslant its frame.
    zoom = min(np.sqrt(pixels / area), max(*size, pixels**0.5 * 2) / extent.max())
    left, top = zoom * places.min(axis=0)
    to_front = np.array([[zoom, 0, -left], [0, zoom, -top], [0, 0, 1]]) @ to_page
    frame = np.ceil(zoom * extent).astype(int).tolist()
    front = cv2.warpPerspective(cv2.GaussianBlur(even, (3, 3), 0.45), to_front, frame, borderValue=(PAPER,))
    return front, np.linalg.inv(to_front)


def _page_axes(picture: Grey) -> tuple[Array, Array]:
    """Two unit vectors in the camera's frame. The second is clockwise of the first, so that nothing is mirrored."""
    votes, centres = _directions(picture)
    towards = _AXES[:, :1] + 1j * _AXES[:, 1:2] - _AXES[:, 2:] * centres
    support = votes[np.arange(len(votes)), np.rint(np.angle(towards) * _BINS / np.pi).astype(int) % _BINS].mean(axis=1)
    firsts = np.argsort(-support, kind="stable")[:_TRIED]
    facing = np.outer(_AXES[firsts, 0], _AXES[:, 1]) - np.outer(_AXES[firsts, 1], _AXES[:, 0])
    scores = support[firsts, None] + support - _SQUARENESS * (_AXES[firsts] @ _AXES.T) ** 2
    first, second = np.unravel_index(
        np.where(np.abs(facing) > np.cos(_STEEPEST), scores, -np.inf).argmax(), scores.shape
    )
    return _AXES[firsts[first]], _AXES[second] * np.sign(facing[first, second])


def _directions(picture: Grey) -> tuple[Array, Array]:
    """For each cell of a grid: a histogram of the directions of its edges, and its centre in focal lengths."""
    height, width = picture.shape
    columns, rows = (max(round(side * (_CELLS / picture.size) ** 0.5), 1) for side in (width, height))
    level: Array = cv2.GaussianBlur(picture, (0, 0), 0.8).astype(np.float32)
    votes = np.zeros((rows * columns, _BINS))
    for _ in range(_LEVELS):
        steepness, angles = cv2.cartToPolar(cv2.Scharr(level, -1, 0, 1), cv2.Scharr(level, -1, 1, 0, scale=-1))
        row, column = (
            np.arange(side) * cells // side for side, cells in zip(level.shape, (rows, columns), strict=True)
        )
        bins = (row[:, None] * columns + column) * _BINS + (angles * (_BINS / np.pi) + 0.5).astype(np.int32) % _BINS
        energy = np.bincount(bins.ravel(), np.square(steepness).ravel(), votes.size).reshape(votes.shape)
        votes += energy / (energy.mean(axis=1, keepdims=True) + energy.mean() + 1e-6)
        level = cv2.pyrDown(level)
    x, y = ((np.arange(cells) + 0.5) * side / cells - side / 2 for cells, side in ((columns, width), (rows, height)))
    centres = (x + 1j * y[:, None]).ravel() / (FOCAL_LENGTH * np.hypot(width, height))
    return votes @ (_smoothing(_PEAK) - _smoothing(_SURROUND)) / _LEVELS, centres


def _smoothing(sigma: float) -> Array:
    """A Gaussian over the bins, which form a circle, as a matrix."""
    apart = (np.arange(_BINS)[:, None] - np.arange(_BINS) + _BINS // 2) % _BINS - _BINS // 2
    weights = np.exp(-0.5 * (apart / sigma) ** 2)
    return weights / weights.sum(axis=0)
