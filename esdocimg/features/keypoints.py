"""Keypoints: blobs of ink or paper, each with a place, a size, a direction and a 48-bit code for what lies around it.

The first 24 bits of the code are the spot's word, which is searched like a word of text.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features import network, patches
from esdocimg.features.record import KEYPOINT_BYTES, WORD_BYTES
from esdocimg.features.scalespace import Blobs, ScaleSpace

CODE_BITS = 48
WORD_BITS = 8 * WORD_BYTES

PAGE_BASE = 300_000
"""The area at which a page's spots are found. Body text then has a spot for every two or three letters."""
PAGE_KEYPOINTS = 1200
LEAST_KEYPOINTS = 6
FAINT = 0.1
"""Blobs weaker than this share of the picture's strong ones are grain."""
ORIENTATION_KEYPOINTS = 120

_RECORD = np.dtype([("code", np.uint8, CODE_BITS // 8), ("place", "<u4")])
_FRAME = np.dtype(("<u2", 2))
_PLACES, _SIZES, _ANGLES = 2048, 32, 32
_SIZE_STEPS = 5
assert _RECORD.itemsize == KEYPOINT_BYTES


@dataclass(frozen=True)
class Keypoints:
    """Keypoints in a frame of (width, height) pixels."""

    frame: tuple[int, int]
    xy: Array
    sigma: Array
    angle: Array
    codes: Array
    """A row of CODE_BITS numbers for each spot. The signs are its bits; the further from 0, the surer."""

    def __len__(self) -> int:
        return len(self.sigma)

    def __getitem__(self, rows: Array | slice) -> Keypoints:
        return Keypoints(self.frame, self.xy[rows], self.sigma[rows], self.angle[rows], self.codes[rows])

    @staticmethod
    def joined(parts: Sequence[Keypoints]) -> Keypoints:
        """All the keypoints of parts that have one frame."""
        columns = zip(*((part.xy, part.sigma, part.angle, part.codes) for part in parts), strict=True)
        return Keypoints(parts[0].frame, *map(np.concatenate, columns))

    @property
    def upright(self) -> float:
        """The mean angle at which they were read: on a page, the direction of its lines."""
        return float(np.arctan2(np.sin(self.angle).sum(), np.cos(self.angle).sum()))


def prominent(space: ScaleSpace, count: int) -> Blobs:
    """The largest and strongest blobs, first things first: they are what survives distance and blur."""
    blobs = space.blobs()
    if len(blobs):
        blobs = blobs[blobs.strength > FAINT * np.percentile(blobs.strength, 90)]
    return blobs[np.argsort(-blobs.sigma * np.sqrt(blobs.strength), kind="stable")[:count]]


class Detection:
    """A picture's spots, which can be read any of the four ways up."""

    def __init__(self, base: Grey, count: int, skew: float = 0.0) -> None:
        """With a `skew`, in radians, they are read as on a page whose lines run so far off the picture's own."""
        space = ScaleSpace(base)
        self.frame = (base.shape[1], base.shape[0])
        self.blobs = prominent(space, count)
        self._angles = patches.directions(space, self.blobs.xy) + np.float32(skew)
        self._patches = patches.cut(space, self.blobs, self._angles)
        self.repeatability = repeatability_of(self._patches)

    @cached_property
    def uprightness(self) -> Array:
        """For each quarter turn, the mean log chance that it makes a keypoint's print upright."""
        sample = self._patches[np.argsort(-self.repeatability, kind="stable")[:ORIENTATION_KEYPOINTS]]
        votes = np.hstack([read_patches("orientation", sample, quarters) for quarters in range(4)])
        shares = np.exp(votes - votes.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        return np.log(shares + 0.02).sum(axis=0) / max(len(shares), 1)

    def turns(self) -> list[int]:
        """The four quarter turns, the likeliest first."""
        return np.argsort(-self.uprightness, kind="stable").tolist()

    def turn_towards(self, angles: Array) -> int:
        """The quarter turn that reads the picture most nearly at these angles."""
        gap = np.angle(np.exp(1j * angles).sum() / np.exp(1j * self._angles).sum())
        return round(float(gap) / (np.pi / 2)) % 4

    def keypoints(self, quarters: int) -> Keypoints:
        angles = self._angles + np.float32(quarters * np.pi / 2)
        codes = read_patches("descriptor", self._patches, quarters)
        return Keypoints(self.frame, self.blobs.xy, self.blobs.sigma, angles, codes)


def read_patches(name: str, rows: Array, quarters: int = 0) -> Array:
    """What the network of this name makes of patches that are turned by so many right angles."""
    (weight, bias), *rest = network.layers(name)
    if quarters:
        weight = weight[patches.turn_order(-quarters)]
    return network.run([(weight, bias), *rest], rows)


def repeatability_of(rows: Array) -> Array:
    """For each patch, the log chance that a page full of print keeps it and would give it nearly the same word."""
    return -np.logaddexp(0, -read_patches("repeatability", rows)[:, 0])


def pack(spots: Keypoints) -> bytes:
    """For each spot its code and 32 bits of x, y, size and angle; then the frame's size."""
    x, y = ((spots.xy + 0.5) / spots.frame * _PLACES).astype(int).clip(0, _PLACES - 1).T
    size = np.rint(_SIZE_STEPS * np.log2(spots.sigma)).astype(int).clip(0, _SIZES - 1)
    angle = np.rint(spots.angle / (2 * np.pi) * _ANGLES).astype(int) % _ANGLES
    records = np.empty(len(spots), _RECORD)
    records["code"] = np.packbits(spots.codes > 0, axis=1)
    records["place"] = np.ravel_multi_index((x, y, size, angle), (_PLACES, _PLACES, _SIZES, _ANGLES))
    return records.tobytes() + np.array(spots.frame, _FRAME.base).tobytes()


def unpack(packed: bytes) -> Keypoints:
    records = np.frombuffer(packed[: -_FRAME.itemsize], _RECORD)
    width, height = np.frombuffer(packed[-_FRAME.itemsize :], _FRAME.base).tolist()
    x, y, size, angle = np.unravel_index(records["place"], (_PLACES, _PLACES, _SIZES, _ANGLES))
    return Keypoints(
        frame=(width, height),
        xy=((np.column_stack([x, y]) + 0.5) / _PLACES * (width, height) - 0.5).astype(np.float32),
        sigma=np.exp2(size / _SIZE_STEPS).astype(np.float32),
        angle=(angle * 2 * np.pi / _ANGLES).astype(np.float32),
        codes=np.unpackbits(records["code"], axis=1).astype(np.float32) * 2 - 1,
    )
