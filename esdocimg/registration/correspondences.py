"""Where a picture lies on a page, from the keypoints that they share.

Each of the picture's descriptors is paired with its nearest neighbour on the page. A pair's two sizes and angles imply
a similarity, and the one with most support gives the first inliers, as in fast spatial matching. RANSAC cuts them to
one plane, and guided matching grows them across the paper's bends.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.features.keypoints import Keypoints
from esdocimg.registration.neighbours import KnownNeighbours, agreement, nearest

SOFTNESS = 2.0
LIKELY = 0.62
POSSIBLE = 0.5
"""How well two descriptors must agree, from -1 to 1, to propose a place, and to extend one."""
PAIRS = 300
SEEDS = 80
SIZE_SLACK = 0.33
ANGLE_SLACK = 0.45
STRETCH_SLACK = 0.28
"""A neighbour may be off by this share of its distance, which allows for tilt and bends."""
LEAST_PAIRS = 5
GROWTHS, GUIDING = 4, 100
"""The most steps of guided matching, and the most inliers that guide one."""
SETTLED = 1.03
"""A step that grows a fit by no more than this factor is the last."""
LEAST_FLAT, MOST_ON, FEW_OFF = 60, 0.75, 0.04
"""A sheet lies flat if it has so many pairs, this share of them on one plane, and less than this share far off it."""
ON_PLANE, FAR_OFF = 1.5, 4.0
"""In pixels of the page's frame."""
_RIDGE = np.diag([1e-6] * 6 + [0.05] * 2)


class Anchors(NamedTuple):
    """Points that correspond, as fractions of the page and of the picture."""

    page_xy: Array
    picture_xy: Array


@dataclass(frozen=True)
class Fit:
    """Inliers: pairs of keypoints that agree on one place, by their rows in the page's and the picture's Keypoints."""

    page: Keypoints
    matcher: Matcher
    page_rows: Array
    picture_rows: Array
    worth: Array
    """From 0 to 1: less where the descriptors differ, and where many keypoints look the same, as along a rule."""

    def __len__(self) -> int:
        return len(self.page_rows)

    def __getitem__(self, rows: Array | slice) -> Fit:
        return Fit(self.page, self.matcher, self.page_rows[rows], self.picture_rows[rows], self.worth[rows])

    @property
    def picture(self) -> Keypoints:
        return self.matcher.picture

    @property
    def page_xy(self) -> Array:
        return self.page.xy[self.page_rows]

    @property
    def picture_xy(self) -> Array:
        return self.picture.xy[self.picture_rows]

    @property
    def sigma(self) -> Array:
        return self.page.sigma[self.page_rows]

    @property
    def weight(self) -> float:
        """The number of inliers, counting the doubtful ones less."""
        return float(self.worth.sum())

    def one_to_one(self) -> Fit:
        """The first pair of each of the page's keypoints."""
        return self[np.sort(np.unique(self.page_rows, return_index=True)[1])]

    @cached_property
    def planar(self) -> Fit | None:
        """The pairs on the sheet's plane, if it lies flat."""
        if len(self) < LEAST_FLAT:
            return None
        kept = self
        for _ in range(3):
            flat = transform(self.picture_xy, homography(kept.picture_xy, kept.page_xy))
            off = np.hypot(*(flat - self.page_xy).T)
            kept = self[off <= max(ON_PLANE, np.median(off))]
        return kept if (off < ON_PLANE).mean() > MOST_ON and (off > FAR_OFF).mean() < FEW_OFF else None

    def smooth_anchors(self) -> Anchors:
        """The anchors, but exactly on one plane if the sheet lies flat.

        How far a pair lies off it is then only its keypoints' error, and would lay leader dots on their neighbours.
        """
        if self.planar is None:
            return self.anchors()
        page_xy, picture_xy = self.planar.anchors()
        return Anchors(transform(picture_xy, homography(picture_xy, page_xy)), picture_xy)

    def anchors(self) -> Anchors:
        return Anchors((self.page_xy + 0.5) / self.page.frame, transform(self.picture_xy, self.matcher.to_picture))

    def turns(self) -> Array:
        """The zoom and rotation from picture to page that each pair implies, as a complex logarithm."""
        zoom = np.log(self.sigma / self.picture.sigma[self.picture_rows])
        return zoom + 1j * (self.page.angle[self.page_rows] - self.picture.angle[self.picture_rows])


