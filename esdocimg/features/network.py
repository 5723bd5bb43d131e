"""Small trained networks, run with NumPy. The scripts under training/ make their weights."""

from __future__ import annotations

import io
from functools import cache

import numpy as np

from esdocimg import weights
from esdocimg.arrays import Array

Layers = list[tuple[Array, Array]]


@cache
def layers(name: str) -> Layers:
    """The weight and bias of each layer of a network."""
    with np.load(io.BytesIO(weights.read(f"{name}.npz"))) as saved:
        arrays = [saved[key].astype(np.float32) for key in saved.files]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def run(network: Layers, rows: Array) -> Array:
    """Pass rows through dense layers, with a rectifier between each layer and the next."""
    for number, (weight, bias) in enumerate(network):
        if number:
            np.maximum(rows, 0, out=rows)
        rows = rows @ weight
        rows += bias
    return rows
