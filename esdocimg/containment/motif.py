"""Find a picture on a page as it is, among or across other print: a stamp, a logo, a figure or a blank form.

Keypoints propose a place, and the shared registration lays the page on the picture. The test is then one-sided: ink
that the page has besides does not count, but the picture's own edges must be there.
"""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL
from esdocimg.comparison.measures import Measures
from esdocimg.features.keypoints import PAGE_KEYPOINTS, Detection, Keypoints
from esdocimg.features.multiprobe import likely_words
from esdocimg.features.pictorial import dark_on_light
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import Anchors, Fit, Matcher, to_fractions, transform
from esdocimg.registration.outlines import SQUARE, Placed
from esdocimg.registration.pair import QUICK, Pair, align
from esdocimg.search.cascade import FIRST_AREA
from esdocimg.stores.protocol import MAX_TERMS, Ask

SKEWS = np.radians([0, 22.5, -22.5, 45])
"""A page's keypoints are read along its lines, and a stamp may lie at any angle to those."""
KEYPOINTS = 128
"""The most prominent ones, which a page is likeliest to have kept. Every page is tried with every reading of them."""
MARGIN = 0.12
LEAST_PAIRS, LEAST_WEIGHT = 3, 1.6
GUESSES = 2
RICH = 25
"""From so many pairs on, all the picture's keypoints are matched, and the page may be bent or seen aslant."""
FAINTEST = 0.2
"""An edge is there if it has this share of the usual steepness of the picture's edges on that page."""
DARK = 0.35
"""A ground with this share of the paper's brightness hides what is stamped on it."""
LEAST_EDGES, LEAST_SHOWN = 200, 0.6
"""The pixels of edges that the page must show, and their share of all."""
LEAST_PRESENT = 0.85
"""Unrelated print has half of the edges by chance, and a stamp that differs in half its letters up to 0.8."""
_GROUND = np.ones((21, 21), np.uint8)
_GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), axis=-1).reshape(-1, 2)


class Motif:
    def __init__(self, picture: Grey) -> None:
        self._picture = dark_on_light(picture)
        base = at_area(self._picture, FIRST_AREA)
        rim = np.r_[base[0], base[-1], base[:, 0], base[:, -1]]
        margin = round(MARGIN * min(base.shape))
        self._base = np.pad(base, margin, constant_values=np.percentile(rim, 75))
        self._to_picture = to_fractions(base.shape[::-1]) @ np.array([[1, 0, -margin], [0, 1, -margin], [0, 0, 1]])
        self._detections = [Detection(self._base, KEYPOINTS, skew) for skew in SKEWS]
        self._matchers = [
            Matcher(each.keypoints(turn), self._to_picture) for each in self._detections for turn in range(4)
        ]
        self._whole = Detection(self._base, PAGE_KEYPOINTS)

    def asks(self) -> list[Ask]:
        """Pages with the highest sum of scores for these are the likeliest."""
        asks = []
        for at, detection in enumerate(self._detections):
            codes = np.vstack([matcher.picture.codes for matcher in self._matchers[4 * at : 4 * at + 4]])
            if len(codes):
                asks.append(Ask("words", likely_words(codes, np.tile(detection.repeatability, 4), MAX_TERMS)))
        return asks

    def find(self, keypoints: Keypoints, page: Callable[[], Grey | None]) -> Placed | None:
        """`page` gives the preview, which most pages are never asked for."""
        groups = sorted(
            (matcher.group(matcher.pairs(keypoints)) for matcher in self._matchers), key=lambda fit: -fit.weight
        )
        for group in groups[:GUESSES]:
            if len(group) < LEAST_PAIRS or group.weight < LEAST_WEIGHT or (preview := page()) is None:
                break
            anchors = self._anchors(group)
            pair = anchors and align(self._picture, preview, Anchors(*anchors[::-1]), QUICK)
            if pair and (score := presence(pair)) >= LEAST_PRESENT:
                return Placed(transform(SQUARE, np.linalg.inv(pair.to_page)), score)
        return None

    def _anchors(self, group: Fit) -> Anchors | None:
        if len(group) >= RICH:
            matcher = Matcher(self._whole.keypoints(self._whole.turn_towards(group.picture.angle)), self._to_picture)
            if (fit := matcher.fit(group.page)) and len(fit) > KEYPOINTS:
                return fit.smooth_anchors()
        similarity, _ = cv2.estimateAffinePartial2D(group.picture_xy, group.page_xy, ransacReprojThreshold=2)
        if similarity is None:
            return None
        to_page = to_fractions(group.page.frame) @ np.vstack([similarity, (0, 0, 1)]) @ np.linalg.inv(self._to_picture)
        return Anchors(transform(_GRID, to_page), _GRID)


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
