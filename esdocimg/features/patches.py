"""The neighbourhood of each blob, cut at the blob's size and along the print's direction."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.features.scalespace import Blobs, ScaleSpace

SIDE = 14
RINGS = ((0.6, 0.55), (1.25, 1.0))
"""A sharp inner grid and a blurred outer one: the spacing and the blur of each, in blob sigmas."""
SIZE = len(RINGS) * SIDE * SIDE

CELL = 8
"""Pixels over which gradients must agree to count as a direction."""
FIELD_CELLS = 24
FIELD_BLUR = 2.0
GLOBAL_PULL = 0.25

_STEPS = np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2
_GRID = np.stack([np.tile(_STEPS, SIDE), np.repeat(_STEPS, SIDE), np.ones(SIDE * SIDE, np.float32)])
_RADII = np.concatenate([np.hypot(*_GRID[:2]) * spacing for spacing, _ in RINGS])
_CENTRE_SURROUND = ((2 - _RADII**2) * np.exp(-(_RADII**2) / 2) * (np.arange(SIZE) < SIDE * SIDE)).astype(np.float32)


def directions(space: ScaleSpace, xy: Array) -> Array:
    """The direction of the print at each point, in radians, up to one unknown quarter turn for the whole picture.

    Lines of text, rules and edges all run along or across the page, so they agree once their angles are multiplied
    by four. The field follows perspective and bends, and leans on the picture's mean direction where it is weak.
    """
    height, width = space.base.shape
    per_pixel = FIELD_CELLS / np.sqrt(height * width)
    size = (max(round(width * per_pixel), 1), max(round(height * per_pixel), 1))
    field = np.zeros((size[1], size[0], 2), np.float32)
    for levels in space.octaves[:4]:
        field += cv2.resize(_fourfold(levels[0]), size, interpolation=cv2.INTER_AREA)
    votes = cv2.GaussianBlur(field, (0, 0), FIELD_BLUR).view(np.complex64)[..., 0]
    overall = np.angle(votes.sum())
    relative = votes * np.exp(-1j * overall) + GLOBAL_PULL * np.abs(votes).mean()
    column, row = (xy * (size[0] / width, size[1] / height)).astype(int).T
    return ((overall + np.angle(relative[row, column])) / 4).astype(np.float32)


def _fourfold(image: Array) -> Array:
    """For each cell, the coherent part of its gradient energy, at four times its angle."""
    image = image[: len(image) // CELL * CELL, : image.shape[1] // CELL * CELL]
    dx, dy = (cv2.Sobel(image, -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    xx, yy, xy = (
        cv2.resize(product, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
        for product in (dx * dx, dy * dy, dx * dy)
    )
    doubled, energy = xx - yy + 2j * xy, xx + yy + 1e-3
    votes = (doubled / energy) ** 2 * np.abs(doubled) / np.sqrt(energy)
    return np.dstack([votes.real, votes.imag]).astype(np.float32)


def cut(space: ScaleSpace, blobs: Blobs, angles: Array) -> Array:
    """A row of SIZE samples for each blob, with zero mean, unit spread and a bright centre.

    Brightness, contrast and polarity therefore do not matter: a faded or negative page gives the same patches.
    """
    rings = []
    for spacing, blur in RINGS:
        cos, sin = spacing * blobs.sigma * np.cos(angles), spacing * blobs.sigma * np.sin(angles)
        x = np.column_stack([cos, -sin, blobs.xy[:, 0]]) @ _GRID
        y = np.column_stack([sin, cos, blobs.xy[:, 1]]) @ _GRID
        rings.append(space.sample(x, y, blur * blobs.sigma))
    patches = np.hstack(rings)
    patches -= patches.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", patches, patches) / SIZE) + 1e-3
    patches /= np.copysign(spread, patches @ _CENTRE_SURROUND)[:, None]
    return patches


def turn_order(quarters: int) -> Array:
    """The columns that make patches cut at an angle into those cut `quarters` right angles further."""
    return np.rot90(np.arange(SIZE).reshape(len(RINGS), SIDE, SIDE), quarters, axes=(1, 2)).ravel()
