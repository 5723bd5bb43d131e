"""The lines of print on a levelled scan, and which stretches of them no word has been found in."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.pictorial import PAPER, evenly_lit
from esdocimg.redline.versions import Window

RULE, TALLEST, SPACE, LOWEST = 1.6, 3.5, 1.6, 0.3
"""In heights of a line: the shortest rule, the tallest letter, the widest space, and the lowest line."""
VALLEY = 0.2
"""Two lines that touch are parted where the ink falls to this share of theirs."""


@dataclass(eq=False)
class Row:
    """One line, in pixels."""

    top: int
    bottom: int
    left: int
    inked: Array
    """From its left on, the columns that have ink."""
    free: Array
    """Those of them that are in no word yet."""

    @property
    def right(self) -> int:
        return self.left + len(self.inked)

    def columns(self, start: float, stop: float) -> slice:
        return slice(max(round(start) - self.left, 0), max(round(stop) - self.left, 0))


class Stretch(NamedTuple):
    row: Row
    left: int
    right: int

    @property
    def window(self) -> Window:
        return np.s_[self.row.top : self.row.bottom, self.left : self.right]


def ink_of(image: Grey) -> Array:
    """1 where a pixel is nearer to the ink's usual grey than to the paper's."""
    lit = evenly_lit(cv2.GaussianBlur(image, (3, 3), 0.5))
    dark = lit[lit < 0.8 * PAPER]
    level = PAPER - 0.45 * (PAPER - np.percentile(dark, 15)) if dark.size else 0
    return (lit < min(level, 0.8 * PAPER)).view(np.uint8)


def find_rows(ink: Array, height: float) -> list[Row]:
    """From the top. `height` is a line's usual one. Rules, pictures and tall strokes of a pen are left out."""
    rules = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, int(RULE * height) | 1), np.uint8))
    ink = ink & (cv2.dilate(rules, np.ones((3, 1), np.uint8)) == 0)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    kept = (stats[:, cv2.CC_STAT_HEIGHT] < TALLEST * height) & (stats[:, cv2.CC_STAT_AREA] > 2)
    ink &= kept[labels]
    smear = np.ones((int(0.15 * height) | 1, int(SPACE * height) | 1), np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink, smear))
    rows = []
    for label, (left, top, width, tall, _) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[top : top + tall, left : left + width]
        own = ink[window] & (labels[window] == label)
        for start, stop in _levels(own.sum(axis=1), height):
            x, y, width, tall = cv2.boundingRect(own[start:stop])
            if tall > LOWEST * height or (width > LOWEST * height and tall > LOWEST * height / 2):
                inked = own[start:stop, x : x + width].any(axis=0)
                rows.append(Row(top + start + y, top + start + y + tall, left + x, inked, inked.copy()))
    return sorted(rows, key=lambda row: (row.top, row.left))


def _levels(profile: Array, height: float) -> list[tuple[int, int]]:
    """The rows of each line among some that touch."""
    spans, found, least = [(0, len(profile))], [], max(round(0.55 * height), 1)
    while spans:
        start, stop = spans.pop()
        own = profile[start:stop].astype(np.float32)
        peaks = np.minimum(np.maximum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1])
        depth = ((own + 1) / (peaks + 1))[least:-least]
        if len(own) > 1.5 * height and len(depth) and depth.min() < VALLEY:
            cut = start + least + int(depth.argmin())
            spans += [(start, cut), (cut, stop)]
        else:
            found.append((start, stop))
    return found


def stretches(rows: list[Row], height: float) -> Iterator[Stretch]:
    """The free ink, parted by found words and by gaps that are wider than a space."""
    for row in rows:
        if len(columns := np.flatnonzero(row.free)):
            taken = np.cumsum(row.inked & ~row.free)[columns]
            breaks = np.flatnonzero((np.diff(taken) > 0) | (np.diff(columns) > 2 * SPACE * height)) + 1
            for own in np.split(columns, breaks):
                yield Stretch(row, row.left + int(own[0]), row.left + int(own[-1]) + 1)
