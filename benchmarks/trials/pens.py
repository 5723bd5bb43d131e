"""The trials' pen. Each function inks a 200 dpi page in place, at a box in fractions. Training has other pens."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from simulation.captures import Region, Rng

INKS = ((30, 30, 35), (25, 40, 140))
CELL = (256, 64)
"""The size of a word on a sheet of the real handwriting."""
TALLEST = 40
"""5 mm."""


def corners(page: np.ndarray, box: Region) -> np.ndarray:
    return np.reshape(box, (2, 2)) * page.shape[1::-1]


def stroke(page: np.ndarray, box: Region, x: np.ndarray, y: np.ndarray, rng: Rng) -> None:
    """A ballpoint line through points given in fractions of the box."""
    near, far = corners(page, box)
    points = near + np.stack([x, y], axis=1) * (far - near) + np.cumsum(rng.normal(0, 0.15, (len(x), 2)), axis=0)
    cv2.polylines(page, [np.rint(points * 8).astype(np.int32)], False, INKS[rng.integers(2)], 2, cv2.LINE_AA, 3)


def strike(page: np.ndarray, box: Region, rng: Rng) -> None:
    stroke(page, box, np.linspace(-0.05, 1.05, 12), np.linspace(*rng.uniform(0.45, 0.7, 2), 12), rng)


def scribble(page: np.ndarray, box: Region, rng: Rng) -> None:
    stroke(page, box, np.linspace(0, 1, 14), np.resize([0.1, 0.95], 14), rng)


def underline(page: np.ndarray, box: Region, rng: Rng) -> None:
    stroke(page, box, np.linspace(-0.05, 1.05, 12), np.linspace(*rng.uniform(1.15, 1.3, 2), 12), rng)


def tick(page: np.ndarray, box: Region, rng: Rng) -> None:
    stroke(page, box, np.array([0.15, 0.45, 1.05]), np.array([0.5, 0.85, -0.1]), rng)


def write(page: np.ndarray, box: Region, sheet: Path, rng: Rng) -> None:
    """A real handwritten word, as large as fits, from the left of the box."""
    words = Image.open(sheet)
    left, top = rng.integers(np.array(words.size) // CELL) * CELL
    word = np.asarray(words.crop((left, top, left + CELL[0], top + CELL[1])))
    (first, start), (last, _) = np.percentile(
        np.argwhere(word.min(axis=2) <= max(200, word.min())), (2, 98), axis=0
    ).astype(int)
    word = word[max(first - 3, 0) : last + 4, max(start - 6, 0) :]
    near, far = corners(page, box).astype(int)
    height = min(far[1] - near[1], TALLEST)
    word = cv2.resize(word, (word.shape[1] * height // len(word), height), interpolation=cv2.INTER_AREA)[
        :, : far[0] - near[0]
    ]
    paper = page[far[1] - height : far[1], near[0] : near[0] + word.shape[1]]
    paper[:] = paper * (word / 255.0) ** 1.5
