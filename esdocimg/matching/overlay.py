"""Lay a picture on a page, pixel for pixel, following the bends of the paper."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.describing.sizes import resized, scaled
from esdocimg.matching.geometry import homography, transform, zoom_at

CELL = 16
"""The warp is kept on a grid of cells of this many pixels."""
SHARPEST = 1.5
"""Page and picture are compared at no more than this many times the picture's own resolution."""
QUICK = (4, 4, 2, 2)
THOROUGH = (8, 8, 4, 4, 4, 2, 2, 2)
"""The steps of optical flow, by how much each shrinks the images."""
WINDOW = 7
GRAIN = 2.0
"""Grey levels of contrast that are noise."""


@dataclass(frozen=True)
class Overlay:
    """The part of a page that a picture shows, and the picture warped onto it."""

    page: Grey
    picture: Grey
    """Made negative if that is how it matches."""
    visible: Array
    """For each cell, whether it is inside both the page and the picture."""
    page_xy: Array
    picture_xy: Array
    """For each cell, its centre as fractions of the page, and in the pixels of the original picture."""


def lay_over(page: Grey, picture: Grey, page_xy: Array, picture_xy: Array, steps: tuple[int, ...]) -> Overlay | None:
    """Align by pairs of points, as fractions of each image, and then by optical flow. None if they do not overlap."""
    page_size, picture_size = np.array(page.shape[::-1]), np.array(picture.shape[::-1])
    zoom = zoom_at(homography(page_xy * page_size, picture_xy * picture_size), (page_xy * page_size).mean(axis=0))
    if not 0.05 < zoom < 30:
        return None
    if zoom * SHARPEST < 1:
        page = scaled(page, zoom * SHARPEST)
    elif zoom > SHARPEST:
        picture = scaled(picture, 1.2 / zoom)
    warp = _Warp(page.shape, picture.shape, page_xy * page.shape[::-1] - 0.5, picture_xy * picture.shape[::-1] - 0.5)
    if min(warp.grid.shape[:2]) < 2:
        return None
    part = warp.crop(page)
    picture = _follow(warp, part, picture, steps)
    points = warp.picture_points()
    return Overlay(
        page=part,
        picture=warp.apply(picture, 1),
        visible=warp.visible(),
        page_xy=(warp.grid + 0.5) / page.shape[::-1],
        picture_xy=(points + 0.5) / picture.shape[::-1] * picture_size - 0.5,
    )


