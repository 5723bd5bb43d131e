"""Find a copy on its original, and warp it there at the finest resolution that both have."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.features.keypoints import PAGE_BASE, PAGE_KEYPOINTS, Detection, Keypoints
from esdocimg.features.record import KEYPOINT_BYTES, WORD_BYTES
from esdocimg.features.sizes import at_area, resized, scaled
from esdocimg.registration.correspondences import Fit, Matcher, grow, homography, transform
from esdocimg.registration.overlay import THOROUGH, Overlay, Steps, lay_over
from esdocimg.registration.warp import spread

LEAST_WEIGHT = 4.0
LEAST_PIXELS = 1_600_000
"""A page is compared at no smaller an area, however coarse its copy."""
AMPLE_PIXELS, AMPLE_LETTER = 3_900_000, 12.5
"""Beyond A4 at 200 dpi, more pixels only show more grain, unless small letters have fewer than this in height."""
FLOW_PIXELS = 2_500_000
SMOOTH: Steps = ((8, 1, 0), (4, 2, 0), (2, 3, 0))
"""The flow for a flat sheet, on which print that does not fit has changed and must not be sought elsewhere."""
CRUMPLED = 0.55
"""How far, in its spots' frame, the usual point of a crumpled sheet lies from any smooth map."""
DENT = 1.0
"""In pixels."""
FINE_BASE, FINE_KEYPOINTS = 1_000_000, 3000


@dataclass(frozen=True)
class Anchors:
    """Points that show the same thing, as fractions of the original and of the copy."""

    original: Array
    copy: Array
    weight: float
    flat: bool

    @staticmethod
    def of(fit: Fit) -> Anchors:
        """On a flat or gently bent sheet the points are moved onto one smooth map, since a stray one leaves a kink."""
        original, copy = (fit.page_xy + 0.5) / fit.page.frame, (fit.picture_xy + 0.5) / fit.picture.frame
        x, y = (original - 0.5).T
        terms = np.column_stack([x**i * y**j for i in range(4) for j in range(4 - i)])
        kept = np.ones(len(original), bool)
        for _ in range(4):
            flat = transform(original, homography(original[kept], copy[kept]))
            normal = terms[kept].T @ terms[kept] + 0.01 * np.eye(terms.shape[1])
            smooth = flat + terms @ np.linalg.solve(normal, terms[kept].T @ (copy - flat)[kept])
            errors = np.hypot(*((copy - smooth) * fit.picture.frame).T)
            kept = errors <= 3 * np.median(errors) + 0.1
        if np.median(errors) < CRUMPLED:
            return Anchors(original[kept], smooth[kept], fit.weight, flat=True)
        return Anchors(original, copy, fit.weight, flat=False)

    def reversed(self) -> Anchors:
        return Anchors(self.copy, self.original, self.weight, self.flat)


@dataclass(frozen=True)
class Pair:
    """Two pictures of a page in one frame: the original's."""

    original: Rgb
    copy: Rgb
    visible: Array
    """1 where the copy shows the original, else 0."""
    outline: Array
    """The original's corners, as fractions of the copy as it was given."""


def grey(page: Rgb | Grey) -> Grey:
    return page if page.ndim == 2 else cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)


def readings(page: Rgb | Grey) -> Iterator[Keypoints]:
    """A page's spots: as they are stored, then the other ways up, then finer, for a page that is far away."""
    for area, count in ((PAGE_BASE, PAGE_KEYPOINTS), (FINE_BASE, FINE_KEYPOINTS)):
        detection = Detection(at_area(grey(page), area), count)
        if not len(detection.blobs):
            return
        yield from map(detection.keypoints, detection.turns())


def words_of(packed: bytes) -> list[str]:
    """The distinct words of packed spots, the most prominent first."""
    starts = range(0, len(packed) - KEYPOINT_BYTES + 1, KEYPOINT_BYTES)
    return list(dict.fromkeys(packed[start : start + WORD_BYTES].hex() for start in starts))


def anchor(original: Keypoints, copy: Keypoints) -> Anchors | None:
    fit = grow(*Matcher(copy).propose(original))
    return Anchors.of(fit) if fit and fit.weight >= LEAST_WEIGHT else None


def letter_height(page: Grey) -> float:
    """The height of the page's small letters in pixels, but no more than body text would have on a page this size."""
    most = 0.0075 * page.size**0.5
    ink = (cv2.subtract(cv2.blur(page, (21, 21)), page) > 40).view(np.uint8)
    _, _, widths, heights, _ = cv2.connectedComponentsWithStats(ink)[2][1:].T
    heights = heights[(heights > 0.3 * most) & (widths > 0.2 * most)]
    return min(float(np.percentile(heights, 30)), most) if len(heights) >= 20 else most


