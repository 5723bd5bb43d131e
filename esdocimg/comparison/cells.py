"""The grid of cells on which page and picture are compared, and masks and boxes on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.structure import Box

CELL = 8
"""The side of a cell, in pixels."""
GLYPH = 4
"""The cells that one changed glyph takes up."""
RIM = 2
"""In cells. What differs on bare paper so near the page's edge is the desk, or the sheet's shadow."""


def padded(image: Array) -> Array:
    """The image continued to whole cells."""
    return cv2.copyMakeBorder(image, 0, -len(image) % CELL, 0, -image.shape[1] % CELL, cv2.BORDER_REPLICATE)


def cell_max(image: Grey) -> Grey:
    rows = image[::CELL].copy()
    for step in range(1, CELL):
        lower = image[step::CELL]
        np.maximum(rows[: len(lower)], lower, out=rows[: len(lower)])
    return cv2.dilate(rows, np.ones((1, CELL), np.uint8), anchor=(0, 0))[:, ::CELL]


def grown(cells: Array, rows: int = 1, columns: int = 1) -> Array:
    return cv2.dilate(cells.view(np.uint8), np.ones((2 * rows + 1, 2 * columns + 1), np.uint8)) > 0


def near_mean(values: Array, cells: Array, size: tuple[int, int]) -> Array:
    """For each cell, the mean of the values of the given cells within this width and height around it.

    It is shrunk towards their median by the weight of a short word, so that the corners of rules do not stand out.
    """
    usual = float(np.median(values[cells])) if cells.any() else 0.0
    sums, counts = (
        cv2.boxFilter(each.astype(np.float32), -1, size, normalize=False)
        for each in (np.where(cells, values, 0), cells)
    )
    return (sums + 6 * usual) / (counts + 6)


def groups(cells: Array, gap: int = 1) -> Iterator[tuple[tuple[slice, slice], Array]]:
    """The window of each group of cells with gaps of at most twice `gap` in a row, and its own cells in the window."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(grown(cells, 0, gap).view(np.uint8))
    for label, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
        around = np.s_[top : top + height, left : left + width]
        own = cells[around] & (labels[around] == label)
        x, y, width, height = cv2.boundingRect(own.view(np.uint8))
        yield np.s_[top + y : top + y + height, left + x : left + x + width], own[y : y + height, x : x + width]


def boxes(cells: Array, shape: tuple[int, ...], gap: int = 1) -> list[Box]:
    """Around each group, as fractions of a page of this shape."""
    return [box_of(window, shape) for window, _ in groups(cells, gap)]


def box_of(window: tuple[slice, slice], shape: tuple[int, ...]) -> Box:
    rows, columns = window
    edges = np.array([columns.start, rows.start, columns.stop, rows.stop])
    return tuple((edges * CELL / (shape[1::-1] * 2)).clip(0, 1).round(4).tolist())


def seeded(odds: Array, low: float, high: float) -> Array:
    """Hysteresis thresholding: the groups of cells above `low` that have one above `high`."""
    labels = cv2.connectedComponents((odds > low).view(np.uint8))[1]
    return np.isin(labels, labels[odds > high]) & (odds > low)


def touching(cells: Array, others: Array) -> Array:
    """The groups of cells that reach the others, with a cell around them."""
    return grown(seeded(grown(cells) * (1 + grown(others).astype(np.float32)), 0, 1))


def cells_in(boxes: Iterable[Box], shape: tuple[int, ...]) -> Array:
    """A mask of the cells whose middles lie in any of these boxes, on a page of this shape."""
    y, x = ((np.arange(0, side, CELL) + CELL / 2) / side for side in shape[:2])
    mask = np.zeros((len(y), len(x)), bool)
    for left, top, right, bottom in boxes:
        mask[slice(*np.searchsorted(y, (top, bottom))), slice(*np.searchsorted(x, (left, right)))] = True
    return mask


def pixels_of(cells: Array, shape: tuple[int, ...]) -> Array:
    """A mask of cells as one of the pixels of an image of this shape."""
    return cells.repeat(CELL, 0).repeat(CELL, 1)[: shape[0], : shape[1]]


def inland(shown: Array) -> Array:
    """The cells that are shown, away from the page's edges."""
    inner = np.zeros_like(shown)
    inner[RIM:-RIM, RIM:-RIM] = shown[RIM:-RIM, RIM:-RIM]
    return inner
