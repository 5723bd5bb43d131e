"""Refining a warp from the pixels: Lucas-Kanade optical flow, and block matching where that has lost its way."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import resized, scaled
from esdocimg.registration import blocks
from esdocimg.registration.warp import CELL, Warp, spread

WINDOW = 7
GRAIN = 2.0
"""Grey levels of contrast that are noise."""
LEAST_CORNERS = 0.01
"""The gradient power, in its weaker direction, that tells letters from rules and bare paper."""
SETTLED, LOST = 0.7, 0.55
"""The correlation above which a cell is in place, and below which its print is looked for elsewhere."""
LEAST_COMPANY = 4
"""A cell that agrees alone does so by chance."""
BLOCK, REACH, MOST_BLOCKS, FOUND = (32, 16), 40, 30, 0.68
MOST_SLOPE = 0.45
"""Paper cannot move a block further than this share of its distance from print that is in place."""


class Flow:
    """Page and picture, both `shrink` times smaller and reduced to their fine detail."""

    def __init__(self, warp: Warp, page: Grey, picture: Grey, shrink: int) -> None:
        self.warp, self.shrink = warp, shrink
        self.fixed = _texture(resized(page, page.shape[1] // shrink, page.shape[0] // shrink))
        self.moving = _texture(scaled(picture, 1 / shrink))
        self.dx, self.dy = (cv2.Sobel(self.fixed, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
        self.xx, self.xy, self.yy = self._cells(self.dx**2), self._cells(self.dx * self.dy), self._cells(self.dy**2)
        self.energy = self._cells(self.fixed**2)

    def is_negative(self) -> bool:
        shared = self._cells(self.fixed * self.warp.apply(self.moving, self.shrink))
        return bool(shared[self.warp.visible()].sum() < 0)

    def step(self) -> None:
        """One step of Lucas and Kanade's method, smooth enough that it cannot turn one letter into another."""
        seen = self.warp.apply(self.moving, self.shrink)
        shared = cv2.blur(self._cells(self.fixed * seen), (3, 3))
        trust = (shared / (cv2.blur(self.energy, (3, 3)) + 0.02)).clip(0.1, 1) ** 2 * self.warp.visible()
        error = np.subtract(self.fixed, seen, out=seen)
        sums = np.dstack([self.xx, self.xy, self.yy, self._cells(self.dx * error), self._cells(self.dy * error)])
        a, b, d, ex, ey = cv2.split(spread(sums * trust[..., None], (0.4 + self.shrink / 4, 2 + self.shrink), 0.08))
        damping = 0.02 * (a + d) + 2e-4
        a, d = a + damping, d + damping
        step = np.dstack([d * ex - b * ey, a * ey - b * ex]) / (a * d - b * b)[..., None]
        self.warp.shift = self.warp.shift + self.shrink * (1.2 * step).clip(-1.5, 1.5)
        self.warp.relax()

    def progress(self) -> tuple[Array, Array]:
        """For each cell, 1 if its print is in place; and how much print it has that is not."""
        seen = self.warp.apply(self.moving, self.shrink)
        shared, theirs, ours = (
            cv2.blur(cells, (3, 1)) for cells in (self._cells(self.fixed * seen), self._cells(seen**2), self.energy)
        )
        correlation = shared / np.sqrt(ours * theirs + 1e-4)
        corners = np.minimum(self.xx, self.yy) * self.warp.visible()
        settled = ((corners > LEAST_CORNERS) & (correlation > SETTLED)).astype(np.float32)
        return settled, corners * (corners > 3 * LEAST_CORNERS) * (correlation < LOST)

    def mend(self) -> bool:
        """Look far and wide for the print that is not where the warp puts it. Returns whether any was found."""
        warp, side = self.warp, CELL // self.shrink
        (settled, lost), corners = self.progress(), np.minimum(self.xx, self.yy) * warp.visible()
        settled *= cv2.boxFilter(settled, -1, (5, 3), normalize=False) >= LEAST_COMPANY
        if not lost.any() or not settled.any():
            return False
        before = warp.shift
        warp.keep_only(settled)
        seen, shift, weights = warp.apply(self.moving, self.shrink), warp.shift.copy(), settled.copy()
        wanted = cv2.blur(lost, (3, 1)) * (lost > 0)
        for _ in range(MOST_BLOCKS):
            _, need, _, (column, row) = cv2.minMaxLoc(wanted)
            if need <= 0:
                break
            near = np.s_[max(row - 1, 0) : row + 2, max(column - 2, 0) : column + 3]
            wanted[row, near[1]] = 0
            centre = (np.array([column, row]) + 0.5) * side - 0.5
            score, place = blocks.locate(self.fixed, seen, centre, BLOCK, REACH)
            if score > FOUND:
                offsets = (warp.grid[near] - warp.grid[row, column]) / self.shrink
                moved = (offsets @ place[:, :2].T + place[:, 2]).astype(np.float32)
                there = cv2.remap(warp.shift, (moved + 0.5) / side - 0.5, None, cv2.INTER_LINEAR, borderMode=1)
                proposed = there + (moved - centre - offsets) * self.shrink
                if not _reachable(warp.grid[weights > 0], shift[weights > 0], warp.grid[near], proposed):
                    continue
                better = (weights[near] < score) & ((corners[near] > LEAST_CORNERS) | (offsets[..., 1] == 0))
                shift[near][better] = proposed[better]
                weights[near][better] = score
        if (weights == settled).all():
            warp.shift = before
            return False
        warp.shift = shift
        warp.keep_only(weights)
        return True

    def _cells(self, image: Array) -> Array:
        return resized(image, *self.warp.grid.shape[1::-1])


def _reachable(placed: Array, shifts: Array, block: Array, proposed: Array) -> bool:
    distances = np.linalg.norm(placed - block.mean(axis=(0, 1)), axis=1)
    gaps = np.linalg.norm(shifts - proposed.mean(axis=(0, 1)), axis=1)
    return bool(np.count_nonzero(gaps > 3 + MOST_SLOPE * distances) < 3)


def _texture(image: Grey) -> Array:
    """Fine detail at an even contrast, whatever the light."""
    detail: Array = cv2.GaussianBlur(image.astype(np.float32), (5, 5), 0.9)
    detail -= cv2.blur(detail, (WINDOW, WINDOW))
    power: Array = cv2.blur(detail * detail, (2 * WINDOW + 1, 2 * WINDOW + 1))
    power += GRAIN**2
    detail /= np.sqrt(power, out=power)
    return detail
