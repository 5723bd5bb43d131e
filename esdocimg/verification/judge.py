"""A small convolutional network that tells changed print from blur, shadows, creases, stamps and pen marks."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from esdocimg.arrays import Array
from esdocimg.features import network

SAME, CHANGED, MISSING, ADDED = range(4)
CONVOLUTIONS = ((4, 2), (3, 2), (3, 1))
"""The side and stride of each; dense layers follow."""
BLURS = (0.5, 1.1, 2.2)
GRAIN = 0.05
"""Contrast, out of the 2 from black to white, below which a tile is not brightened further."""


def channels(tiles: Array) -> Array:
    """The network's input, channels last.

    They are the page and the picture as they are, the same two at an even contrast, and what the picture shows beyond
    an imitation of it from the page.
    """
    raw = tiles.astype(np.float32) / 128 - 1
    page, picture = raw[:, 0], raw[:, 1]
    left = picture - imitations(page, picture)[0]
    even = raw - raw.mean(axis=(2, 3), keepdims=True)
    spread = np.sqrt((even * even).mean(axis=(2, 3), keepdims=True) + GRAIN**2)
    even /= spread
    return np.stack([page, picture, even[:, 0], even[:, 1], 2 * left / spread[:, 1]], axis=-1)


def imitations(page: Array, picture: Array, *others: Array) -> list[Array]:
    """The least-squares copy of each picture tile from its page tile, and `others` put through the same treatment."""
    basis = _basis(page)
    normal = basis @ basis.transpose(0, 2, 1) + 0.05 * np.eye(basis.shape[1], dtype=np.float32)
    weights = np.linalg.solve(normal, basis @ picture.reshape(len(page), -1, 1)).transpose(0, 2, 1)
    level = picture.mean(axis=(1, 2), keepdims=True)
    return [(weights @ each).reshape(page.shape) + level for each in (basis, *map(_basis, others))]


def _basis(page: Array) -> Array:
    """Tiles blurred, thickened, shifted, shaken and unevenly lit, each as a row with zero mean."""
    count, side, _ = page.shape
    sharp, soft, softer = (blur @ page @ blur.T for blur in _blurs(side))
    dy, dx = np.gradient(soft, axis=(1, 2))
    ramp = np.broadcast_to(np.linspace(-0.3, 0.3, side, dtype=np.float32), page.shape)
    parts = [sharp, soft, softer, soft * soft, dx, dy, np.gradient(dx, axis=2), ramp, ramp.transpose(0, 2, 1)]
    basis = np.stack(parts, axis=1).reshape(count, len(parts), -1)
    return basis - basis.mean(axis=2, keepdims=True)


@cache
def _blurs(side: int) -> list[Array]:
    squares = np.subtract.outer(np.arange(side), np.arange(side)) ** 2
    kernels = (np.exp(-squares / (2 * sigma**2)) for sigma in BLURS)
    return [(kernel / kernel.sum(axis=1, keepdims=True)).astype(np.float32) for kernel in kernels]


def judge(tiles: Array) -> Array:
    """For each pair of tiles, the log odds of SAME (always 0), CHANGED, MISSING and ADDED against SAME."""
    if not len(tiles):
        return np.empty((0, 4), np.float32)
    layers = network.layers("judge")
    maps = channels(tiles)
    for (side, stride), (weight, bias) in zip(CONVOLUTIONS, layers, strict=False):
        windows = sliding_window_view(maps, (side, side), axis=(1, 2))[:, ::stride, ::stride]
        rows = windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, len(weight))
        maps = np.maximum(rows @ weight + bias, 0).reshape(*windows.shape[:3], -1)
    scores = network.run(layers[len(CONVOLUTIONS) :], maps.reshape(len(tiles), -1))
    return scores - scores[:, :1]
