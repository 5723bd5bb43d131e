"""Where an overlaid picture disagrees most with its page, cut out as tiles for the judge."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import resized
from esdocimg.registration import blocks
from esdocimg.registration.overlay import Overlay
from esdocimg.registration.warp import CELL, spread

STEP = 4
"""Agreement is measured every so many pixels, over three steps: about one letter of body text."""
TILE = 32
SEARCH = 10
"""How far a tile may slide to find its print, where a crease has misled the warp."""
LEAST_INK = 40.0
"""The power of detail, in squared grey levels, from which a place counts as printed."""
FULL_INK = 300.0
CRUSHED = 0.3
LEAST_EDGE = 5
PAPER = 230
"""The grey that the picture's paper is brought to."""
REALIGNED = 0.7
LEAST_DOUBT = 0.1
MOST_ON_PRINT = 96
MOST_ON_PAPER = 32


@dataclass(frozen=True)
class Agreement:
    """Maps with a value every STEP pixels."""

    printed: Array
    """Where the picture shows a part of the page that has print other than straight rules and edges."""
    contrast: Array
    """From 0 to 1: how surely that print should show. Pale print and detail in crushed shadows may not."""
    correlation: Array
    doubt: Array
    """From 0 to 1: how badly the picture renders the page's print."""
    surplus: Array
    """From 0 to 1: how much the picture shows on bare paper."""


def agreement(overlay: Overlay) -> Agreement:
    page, picture = _detail(overlay.page, 1.15), _detail(overlay.picture, 0.8)
    size = (page.shape[1] // STEP, page.shape[0] // STEP)
    pp, qq, pq = (
        cv2.blur(resized(a * b, *size), (3, 3)) for a, b in ((page, page), (picture, picture), (page, picture))
    )
    cells = cv2.resize(overlay.visible.view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
    visible = cv2.erode(cells, np.ones((5, 5), np.uint8)) > 0
    correlation = pq / np.sqrt((pp + 0.5) * (qq + 0.1))
    printed = (pp > LEAST_INK) & visible
    agreeing = printed & (correlation > 0.6)
    coarse = resized(
        np.dstack([qq * agreeing, pp * agreeing]), size[0] / (2 * CELL // STEP), size[1] / (2 * CELL // STEP)
    )
    powers = spread(coarse, (1.5, 8), 0.1) + 1e-3 * coarse.mean(axis=(0, 1)) + 1e-6
    qq = qq / cv2.resize(powers[..., 0] / powers[..., 1], size)
    faded = 1 - np.minimum(np.sqrt(qq / (pp + 1)) * 2, 1)
    doubt = np.maximum(1 - np.maximum(correlation, 0), faded) * pp / (pp + 2 * LEAST_INK) * printed
    surplus = np.maximum(qq - 4 * pp, 0) / (qq + 10 * LEAST_INK) * (visible & ~printed)
    crushed = (qq < 0.05 * pp) & (resized(overlay.picture, *size) * _exposure(overlay) < CRUSHED * PAPER)
    contrast = np.where(crushed, 0, pp / (pp + FULL_INK))
    return Agreement(printed & _cornered(overlay.page, size), contrast, correlation, doubt, surplus)


def suspects(maps: Agreement) -> Array:
    """The centres, in the overlay's pixels, of the worst places on print and on bare paper."""
    return np.vstack([_peaks(maps.doubt, 5, MOST_ON_PRINT), _peaks(maps.surplus, 9, MOST_ON_PAPER)]) * STEP + STEP // 2


def tiles(overlay: Overlay, centres: Array, slide: bool = True) -> Array:
    """The page and the picture around each centre, as bytes of shape (centre, 2, TILE, TILE)."""
    border = TILE // 2 + SEARCH
    exposure = _exposure(overlay)
    page, picture = (
        cv2.copyMakeBorder(image, border, border, border, border, cv2.BORDER_REPLICATE)
        for image in (overlay.page, overlay.picture)
    )
    pairs = np.empty((len(centres), 2, TILE, TILE), np.uint8)
    for pair, (x, y) in zip(pairs, centres.tolist(), strict=True):
        pair[0] = page[y + SEARCH : y + SEARCH + TILE, x + SEARCH : x + SEARCH + TILE]
        around = picture[y : y + 2 * border, x : x + 2 * border]
        left, top = _slid(pair[0], around) if slide else (SEARCH, SEARCH)
        pair[1] = cv2.convertScaleAbs(around[top : top + TILE, left : left + TILE], alpha=exposure)
    return pairs


def realigned(overlay: Overlay, centre: Array, pair: Array) -> Array:
    """A pair of tiles with the picture's cut again, stretched and turned, if it then fits the page's much better."""
    reach = TILE // 2 + 2 * SEARCH
    page, picture = (
        cv2.getRectSubPix(image, (2 * reach, 2 * reach), (centre - 0.5).tolist(), patchType=cv2.CV_32F)
        for image in (overlay.page, overlay.picture)
    )
    page, middle = cv2.GaussianBlur(page, (0, 0), 0.8), np.full(2, reach - 0.5)
    score, place = blocks.locate(page, picture, middle, (TILE, TILE), SEARCH)
    before = cv2.matchTemplate(pair[1], cv2.GaussianBlur(pair[0], (0, 0), 0.8), cv2.TM_CCOEFF_NORMED)[0, 0]
    if score < max(REALIGNED, before + 0.06):
        return pair
    return np.stack([pair[0], cv2.convertScaleAbs(blocks.cut(picture, place, (TILE, TILE)), alpha=_exposure(overlay))])


def _slid(tile: Grey, around: Grey) -> tuple[int, int]:
    scores = cv2.matchTemplate(around, cv2.blur(tile, (3, 3)), cv2.TM_CCOEFF_NORMED)
    _, best, _, (left, top) = cv2.minMaxLoc(scores)
    return (left, top) if best > max(REALIGNED, scores[SEARCH, SEARCH] + 0.1) else (SEARCH, SEARCH)


def _exposure(overlay: Overlay) -> float:
    return PAPER / max(float(np.percentile(overlay.picture[::CELL, ::CELL][overlay.visible], 95)), 1)


def _cornered(page: Grey, size: tuple[int, int]) -> Array:
    half = resized(page, 2 * size[0], 2 * size[1])
    across, down = (
        cv2.blur(cv2.resize(cv2.morphologyEx(half, cv2.MORPH_GRADIENT, np.ones(shape, np.uint8)), size), (3, 3))
        for shape in ((1, 2), (2, 1))
    )
    return np.minimum(across, down) > LEAST_EDGE


def _detail(image: Grey, sigma: float) -> Array:
    smooth = cv2.GaussianBlur(image, (5, 5), sigma)
    return cv2.subtract(smooth, cv2.blur(smooth, (9, 9)), dtype=cv2.CV_32F)


def _peaks(values: Array, apart: int, most: int) -> Array:
    y, x = np.nonzero((values >= cv2.dilate(values, np.ones((apart, apart), np.uint8))) & (values > LEAST_DOUBT))
    return np.column_stack([x, y])[np.argsort(-values[y, x], kind="stable")[:most]]
