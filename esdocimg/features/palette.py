"""How alike two pages' colours look to a person.

A colour key is mostly its mean, so all white pages are nearly the same by it. A person looks at which inks there are,
however little of each, and at where they lie. Both are taken from the thumbnail, in CIELAB.
"""

from __future__ import annotations

import io
import math
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from esdocimg.arrays import Array

BINS, RANGES = [8, 41, 41], [0, 256, 28, 229, 28, 229]
"""Of OpenCV's 8-bit L, a and b. Grey lies in the middle of a bin."""
NOTICEABLE = 1 / 2000
"""From this share of the page, a colour counts by the logarithm of its area."""
GRID = 16, 12
JUST_DIFFERENT = 4.0
"""The colour difference, as CIE76 has it, at which two cells are 37% alike."""


@dataclass(frozen=True)
class Palette:
    histogram: Array
    layout: Array

    @classmethod
    def of(cls, thumbnail: bytes) -> Palette:
        lab = cv2.cvtColor(np.asarray(Image.open(io.BytesIO(thumbnail)).convert("RGB")), cv2.COLOR_RGB2LAB)
        shares = cv2.calcHist([lab], [0, 1, 2], None, BINS, RANGES).ravel() / lab[..., 0].size
        cells = cv2.resize(lab.astype(np.float32), GRID, interpolation=cv2.INTER_AREA)
        return cls(np.log1p(shares / NOTICEABLE), cells * (100 / 255, 1, 1))

    def likeness(self, other: Palette) -> float:
        """From 0 to 1: the geometric mean of the histograms' weighted Jaccard index and the cells' mean likeness."""
        inks = np.minimum(self.histogram, other.histogram).sum() / np.maximum(self.histogram, other.histogram).sum()
        places = np.exp(-np.linalg.norm(self.layout - other.layout, axis=2) / JUST_DIFFERENT).mean()
        return math.sqrt(inks * places)
