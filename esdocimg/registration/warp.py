"""A map from page to picture that can follow the bends of paper."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.features.sizes import scaled
from esdocimg.registration.correspondences import homography, transform

CELL = 16
"""The warp is kept on a grid of cells of this many pixels."""
MOST_KINK = 2.0
"""Pixels by which a cell's shift may stand out from its neighbours'."""


class Warp:
    """From page to picture: a shift for each cell, then a homography."""

    def __init__(self, page: tuple[int, ...], picture: tuple[int, ...], page_xy: Array, picture_xy: Array) -> None:
        self.page_size, self.picture_size = np.array(page[::-1]), np.array(picture[::-1])
        self.matrix = homography(page_xy, picture_xy)
        self.matrix /= self.matrix[2] @ (*page_xy.mean(axis=0), 1)
        axes = (np.arange(0, side, CELL, dtype=np.float32) + (CELL - 1) / 2 for side in self.page_size)
        self.grid = np.dstack(np.meshgrid(*axes))
        shifts = transform(picture_xy, np.linalg.inv(self.matrix)) - page_xy
        sums = np.zeros((*self.grid.shape[:2], 3), np.float32)
        column, row = (page_xy / CELL).astype(int).clip(0, np.array(sums.shape[1::-1]) - 1).T
        np.add.at(sums, (row, column), np.column_stack([shifts, np.ones(len(shifts))]))
        sums = spread(sums, (1.5, 4, 12), 0.15)
        self.shift = sums[..., :2] / (sums[..., 2:] + 1e-6)
        near = cv2.dilate(self.visible().view(np.uint8), np.ones((5, 5), np.uint8))
        left, top, width, height = cv2.boundingRect(near)
        self.grid, self.shift = (array[top : top + height, left : left + width] for array in (self.grid, self.shift))
        self.window = np.s_[top * CELL : (top + height) * CELL, left * CELL : (left + width) * CELL]
        """The pixels of the page, padded to whole cells, that the grid covers: those in and near the picture."""

    def picture_points(self) -> Array:
        return transform(self.grid + self.shift, self.matrix)

    def visible(self) -> Array:
        points = self.picture_points()
        inside = (points > 2) & (points < self.picture_size - 3) & (self.grid > 0) & (self.grid < self.page_size)
        return inside[..., 0] & inside[..., 1] & (self.grid @ self.matrix[2, :2] + self.matrix[2, 2] > 0.1)

    def sources(self, shape: tuple[int, ...], shrink: int) -> tuple[Array, Array]:
        """For each pixel of the window, `shrink` times smaller, its x and y in a copy of the picture of this shape."""
        points = (self.picture_points() + 0.5) * (shape[1::-1] / self.picture_size).astype(np.float32) - 0.5
        factor = CELL // shrink
        # Resizing would hold the outermost half cell still, so the grid is first continued by a cell.
        planes = cv2.split(np.pad(points, ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd"))
        x, y = (cv2.resize(plane, None, fx=factor, fy=factor)[factor:-factor, factor:-factor] for plane in planes)
        return x, y

    def apply(self, image: Array, shrink: int) -> Array:
        """Warp a copy of the picture that is about `shrink` times smaller onto the window, as many times smaller."""
        return cv2.remap(image, *self.sources(image.shape, shrink), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def relax(self) -> None:
        """Take out kinks that paper cannot have, so that the warp never folds over and hides what is printed."""
        for _ in range(3):
            smooth = cv2.GaussianBlur(self.shift, (5, 5), 1, borderType=cv2.BORDER_REPLICATE)
            self.shift = smooth + (self.shift - smooth).clip(-MOST_KINK, MOST_KINK)

    def strain(self) -> Array:
        """For each cell, how much the shifts stretch, shear or turn it: 1 would squeeze it to nothing."""
        across, down = np.gradient(self.shift, CELL, axis=(1, 0))
        return np.maximum(np.hypot(*cv2.split(across)), np.hypot(*cv2.split(down)))

    def keep_only(self, weights: Array) -> None:
        """Replace the shifts of the cells with no weight by those of the nearest cells that have some."""
        sums = spread(np.dstack([self.shift * weights[..., None], weights]), (1, 3, 9, 25), 0.05)
        self.shift = np.where(weights[..., None] > 0, self.shift, sums[..., :2] / (sums[..., 2:] + 1e-12))


def spread(sums: Array, sigmas: tuple[float, ...], falloff: float) -> Array:
    """Sum ever wider and weaker blurs, so that near evidence rules where there is any and far evidence elsewhere."""
    total = np.zeros_like(sums)
    for number, sigma in enumerate(sigmas):
        small = scaled(sums, min(3 / sigma, 1)) if sigma > 6 else sums
        blurred = cv2.GaussianBlur(small, (0, 0), sigma * len(small) / len(sums), borderType=cv2.BORDER_CONSTANT)
        total += falloff**number * cv2.resize(blurred, sums.shape[1::-1])
    return total