class Matcher:
    """Finds one reading of a picture on pages."""

    def __init__(self, picture: Keypoints, to_picture: Array | None = None) -> None:
        """`to_picture` maps the keypoints' frame to fractions of the picture, where it is not just a resized copy."""
        self.picture = picture
        self.to_picture = to_fractions(picture.frame) if to_picture is None else to_picture
        soft = np.tanh(SOFTNESS * picture.codes)
        self._codes = soft / np.abs(soft).sum(axis=1, keepdims=True)
        self._known: KnownNeighbours | None = None

    def expect_form(self, page: Keypoints) -> None:
        """Pairing with other pages of this one's form is then quicker, and gives the same."""
        self._known = self._known or KnownNeighbours(self._codes, page.codes)

    def pairs(self, page: Keypoints) -> Fit:
        """All pairs that look alike, the most alike first."""
        partners = self._known.on(page.codes) if self._known else nearest(self._codes, page.codes)
        best = agreement(self._codes, page.codes[partners])
        rows = np.argsort(-best, kind="stable")[: np.count_nonzero(best > POSSIBLE)]
        worth = (best[rows] - POSSIBLE) / (1 - POSSIBLE)
        crowd = np.bincount(partners[rows], worth)[partners[rows]]
        return Fit(page, self, partners[rows], rows, worth * np.sqrt(worth / crowd))

    def group(self, alike: Fit) -> Fit:
        """The largest group of those pairs that agrees with one of its members."""
        best = alike.one_to_one()
        best = best[agreement(self._codes[best.picture_rows], best.page.codes[best.page_rows]) > LIKELY]
        likely = best[np.argsort(-best.worth, kind="stable")[:PAIRS]]
        if len(likely) < LEAST_PAIRS:
            return likely
        agrees = _agreeing(likely[:SEEDS], likely)
        return likely[agrees[(agrees @ likely.worth).argmax()]]

    def fit(self, page: Keypoints) -> Fit | None:
        alike = self.pairs(page)
        return grow(alike, self.group(alike))


