"""Lay a scanned sheet upright, and at the scale of the version whose words are known."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.keypoints import pack, unpack
from esdocimg.features.record import words_of
from esdocimg.features.sizes import scaled
from esdocimg.redline.tokens import PageText
from esdocimg.redline.versions import SCALE, Version
from esdocimg.registration.correspondences import Fit, to_fractions, transform, zoom_at
from esdocimg.registration.outlines import SQUARE
from esdocimg.registration.placing import SURE_WEIGHT, fitted, readings
from esdocimg.stores.memory import in_memory
from esdocimg.stores.protocol import Ask, Scope, StoredPage

TRIED = 3
"""The pages that are fitted to a sheet, beside the one that is due."""
SLACK = 0.6
"""In millimetres: how far from their place the keypoints of one block of text lie."""
TILTED = 1.5
"""A sheet was photographed at a slant if so many times more keypoints fit with perspective than without."""
DESK = 0.6
"""A ground that is darker than this share of the paper may be a desk."""
RIM = 2.0
"""In millimetres. What lies so near the edge of a scan is the scanner's."""


class Levelling(NamedTuple):
    page: int
    """The page of the other version that the sheet has the most of."""
    frame: PageText
    """The upright sheet, as yet without words."""


class Leveller:
    """Goes by keypoints. Any paragraph that has kept its lines, or a few half lines, give the turn and the scale."""

    def __init__(self, known: Version) -> None:
        self._known, self._pages = known, [each for each in sorted(known.digital) if known.spots(each)]
        self._store = in_memory(StoredPage(str(n), "", "", n, (), (), known.spots(n), b"") for n in self._pages)

    def find(self, sheet: Grey, due: int) -> Levelling | None:
        best: tuple[float, int, Fit] | None = None
        for reading in readings(sheet):
            (ranked,) = self._store.rank([Ask("words", words_of(pack(reading)))], TRIED, Scope())
            for page in dict.fromkeys([due] * (due in self._pages) + [int(each.id) for each in ranked]):
                fit = fitted(unpack(self._known.spots(page)), reading)
                if fit and (best is None or fit.weight > 1.1 * best[0]):
                    best = fit.weight, page, fit
            if best and best[0] >= SURE_WEIGHT / 2:
                break
        frame = best and _frame(best[2], self._known.texts[best[1]].size, sheet.shape)
        return Levelling(best[1], frame) if best and frame else None


def _frame(fit: Fit, size: tuple[float, float], shape: tuple[int, ...]) -> PageText | None:
    anchors = fit.anchors()
    ours, theirs = anchors.page_xy * size, anchors.picture_xy * shape[::-1]
    flat, inliers = cv2.estimateAffinePartial2D(theirs, ours, ransacReprojThreshold=SLACK)
    if flat is None:
        return None
    to_page = np.vstack([flat, (0, 0, 1)])
    slanted, others = cv2.findHomography(theirs, ours, cv2.RANSAC, SLACK)
    if slanted is not None and others.sum() > max(TILTED * inliers.sum(), SURE_WEIGHT):
        to_page = slanted
    corners = transform(SQUARE * shape[::-1], to_page)
    low, high = corners.min(axis=0).clip(np.multiply(size, -0.6)), corners.max(axis=0).clip(max=np.multiply(size, 1.6))
    if not (high - low > 10).all():
        return None
    to_sheet = np.linalg.inv(to_page) @ np.array([[1, 0, low[0]], [0, 1, low[1]], [0, 0, 1]])
    width, height = (high - low).tolist()
    return PageText((width, height), np.diag([1 / shape[1], 1 / shape[0], 1]) @ to_sheet, scanned=True)


def levelled(sheet: Grey, frame: PageText) -> tuple[Grey, Array]:
    """The sheet in its frame, and 1 where that shows it."""
    size = np.ceil(np.multiply(frame.size, SCALE)).astype(int).tolist()
    to_file = frame.to_file @ np.diag([1 / SCALE, 1 / SCALE, 1]) @ to_fractions((1, 1))
    zoom = zoom_at(np.linalg.inv(to_fractions(sheet.shape[::-1])) @ to_file, np.divide(size, 2))
    small = scaled(sheet, 1.4 / zoom) if zoom > 1.8 else sheet
    matrix = np.linalg.inv(to_fractions(small.shape[::-1])) @ to_file
    image = cv2.warpPerspective(
        small, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE
    )
    inset = RIM / min(frame.size)
    outline = transform(inset + SQUARE * (1 - 2 * inset), np.linalg.inv(to_file)).clip(-1e5, 1e5)
    return image, cv2.fillConvexPoly(np.zeros_like(image), np.rint(outline).astype(np.int32), (1,)) & _paper(image)


def _paper(image: Grey) -> Array:
    """1 within the outline of the large light areas, so that a desk or a scanner's dark lid is left out."""
    ground = cv2.medianBlur(np.ascontiguousarray(image[::8, ::8]), 5)
    light = (ground > DESK * np.percentile(ground, 75)).view(np.uint8)
    outlines = cv2.findContours(light, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    large = [each for each in outlines if cv2.contourArea(each) > light.size / 20]
    paper = np.zeros_like(image)
    return cv2.fillConvexPoly(paper, cv2.convexHull(np.vstack(large)) * 8, (1,)) if large else paper + 1
