"""Blobs of every size: the maxima of the determinant of the Hessian over position and scale."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey

STEPS = 3
"""Levels in an octave."""
FIRST_SIGMA = 1.2
"""The blur of an octave's first level, in its own pixels."""
SOURCE_SIGMA = 0.5
SMALLEST_OCTAVE = 14
FAINTEST = 0.6
"""The least strength of a blob, in grey levels."""

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SECOND = np.array([1, -2, 1], np.float32)
_FIRST = np.array([-0.5, 0, 0.5], np.float32)
_SAME = np.array([1], np.float32)


@dataclass(frozen=True)
class Blobs:
    """Positions and sizes in the pixels of the scale space's base image."""

    xy: Array
    sigma: Array
    strength: Array

    def __len__(self) -> int:
        return len(self.sigma)

    def __getitem__(self, rows: Array | slice) -> Blobs:
        return Blobs(self.xy[rows], self.sigma[rows], self.strength[rows])


class ScaleSpace:
    """A Gaussian pyramid. Octave o keeps every 2**o-th pixel; its level k is blurred by FIRST_SIGMA * 2**(k/STEPS)."""

    def __init__(self, base: Grey) -> None:
        self.base = base.astype(np.float32)
        self.octaves: list[list[Array]] = []
        image = _blur(self.base, SOURCE_SIGMA, FIRST_SIGMA)
        while min(image.shape) >= SMALLEST_OCTAVE:
            levels = [image]
            for step in range(STEPS + 1):
                levels.append(_blur(levels[-1], _sigma(step), _sigma(step + 1)))
            self.octaves.append(levels)
            image = np.ascontiguousarray(levels[STEPS][::2, ::2])

    def blobs(self) -> Blobs:
        found = [np.empty((0, 4), np.float32)]
        for octave, levels in enumerate(self.octaves):
            maxima = _maxima(levels)
            maxima[:, :3] *= 2**octave
            found.append(maxima)
        table = np.concatenate(found)
        return Blobs(table[:, :2], table[:, 2], table[:, 3])

    def sample(self, x: Array, y: Array, sigma: Array) -> Array:
        """The image at points x[i, j], y[i, j], each row i blurred by about sigma[i]. Its edges continue outside."""
        levels = np.rint(STEPS * np.log2(sigma / FIRST_SIGMA)).astype(int).clip(-2, STEPS * len(self.octaves))
        samples = np.empty(x.shape, np.float32)
        for level in np.unique(levels):
            octave = max(level - 1, 0) // STEPS
            image = self.base if level == -2 else self.octaves[octave][max(level - STEPS * octave, 0)]
            rows, shrink = levels == level, np.float32(0.5**octave)
            samples[rows] = cv2.remap(
                image, x[rows] * shrink, y[rows] * shrink, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
        return samples


def _sigma(level: float | Array) -> Array:
    return FIRST_SIGMA * np.exp2(level / STEPS)


def _blur(image: Array, have: float | Array, want: float | Array) -> Array:
    sigma = float(np.sqrt(want**2 - have**2))
    size = 2 * int(2.6 * sigma + 0.5) + 1
    return cv2.GaussianBlur(image, (size, size), sigma, borderType=cv2.BORDER_REPLICATE)


def _response(image: Array, sigma: float) -> Array:
    """sigma^4 (Lxx Lyy - Lxy^2), which does not change when the picture is enlarged or made negative."""
    xx: Array = cv2.filter2D(image, -1, sigma**2 * _SECOND[None])
    yy = cv2.filter2D(image, -1, sigma**2 * _SECOND[:, None])
    xy: Array = cv2.filter2D(image, -1, sigma**2 * np.outer(_FIRST, _FIRST))
    xx *= yy
    xy *= xy
    xx -= xy
    return xx


def _maxima(levels: list[Array]) -> Array:
    """One octave's maxima as rows of x, y, sigma and strength, placed between samples by a parabola on each axis."""
    responses = [_response(image, float(_sigma(level))) for level, image in enumerate(levels)]
    width = levels[0].shape[1]
    ring = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()
    found = []
    for level in range(1, STEPS + 1):
        response = responses[level]
        highest = cv2.dilate(response, _NEIGHBOURS)
        peaks = response >= np.maximum(highest, FAINTEST**2, out=highest)
        peaks[[0, -1]] = peaks[:, [0, -1]] = False
        at = np.flatnonzero(peaks)
        at = at[response.ravel()[at] > np.maximum(*(responses[level + step].ravel()[at] for step in (-1, 1)))]
        around = at + ring[:, None]
        finer, coarser = (responses[level + step].ravel()[around].max(axis=0) for step in (-1, 1))
        keep = response.ravel()[at] > np.maximum(finer, coarser)
        near = response.ravel()[around[:, keep]]
        y, x = np.divmod(at[keep], width)
        x = x + _vertex(near[3], near[4], near[5])
        y = y + _vertex(near[1], near[4], near[7])
        sigma = _sigma(level + _vertex(finer[keep], near[4], coarser[keep]))
        found.append(np.column_stack([x, y, sigma, np.sqrt(near[4])]))
    return np.concatenate(found).astype(np.float32)


def _vertex(before: Array, peak: Array, after: Array) -> Array:
    return 0.5 * (after - before) / np.maximum(2 * peak - before - after, 1e-9)
