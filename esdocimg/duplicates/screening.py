"""A quick look at two stored previews, which spares most pairs of pages the full comparison. It gives no verdict."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.preview import decode_preview
from esdocimg.features.sizes import at_area, resized
from esdocimg.registration.correspondences import Fit
from esdocimg.registration.pair import Schedule, align

PIXELS = 400_000
FLOW: Schedule = ((2, 3, 0),)
"""A miniature is at half size already. Any smaller, its rules merge and lead the optical flow astray."""
TILE = 6
LEAST_INK = 25.0
"""The power of detail, in squared grey levels, from which a tile counts as printed."""
LEAST_GAIN = 0.01
"""With a smaller share of another's power in most printed tiles, a page is bare there."""
UNLIKE = 0.45
MOST_UNLIKE = 14
"""Pages differ if more tiles than this, printed on both, share less than UNLIKE of the fainter one's print.
So ink that was added on top, such as a feeder's line, does not part them."""
LEAST_SHARED = 0.2
"""Pages were drawn by one program from one form if this share of their printed tiles is exactly equal."""
NEARLY_ALL = 0.8
VISIBLE_STEP = 48


@dataclass(frozen=True)
class Miniature:
    page: Grey
    printed: Array
    """For each tile."""
    sharpness: float
    """How steep the edges of its print are, and how straight. A photocopy's are steep, but ragged."""

    @staticmethod
    def of(preview: bytes) -> Miniature:
        page = at_area(decode_preview(preview), 4 * PIXELS)
        small = cv2.resize(page, (max(page.shape[1] // 2, 1), max(page.shape[0] // 2, 1)))
        printed = _tile_max(small) - (255 - _tile_max(255 - small)) > VISIBLE_STEP
        not_dust = (cv2.blur(printed.astype(np.float32), (5, 5)) > 0.35).view(np.uint8)
        fine, coarse = (
            cv2.norm(cv2.Laplacian(each, cv2.CV_16S), mask=cv2.resize(not_dust, each.shape[::-1], interpolation=0))
            for each in (page, small)
        )
        return Miniature(small, printed, round(fine / (coarse + 1) * _straightness(page), 4))


def _straightness(page: Grey) -> float:
    """The share of the edges' energy that runs along or across one direction, as stems, bars and rules do."""
    dx, dy = (cv2.Sobel(page, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (
        cv2.resize(each, np.maximum(np.array(page.shape[::-1]) // 3, 1).tolist(), interpolation=cv2.INTER_NEAREST)
        for each in (cv2.blur(a * b, (3, 3)) for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    )
    doubled, energy = xx - yy + 2j * xy, xx + yy + 1
    return float(abs((doubled * doubled / energy).sum()) / energy.sum())


def shared(first: Miniature, second: Miniature) -> float:
    """The share of their printed tiles that are equal pixel for pixel, which those of scans never are."""
    if first.page.shape != second.page.shape or not first.printed.any():
        return 0.0
    return float((_tile_max(cv2.absdiff(first.page, second.page))[first.printed] == 0).mean())


def reprinted(first: Miniature, second: Miniature, loose: bool) -> bool:
    """Of two pages that are nearly all equal, whether the rest is other print. If `loose`, more ink alone is not."""
    steps = [
        cv2.subtract(one.page, other.page).max() > VISIBLE_STEP for one, other in ((first, second), (second, first))
    ]
    return all(steps) if loose else any(steps)


class Screen:
    """A page laid on another, which can then be held against all that were drawn from the other's form."""

    def __init__(self, form: Miniature, page: Grey, visible: Array) -> None:
        self._form = form
        self._detail = _detail(page, 0.7)
        self._power = _tile_mean(self._detail * self._detail)
        self._visible = _tile_mean(visible.astype(np.float32)) > 0.99

    @staticmethod
    def aligned(form: Miniature, page: Grey, fit: Fit) -> Screen | None:
        pair = align(form.page, page, fit.smooth_anchors(), FLOW)
        if pair is None:
            return None
        return Screen(form, *(resized(each, *form.page.shape[::-1]) for each in (pair.picture, pair.visible)))

    def serves(self, other: Miniature) -> bool:
        return shared(self._form, other) >= LEAST_SHARED

    def mismatch(self, other: Grey) -> float | None:
        """How far the two are from equal, for putting candidates in order. None if their print plainly differs."""
        detail = _detail(other, 0.85)
        power = _tile_mean(detail * detail)
        printed = (power > LEAST_INK) & self._visible
        if not printed.any() or (gain := float(np.median(self._power[printed] / power[printed]))) < LEAST_GAIN:
            return None
        ours = self._power / gain
        common, fainter = _tile_mean(detail * self._detail) / np.sqrt(gain), np.minimum(power, ours)
        correlation = common / np.sqrt((power + 1) * (ours + 1))
        unlike = (common < UNLIKE * fainter) & (fainter > 3 * LEAST_INK) & self._visible
        if unlike.sum() > MOST_UNLIKE + 0.01 * printed.sum():
            return None
        inked = np.maximum(power, ours) * self._visible
        weights = inked / (inked + 4 * LEAST_INK)
        return float(((1 - correlation) * weights).sum() / weights.sum())


def _detail(page: Grey, sigma: float) -> Array:
    """The strokes of glyphs. Rules are taken out, since each program draws them at a weight and place of its own."""
    smooth = cv2.GaussianBlur(page, (5, 5), sigma)
    detail: Array = cv2.subtract(smooth, cv2.blur(smooth, (5, 5)), dtype=cv2.CV_32F)
    for along in (2 * TILE + 1, 1), (1, 2 * TILE + 1):
        detail -= cv2.blur(detail, along)
    return detail


def _tile_mean(image: Array) -> Array:
    return cv2.blur(image, (TILE + 2, TILE + 2))[TILE // 2 :: TILE, TILE // 2 :: TILE]


def _tile_max(image: Grey) -> Grey:
    return cv2.dilate(image, np.ones((TILE + 2, TILE + 2), np.uint8))[TILE // 2 :: TILE, TILE // 2 :: TILE]