def align(original: Rgb, copy: Rgb, anchors: Anchors) -> Pair | None:
    to_copy = homography(anchors.original, anchors.copy)
    outline = transform(np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32), to_copy)
    area, shown = float(original[..., 0].size), cv2.contourArea(outline) * copy[..., 0].size
    wanted = max(min(shown, area), LEAST_PIXELS)
    if wanted > AMPLE_PIXELS:
        wanted = min(wanted, max(AMPLE_PIXELS, area * (AMPLE_LETTER / letter_height(grey(original))) ** 2))
    if wanted < 0.8 * area:
        original, area = at_area(original, wanted), wanted
    if shown > 1.5 * area:
        copy = scaled(copy, max((1.2 * area / shown) ** 0.5, 0.05))
    page = at_area(grey(original), FLOW_PIXELS, most=1)
    picture = scaled(grey(copy), len(page) / len(original))
    overlay = lay_over(page, picture, anchors.original, anchors.copy, SMOOTH if anchors.flat else THOROUGH)
    if overlay is None or not overlay.visible.any():
        return None
    overlay = replace(overlay, picture_xy=_ironed(overlay))
    return Pair(original, *warp(copy, overlay, picture.shape, original.shape), outline)


def _ironed(overlay: Overlay) -> Array:
    """The overlay's points without the dents that pen strokes and changed words pull, unless the sheet has its own."""
    points, cells = overlay.picture_xy, overlay.visible.shape[::-1]
    edges = cv2.morphologyEx(overlay.page, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    printed = (resized(edges, *cells) > 8) & overlay.visible
    if printed.sum() < 30:
        return points
    x, y = np.moveaxis(overlay.page_xy - 0.5, -1, 0)
    terms = np.dstack([x**i * y**j for i in range(4) for j in range(4 - i)]).astype(float)
    trust = printed.astype(np.float32)
    for slack in (3, 1.5, 0.7, 0.7):
        flat = transform(overlay.page_xy, homography(overlay.page_xy[trust > 0.3], points[trust > 0.3]))
        weighted = terms[printed].T * trust[printed]
        normal = weighted @ terms[printed] + 1e-3 * np.eye(terms.shape[-1])
        smooth = (flat + terms @ np.linalg.solve(normal, weighted @ (points - flat)[printed])).astype(np.float32)
        sums = spread(np.dstack([(points - smooth) * trust[..., None], trust]).astype(np.float32), (4, 10), 0.1)
        smooth += sums[..., :2] / (sums[..., 2:] + 1e-3)
        dents = np.linalg.norm(points - smooth, axis=-1).astype(np.float32)
        trust = printed * (1 / (1 + (dents / slack) ** 4))
        if (trust > 0.3).sum() < 0.7 * printed.sum():
            return points
    if np.percentile(dents[printed], 85) > DENT:
        return points
    sound = cv2.blur((cv2.dilate(dents, np.ones((3, 3), np.uint8)) < DENT).astype(np.float32), (3, 3))
    return smooth + (points - smooth) * sound[..., None] ** 2


def warp(copy: Array, overlay: Overlay, laid: tuple[int, ...], frame: tuple[int, ...]) -> tuple[Array, Array]:
    """The copy in a page's whole frame, and where it shows, by an overlay that was made of it in the shape `laid`."""
    height, width = frame[:2]
    first, step = overlay.page_xy[0, 0].astype(float), (overlay.page_xy[-1, -1] - overlay.page_xy[0, 0]).astype(float)
    step *= np.array((width, height)) / (np.array(overlay.visible.shape[::-1]) - 1)
    start = first * (width, height) - 0.5
    points = ((overlay.picture_xy + 0.5) / laid[1::-1] * copy.shape[1::-1] - 0.5).astype(np.float32)
    rows, columns = (_between(start[axis], step[axis], frame[1 - axis], points.shape[1 - axis]) for axis in (1, 0))
    x, y = (rows @ points[..., axis] @ columns.T for axis in (0, 1))
    seen = cv2.remap(copy, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    visible = ((x >= 1) & (x <= copy.shape[1] - 2) & (y >= 1) & (y <= copy.shape[0] - 2)).view(np.uint8)
    visible[~rows.any(axis=1)] = visible[:, ~columns.any(axis=1)] = 0
    return seen, visible


def _between(start: float, step: float, pixels: int, cells: int) -> Array:
    """Weights that interpolate linearly from cells to pixels, and extend them by one cell at each end."""
    place = (np.arange(pixels) - start) / step
    before = np.floor(place).astype(int).clip(0, cells - 2)
    weights = np.zeros((pixels, cells), np.float32)
    weights[np.arange(pixels), before], weights[np.arange(pixels), before + 1] = before + 1 - place, place - before
    weights[(place < -1) | (place > cells)] = 0
    return weights
