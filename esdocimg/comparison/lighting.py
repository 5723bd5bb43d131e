"""Show dark print on a dark ground, such as a total in a black band, as if it stood on paper."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import cell_max, grown, pixels_of
from esdocimg.comparison.channels import PAPER
from esdocimg.comparison.measures import GROUND_RAISED, LEAST_CONTRAST, Measures
from esdocimg.registration.pair import Pair

DARK = 120
"""The grey below which a ground leaves its print too little contrast for the detectors."""
_STROKES = np.ones((13, 13), np.uint8)


def lit(pair: Pair, page: Measures) -> Pair:
    """The pair with both images divided by their ground, wherever the page has such print."""
    lightest, ground = cell_max(pair.page), page.ground - GROUND_RAISED
    dark = (lightest <= DARK) & (lightest < ground + LEAST_CONTRAST / 2)
    if not (cells := dark & page.glyphs).any():
        return pair
    words = cv2.morphologyEx(grown(cells, 0, 1).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 5), np.uint8)) > 0
    if not words.any():
        return pair
    mask = pixels_of(grown(words, 3, 7) & (words | ~grown(page.glyphs & ~dark)), pair.page.shape).astype(np.uint8)
    return replace(pair, page=_divided(pair.page, mask), picture=_divided(pair.picture, mask))


def _divided(image: Grey, mask: Array) -> Grey:
    left, top, width, height = cv2.boundingRect(mask)
    window, result = np.s_[top : top + height + 1, left : left + width + 1], image.copy()
    smooth = cv2.GaussianBlur(image[window], (3, 3), 0.6)
    ground = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, _STROKES)
    np.copyto(result[window], cv2.divide(smooth, np.maximum(ground, 16), scale=PAPER), where=mask[window] > 0)
    return result
