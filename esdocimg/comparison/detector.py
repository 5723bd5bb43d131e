"""The change detectors: fully convolutional networks that sort each cell of a registered pair into five classes.

They form a cascade. The small screener looks at every cell, and the reviewer, which is twelve times its size, looks
again wherever that was not sure of the same print. Where doubt remains, it is shown the mirror images too, and its
answers are averaged: test-time augmentation.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

import cv2
import numpy as np

from esdocimg import weights
from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import grown, padded
from esdocimg.comparison.channels import ZERO, channels
from esdocimg.comparison.mosaic import mosaics
from esdocimg.runtime import session

SAME, CHANGED, ADDED, COVERED, TYPED = range(5)
"""SAME takes in blur, shadows, creases and dust. CHANGED is print that was replaced, removed or struck out. ADDED is
pen, stamps and watermarks; COVERED is fingers, insets, subtitles and blots; TYPED is new type on bare paper."""
Network = Literal["screener", "reviewer"]
Axes = tuple[int, ...]

UNSEEN = -14.0
"""The log odds of every class against SAME in a cell where neither image has any detail."""
SCREENED = -4.0
"""The screener's log odds of anything but the same print, below which a cell needs no review."""
MIRRORED, MOST_MIRRORED = -2.5, 500
"""The reviewer's log odds from which a cell is looked at in mirror images, and for how many cells at most."""
MIRRORS = (1,), (2,), (1, 2)
"""The axes of the planes that each reverses."""
PLAINLY_CHANGED, PLAINLY_MANY = 4.0, 120
"""With these log odds of a change in so many cells, about two lines, no review can acquit a page."""


@cache
def _session(name: Network) -> Any:
    return session(weights.read(f"{name}.onnx"))


def blocks(planes: Array) -> Array:
    """Space to depth: with a rim of one pixel, each 2 x 2 block of all planes becomes one pixel of 20 channels.

    The runtime's quickest kernel takes channels by fours.
    """
    rimmed = (cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(ZERO,)) for plane in planes)
    return cv2.merge([plane.view(np.uint16)[row::2] for plane in rimmed for row in (0, 1)]).view(np.uint8)


def level(odds: Array, *classes: int) -> Array:
    """For each cell, the log odds of these classes together against all the others."""
    chances, sums = np.exp(odds), [0, 0]
    for kind, chance in enumerate(chances):
        sums[kind in classes] += chance
    return np.log(np.divide(sums[1], sums[0]))


def log_odds(page: Grey, picture: Grey, visible: Array, wanted: Array) -> Array:
    """For each class a plane of cells with its log odds against SAME. Only the `wanted` cells are looked at."""
    odds = np.full((5, *wanted.shape), UNSEEN, np.float32)
    odds[SAME] = 0
    images = [padded(image) for image in (page, picture, visible)]
    _look("screener", images, wanted, wanted, odds)
    if np.count_nonzero(odds[CHANGED] > PLAINLY_CHANGED) < PLAINLY_MANY:
        doubtful = odds[SAME + 1 :].max(axis=0) > SCREENED
        _look("reviewer", images, grown(doubtful, 1, 2), doubtful, odds)
        doubt = level(odds, CHANGED, TYPED)
        if (doubtful := doubt > max(MIRRORED, np.sort(doubt, axis=None)[-MOST_MIRRORED:][0])).any():
            mirrored = odds.copy()
            _look("reviewer", images, grown(doubtful, 2, 2), grown(doubtful) & wanted, mirrored, MIRRORS)
            odds = (odds + len(MIRRORS) * mirrored) / (1 + len(MIRRORS))
    return odds


def _look(
    network: Network, images: list[Grey], shown: Array, wanted: Array, odds: Array, mirrors: Sequence[Axes] = ((),)
) -> None:
    """Show a network some cells, and put its mean answers for the `wanted` among them into `odds`."""
    for mosaic in mosaics(shown):
        (rows, columns, sound), planes = mosaic, channels(*map(mosaic.cut, images))
        batch = np.stack([blocks(np.ascontiguousarray(np.flip(planes, axes))) for axes in mirrors])
        answers = _session(network).run(None, {"blocks": batch})[0]
        logits = np.mean([np.flip(each, axes) for each, axes in zip(answers, mirrors, strict=True)], axis=0)
        kept = sound & wanted[rows, columns]
        odds[:, rows[kept], columns[kept]] = (logits[:, kept] - logits[SAME, kept]).clip(-30, 30)
