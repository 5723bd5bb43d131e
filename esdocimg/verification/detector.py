"""The change detector: a fully convolutional network that sorts each cell of a registered pair into four classes."""

from __future__ import annotations

import threading
from functools import cache

import cv2
import numpy as np

from esdocimg import weights
from esdocimg.arrays import Array, Grey
from esdocimg.verification.channels import channels

SAME, CHANGED, ADDED, COVERED = range(4)
"""Blur, shadows, creases and dust count as SAME; pen and stamps as ADDED; fingers, insets and subtitles as COVERED."""
CELL = 8
"""The side of a cell, in pixels."""
BAND = 1 << 19
"""The most pixels in one pass, which bounds the memory."""
CONTEXT = 32
"""The pixels around a cell that matter to its class."""

_lock = threading.Lock()


def cell_max(image: Grey) -> Grey:
    return cv2.dilate(image, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL]


@cache
def _network() -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.frombuffer(weights.read("detector.onnx"), np.uint8))


def scores(batch: Array) -> Array:
    """For each stack of channels, a plane of cells for each class with its log odds against SAME."""
    with _lock:
        _network().setInput(batch)
        logits = _network().forward()
        return logits - logits[:, SAME, None]


def against_rest(odds: Array) -> Array:
    """The log odds of each class against all the others together."""
    weights = np.exp(odds.clip(-40, 40))
    weights[SAME] = 1
    return np.log(weights / np.tensordot(1 - np.eye(len(odds), dtype=np.float32), weights, 1))


def log_odds(page: Grey, picture: Grey, visible: Array, wanted: Array) -> Array:
    """The scores of a whole pair. They are NaN away from the `wanted` cells.

    Rows and columns of cells that are not wanted are taken out first, which halves the work on a usual page.
    """
    odds = np.full((4, *wanted.shape), np.nan, np.float32)
    rows = _with_context(wanted.max(axis=1))
    margin, step = CONTEXT // CELL, max(BAND // (CELL * page.shape[1]), 2 * CONTEXT // CELL)
    for start in range(0, len(rows), step):
        own, around = rows[start : start + step], rows[max(start - margin, 0) : start + step + margin]
        columns = _with_context(wanted[own].max(axis=0))
        if len(columns):
            y, x = _pixels(around, len(page)), _pixels(columns, page.shape[1])
            planes = channels(*(image.take(y, 0).take(x, 1) for image in (page, picture, visible)))
            band = scores(planes[None])[0, :, min(start, margin) :]
            odds[:, own[:, None], columns] = band[:, : len(own), : len(columns)]
    return odds


def _with_context(flags: Array) -> Array:
    return np.flatnonzero(cv2.dilate(flags.astype(np.uint8), np.ones((CONTEXT // CELL + 1, 1), np.uint8)))


def _pixels(cells: Array, size: int) -> Array:
    """The pixels of these rows or columns of cells, padded to an even number of cells."""
    pixels = (cells[:, None] * CELL + np.arange(CELL)).ravel().clip(max=size - 1)
    return np.pad(pixels, (0, -len(pixels) % (2 * CELL)), "edge")
