"""The size on paper of a picture. Its dpi is true from a scanner, and arbitrary from a camera, a screen or an app."""

from __future__ import annotations

import math

MM = 72 / 25.4
"""In points."""
A4, LETTER = (210, 297), (215.9, 279.4)
PAPERS = [
    *((841 / 2 ** (step / 2), 1189 / 2 ** (step / 2)) for step in range(7)),  # A0 to A6
    *((176, 250), (250, 353), (182, 257), (257, 364)),  # B5 and B4, by ISO and by JIS
    *((139.7, 215.9), LETTER, (215.9, 330.2), (215.9, 355.6), (279.4, 431.8)),
    *((457.2, 609.6), (558.8, 863.6), (609.6, 914.4), (863.6, 1117.6), (914.4, 1219.2)),  # American drawings
]
"""In millimetres, the shorter side first."""
TRIM = 0.04
"""A scanner that finds the sheet's edges is off by up to this share of a side."""
SAME_SHAPE = 0.01
GLASS = 225
"""The most millimetres across an office scanner. Receipts, cheques and cards have any size that fits."""
LEAST_DPI = 150
"""Screens claim up to 144, and only a standard size bears that out."""


def scanned_scale(size: tuple[int, int], dpi: float) -> float | None:
    """The points of one pixel, if the dpi gives a size that a scanner may have been fed."""
    if not 0 < dpi < math.inf:
        return None
    short, long = sorted(side * 25.4 / dpi for side in size)
    if any(abs(short / across - 1) < TRIM and abs(long / down - 1) < TRIM for across, down in PAPERS):
        return 72 / dpi
    odd = not any(_has_shape(size, paper) for paper in (A4, LETTER))
    return 72 / dpi if odd and round(dpi) >= LEAST_DPI and short <= GLASS else None


def assumed_scale(size: tuple[int, int]) -> float:
    """The points of one pixel that give a picture the area of A4, or of Letter if it has that shape."""
    return MM * math.sqrt(math.prod(LETTER if _has_shape(size, LETTER) else A4) / math.prod(size))


def _has_shape(size: tuple[int, int], paper: tuple[float, float]) -> bool:
    return abs(min(size) / max(size) * paper[1] / paper[0] - 1) < SAME_SHAPE
