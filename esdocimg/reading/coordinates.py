"""From a PDF's coordinates to fractions of the page as it is drawn: cropped, rotated, and with y down."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pypdfium2 as pdfium

from esdocimg.arrays import Array


def in_fractions(page: pdfium.PdfPage, rectangles: Sequence[Sequence[float]]) -> Array:
    """A row of left, top, right and bottom for each rectangle, which is given by two opposite corners."""
    left, bottom, right, top = page.get_bbox()
    corners = (np.reshape(rectangles, (-1, 2, 2)) - (left, top)) / (right - left, bottom - top)
    for _ in range(page.get_rotation() // 90):
        corners = np.stack([1 - corners[..., 1], corners[..., 0]], axis=-1)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)]).clip(0, 1)
