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
from esdocimg.comparing.records import Difference, DiffVerdict, Kind
from esdocimg.comparing.residue import CELL, PRINT, Residue, residue
from esdocimg.describing.sizes import at_area

FULL_PIXELS = 8_700_000
"""Pages are read at no more than this area: A4 at 300 dpi."""
LEAST_AGREEMENT = 0.25
CLEAR = 1.0
"""The clarity from which a changed digit shows."""
MURKY = 0.5
"""Below this clarity a difference may be the capture's fault."""
RIM = 0.012
"""At the edge of a page, as a share of its size, a copy shows the desk or the scanner's lid."""
LEAST_UNCLEAR = 8
"""Cells."""

BLURRED = "the copy is too blurred, coarse or creased to show a changed digit"
PARTIAL = "the copy does not show all of the page"


@dataclass(frozen=True)
class Comparison:
    verdict: DiffVerdict
    differences: tuple[Difference, ...]
    reason: str | None
    clarity: float
    """That of the worst part of the print."""
    pair: Pair
    only_lost: bool
    """Whether the copy has next to no ink that the original lacks."""


def compare_pages(original: Rgb, copy: Rgb, anchors: Anchors, clear: float = CLEAR) -> Comparison | None:
    """None if they are not the same page."""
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
    found = _sorted_ink(pair, left, _print_of(likeness.original), _print_of(likeness.copy), letter)
    found = [("unclear" if kind == "changed" and _clarity_in(left, box) < MURKY else kind, box) for kind, box in found]
    blurred = _regions(left.printed & (left.clarity < clear), CELL, LEAST_UNCLEAR)
    unseen = _unseen(page, pair.visible)
    found += [("unclear", box) for box in blurred + unseen]
    kinds = {kind for kind, _ in found}
    reason = PARTIAL if unseen else BLURRED if "unclear" in kinds else None
    verdict: DiffVerdict = "changed" if "changed" in kinds else "unsure" if reason else "marked" if kinds else "same"
    size = np.tile(page.shape[::-1], 2)
    differences = tuple(
        Difference(kind, tuple(np.round(np.clip(box / size, 0, 1), 4).tolist()))
        for kind, box in sorted(found, key=lambda each: (each[1][1], each[1][0]))
    )
    clarity = float(np.percentile(left.clarity[left.printed], 2))
    only_lost = np.count_nonzero(left.gained) < 0.2 * np.count_nonzero(left.lost)
    return Comparison(verdict, differences, reason, clarity, pair, bool(only_lost))


def _sorted_ink(pair: Pair, left: Residue, before: Array, after: Array, letter: float) -> list[tuple[Kind, Rectangle]]:
    gained = inks.without_dust(left.gained, left.darker, before, letter)
    changed = inks.without_dust(left.lost, -left.darker, after, letter)
    found: list[tuple[Kind, Rectangle]] = []
    if gained.any():
        # Each picture's colours are taken against its own paper, and then against those of the print that they share.
        shared, bare = ((pair.visible & mask)[::3, ::3] > 0 for mask in (before & after, 1 - (before | after)))
        small = pair.copy[::3, ::3], pair.original[::3, ::3]
        paper = np.median(small[0][bare][::50], axis=0)[None] if bare.any() else np.full((1, 3), 255.0)
        cast = inks.hue(small[0][shared], paper) - inks.hue(small[1][shared], paper * 0 + 255) if shared.any() else 0
        for box, own in inks.clusters(gained, letter):
            window = np.s_[box[1] : box[3], box[0] : box[2]]
            kind = inks.kind_of_gain(own, pair.copy[window], paper, before[window], cast, letter)
            if (
                kind == "changed"
                or (changed[window] & cv2.dilate(own, np.ones((7, 7), np.uint8))).sum() > 0.2 * own.sum()
            ):
                changed[window] |= own
            else:
                found.append((kind, box))
    return [*found, *(("changed", box) for box, _ in inks.clusters(changed, letter))]


def _print_of(page: Array) -> Array:
    page = cv2.add(page, 0, dtype=cv2.CV_8U)
    return (cv2.subtract(cv2.dilate(page, np.ones((11, 11), np.uint8)), page) > PRINT).view(np.uint8)


def _inside_rim(visible: Array, page: Grey) -> Array:
    """The visible pixels, less the page's rim except around any print there."""
    rim = max(round(RIM * page.size**0.5), 2)
    inside = np.zeros_like(visible)
    inside[rim:-rim, rim:-rim] = 1
    edges = (cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 2 * PRINT).view(np.uint8)
    inside[5:-5, 5:-5] |= edges[5:-5, 5:-5]
    return inside & visible


def _clarity_in(left: Residue, box: Rectangle) -> float:
    window = np.s_[box[1] // CELL : box[3] // CELL + 1, box[0] // CELL : box[2] // CELL + 1]
    printed = left.printed[window]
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
