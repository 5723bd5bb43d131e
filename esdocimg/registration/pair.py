"""Register a picture on a page, pixel for pixel, following the bends of the paper."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import scaled
from esdocimg.registration.correspondences import Anchors, Fit, homography, zoom_at
from esdocimg.registration.flow import Flow
from esdocimg.registration.outlines import SQUARE
from esdocimg.registration.rectification import rectified_anchors
from esdocimg.registration.warp import CELL, Warp

SHARPEST = 1.5
"""Page and picture are compared at no more than this many times the picture's own resolution."""
RIGID = 0.03
"""The strain of a sheet that lies flat. Print that does not fit on it is other print, and is not sought elsewhere."""
BENT, MENDED = 0.1, 0.7
"""On a sheet with less strain, folds are believed only if they leave no more than this share of the lost print.
Else it would be bent to fit other print."""
HOPELESS = 0.12
"""With a smaller share of its print in place, a better registration does not save a page."""

Schedule = tuple[tuple[int, int, int], ...]
"""For each stage of optical flow: how much it shrinks the images, its steps, and its searches for lost print."""
QUICK: Schedule = ((4, 2, 0), (2, 2, 0))
THOROUGH: Schedule = ((8, 1, 0), (4, 3, 0), (2, 3, 3))


@dataclass(frozen=True)
class Pair:
    """A page and a picture in one frame: the page's, at the resolution that both can afford."""

    page: Grey
    picture: Grey
    """Made negative if that is how it matches."""
    visible: Array
    """1 on the pixels that the picture shows, else 0."""
    warp: Warp
    to_page: Array
    """The homography from fractions of the picture to fractions of the page that best fits the print."""
    settled: int
    """How many of the warp's cells have print that is in place."""
    astray: Array
    """The centres of those whose print is not, in fractions of the page."""
    strain: float
    """How far the sheet is from flat, as in Warp.strain, where its print is in place."""

    @property
    def lost(self) -> int:
        return len(self.astray)

    @property
    def agreement(self) -> float:
        return self.settled / max(self.settled + self.lost, 1)

    def strains(self) -> Array:
        """The highest strain near each square of 8 x 8 pixels of the page."""
        grid = np.zeros([-(-side // CELL) for side in self.page.shape], np.float32)
        grid[tuple(slice(each.start // CELL, each.stop // CELL) for each in self.warp.window)] = self.warp.strain()
        return cv2.dilate(grid, np.ones((3, 3), np.uint8)).repeat(2, 0).repeat(2, 1)

    def warped(self, image: Array) -> Array:
        """The picture at any size, or in colour, warped into this frame."""
        small = scaled(image, self.warp.picture_size[0] / image.shape[1])
        return _warped(self.warp, small, self.page.shape)[0]


def register(page: Grey, picture: Grey, fit: Fit, hopeless: float = HOPELESS) -> Pair | None:
    """Take the sheet as flat or gently bent; then, if some print is not found, as folded or crumpled."""
    quick = align(page, picture, fit.smooth_anchors(), QUICK)
    if quick is None or not quick.lost or quick.strain < RIGID or quick.agreement < hopeless or _pinned(quick, fit):
        return quick
    thorough = align(page, picture, rectified_anchors(picture, fit), THOROUGH)
    if thorough is None or thorough.settled < quick.settled:
        return quick
    return thorough if thorough.lost < (1 if quick.strain > BENT else MENDED) * quick.lost else quick


def coinciding(page: Grey, picture: Grey) -> Pair:
    """The pair of two images of one size that lie on each other as they are."""
    corners = SQUARE * page.shape[::-1]
    warp = Warp(page.shape, page.shape, corners, corners)
    return Pair(page, picture, np.ones_like(page), warp, np.eye(3), settled=1, astray=np.empty((0, 2)), strain=0)


def _pinned(pair: Pair, fit: Fit) -> bool:
    """Whether all the lost print lies between keypoints on one plane, where no fold or curled corner can be."""
    if fit.planar is None:
        return False
    hull = cv2.convexHull(fit.planar.anchors().page_xy.astype(np.float32))
    return all(cv2.pointPolygonTest(hull, point, False) >= 0 for point in pair.astray.tolist())


def align(page: Grey, picture: Grey, anchors: Anchors, schedule: Schedule) -> Pair | None:
    """Start from the anchors, and refine by optical flow. None if no print falls into place."""
    page_xy, picture_xy = anchors
    on_page = page_xy * page.shape[::-1]
    zoom = zoom_at(homography(on_page, picture_xy * picture.shape[::-1]), on_page.mean(axis=0))
    if not 0.05 < zoom < 30:
        return None
    if zoom * SHARPEST < 1:
        page = scaled(page, zoom * SHARPEST)
        halvings = round(-np.log2(zoom * SHARPEST))  # Shrinking a small picture further would wipe out its print.
        schedule = tuple((max(shrink >> halvings, 2), steps, searches) for shrink, steps, searches in schedule)
    elif zoom > SHARPEST:
        picture = scaled(picture, 1.2 / zoom)
    warp = Warp(page.shape, picture.shape, page_xy * page.shape[::-1] - 0.5, picture_xy * picture.shape[::-1] - 0.5)
    if min(warp.grid.shape[:2]) < 2:
        return None
    flow, negative = _follow(warp, _padded(page)[warp.window], picture, schedule)
    settled, lost = (cells > 0 for cells in flow.progress())
    if np.count_nonzero(settled) < 4:
        return None
    seen, visible = _warped(warp, 255 - picture if negative else picture, page.shape)
    return Pair(
        page=page,
        picture=seen,
        visible=visible,
        warp=warp,
        to_page=_plane(warp, settled),
        settled=int(settled.sum()),
        astray=(warp.grid[lost] + 0.5) / warp.page_size,
        strain=float(np.percentile(warp.strain()[settled], 90)),
    )


def _follow(warp: Warp, page: Grey, picture: Grey, schedule: Schedule) -> tuple[Flow, bool]:
    """Refine the warp, coarse to fine. Returns the last stage, and whether the picture is a negative of the page."""
    negative = None
    for shrink, steps, searches in schedule:
        flow = Flow(warp, page, picture, shrink)
        negative = flow.is_negative() if negative is None else negative
        if negative:
            flow.moving *= -1
        for attempt in range(1 + searches):
            if attempt and not flow.mend():
                break
            for _ in range(steps):
                flow.step()
    return flow, bool(negative)


def _padded(page: Grey) -> Grey:
    return cv2.copyMakeBorder(page, 0, -len(page) % CELL, 0, -page.shape[1] % CELL, cv2.BORDER_REPLICATE)


def _warped(warp: Warp, picture: Array, frame: tuple[int, ...]) -> tuple[Array, Array]:
    """The picture in the page's frame, and where it shows."""
    x, y = warp.sources(picture.shape, 1)
    padded = (frame[0] + -frame[0] % CELL, frame[1] + -frame[1] % CELL)
    seen, visible = np.zeros(padded + picture.shape[2:], np.uint8), np.zeros(padded, np.uint8)
    seen[warp.window] = cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    inside = (cv2.inRange(axis, -0.5, side - 0.5) for axis, side in zip((y, x), picture.shape, strict=False))
    visible[warp.window] = np.logical_and(*inside)
    return seen[: frame[0], : frame[1]], visible[: frame[0], : frame[1]]


def _plane(warp: Warp, settled: Array) -> Array:
    """Each cell counts with its four corners, so that a single line of print has a height too."""
    cells = cv2.dilate(settled.view(np.uint8), np.ones((2, 2), np.uint8)) > 0
    on_page, in_picture = warp.grid[cells], warp.picture_points()[cells]
    return homography((in_picture + 0.5) / warp.picture_size, (on_page + 0.5) / warp.page_size)