class _Warp:
    """From page to picture: a shift for each cell, then a homography."""

    def __init__(self, page: tuple[int, ...], picture: tuple[int, ...], page_xy: Array, picture_xy: Array) -> None:
        self.page_size, self.picture_size = np.array(page[::-1]), np.array(picture[::-1])
        self.matrix = homography(page_xy, picture_xy)
        self.matrix /= self.matrix[2] @ (*page_xy.mean(axis=0), 1)
        axes = (np.arange(-CELL, side + CELL, CELL, dtype=np.float32) + (CELL - 1) / 2 for side in self.page_size)
        self.grid = np.dstack(np.meshgrid(*axes))
        shifts = transform(picture_xy, np.linalg.inv(self.matrix)) - page_xy
        sums = np.zeros((*self.grid.shape[:2], 3), np.float32)
        column, row = (page_xy / CELL + 1).astype(int).clip(0, np.array(sums.shape[1::-1]) - 1).T
        np.add.at(sums, (row, column), np.column_stack([shifts, np.ones(len(shifts))]))
        sums = spread(sums, (1.5, 4, 12), 0.15)
        self.shift = sums[..., :2] / (sums[..., 2:] + 1e-6)
        left, top, width, height = cv2.boundingRect(cv2.dilate(self.visible().view(np.uint8), np.ones((3, 3), np.uint8)))
        self.grid, self.shift = (array[top : top + height, left : left + width] for array in (self.grid, self.shift))

    def picture_points(self) -> Array:
        return transform(self.grid + self.shift, self.matrix)

    def visible(self) -> Array:
        points = self.picture_points()
        inside = (points > 2) & (points < self.picture_size - 3) & (self.grid > 0) & (self.grid < self.page_size)
        return inside[..., 0] & inside[..., 1] & (self.grid @ self.matrix[2, :2] + self.matrix[2, 2] > 0.1)

    def crop(self, page: Grey) -> Grey:
        left, top = (self.grid[0, 0] - (CELL - 1) / 2).astype(int) + CELL
        padded = cv2.copyMakeBorder(page, CELL, 2 * CELL, CELL, 2 * CELL, cv2.BORDER_REPLICATE)
        return padded[top : top + CELL * self.grid.shape[0], left : left + CELL * self.grid.shape[1]]

    def apply(self, image: Array, shrink: int) -> Array:
        """Warp a copy of the picture that is about `shrink` times smaller onto the page, as many times smaller."""
        points = (self.picture_points() + 0.5) * (image.shape[::-1] / self.picture_size).astype(np.float32) - 0.5
        factor = CELL // shrink
        x, y = (cv2.resize(plane, None, fx=factor, fy=factor) for plane in cv2.split(points))
        return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _follow(warp: _Warp, page: Grey, picture: Grey, steps: tuple[int, ...]) -> Grey:
    """Refine the warp by Lucas and Kanade's method, smoothly enough that it cannot turn one letter into another."""
    sign = 0.0
    for shrink in sorted(set(steps), reverse=True):
        fixed = _texture(resized(page, page.shape[1] // shrink, page.shape[0] // shrink))
        moving = _texture(scaled(picture, 1 / shrink))
        dx, dy = (cv2.Sobel(fixed, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
        cells, visible = warp.grid.shape[1::-1], warp.visible()
        xx, xy, yy, energy = (resized(a * b, *cells) for a, b in ((dx, dx), (dx, dy), (dy, dy), (fixed, fixed)))
        for _ in range(steps.count(shrink)):
            seen = warp.apply(moving, shrink)
            shared = resized(fixed * seen, *cells) * visible
            sign = sign or float(np.sign(shared.sum())) or 1.0
            trust = (sign * cv2.blur(shared, (3, 3)) / (cv2.blur(energy, (3, 3)) + 0.02)).clip(0.1, 1) ** 2 * visible
            error = fixed - seen if sign > 0 else fixed + seen
            sums = np.dstack([xx, xy, yy, resized(dx * error, *cells), resized(dy * error, *cells)]) * trust[..., None]
            a, b, d, ex, ey = cv2.split(spread(sums, (0.4 + shrink / 4, 2 + shrink), 0.08))
            damping = 0.02 * (a + d) + 2e-4
            a, d = a + damping, d + damping
            step = np.dstack([d * ex - b * ey, a * ey - b * ex]) / (a * d - b * b)[..., None]
            warp.shift = warp.shift + shrink * (1.2 * step).clip(-1.5, 1.5)
    return picture if sign > 0 else 255 - picture


def _texture(image: Grey) -> Array:
    """Fine detail at an even contrast, whatever the light."""
    detail = cv2.GaussianBlur(image.astype(np.float32), (5, 5), 0.9)
    detail -= cv2.blur(detail, (WINDOW, WINDOW))
    power = cv2.blur(detail * detail, (2 * WINDOW + 1, 2 * WINDOW + 1))
    power += GRAIN**2
    detail /= np.sqrt(power, out=power)
    return detail


def spread(sums: Array, sigmas: tuple[float, ...], falloff: float) -> Array:
    """Sum ever wider and weaker blurs, so that near evidence rules where there is any and far evidence elsewhere."""
    total = np.zeros_like(sums)
    for number, sigma in enumerate(sigmas):
        total += falloff**number * cv2.GaussianBlur(sums, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
    return total
