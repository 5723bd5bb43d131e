"""The one-sided comparison: is all of a picture's print on a page, whatever else the page has there?

Inks multiply, so in the logarithm of the brightness a stamp's edges stay as they are across other print. A small
network reads both images around points on the picture's edges, and gives the chance that the page has the same print
there. It tells what blur, wear and overprinting do from another letter, and is undecided where the print is hidden.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from esdocimg.arrays import Array, Grey
from esdocimg.features import network

STEEP = 0.35
"""An edge has this share of the steepness of the picture's steepest."""
STRAIGHT, RULE = 0.8, 0.1
"""The coherence from which an edge is part of a rule or a frame, and what it then counts for: all frames are alike."""
PATCH = 11
SIZE = PATCH * PATCH
POINTS = 600
ABSENT, SEEN = 0.1, 0.5
"""The chance below which print is plainly not there, and the correlation from which its edge is seen."""
OFF_PAGE = 0.7
"""What print counts for that would lie beyond the page's edge."""
LEAST_EDGES = 200
TOLERANCE, MOST_LACKING = 1 / 5000, 0.22
"""A picture may lack this share for each of its edge pixels, up to the most. The less print it has, the nearer some
other print among millions comes to it by chance. A stamp that differs in half its letters lacks 30% or more."""


class Presence(NamedTuple):
    share: float
    """Of the picture's print, how much the page has too."""
    edges: float
    """How many pixels of edges that print has."""
    absent: float = 0
    """The share that is plainly not there, as against hidden or blurred. It counts against the page half again."""
    unseen: float = 0
    """The share whose edges the page does not show at all. A dark blot could hide any small picture."""

    @property
    def whole(self) -> bool:
        lacking, allowed = 1 - self.share + self.absent / 2, TOLERANCE * self.edges
        return self.edges >= LEAST_EDGES and lacking <= min(allowed, MOST_LACKING) and self.unseen <= 2 * allowed


class EdgeSample(NamedTuple):
    """Points spread evenly over a picture's edges."""

    at: tuple[Array, Array]
    """Their rows and columns."""
    patches: Array
    """The network's input for each."""
    edges: float


def presence(picture: Grey, page: Grey, visible: Array | None = None) -> Presence:
    """Of two registered images of dark ink. `visible` is 0 where the page has ended."""
    if not (sample := edge_sample(picture, page, POINTS)):
        return Presence(0, 0)
    chances = 0.5 + 0.5 * np.tanh(network.run(network.layers("presence"), sample.patches)[:, 0] / 2)
    if visible is not None:
        chances[visible[sample.at] == 0] = OFF_PAGE
    ours, theirs = (each - each.mean(axis=1, keepdims=True) for each in np.hsplit(sample.patches, [SIZE, 2 * SIZE])[:2])
    unseen = (ours * theirs).sum(axis=1) < SEEN * np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return Presence(float(chances.mean()), sample.edges, float((chances < ABSENT).mean()), float(unseen.mean()))


def edge_sample(picture: Grey, page: Grey, count: int) -> EdgeSample | None:
    """None if the picture has no edges."""
    ours, theirs = _density(picture, 0.7), _density(page, 0.5)
    (dx, dy), (across, down) = _gradient(ours), _gradient(theirs)
    power = dx * dx + dy * dy
    steepest = float(np.percentile(power[::2, ::2], 99.5))
    edges = np.nonzero(power > STEEP**2 * steepest)
    if steepest < 0.01:
        return None
    window = (int(np.clip(picture.size**0.5 / 6, 9, 21)),) * 2
    along, aslant, around = (cv2.blur(each, window)[edges] for each in (dx * dx - dy * dy, 2 * dx * dy, power))
    totals = np.where(np.hypot(along, aslant) > STRAIGHT * around, RULE, 1).cumsum()
    chosen = np.searchsorted(totals, (np.arange(count) + 0.5) / count * totals[-1])
    at = edges[0][chosen], edges[1][chosen]
    gain = max(float(np.median((dx[at] * across[at] + dy[at] * down[at]) / power[at])), 0.02)
    contrast = steepest**0.5 / 4
    own, other = _patches(ours, at), _patches(theirs, at)
    darkness = other.min(axis=1) - np.percentile(theirs[::4, ::4], 10)
    own, other = (
        np.tanh((each - each.mean(axis=1, keepdims=True)) / unit)
        for each, unit in ((own, contrast), (other, contrast * gain))
    )
    context = np.column_stack([darkness, np.full(count, np.log(gain * contrast) / 2)])
    return EdgeSample(at, np.hstack([own, other, 2 * own * other, context], dtype=np.float32), float(totals[-1]))


def _density(image: Grey, blur: float) -> Array:
    return cv2.GaussianBlur(-np.log(image + np.float32(24)), (0, 0), blur)


def _gradient(image: Array) -> tuple[Array, Array]:
    return cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)


def _patches(image: Array, at: tuple[Array, Array]) -> Array:
    return sliding_window_view(np.pad(image, PATCH // 2, "edge"), (PATCH, PATCH))[at].reshape(-1, SIZE)
