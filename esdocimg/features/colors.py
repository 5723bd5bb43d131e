"""Colour keys: Celenk and Shao, "Printed Color Document Storage and Retrieval for Image Databases"."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from esdocimg.arrays import Array, Rgb

THRESHOLD = 0.75
"""The paper accepts a page from this similarity."""

_MEAN = (12, 13, 14)
FEATURE_SETS: dict[str, tuple[int, ...]] = {
    "F1": (*range(3),),
    "F2": (*range(6),),
    "F3": (*range(9),),
    "F4": (*range(3), *_MEAN),
    "F5": (*range(6), *_MEAN),
    "F6": (*range(9), *_MEAN),
    "F7": (*range(15),),
}
"""Which of a key's 15 numbers each of the paper's sets compares (its equations 9 to 15)."""

_SAMPLE_SIDE = 251
"""A larger picture is sampled on a grid of this side. Averaging it down instead would shrink the covariance."""

_SAME_VARIANCE = 1 / 12
"""Eigenvalues closer than the variance of rounding to 8 bits count as equal."""

_AXES = np.array([[1, 1, 1], [1, 0, -1], [-1, 2, -1]]) / np.sqrt([[3], [2], [6]])
"""Black to white, blue to red, magenta to green: these settle whatever an eigenvector leaves open."""


def color_key(picture: Rgb) -> tuple[float, ...]:
    """F = [e1, e2, e3, λ1/1000, λ2/1000, λ3/1000, mean - 128], from the covariance of the pixels (equations 2, 15)."""
    height, width = picture.shape[:2]
    grid = (min(width, _SAMPLE_SIDE), min(height, _SAMPLE_SIDE))
    pixels = cv2.resize(picture, grid, interpolation=cv2.INTER_NEAREST).reshape(-1, 3).T.astype(np.float64, order="C")
    mean = pixels.mean(axis=1)
    pixels -= mean[:, None]
    covariance = np.array([[np.einsum("i,i", a, b) for b in pixels] for a in pixels]) / pixels.shape[1]
    values, vectors = np.linalg.eigh(covariance)
    values, vectors = np.maximum(values[::-1], 0), vectors.T[::-1]
    return tuple(np.concatenate([*_canonical(values, vectors), values / 1000, mean - 128]).tolist())


def tanimoto(a: Sequence[float], b: Sequence[float], features: str = "F7") -> float:
    """S = a·b / (a·a + b·b - a·b) over one feature set (equation 6): from -1/3 to 1, and 1 for two zero keys."""
    chosen = FEATURE_SETS[features]
    shared = math.fsum(a[i] * b[i] for i in chosen)
    total = math.fsum(a[i] ** 2 + b[i] ** 2 for i in chosen) - shared
    return shared / total if total else 1.0


def _canonical(values: Array, vectors: Array) -> list[Array]:
    """Replace each eigenvector by the projection of the nearest of _AXES on what is left of its eigenspace.

    For a lone eigenvalue that only fixes the sign. For equal ones, as on any grey page, it also picks the basis.
    """
    chosen = []
    for space in np.split(vectors, np.flatnonzero(-np.diff(values) > _SAME_VARIANCE) + 1):
        projector = space.T @ space
        for _ in space:
            shadows = _AXES @ projector
            lengths = np.linalg.norm(shadows, axis=1)
            nearest = np.argmax(lengths.round(6))
            chosen.append(shadows[nearest] / lengths[nearest])
            projector = projector - np.outer(chosen[-1], chosen[-1])
    return chosen
