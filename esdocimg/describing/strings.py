"""A page's symbol strings."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Grey
from esdocimg.describing.symbols import symbolize


class Strings(NamedTuple):
    lines: tuple[str, ...]
    rows: str
    columns: str


def page_strings(page: Grey) -> Strings:
    """A string for each text line, cut at the empty rows, and the pictorial pair."""
    ink = cv2.threshold(page, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    rows, columns = ink.sum(axis=1), ink.sum(axis=0)
    bands = np.flatnonzero(np.diff(rows > 0, prepend=False, append=False)).reshape(-1, 2)
    lines = (symbolize(ink[top:bottom].sum(axis=0), (bottom - top) / 6) for top, bottom in bands)
    width = max(page.shape) / 400
    return Strings(tuple(filter(None, lines)), symbolize(rows, width), symbolize(columns, width))
