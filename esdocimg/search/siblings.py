"""Telling a page from another of its series, by looking at the picture just where the two differ."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.keypoints import Keypoints
from esdocimg.registration.correspondences import Fit, Matcher, grow, homography, to_fractions
from esdocimg.registration.overlay import QUICK, Overlay, lay_over
from esdocimg.registration.warp import CELL
from esdocimg.verification import suspects, tones
from esdocimg.verification.judge import CHANGED, imitations, judge

DIFFERENT = 2.0
"""The judge's log odds from which two stored pages differ at a place."""
MIDDLE = np.s_[:, 8:-8, 8:-8]
LEANING = 0.8
"""The right page measures 0.9 to 1.1, even through blur that hides the change from the judge."""
BARE = 0.04
"""The contrast, out of the 2 from black to white, below which a tile has no print."""
STRAYS = 0.1
"""The share of the places at which the picture may fail to lean to the page."""


def singles_out(overlay: Overlay, spots: Keypoints, sibling: Grey, sibling_spots: Keypoints) -> bool:
    """Whether the picture shows the overlaid page and not just any of its series, where a sibling differs from it."""
    other = _in_frame_of(overlay, spots, sibling, sibling_spots)
    if other is None:
        return True
    leanings = _leanings(overlay, other)
    strays = np.count_nonzero(leanings < LEANING)
    return bool(strays <= STRAYS * len(leanings)) and tones.favour_page(overlay, other.picture)


def _leanings(overlay: Overlay, other: Overlay) -> Array:
    """For each visible place where the sibling has other print, what the picture shows there.

    1 is the page's print and 0 the sibling's. A third print, or one too blurred to read, falls in between.
    """
    centres = suspects.suspects(suspects.agreement(other))
    odds = judge(suspects.tiles(other, centres, slide=False))
    centres = centres[odds[:, CHANGED:].max(axis=1) > DIFFERENT]
    if not len(centres):
        return np.empty(0)
    page, picture = np.moveaxis(suspects.tiles(overlay, centres) / np.float32(128) - 1, 1, 0)
    theirs = suspects.tiles(other, centres, slide=False)[:, 1] * np.float32(255 / suspects.PAPER / 128) - 1
    # Bare paper does not show how the picture renders print, so there the sibling's is taken as it is.
    bare = page.std(axis=(1, 2), keepdims=True) < BARE
    plain = theirs - theirs.mean(axis=(1, 2), keepdims=True) + picture.mean(axis=(1, 2), keepdims=True)
    ours, theirs = imitations(page, picture, theirs)
    ours, theirs = ours[MIDDLE], np.where(bare, plain, theirs)[MIDDLE]
    gap = ours - theirs
    return ((picture[MIDDLE] - theirs) * gap).sum(axis=(1, 2)) / ((gap * gap).sum(axis=(1, 2)) + 1e-3)


def promises(overlay: Overlay, doubts: Array, fit: Fit, siblings: Iterable[tuple[Grey, Fit]]) -> Iterator[float]:
    """How well each sibling agrees with the picture at the places where the overlaid page does not, and in its tones.

    They need no alignment of their own, so a long series can be sorted quickly.
    """
    cell = overlay.page_xy[1, 1] - overlay.page_xy[0, 0]
    to_page = np.vstack([np.column_stack([np.diag(cell / CELL), overlay.page_xy[0, 0] - cell / 2]), (0, 0, 1)])
    to_picture, shown = homography(*fit.anchors()), tones.contrast(overlay, overlay.picture)
    side, flags = suspects.TILE + 2 * suspects.SEARCH, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for sibling, sibling_fit in siblings:
        from_picture, scores = homography(*sibling_fit.anchors()[::-1]), []
        to_sibling = np.linalg.inv(to_fractions(sibling.shape[::-1])) @ from_picture @ to_picture @ to_page
        for x, y in doubts.tolist():
            shift = np.array([[1, 0, x - side / 2], [0, 1, y - side / 2], [0, 0, 1]])
            around = cv2.GaussianBlur(
                cv2.warpPerspective(sibling, to_sibling @ shift, (side, side), flags=flags), (0, 0), 1
            )
            seen = cv2.getRectSubPix(overlay.picture, (suspects.TILE, suspects.TILE * 2 // 3), (x, y))
            scores.append(float(cv2.matchTemplate(around, seen, cv2.TM_CCOEFF_NORMED).max()))
        whole = cv2.warpPerspective(sibling, to_sibling, overlay.page.shape[::-1], flags=flags, borderValue=255)
        yield sum(scores) / max(len(scores), 1) + tones.likeness(shown, tones.contrast(overlay, whole))


def _in_frame_of(overlay: Overlay, spots: Keypoints, sibling: Grey, sibling_spots: Keypoints) -> Overlay | None:
    """The overlay with the sibling in the place of the picture."""
    fit = grow(*Matcher(sibling_spots).propose(spots))
    if fit is None:
        return None
    page_xy, sibling_xy = (fit.on_plane() or fit).anchors()
    size = np.array(overlay.page.shape[::-1])
    part_xy = (page_xy - overlay.page_xy[0, 0]) / (overlay.page_xy[1, 1] - overlay.page_xy[0, 0]) * CELL + CELL / 2
    near = ((part_xy > -4 * CELL) & (part_xy < size + 4 * CELL)).all(axis=1)
    laid = lay_over(overlay.page, sibling, part_xy[near] / size, sibling_xy[near], QUICK) if near.sum() > 4 else None
    if laid is None:
        return None
    step = (laid.page_xy[1, 1] - laid.page_xy[0, 0]) * size / CELL
    back = np.column_stack([np.diag(step), laid.page_xy[0, 0] * size - 0.5 - step * (CELL - 1) / 2])
    return replace(overlay, picture=cv2.warpAffine(laid.picture, back, size.tolist(), borderMode=cv2.BORDER_REPLICATE))
