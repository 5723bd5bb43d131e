"""Pack the cells that matter into a few solid images, so that the detector spends no time on bare paper."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL, grown

MOST_CELLS = 4096
"""In one mosaic, which then stays in the cache."""
CONTEXT = 3
"""The cells around a cell that matter to its class. Where print is cut through, so many are repeated."""
LEAST_ROWS = 8 * CONTEXT
LEAST_FILL = 0.8
"""A strip with a smaller share of a mosaic's width starts the next."""


class Mosaic(NamedTuple):
    """For each of its cells, the row and column that it comes from, and whether it has its true neighbours."""

    rows: Array
    columns: Array
    sound: Array

    def cut(self, image: Grey) -> Grey:
        """From an image of whole cells."""
        runs = image.view(f"u{CELL}").reshape(len(image) // CELL, CELL, -1)
        return (
            runs[self.rows[:, None], np.arange(CELL)[:, None], self.columns[:, None]]
            .reshape(CELL * len(self.rows), -1)
            .view(np.uint8)
        )


class _Strip(NamedTuple):
    rows: Array
    own: Array
    """Which of the rows are not just context."""
    wanted: Array
    width: int


def mosaics(wanted: Array) -> Iterator[Mosaic]:
    """Strips between bare rows, less their bare columns, stacked by width. Both sides have an even number of cells."""
    batch: list[_Strip] = []
    for strip in sorted(_strips(wanted), key=lambda each: -each.width):
        height = sum(len(each.rows) for each in batch) + len(strip.rows)
        if batch and (height * batch[0].width > MOST_CELLS or strip.width < LEAST_FILL * batch[0].width):
            yield _stacked(batch)
            batch = []
        batch.append(strip)
    if batch:
        yield _stacked(batch)


def _strips(wanted: Array) -> Iterator[_Strip]:
    """A bare cell is kept on every side, since light differs across a seam."""
    needed = grown(wanted)
    for top, bottom in np.flatnonzero(np.diff(needed.any(axis=1), prepend=False, append=False)).reshape(-1, 2):
        most = max(MOST_CELLS // int(needed[top:bottom].any(axis=0).sum()), LEAST_ROWS)
        for own in np.array_split(np.arange(top, bottom), max(round((bottom - top) / most), 1)):
            rows = np.arange(max(own[0] - CONTEXT, top), min(own[-1] + CONTEXT + 1, bottom))
            if width := int(needed[own].any(axis=0).sum()):
                yield _Strip(rows, np.isin(rows, own) & wanted[rows].any(axis=1), wanted[own].any(axis=0), width)


def _stacked(strips: list[_Strip]) -> Mosaic:
    """Narrower strips are filled up with the bare columns that lie nearest to their print."""
    parts = []
    for strip in strips:
        distances = cv2.distanceTransform((~strip.wanted).view(np.uint8)[None], cv2.DIST_L1, 3)[0]
        columns = np.sort(np.argsort(distances, kind="stable")[: strips[0].width])
        sound = strip.own[:, None] & strip.wanted[columns]
        parts.append((*np.meshgrid(strip.rows, columns, indexing="ij"), sound))
    rows, columns, sound = map(np.vstack, zip(*parts, strict=True))
    even = [(0, side % 2) for side in sound.shape]
    return Mosaic(np.pad(rows, even, "edge"), np.pad(columns, even, "edge"), np.pad(sound, even))
