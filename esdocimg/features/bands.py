"""The lines of a strip: a level picture of a line or two, which is too low for tracing ridges."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Grey
from esdocimg.features.lines import Lines, read_lines
from esdocimg.features.ridges import FINEST_SIZE, Ridges
from esdocimg.features.sizes import resized

USUAL_SPREAD = 3.2
"""The spread of body text on a stored page, in pixels."""
_GAP = 0.1
"""A row with less than this share of the fullest row's strokes lies between lines."""
_LEAST_SHARE = 0.2
"""A band with less than this share of the fullest band's strokes is a row of accents, or a line cut off by the edge."""
_LEAST_SPREAD, _MOST_BANDS = 1.0, 4
_REACH = 5
"""How far from its middle a band is read, in spreads."""


class Band(NamedTuple):
    """The mean and the standard deviation of the rows that a line's upright strokes lie in."""

    middle: float
    spread: float


def find_bands(strip: Grey) -> list[Band]:
    """A strip's lines, the fullest first, from the projection profile of its upright strokes."""
    strokes = np.square(cv2.Sobel(strip, cv2.CV_32F, 1, 0)).sum(axis=1, dtype=float)
    strokes -= strokes.min() * (strokes.min() < strokes.max() / 2)  # Noise, unless print fills every row.
    edges = np.flatnonzero(np.diff(strokes > _GAP * strokes.max(), prepend=False, append=False))
    runs = sorted((np.arange(*ends) for ends in edges.reshape(-1, 2)), key=lambda rows: -strokes[rows].sum())
    bands = []
    for rows in runs[:_MOST_BANDS]:
        middle = np.average(rows, weights=strokes[rows])
        spread = np.sqrt(np.average((rows - middle) ** 2, weights=strokes[rows]))
        if spread >= _LEAST_SPREAD and strokes[rows].sum() >= _LEAST_SHARE * strokes[runs[0]].sum():
            bands.append(Band(float(middle), float(spread)))
    return bands


def read_band(strip: Grey, band: Band, spread: float = USUAL_SPREAD) -> Lines:
    """The band, read as it would be on a page where it has that spread. Points and sizes are in the strip's pixels."""
    top = max(round(band.middle - _REACH * band.spread), 0)
    rows = strip[top : round(band.middle + _REACH * band.spread) + 1]
    shape = np.array(rows.shape[::-1])
    sized = resized(rows, *(shape * spread / band.spread))
    zoom, margin = sized.shape[::-1] / shape, round(_REACH * spread)
    y = (band.middle - top + 0.5) * zoom[1] - 0.5 + margin
    ends = np.array([(margin - spread, y), (margin + sized.shape[1] + spread, y)])
    framed = np.pad(sized, margin, constant_values=np.median(sized))
    lines = read_lines(framed, Ridges(ends, np.array([2]), np.array([FINEST_SIZE]), np.ones(1)))
    return lines._replace(points=(lines.points - margin + 0.5) / zoom - 0.5 + (0, top), sizes=lines.sizes / zoom[0])
