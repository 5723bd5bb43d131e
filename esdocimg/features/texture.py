"""Where a picture looks like print, and which way the print runs."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey

_SPECTRUM_SIDE = 320
_PERIODS = (2.5, 50)
"""The line spacings that count for the direction, in pixels of a picture _SPECTRUM_SIDE long."""
_RUNNER_UP = 0.3
"""A second direction is worth tracing from this share of the first one's votes."""


def halve(image: Array) -> Array:
    """Average 2 by 2 blocks, dropping an odd last row or column."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def texture(grey: Grey) -> Grey:
    """At half size, the contrast in whichever of four directions has least.

    Letters, dark or light, have some in every direction. Rules, frames, shadows and the paper's edge have none along
    their length, so they drop out.
    """
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE)

    def contrast(dx: int, dy: int) -> Grey:
        ahead = padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]
        behind = padded[1 - dy : 1 - dy + height, 1 - dx : 1 - dx + width]
        return cv2.GaussianBlur(halve(cv2.absdiff(ahead, behind)), (3, 3), 0)

    return cv2.min(cv2.min(contrast(1, 0), contrast(0, 1)), cv2.min(contrast(1, 1), contrast(1, -1)))


def directions(text: Grey) -> list[int]:
    """The one or two directions in which a texture is most striped, in degrees clockwise, from -45 to 134."""
    scale = _SPECTRUM_SIDE / max(text.shape)
    height, width = (max(round(side * scale), 1) for side in text.shape)
    how = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    small = cv2.resize(text, (width, height), interpolation=how)
    canvas = np.zeros((_SPECTRUM_SIDE, _SPECTRUM_SIDE), np.float32)
    canvas[:height, :width] = cv2.subtract(small, cv2.blur(small, (25, 25)), dtype=cv2.CV_32F)
    spectrum = cv2.dft(canvas, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64).ravel()
    cells, degrees, weights = _spectrum_cells()
    size = np.abs(spectrum[cells])
    raw = np.bincount(degrees, size * size * size * weights, 180)  # Cubed, so that sharp peaks outvote clutter.
    votes = cv2.GaussianBlur(np.tile(raw, 3)[None], (0, 0), 2)[0, 180:360]
    best = int(votes.argmax())
    crosswise = np.abs((np.arange(180) - best + 90) % 180 - 90) > 45
    second = int((votes * crosswise).argmax())
    return [(way + 45) % 180 - 45 for way in (best, second) if votes[way] > _RUNNER_UP * votes[best]]


@cache
def _spectrum_cells() -> tuple[Array, Array, Array]:
    """The cells of half the spectrum that lie within _PERIODS, with their stripes' direction and their frequency."""
    down, across = np.meshgrid(*[np.fft.fftfreq(_SPECTRUM_SIDE)] * 2, indexing="ij")
    frequency = np.hypot(down, across).ravel()
    cells = np.flatnonzero((down.ravel() >= 0) & (frequency < 1 / _PERIODS[0]) & (frequency > 1 / _PERIODS[1]))
    degrees = np.degrees(np.arctan2(-across, down)).round().astype(np.intp).ravel() % 180
    return cells, degrees[cells], frequency[cells].astype(np.float32)
