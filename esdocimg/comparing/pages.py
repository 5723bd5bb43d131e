"""The verdict on a page and its copy."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.comparing import inks
from esdocimg.comparing.alignment import Anchors, Pair, align, grey
from esdocimg.comparing.inks import Rectangle
from esdocimg.comparing.likeness import liken
from esdocimg.comparing.records import Difference, DiffVerdict
from esdocimg.comparing.residue import CELL, PRINT, Residue, residue
from esdocimg.describing.sizes import at_area

FULL_PIXELS = 8_700_000
"""Pages are read at no more than this area: A4 at 300 dpi."""
LEAST_AGREEMENT = 0.25
CLEAR = 0.65
"""The clarity from which a changed digit shows."""
PREVIEW_CLEAR = 0.3
MURKY = 0.4
"""Below this clarity a difference may be the capture's fault."""
LEAST_UNCLEAR = 8
"""Cells."""

BLURRED = "the copy is too blurred, coarse or creased to show a changed digit"
PARTIAL = "the copy does not show all of the page"


@dataclass(frozen=True)
class Comparison:
    verdict: DiffVerdict
    differences: tuple[Difference, ...]
    reason: str | None
    pair: Pair
    only_lost: bool
    """Whether the copy has next to no ink that the original lacks."""


def compare_pages(original: Rgb, copy: Rgb, anchors: Anchors, previews: bool = False) -> Comparison | None:
    """None if they are not the same page. Less is asked of stored `previews`."""
    pair = align(original, copy, anchors)
    if pair is None or np.count_nonzero(pair.visible) < (4 * CELL) ** 2:
        return None
    page = grey(pair.original)
    letter = inks.letter_height(page)
    visible = _inside_rim(pair.visible, page)
    likeness = liken(page, grey(pair.copy), visible)
    left = residue(likeness, visible, letter)
    if left.agreement < LEAST_AGREEMENT:
        return None
    found = inks.sort_ink(pair, likeness, left, letter, previews)
    found = [("unclear" if kind == "changed" and _clarity_in(left, box) < MURKY else kind, box) for kind, box in found]
    blurred = _regions(left.lettered & (left.clarity < (PREVIEW_CLEAR if previews else CLEAR)), CELL, LEAST_UNCLEAR)
    unseen = _unseen(page, pair.visible)
    found += [("unclear", box) for box in blurred + unseen]
    kinds = {kind for kind, _ in found}
    reason = PARTIAL if unseen else BLURRED if "unclear" in kinds or left.lettered.sum() < LEAST_UNCLEAR else None
    verdict: DiffVerdict = "changed" if "changed" in kinds else "unsure" if reason else "marked" if kinds else "same"
    size = np.tile(page.shape[::-1], 2)
    differences = tuple(
        Difference(kind, tuple(np.round(np.clip(box / size, 0, 1), 4).tolist()))
        for kind, box in sorted(found, key=lambda each: (each[1][1], each[1][0]))
    )
    only_lost = np.count_nonzero(left.gained) < 0.2 * np.count_nonzero(left.lost)
    return Comparison(verdict, differences, reason, pair, bool(only_lost))


def _inside_rim(visible: Array, page: Grey) -> Array:
    """The visible pixels, less their rim except around any print there."""
    edges = (cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 2 * PRINT).view(np.uint8)
    inside, within_reach = (
        cv2.erode(visible, np.ones((2 * rim + 1,) * 2, np.uint8), borderValue=0)
        for rim in (round(inks.RIM * page.size**0.5), round(inks.RIM * page.size**0.5 / 2))
    )
    return inside | (edges & within_reach)


def _clarity_in(left: Residue, box: Rectangle) -> float:
    window = np.s_[box[1] // CELL : box[3] // CELL + 1, box[0] // CELL : box[2] // CELL + 1]
    printed = left.lettered[window]
    return float(np.median(left.clarity[window][printed])) if printed.any() else CLEAR


def _regions(cells: Array, size: float, least: int) -> list[Rectangle]:
    """Boxes around the groups of at least so many cells."""
    count, labels = cv2.connectedComponents(cv2.dilate(cells.view(np.uint8), np.ones((5, 9), np.uint8)))
    numbers = np.flatnonzero(np.bincount(labels[cells], minlength=count) >= least)
    boxes = (cv2.boundingRect(((labels == number) & cells).view(np.uint8)) for number in numbers)
    return [(int(x * size), int(y * size), int((x + w) * size), int((y + h) * size)) for x, y, w, h in boxes]


def _unseen(page: Grey, visible: Array) -> list[Rectangle]:
    """The print outside what is visible. Where the page lies on a desk, only what is on paper counts."""
    if visible.all():
        return []
    small = at_area(page, 600_000, most=1)
    outside = cv2.resize(visible, small.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0
    ground = cv2.medianBlur(small, 21)
    marks = (cv2.absdiff(small, ground) > 1.3 * PRINT) & outside
    paper = float(np.median(ground[~outside])) if not outside.all() else 255
    frame = np.r_[ground[0], ground[-1], ground[:, 0], ground[:, -1]]
    if abs(float(np.median(frame)) - paper) > 0.15 * paper:
        marks &= cv2.erode((np.abs(ground - paper) < 0.25 * paper).view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    return _regions(marks, len(page) / len(small), 14)


def shows_more(copy: Rgb, pair: Pair) -> bool:
    """Whether the copy has print beyond the original's edges, so that the original is only a part of it."""
    page = at_area(grey(copy), 600_000, most=1)
    corners = np.rint(pair.outline.clip(-2, 3) * page.shape[::-1]).astype(np.int32)
    return bool(_unseen(page, cv2.fillConvexPoly(np.zeros_like(page), corners, 1)))
