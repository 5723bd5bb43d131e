"""Show a registered pair to the detectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import cell_max, cells_in, inland
from esdocimg.comparison.channels import FADED, exposed
from esdocimg.comparison.detector import CHANGED, COVERED, TYPED, UNSEEN, log_odds
from esdocimg.comparison.legibility import correlating, telling
from esdocimg.comparison.lighting import lit
from esdocimg.comparison.measures import LEAST_CONTRAST, Measures
from esdocimg.registration.pair import Pair
from esdocimg.structure import Box

INLAND = 4.0
"""Subtitles look like print, but keep to the top or bottom. In between, the log odds of a cover are so much lower."""


@dataclass(frozen=True)
class Examination:
    """A pair as the detectors saw it."""

    pair: Pair
    lit: Pair
    """The same with its dark print on dark grounds made plain."""
    page: Measures
    picture: Measures
    shown: Array
    """The cells that the picture shows and that are not ignored."""
    odds: Array

    @cached_property
    def printed(self) -> Array:
        return self.page.glyphs & self.shown

    @cached_property
    def correlating(self) -> Array:
        return correlating(self.page, self.picture)

    @cached_property
    def light(self) -> Array:
        """For each cell, the logarithm of how much brighter the picture's paper is than the page's."""
        return np.log(self.picture.ground / self.page.ground)

    @property
    def telling(self) -> Array:
        told = telling(self.page, self.picture, self.printed & self.correlating, self.light)
        if self.lit is self.pair:
            return told
        return told | (cell_max(cv2.absdiff(self.lit.page, self.pair.page)) > 0) & (
            self.picture.contrast > LEAST_CONTRAST / 2
        )


def examine(pair: Pair, ignored: Sequence[Box] = (), wanted: Array | None = None) -> Examination:
    """Show the detectors the `wanted` cells of a pair: by default, all where either side has any detail."""
    faded = np.ptp(pair.page) < FADED
    pair = replace(
        pair, page=exposed(pair.page, pair.visible) if faded else pair.page, picture=exposed(pair.picture, pair.visible)
    )
    page, picture = Measures(pair.page), Measures(pair.picture)
    shown = (cell_max(1 - pair.visible) == 0) & ~cells_in(ignored, pair.page.shape)
    if wanted is None:
        wanted = ((page.contrast > LEAST_CONTRAST / 2) | (picture.contrast > LEAST_CONTRAST)) & (
            inland(shown) | page.glyphs
        )
    plain = lit(pair, page)
    return Examination(pair, plain, page, picture, shown, looked_at(plain, wanted, shown))


def looked_at(pair: Pair, wanted: Array, shown: Array) -> Array:
    """The log odds of the wanted cells, with what is known of the places where things lie in the way."""
    odds = log_odds(pair.page, pair.picture, pair.visible, wanted & shown)
    _, top, _, height = cv2.boundingRect(shown.view(np.uint8))
    off_middle = np.abs((np.arange(len(shown)) - top) / max(height, 1) - 0.5)
    moved = INLAND * np.interp(off_middle, (0.22, 0.3), (1, 0))[:, None].astype(np.float32)
    odds[COVERED] = np.where(
        odds[[CHANGED, TYPED]].max(axis=0) > odds[COVERED] - moved, odds[COVERED] - moved, odds[COVERED]
    )
    return odds.clip(UNSEEN)
