"""Where a picture shows its page's print, and where it could have."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.registration.pair import Pair
from esdocimg.verification.detector import CELL
from esdocimg.verification.regions import LEAST_CONTRAST, cell_contrast, near_mean

SAME_LIGHT = 0.12
"""The logarithm of how much brighter or darker bare paper may be than the paper of legible print near it."""
FADED = 0.5
"""Print has vanished if it keeps less than this share of the contrast that print near it keeps."""
NEAR = 41, 41


def correlating(pair: Pair) -> Array:
    """The cells where page and picture correlate, at half their size."""
    half = [cv2.pyrDown(each).astype(np.float32) for each in (pair.page, pair.picture)]
    ours, theirs = (each - cv2.blur(each, (5, 5)) for each in half)
    both, own, seen = (
        cv2.blur(product, (12, 8), anchor=(4, 2))[::4, ::4].clip(0)
        for product in (ours * theirs, ours * ours, theirs * theirs)
    )
    return both > 0.6 * np.sqrt(own * seen)


def telling(pair: Pair, legible: Array, light: Array) -> Array:
    """The cells that can give evidence of other print: where the picture shows something, or surely would have.

    Print also vanishes under glare, a shadow or the desk, and pale print in a 1-bit scan. So bare paper is evidence
    only in the light in which print was `legible` near it, and only if print as pale was.
    """
    contrast, seen = cell_contrast(pair.page) + np.float32(1), cell_contrast(pair.picture)
    if not legible.any():
        return seen > LEAST_CONTRAST
    shows = seen > np.maximum(FADED * contrast * near_mean(seen / contrast, legible, NEAR), LEAST_CONTRAST)
    alike = np.abs(light - near_mean(light, legible, NEAR)) < SAME_LIGHT
    return shows | (alike & (contrast > 0.8 * np.median(contrast[legible])))


def lighting(pair: Pair) -> Array:
    """For each cell, the logarithm of how bright the picture shows the page's ground."""
    return np.log(_ground(pair.picture) / _ground(pair.page))


def _ground(image: Grey) -> Array:
    return cv2.medianBlur(np.ascontiguousarray(image[::CELL, ::CELL]), 5) + np.float32(60)
