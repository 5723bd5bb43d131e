"""The change detector: a fully convolutional network that sorts each cell of a registered pair into four classes."""

from __future__ import annotations

from functools import cache
from typing import Any

import cv2
import numpy as np

from esdocimg import weights
from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import padded
from esdocimg.comparison.channels import ZERO, channels
from esdocimg.comparison.mosaic import mosaics
from esdocimg.runtime import runtime

SAME, CHANGED, ADDED, COVERED = range(4)
"""Blur, shadows, creases and dust count as SAME; pen and stamps as ADDED; fingers, insets and subtitles as COVERED."""


@cache
def _network() -> Any:
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every size.
    return runtime().InferenceSession(weights.read("detector.onnx"), options, providers=["CPUExecutionProvider"])


def blocks(planes: Array) -> Array:
    """Space to depth: with a rim of one pixel, each 2 x 2 block of all planes becomes one pixel of 20 channels.

    The runtime's quickest kernel takes channels by fours.
    """
    rimmed = (cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(ZERO,)) for plane in planes)
    return cv2.merge([plane.view(np.uint16)[row::2] for plane in rimmed for row in (0, 1)]).view(np.uint8)


def scores(*stacks: Array) -> Array:
    """For each stack of channels, a plane of cells for each class with its log odds against SAME."""
    (logits,) = _network().run(None, {"blocks": np.stack([blocks(planes) for planes in stacks])})
    return logits - logits[:, SAME, None]


def against_rest(odds: Array) -> Array:
    """The log odds of each class against all the others together."""
    weights = np.exp(odds.clip(-40, 40))
    weights[SAME] = 1
    return np.log(weights / np.tensordot(1 - np.eye(len(odds), dtype=np.float32), weights, 1))


def log_odds(page: Grey, picture: Grey, visible: Array, wanted: Array) -> Array:
    """The scores of a whole pair. They are NaN away from the `wanted` cells."""
    odds = np.full((4, *wanted.shape), np.nan, np.float32)
    images = [padded(image) for image in (page, picture, visible)]
    for mosaic in mosaics(wanted):
        rows, columns, sound = mosaic
        odds[:, rows[sound], columns[sound]] = scores(channels(*map(mosaic.cut, images)))[0][:, sound]
    return odds
