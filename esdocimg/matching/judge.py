"""A small convolutional network that tells changed print from blur, shadows, creases, stamps and pen marks."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from esdocimg.arrays import Array
from esdocimg.describing import network

SAME, CHANGED, MISSING, ADDED = range(4)
CONVOLUTIONS = ((4, 2), (3, 1), (3, 2))
"""The side and stride of each; dense layers follow."""


def channels(tiles: Array) -> Array:
    """The network's input, channels last: page and picture, as they are and at an even contrast."""
    raw = tiles.astype(np.float32) / 128 - 1
    even = raw - raw.mean(axis=(2, 3), keepdims=True)
    even /= np.sqrt((even * even).mean(axis=(2, 3), keepdims=True) + 0.05**2)
    return np.concatenate([raw, even], axis=1).transpose(0, 2, 3, 1)


def judge(tiles: Array) -> Array:
    """For each pair of tiles, the log odds of SAME (always 0), CHANGED, MISSING and ADDED against SAME."""
    if not len(tiles):
        return np.empty((0, 4), np.float32)
    layers = network.layers("judge")
    maps = np.ascontiguousarray(channels(tiles))
    for (side, stride), (weight, bias) in zip(CONVOLUTIONS, layers, strict=False):
        windows = sliding_window_view(maps, (side, side), axis=(1, 2))[:, ::stride, ::stride]
        rows = windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, len(weight))
        maps = np.maximum(rows @ weight + bias, 0).reshape(*windows.shape[:3], -1)
    scores = network.run(layers[len(CONVOLUTIONS) :], maps.reshape(len(tiles), -1))
    return scores - scores[:, :1]
