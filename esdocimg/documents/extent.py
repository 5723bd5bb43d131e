"""Which part of a page a copy shows, and which part of the copy is not the page."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.documents.alignment import Pair, grey
from esdocimg.documents.residue import PRINT
from esdocimg.features.sizes import at_area

Rectangle = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels."""

RIM = 0.012
"""The width of the page's rim, as a share of its size. Only print is compared there."""
CURL = 0.12
"""How far in the desk may show where the sheet curls and has no print to align by."""
DESK = 0.72
"""A desk is told from the paper when it has less than this share of its brightness."""


def compared_area(pair: Pair) -> Array:
    """The visible pixels, less their rim and the desk, except around any print there."""
    page = grey(pair.original)
    edges = (cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 2 * PRINT).view(np.uint8)
    inside, within_reach = (
        cv2.erode(pair.visible, np.ones((2 * round(rim * page.size**0.5) + 1,) * 2, np.uint8), borderValue=0)
        for rim in (RIM, RIM / 2)
    )
    if cv2.contourArea(pair.outline) < 0.9:
        inside[_desk(page, grey(pair.copy)) > 0] = 0
    return cv2.bitwise_or(inside, cv2.bitwise_and(edges, within_reach))


def _desk(page: Grey, copy: Grey) -> Array:
    """The wide dark areas that come in from the edge of the copy where the page is bare."""
    ours, theirs = (cv2.medianBlur(at_area(each, 60_000, most=1), 3) for each in (page, copy))
    paper = cv2.dilate(theirs, np.ones((round(2 * CURL * theirs.size**0.5) | 1,) * 2, np.uint8))
    dark = ((theirs < DESK * paper) & (ours > 0.9 * ours.max())).view(np.uint8)
    depth = round(CURL * dark.size**0.5)
    dark[depth:-depth, depth:-depth] = 0
    _, labels = cv2.connectedComponents(dark)
    outer = np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]
    desk = np.isin(labels, outer[outer > 0]).view(np.uint8)
    return cv2.resize(cv2.dilate(desk, np.ones((7, 7), np.uint8)), page.shape[::-1], interpolation=cv2.INTER_NEAREST)


def regions(cells: Array, size: float, least: int) -> list[Rectangle]:
    """Boxes around the groups of at least so many cells."""
    count, labels = cv2.connectedComponents(cv2.dilate(cells.view(np.uint8), np.ones((5, 9), np.uint8)))
    numbers = np.flatnonzero(np.bincount(labels[cells], minlength=count) >= least)
    boxes = (cv2.boundingRect(((labels == number) & cells).view(np.uint8)) for number in numbers)
    return [(int(x * size), int(y * size), int((x + w) * size), int((y + h) * size)) for x, y, w, h in boxes]


def unseen_print(page: Grey, visible: Array) -> list[Rectangle]:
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
    return regions(marks, len(page) / len(small), 14)


def shows_more(copy: Rgb, pair: Pair) -> bool:
    """Whether the copy has print beyond the original's edges, so that the original is only a part of it."""
    page = at_area(grey(copy), 600_000, most=1)
    corners = np.rint(pair.outline.clip(-2, 3) * page.shape[::-1]).astype(np.int32)
    return bool(unseen_print(page, cv2.fillConvexPoly(np.zeros_like(page), corners, 1)))
