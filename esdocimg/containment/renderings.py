"""The keypoints that a page may have where it holds a picture, and the visual words to ask the index for.

A page's keypoints are read along its own lines and down to one fixed size, while the picture may be printed on it at
any angle and size. So the picture is rendered at many sizes, and each is read at many angles, as in ASIFT.
"""

from __future__ import annotations

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features import patches
from esdocimg.features.keypoints import Keypoints, prominent, read_patches, repeatability_of
from esdocimg.features.multiprobe import likely_words
from esdocimg.features.scalespace import ScaleSpace
from esdocimg.features.sizes import scaled
from esdocimg.search.retrieval import asks_for
from esdocimg.stores.protocol import Ask

SIZES = np.array([18, 22, 26, 31, 37, 44, 53, 65, 82, 110, 160, 280, 550])
"""The square root of the picture's area, in pixels of a page's keypoint frame, which are 0.45 mm on A4. The steps grow,
because all large printings have the same prominent keypoints."""
ANGLES = 48
KEYPOINTS = 100
"""Of each rendering: the most prominent, which a page is likeliest to have kept."""
POOR = 25
"""A picture with fewer keypoints at every size is not sure to share a word with its pages."""
MARGIN = 40
FIRST_WORDS, CELL_WORDS = 400, 3000
"""To ask for at each angle: as long as it is not known how the picture is printed, and once it is."""

Cell = tuple[int, int]
"""A size and an angle, by their numbers among the SIZES and the ANGLES."""


class Renderings:
    def __init__(self, picture: Grey) -> None:
        self.side = float(picture.size**0.5)
        grounds = grounds_of(picture)
        parts = [(at, *_read(picture, size / self.side, ground)) for at, size in enumerate(SIZES) for ground in grounds]
        self.keypoints = Keypoints.joined([keypoints for _, keypoints, _ in parts])
        """In the picture's own pixels."""
        self._sizes = np.concatenate([np.full(len(keypoints), at) for at, keypoints, _ in parts])
        self._angles = np.rint(self.keypoints.angle * ANGLES / (2 * np.pi)).astype(int) % ANGLES
        self._priors = np.concatenate([priors for _, _, priors in parts])

    @property
    def is_poor(self) -> bool:
        """Whether it has few keypoints however large it is printed, as a plain shape has."""
        return np.bincount(self._sizes, minlength=1).max() < POOR * ANGLES

    def first_asks(self) -> list[Ask]:
        """One for each angle. Logos are mostly printed upright, so that has one for each size too."""
        askew = [self._angles == angle for angle in range(ANGLES)]
        upright = [askew[0] & (self._sizes == size) for size in range(len(SIZES))]
        return [ask for rows in askew + upright for ask in self._asks(rows, FIRST_WORDS)]

    def asks(self, cell: Cell) -> list[Ask]:
        """From the renderings at its angle and of about its size."""
        return self._asks((self._angles == cell[1]) & (np.abs(self._sizes - cell[0]) <= 1), CELL_WORDS)

    def _asks(self, rows: Array, count: int) -> list[Ask]:
        words = likely_words(self.keypoints.codes[rows], self._priors[rows], count) if rows.any() else []
        return asks_for("words", words)


def cells_around(printing: complex) -> set[Cell]:
    """The nearest to a printing's size and angle, and those at the next angles."""
    size, angle = int(np.abs(np.log(SIZES / abs(printing))).argmin()), round(-np.angle(printing) * ANGLES / (2 * np.pi))
    return {(size, (angle + step) % ANGLES) for step in (-1, 0, 1)}


def grounds_of(picture: Grey) -> list[int]:
    """The greys that may lie around a picture: that of its rim, and white, if that rim may be a tight crop's ink."""
    rim = int(np.median(np.r_[picture[0], picture[-1], picture[:, 0], picture[:, -1]]))
    paper = int(np.percentile(picture, 98))
    return [rim] if rim > 0.75 * paper else [rim, paper]


def _read(picture: Grey, zoom: float, ground: int) -> tuple[Keypoints, Array]:
    """One rendering's keypoints at all the angles, and the log chance of each."""
    small = scaled(picture, zoom)
    space = ScaleSpace(np.pad(small, MARGIN, constant_values=ground))
    blobs = prominent(space, KEYPOINTS)
    skews = np.repeat(np.arange(ANGLES // 4, dtype=np.float32) * 2 * np.pi / ANGLES, len(blobs))
    blobs = blobs[np.tile(np.arange(len(blobs)), ANGLES // 4)]
    rows = patches.cut(space, blobs, skews)
    stretch = np.divide(picture.shape[::-1], small.shape[::-1], dtype=np.float32)
    xy, sigma = (blobs.xy - MARGIN + 0.5) * stretch - 0.5, blobs.sigma * stretch.mean()
    frame = (picture.shape[1], len(picture))
    turns = [
        Keypoints(frame, xy, sigma, skews + np.float32(turn * np.pi / 2), read_patches("descriptor", rows, turn))
        for turn in range(4)
    ]
    return Keypoints.joined(turns), np.tile(repeatability_of(rows), 4)
