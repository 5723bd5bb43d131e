"""Register a page on a picture from a rough pose, although the page may have other print there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import scaled
from esdocimg.registration.correspondences import Anchors, to_fractions, transform, zoom_at
from esdocimg.registration.outlines import SQUARE
from esdocimg.registration.pair import QUICK, align

SIDES = (32, 56, 100, 200)
"""The square root of the picture's area, in pixels, at each step from coarse to fine."""
MARGIN, NEAR = 6, 2
STEPS = 10
MOST_SAMPLES = 4
DAMPING = np.array([0, 0, 0, 0, 1, 1])
LEAST_CORRELATION = 0.2
MOST_STRETCH = 1.25
"""Two printings may differ so much in their proportions, as those of two tills do."""
LEAST_BENT, MOST_FLAT = 230, 500
"""The sides, in the page's pixels, from which the bends of the paper may matter, and from which they do."""
GRAIN = 0.02
"""The contrast that is noise, in the logarithm of the brightness."""

_GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), axis=-1).reshape(-1, 2)


class Overlay(NamedTuple):
    """A picture and what a page has in its place, pixel for pixel."""

    picture: Grey
    page: Grey
    """Made negative if that is how it matches."""
    visible: Array
    """0 where the place lies off the page."""
    to_page: Array
    """From fractions of the picture to fractions of the page."""
    is_flat: bool = True

    @property
    def corners(self) -> Array:
        return transform(SQUARE, self.to_page)


def detail(image: Grey, even: bool = True) -> Array:
    """A band of the logarithm of the brightness, in which inks add up. If `even`, bold print counts as pale does."""
    density = np.log(image + np.float32(24))
    band = cv2.GaussianBlur(density, (5, 5), 0.7) - cv2.GaussianBlur(density, (11, 11), 2)
    return band / np.sqrt(cv2.blur(band * band, (9, 9)) + GRAIN**2) if even else band


def pixel_map(turn: complex, shift: complex) -> Array:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


class Template:
    """A picture at one size, ready for inverse compositional alignment (Baker and Matthews)."""

    def __init__(self, picture: Grey, side: float) -> None:
        self.side = side
        self._detail = detail(scaled(picture, side / picture.size**0.5))
        self._detail /= cv2.norm(self._detail) + 1e-9
        self._to_fractions = to_fractions(self._detail.shape[::-1])
        height, width = self._detail.shape
        self._centred = pixel_map(1, -complex(width - 1, height - 1) / 2)
        y, x = np.indices((height, width)) + self._centred[1::-1, 2, None, None]
        dx, dy = (cv2.Sobel(self._detail, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
        slopes = np.stack([dx, dy, dx * x + dy * y, dy * x - dx * y, dx * x - dy * y, dx * y + dy * x]).reshape(6, -1)
        normal = slopes @ slopes.T
        self._solver = np.linalg.solve(normal + np.diag(DAMPING * normal.diagonal() + 1e-9), slopes).astype(np.float32)

    def refined(self, page: Grey, to_page: Array, signs: tuple[int, ...]) -> tuple[float, int, Array]:
        """The correlation, its sign and the map, after the best fit with any of these signs."""
        to_window = to_page @ self._to_fractions @ pixel_map(1, -MARGIN * (1 + 1j))
        window = detail(_cut(page, to_window, np.add(self._detail.shape, 2 * MARGIN)))
        near = cv2.matchTemplate(window, self._detail, cv2.TM_CCORR)[
            MARGIN - NEAR : MARGIN + NEAR + 1, MARGIN - NEAR : MARGIN + NEAR + 1
        ]
        fits = []
        for sign in signs:
            start = complex(*cv2.minMaxLoc(sign * near)[3]) + (MARGIN - NEAR) * (1 + 1j)
            score, warp = self._descended(sign * window, pixel_map(1, start))
            fits.append((score, sign, to_window @ warp @ np.linalg.inv(self._to_fractions)))
        return max(fits, key=lambda fit: fit[0])

    def _descended(self, window: Array, warp: Array) -> tuple[float, Array]:
        flags, size, own = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, self._detail.shape[::-1], self._detail.ravel()
        best = 0.0, warp
        for _ in range(STEPS):
            seen = cv2.warpAffine(window, warp[:2], size, flags=flags).ravel()
            gain = float(seen @ own)
            score = gain / (float(seen @ seen) ** 0.5 + 1e-9)
            if score < best[0] + 0.002:
                break
            best = score, warp
            x, y, zoom, turn, stretch, shear = (self._solver @ (own - seen / gain)).tolist()
            step = np.array([[1 + zoom + stretch, shear - turn, x], [shear + turn, 1 + zoom - stretch, y], [0, 0, 1]])
            warp = warp @ np.linalg.inv(self._centred) @ step @ self._centred
        return best


class Fitter:
    def __init__(self, picture: Grey) -> None:
        self._picture = picture
        self._templates = [Template(picture, side) for side in SIDES]

    def overlays(self, page: Grey, to_page: Array, rough: bool) -> Iterator[Overlay]:
        """From a map of fractions of the picture to those of the page: taken as flat, and if large as bent."""
        side, picture = zoom_at(to_page, np.array([0.5, 0.5])) * page.size**0.5, self._picture
        signs: tuple[int, ...] = (1, -1)
        useful = [each for each in self._templates if each.side < min(1.2 * side, 60 + side / 2)] or self._templates[:1]
        for template in useful if rough else useful[1:] or useful:
            score, sign, refined = template.refined(page, to_page, signs)
            if score < LEAST_CORRELATION:
                return
            signs, to_page = (sign,), refined
        to_pixels = np.linalg.inv(to_fractions(page.shape[::-1])) @ to_page @ to_fractions(picture.shape[::-1])
        longer, shorter = np.linalg.svd(to_pixels[:2, :2], compute_uv=False)
        if longer > MOST_STRETCH * shorter:
            return
        if side < MOST_FLAT:
            ours = scaled(picture, min(shorter, 1))
            to_window = to_page @ to_fractions(ours.shape[::-1])
            theirs = _cut(page, to_window, ours.shape)
            places = transform(np.indices(ours.shape).transpose(1, 2, 0)[..., ::-1], to_window)
            yield Overlay(ours, theirs if signs == (1,) else 255 - theirs, cv2.inRange(places, (0, 0), (1, 1)), to_page)
        if side > LEAST_BENT:
            yield from self.bent(page, Anchors(transform(_GRID, to_page), _GRID))

    def bent(self, page: Grey, anchors: Anchors) -> Iterator[Overlay]:
        """By optical flow, if that finds the print."""
        if pair := align(self._picture, page, Anchors(*anchors[::-1]), QUICK):
            yield Overlay(pair.page, pair.picture, pair.visible, np.linalg.inv(pair.to_page), is_flat=False)


def _cut(page: Grey, to_page: Array, shape: Array | tuple[int, ...]) -> Grey:
    """A window of this shape, whose pixels the map takes to fractions of the page."""
    to_pixels = np.linalg.inv(to_fractions(page.shape[::-1])) @ to_page
    times = max(round(zoom_at(to_pixels, np.zeros(2))), 1)
    if times > MOST_SAMPLES:
        return _cut(scaled(page, 0.5), to_page, shape)
    finer = to_pixels @ pixel_map(1 / times, (0.5 / times - 0.5) * (1 + 1j))
    size, flags = (int(shape[1]), int(shape[0])), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    window = cv2.warpAffine(
        page, finer[:2], np.multiply(size, times).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.resize(window, size, interpolation=cv2.INTER_AREA)
