"""Cut examples into labelled tiles for the change detectors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import CELL, cell_max, padded
from esdocimg.comparison.channels import channels, exposed
from esdocimg.comparison.detector import SAME
from esdocimg.comparison.measures import Measures
from esdocimg.features.sizes import resized
from esdocimg.registration.pair import Pair
from simulation.captures import Rng
from training.examples import IGNORED, Example, Strengths

TILE = np.array((192, 144))
"""Width and height."""


MOST_EACH = 60
Tiles = Iterator[tuple[Array, Array]]
"""The detector's channels, and a class for each cell."""


def _cut(pair: Pair, strengths: Strengths, rng: Rng) -> Tiles:
    """The tiles of a registered pair where there is print or something to find."""
    labels = np.full(cell_max(pair.page).shape, SAME, np.uint8)
    for kind, strength in strengths.items():
        cells = cell_max(resized(strength, *pair.page.shape[::-1]))
        labels[cv2.dilate(cells, np.ones((3, 3), np.uint8)) > 24] = IGNORED
        labels[cells > 64] = kind
    labels[cell_max(1 - pair.visible) > 0] = IGNORED
    planes = channels(*map(padded, (pair.page, exposed(pair.picture, pair.visible), pair.visible)))
    interest = (Measures(pair.page).glyphs | (labels != SAME)) & (labels != IGNORED)
    (width, height), found = TILE // CELL, []
    for y in range(rng.integers(len(labels) % height + 1), len(labels) - height + 1, height):
        for x in range(rng.integers(labels.shape[1] % width + 1), labels.shape[1] - width + 1, width):
            window = np.s_[y : y + height, x : x + width]
            if rng.random() < 14 * interest[window].mean() + 0.08 * (labels[window] == SAME).mean():
                found.append((planes[:, y * CELL : (y + height) * CELL, x * CELL : (x + width) * CELL], labels[window]))
    return (found[index] for index in rng.permutation(len(found))[:MOST_EACH])


def _slipped(pair: Pair, count: int, rng: Rng) -> Pair:
    """The pair with its picture a few pixels out of place here and there, as folds leave it."""
    height, width = pair.page.shape
    shifts = np.zeros((height // 24, width // 40, 2), np.float32)
    for _ in range(count):
        y, x = rng.integers(shifts.shape[:2])
        shifts[y : y + rng.integers(1, 4), x : x + rng.integers(1, 3)] = rng.laplace(0, (4, 2)).clip(-18, 18)
    sources = cv2.resize(shifts, (width, height)) + np.dstack(np.indices((height, width), np.float32)[::-1])
    return replace(
        pair, picture=cv2.remap(pair.picture, sources, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    )


def tiles_of(examples: Iterable[Example], rng: Rng) -> Tiles:
    for pair, strengths, slips in examples:
        yield from _cut(_slipped(pair, slips, rng) if slips else pair, strengths, rng)
