"""Where a page's stored keypoints say that a picture may be. No pixel of the page is read.

Multi-index hashing pairs each of the page's descriptors with its nearest among the picture's renderings: one of the
three thirds of its code must be the same, but for doubtful bits. A pair's two sizes and angles imply a pose, and the
poses that most other pairs agree with are proposed. Points are complex numbers, so that a turn with a zoom is a factor.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array
from esdocimg.features.keypoints import CODE_BITS, Keypoints
from esdocimg.registration.correspondences import SOFTNESS

KEY_BITS, DOUBTFUL_BITS = 16, 2
CROWD = 48
"""A key that more descriptors share is that of a rule or a corner, which tells little and costs much."""
MOST_WRONG = 10
"""Bits, of a pair that is worth a closer look."""
CHANCE = 0.66
"""How well some rendered descriptor agrees with most of any page's."""
PAIRS = 80
TURN_SLACK, PLACE_SLACK = 0.3, 0.15
"""How far two pairs' turns may differ, as a complex logarithm; and their places, as a share of their distance."""
POSES = 2
LEAST_SUPPORT, SOME_SUPPORT, SURE_SUPPORT = 1.0, 2.0, 6.0
"""One page in five has the first by chance, one in fifty the second, and only a page with its like the third."""

_KEYS = CODE_BITS // KEY_BITS
_FLIPS = (np.arange(1 << DOUBTFUL_BITS)[:, None] >> np.arange(DOUBTFUL_BITS)) & 1
_BIT_VALUES = 1 << np.arange(KEY_BITS)[::-1]


class Pose(NamedTuple):
    """A point z of the picture lies at z * turn + shift in the frame of the page's keypoints."""

    turn: complex
    shift: complex
    support: float
    """The pairs of keypoints that agree with it, each counted from 0 to 1 by how alike the two are."""


class Voter:
    def __init__(self, picture: Keypoints) -> None:
        soft = np.tanh(SOFTNESS * picture.codes)
        self._soft = soft / np.abs(soft).sum(axis=1, keepdims=True)
        keys, codes = _packed(picture.codes)
        self._places, self._axes = _points(picture)
        doubtful = np.argsort(np.abs(picture.codes).reshape(-1, _KEYS, KEY_BITS))[..., :DOUBTFUL_BITS]
        probes = (keys[..., None] ^ (_BIT_VALUES[doubtful] @ _FLIPS.T)).ravel()
        rows = np.arange(len(probes)) // (_KEYS << DOUBTFUL_BITS)
        telling = np.bincount(probes, minlength=1)[probes] <= CROWD
        self._rows = rows[telling][np.argsort(probes[telling], kind="stable")].astype(np.int32)
        self._starts = np.r_[0, np.bincount(probes[telling], minlength=_KEYS << KEY_BITS).cumsum()].astype(np.int32)
        self._hashed = codes[self._rows]

    def poses(self, page: Keypoints) -> list[Pose]:
        """The best supported first."""
        theirs, ours, worth = self._pairs(page)
        there, axes = _points(page[theirs])
        here, turns = self._places[ours], axes / self._axes[ours]
        apart = there - there[:, None]
        off = np.abs(apart - (here - here[:, None]) * turns[:, None])
        agree = off < 0.5 * np.abs(axes) + PLACE_SLACK * np.abs(apart)
        agree &= np.abs(turns - turns[:, None]) < TURN_SLACK * np.abs(turns)
        poses: list[Pose] = []
        while len(poses) < POSES and (supports := agree @ worth).max(initial=0) >= LEAST_SUPPORT:
            group = agree[supports.argmax()] & (worth > 0)
            poses.append(_fitted(here[group], there[group], turns[group], self._axes[ours[group]], worth[group]))
            worth = worth * ~group
        return poses

    def _pairs(self, page: Keypoints) -> tuple[Array, Array, Array]:
        """The rows of the page's keypoints and of their partners, and the worth of each pair."""
        keys, codes = _packed(page.codes)
        starts, ends = self._starts.take(keys.ravel()), self._starts.take(keys.ravel() + 1)
        counts = ends - starts
        theirs = np.repeat(np.arange(keys.size) // _KEYS, counts)
        entries = np.arange(len(theirs)) + np.repeat(ends - counts.cumsum(), counts)
        near = np.flatnonzero(np.bitwise_count(codes.take(theirs) ^ self._hashed.take(entries)) <= MOST_WRONG)
        theirs, ours = theirs[near], self._rows.take(entries[near])
        agreement = np.einsum("kb,kb->k", page.codes.take(theirs, axis=0), self._soft.take(ours, axis=0))
        order = np.argsort(-agreement)[: np.count_nonzero(agreement > CHANCE)]
        best = order[np.sort(np.unique(theirs[order], return_index=True)[1])[:PAIRS]]
        return theirs[best], ours[best], ((agreement[best] - CHANCE) / (1 - CHANCE)) ** 2


def _packed(codes: Array) -> tuple[Array, Array]:
    """Each code's keys in the hash table, and all its bits as one number."""
    octets = np.zeros((len(codes), 8), np.uint8)
    octets[:, : CODE_BITS // 8] = np.packbits(codes > 0).reshape(-1, CODE_BITS // 8)
    return octets.view(">u2")[:, :_KEYS] + (np.arange(_KEYS) << KEY_BITS), octets.view(np.uint64)[:, 0]


def _points(keypoints: Keypoints) -> tuple[Array, Array]:
    """Their places, and their sizes with their angles."""
    axes = keypoints.sigma * np.exp(1j * keypoints.angle)
    return (keypoints.xy @ (1, 1j)).astype(np.complex64), axes.astype(np.complex64)


def _fitted(here: Array, there: Array, turns: Array, axes: Array, worth: Array) -> Pose:
    """The similarity by least squares. A pair's own turn counts as a point a few sigmas off, so one pair is enough."""
    ours, theirs = (worth @ points / worth.sum() for points in (here, there))
    levers = 4 * np.abs(axes) ** 2
    shared = worth @ ((there - theirs) * np.conj(here - ours) + levers * turns)
    turn = complex(shared / (worth @ (np.abs(here - ours) ** 2 + levers)))
    return Pose(turn, complex(theirs - ours * turn), float(worth.sum()))
