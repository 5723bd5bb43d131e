"""Which visual words to ask for, and in what order."""

from __future__ import annotations

import numpy as np

from esdocimg.arrays import Array
from esdocimg.features.keypoints import WORD_BITS
from esdocimg.features.record import WORD_BYTES

DOUBTFUL_BITS = 5
SURENESS = 3.0
"""The log odds that a bit is the same on the page, for each unit that its number lies from 0."""

_FLIPS = (np.arange(1 << DOUBTFUL_BITS)[:, None] >> np.arange(DOUBTFUL_BITS)) & 1
_BIT_VALUES = 1 << np.arange(WORD_BITS)[::-1]


def exactness(codes: Array) -> Array:
    """For each keypoint that the page has too, the log chance that it has the very same word there."""
    return -np.log1p(np.exp(-SURENESS * np.abs(codes[:, :WORD_BITS]))).sum(axis=1)


def likely_words(codes: Array, prior: Array, count: int) -> list[str]:
    """The words most likely to be on the page: each keypoint's own, and those with its least sure bits flipped.

    `prior` is each keypoint's log chance of being there at all.
    """
    numbers = codes[:, :WORD_BITS]
    odds = SURENESS * np.abs(numbers)
    doubtful = np.argsort(odds, axis=1)[:, :DOUBTFUL_BITS]
    words = ((numbers > 0) @ _BIT_VALUES)[:, None] ^ (_BIT_VALUES[doubtful] @ _FLIPS.T)
    own = prior + exactness(codes)
    chances = (own[:, None] - np.take_along_axis(odds, doubtful, axis=1) @ _FLIPS.T).ravel()
    best = np.argpartition(-chances, min(count, len(chances)) - 1)[:count]
    ordered = words.ravel()[best[np.argsort(-chances[best], kind="stable")]]
    word_bytes = ordered.astype(">u4").view(np.uint8).reshape(-1, 4)[:, -WORD_BYTES:]
    return list(dict.fromkeys(word_bytes.tobytes().hex(" ", WORD_BYTES).split()))