class Guide:
    """Where a fit expects each of the picture's keypoints: by its plane, and by how the nearest inliers lie off it."""

    def __init__(self, fit: Fit) -> None:
        self.weight = fit.weight
        to_page, anchors = homography(fit.picture_xy, fit.page_xy), fit[:: len(fit) // GUIDING + 1]
        flat = transform(fit.picture.xy, to_page)
        anchored = flat[anchors.picture_rows]
        squares, down = (np.subtract.outer(anchored[:, axis], flat[:, axis].copy()) for axis in (0, 1))
        squares *= squares
        squares += np.square(down, out=down)
        squares[np.arange(len(anchors)), anchors.picture_rows] = 1e9
        self._slack = 1.5 + 0.08 * np.sqrt(squares.min(axis=0))
        squares += 100
        weights = np.reciprocal(np.square(squares, out=squares), out=squares)
        self._places = flat + ((anchors.page_xy - anchored).T @ weights / weights.sum(axis=0)).T
        self._turns = _local_turns(fit.picture.xy, to_page)

    def inliers(self, alike: Fit) -> Fit:
        """Of the pairs with the fit's own page, or with another on the same form."""
        off = np.hypot(*(alike.page_xy - self._places[alike.picture_rows]).T)
        close = alike[off < self._slack[alike.picture_rows] + 0.5 * alike.sigma]
        return close[_alike_turns(close.turns() - self._turns[close.picture_rows], 1.2)].one_to_one()


def grow(alike: Fit, group: Fit) -> Fit | None:
    """Guided matching: from the group's inliers on one plane, spread across the sheet's bends to all pairs on it."""
    fit = _flat(group)
    if fit is None:
        return None
    for _ in range(GROWTHS):
        grown = Guide(fit).inliers(alike)
        if len(grown) < LEAST_PAIRS:
            return None
        settled, fit = len(grown) <= SETTLED * len(fit), grown
        if settled:
            break
    return fit


def homography(source: Array, target: Array) -> Array:
    """The least-squares map between two point sets (DLT), leaning towards no perspective where they show none."""
    (x, y), into = _normalised(source)
    (u, v), out = _normalised(target)
    rows = np.zeros((9, 2, len(x)))
    rows[0, 0] = rows[3, 1] = x
    rows[1, 0] = rows[4, 1] = y
    rows[2, 0] = rows[5, 1] = 1
    rows[8] = u, v
    rows[6], rows[7] = -x * rows[8], -y * rows[8]
    normal = rows.reshape(9, -1) @ rows.reshape(9, -1).T
    unit = np.ones(9)
    unit[:8] = cv2.solve(normal[:8, :8] + _RIDGE, normal[:8, 8:].copy())[1][:, 0]
    return out @ unit.reshape(3, 3) @ cv2.invert(into)[1]


def _normalised(points: Array) -> tuple[Array, Array]:
    """Their x and y with no mean and unit spread, and the map back."""
    axes = points.T.astype(float, order="C")
    centre = axes.sum(axis=1) / len(points)
    axes -= centre[:, None]
    spread = float(np.vdot(axes, axes) / axes.size) ** 0.5 + 1e-6
    return axes / spread, np.array([[spread, 0, centre[0]], [0, spread, centre[1]], [0, 0, 1]])


def to_fractions(size: tuple[int, ...]) -> Array:
    """The map from the pixels of an image of this width and height to fractions of it."""
    return np.diag([1 / size[0], 1 / size[1], 1]) @ np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def transform(points: Array, matrix: Array) -> Array:
    return cv2.perspectiveTransform(points.reshape(1, -1, 2).astype(np.float32), matrix).reshape(points.shape)


def zoom_at(matrix: Array, point: Array) -> float:
    """How many times a homography enlarges lengths near a point."""
    return float(np.sqrt(abs(np.linalg.det(matrix) / (matrix[2] @ (*point, 1)) ** 3)))


def _flat(group: Fit) -> Fit | None:
    """The inliers of an affine RANSAC, unless it is mirrored, collapsed or at odds with their own sizes and angles."""
    if len(group) < LEAST_PAIRS:
        return None
    reach = 2.5 + 0.05 * float(group.page_xy.std(axis=0).max())
    matrix, kept = cv2.estimateAffine2D(
        group.picture_xy, group.page_xy, ransacReprojThreshold=reach, maxIters=200, refineIters=0
    )
    if matrix is None:
        return None
    fit = group[kept.ravel() > 0]
    if len(fit) < LEAST_PAIRS:
        return None
    sound = _alike_turns(fit.turns() - _local_turns(fit.picture_xy, homography(fit.picture_xy, fit.page_xy)), 1)
    return fit if sound.mean() > 0.6 else None


def _agreeing(seeds: Fit, others: Fit) -> Array:
    """For each seed, the other pairs that lie where its own zoom and rotation put them."""
    turns = seeds.turns().astype(np.complex64)
    on_page = _complex(others.page_xy) - _complex(seeds.page_xy)[:, None]
    expected = (_complex(others.picture_xy) - _complex(seeds.picture_xy)[:, None]) * np.exp(turns)[:, None]
    close = np.abs(on_page - expected) < others.sigma + STRETCH_SLACK * np.abs(on_page)
    seed, other = np.nonzero(close)
    close[seed, other] = _alike_turns(others.turns()[other] - turns[seed], 1)
    return close


def _local_turns(points: Array, matrix: Array) -> Array:
    """The map's zoom and rotation at each point, as in Fit.turns; a zoom of minus infinity where it mirrors."""
    here, right, below = (_complex(transform(points + step, matrix)) for step in ((0, 0), (1, 0), (0, 1)))
    area = (np.conj(right - here) * (below - here)).imag
    return np.log(np.maximum(area, 1e-30)) / 2 + 1j * np.angle(right - here - 1j * (below - here))


def _alike_turns(difference: Array, slack: float) -> Array:
    return (np.abs(difference.real) < slack * SIZE_SLACK) & (np.cos(difference.imag) > np.cos(slack * ANGLE_SLACK))


def _complex(points: Array) -> Array:
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[..., 0]
