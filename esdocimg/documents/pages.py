"""The verdict on a page and its copy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.documents import inks
from esdocimg.documents.alignment import Anchors, Pair, align, grey, letter_height
from esdocimg.documents.extent import Rectangle, compared_area, regions, unseen_print
from esdocimg.documents.likeness import liken
from esdocimg.documents.records import Difference, DiffVerdict
from esdocimg.documents.residue import CELL, Residue, residue

FULL_PIXELS = 8_700_000
"""Pages are read at no more than this area: A4 at 300 dpi."""
LEAST_AGREEMENT = 0.25
CLEAR = 0.7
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
    letter = letter_height(page)
    visible = compared_area(pair)
    likeness = liken(page, grey(pair.copy), visible)
    left = residue(likeness, visible, letter)
    if left.agreement < LEAST_AGREEMENT:
        return None
    found = inks.sort_ink(pair, likeness, left, letter, previews)
    found = [("unclear" if kind == "changed" and _clarity_in(left, box) < MURKY else kind, box) for kind, box in found]
    blurred = regions(left.lettered & (left.clarity < (PREVIEW_CLEAR if previews else CLEAR)), CELL, LEAST_UNCLEAR)
    unseen = unseen_print(page, pair.visible)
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


def _clarity_in(left: Residue, box: Rectangle) -> float:
    window = np.s_[box[1] // CELL : box[3] // CELL + 1, box[0] // CELL : box[2] // CELL + 1]
    printed = left.lettered[window]
    return float(np.median(left.clarity[window][printed])) if printed.any() else CLEAR
