"""Seek a printing that is too small or too overprinted for keypoints in a page's pixels, by a matched filter."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.containment.fitting import detail, pixel_map
from esdocimg.containment.voting import Pose
from esdocimg.features.keypoints import Keypoints
from esdocimg.features.sizes import scaled

SIDE = 32
"""The square root of the picture's area, in pixels, at which it is sought."""
SIZE_STEP, ANGLE_STEP = 1.1, np.radians(6)
"""Half of each moves the ends of such a picture by about a pixel."""
PEAKS, APART = 3, 3
SMALLEST, SMALL, LARGEST = 15, 45, 160
"""Sizes in the keypoints' frame: the least that can be checked; below which keypoints fail even on bare paper; and
from which they do not fail across print either."""
VARIED = 1.3
"""Printings that differ so much in size do not come from one stamp or letterhead, so there may be smaller ones."""
MOST_FILTERS = 48

Filters = dict[float, list[float]]
"""For each size to try, the angles against the page's lines."""


def filters_for(printings: Sequence[complex]) -> Filters:
    """What to try on other pages, given the picture's printings so far: each a size with an angle, as in `Look`."""
    sizes = [abs(each) for each in printings if abs(each) < LARGEST]
    if not printings:
        return {size: [0.0] for size in _sizes_between(SMALLEST, SMALL)}
    if not sizes:
        return {}
    angles = np.angle(printings)
    steps = np.rint(angles / ANGLE_STEP).astype(int)
    if np.abs(np.sin(2 * angles)).max() > ANGLE_STEP:  # Askew by over half a step: it is stamped by hand.
        steps = steps[:, None] + np.arange(-2, 3)
    turns = (np.unique(steps % round(2 * np.pi / ANGLE_STEP)) * ANGLE_STEP).tolist()
    least, most = min(sizes), max(sizes)
    if vary(sizes):
        least = max(least / VARIED, SMALLEST)
    likeliest = sorted(_sizes_between(least, most), key=lambda size: np.abs(np.log(np.divide(sizes, size))).min())
    return dict.fromkeys(likeliest[: max(MOST_FILTERS // len(turns), 1)], turns)


def vary(sizes: Sequence[float]) -> bool:
    return max(sizes) > VARIED * min(sizes)


def _sizes_between(least: float, most: float) -> list[float]:
    """The middles of as few equal steps as cover the range."""
    count = int(abs(np.log(most / least)) / np.log(SIZE_STEP)) + 1
    return (least * (most / least) ** ((np.arange(count) + 0.5) / count)).tolist()


def correlated(picture: Grey, page: Grey, spots: Keypoints, filters: Filters) -> list[Pose]:
    """The best places. The page's `spots` give its frame and the direction of its lines."""
    peaks, centre = [], _centre(picture)
    for shrink, sizes in groupby(sorted(filters), _shrink_for):
        field = detail(scaled(page, shrink * spots.frame[0] / page.shape[1]))
        shape = [cv2.getOptimalDFTSize(side) for side in field.shape]
        spectrum = cv2.dft(_padded(field, shape))
        for size in sizes:
            zoom = size / picture.size**0.5
            own = detail(scaled(picture, zoom * shrink), even=False)
            for turn in np.exp(1j * np.add(filters[size], spots.upright)).tolist():
                if peak := _peak(spectrum, own, turn):
                    there = (peak[1] + (0.5 + 0.5j)) / shrink - (0.5 + 0.5j)
                    peaks.append((peak[0], there, turn * zoom))
    poses: list[Pose] = []
    for _, there, turn in sorted(peaks, key=lambda peak: -peak[0]):
        if len(poses) < PEAKS and all(abs(centre * pose.turn + pose.shift - there) > APART for pose in poses):
            poses.append(Pose(turn, there - centre * turn, 0))
    return poses


def _shrink_for(size: float) -> float:
    """One of a few zooms of the keypoints' frame, so that several sizes share a copy of the page."""
    return min(1.26 ** round(math.log(SIDE / size, 1.26)), 1)


def _peak(spectrum: Array, own: Array, turn: complex) -> tuple[float, complex] | None:
    """The highest correlation of a turned filter with a page, in standard deviations, and where its centre is then."""
    reach, shape = int(abs(_centre(own))) + 2, list(spectrum.shape)
    if 2 * reach >= min(shape):
        return None
    to_filter = pixel_map(turn, reach * (1 + 1j) - turn * _centre(own))
    turned = cv2.warpAffine(own, to_filter[:2], (2 * reach + 1,) * 2, flags=cv2.INTER_CUBIC)
    product = cv2.mulSpectrums(spectrum, cv2.dft(_padded(turned, shape), nonzeroRows=len(turned)), 0, conjB=True)
    scores = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT)
    _, best, _, place = cv2.minMaxLoc(scores)
    return best / (cv2.norm(scores) / scores.size**0.5 + 1e-9), complex(*(np.add(place, reach) % shape[::-1]))


def _centre(image: Array) -> complex:
    return complex(image.shape[1] - 1, len(image) - 1) / 2


def _padded(image: Array, shape: list[int]) -> Array:
    return cv2.copyMakeBorder(image, 0, shape[0] - len(image), 0, shape[1] - image.shape[1], cv2.BORDER_CONSTANT)
