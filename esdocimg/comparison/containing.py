"""The one-sided comparison: is all of a picture's print on a page, whatever else the page has there?"""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL
from esdocimg.comparison.measures import Measures
from esdocimg.registration.pair import Pair

LEAST_EDGES, LEAST_SHOWN = 200, 0.6
"""The pixels of edges that the page must show, and their share of all."""
FAINTEST = 0.2
"""An edge is there if it has this share of the usual steepness of the picture's edges on that page."""
DARK = 0.35
"""A ground with this share of the paper's brightness hides what is stamped on it."""
LEAST_PRESENT = 0.85
"""Unrelated print has half of the edges by chance, and a stamp that differs in half its letters up to 0.8."""
_GROUND = np.ones((21, 21), np.uint8)


def presence(pair: Pair) -> float:
    """The share of the edges of the pair's first image that the second has too. Rules and frames do not count.

    Inks multiply, so in the logarithm of the brightness a stamp's edges stay as they are across other print.
    """
    ours, theirs = _gradients(pair.page), _gradients(pair.picture)
    glyphs = Measures(pair.page).glyphs.repeat(CELL, 0).repeat(CELL, 1)[: len(ours), : ours.shape[1]]
    steepness = np.abs(ours)
    edges = glyphs & (steepness > np.percentile(steepness[::2, ::2], 99.5) / 2)
    shown = edges & (pair.visible > 0) & (_is_dark(pair.page) | ~_is_dark(pair.picture))
    if shown.sum() < max(LEAST_SHOWN * edges.sum(), LEAST_EDGES):
        return 0.0
    gains = (theirs[shown] / ours[shown]).real
    return float((gains > FAINTEST * max(np.median(gains), 0)).mean())


def _gradients(image: Grey) -> Array:
    """As complex numbers."""
    smooth = cv2.GaussianBlur(np.log(image + np.float32(24)), (0, 0), 1)
    return cv2.Sobel(smooth, -1, 1, 0) + 1j * cv2.Sobel(smooth, -1, 0, 1)


def _is_dark(image: Grey) -> Array:
    ground = cv2.morphologyEx(image, cv2.MORPH_CLOSE, _GROUND)
    return ground < DARK * np.percentile(ground[::4, ::4], 90)
