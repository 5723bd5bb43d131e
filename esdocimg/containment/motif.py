"""Find a picture on a page as it is, among or across other print: a stamp, a logo, a figure or a blank form.

Keypoints propose a place, and the shared registration lays the page on the picture. The test is then one-sided: ink
that the page has besides does not count, but the picture's own edges must be there.
"""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from esdocimg.arrays import Grey
from esdocimg.comparison.containing import LEAST_PRESENT, presence
from esdocimg.features.keypoints import PAGE_KEYPOINTS, Detection, Keypoints
from esdocimg.features.multiprobe import likely_words
from esdocimg.features.pictorial import dark_on_light
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import Anchors, Fit, Matcher, to_fractions, transform
from esdocimg.registration.outlines import SQUARE, Placed
from esdocimg.registration.pair import QUICK, align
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
