"""Which spot words to ask for, and in what order."""

from __future__ import annotations

import numpy as np

from esdocimg.arrays import Array
from esdocimg.describing.patches import REACH
from esdocimg.describing.record import WORD_BYTES
from esdocimg.describing.spots import WORD_BITS, Spots

DOUBTFUL_BITS = 5
SURENESS = 4.0
"""The log odds that a bit is the same on the page, for each unit that its number lies from 0."""
OUTSIDE_COST = 2.5
"""What the log chance loses when the whole reach of a spot's patch is outside the picture."""
RANK_SCALE = 150

_FLIPS = (np.arange(1 << DOUBTFUL_BITS)[:, None] >> np.arange(DOUBTFUL_BITS)) & 1
_BIT_VALUES = 1 << np.arange(WORD_BITS)[::-1]


def likely_words(spots: Spots, count: int) -> list[str]:
    """The words most likely to be on the page: each spot's own, and those with its least sure bits flipped."""
    numbers = spots.codes[:, :WORD_BITS]
    odds = SURENESS * np.abs(numbers)
    doubtful = np.argsort(odds, axis=1)[:, :DOUBTFUL_BITS]
    words = ((numbers > 0) @ _BIT_VALUES)[:, None] ^ (_BIT_VALUES[doubtful] @ _FLIPS.T)
    own = _prior(spots) - np.log1p(np.exp(-odds)).sum(axis=1)
    chances = (own[:, None] - np.take_along_axis(odds, doubtful, axis=1) @ _FLIPS.T).ravel()
    best = np.argpartition(-chances, min(count, len(chances)) - 1)[:count]
    ordered = words.ravel()[best[np.argsort(-chances[best], kind="stable")]]
    return [f"{word:0{2 * WORD_BYTES}x}" for word in dict.fromkeys(ordered.tolist())]


def _prior(spots: Spots) -> Array:
    """The log chance that the page keeps a spot and sees the same around it. A close-up's later spots are too fine."""
    margin = np.minimum(spots.xy, np.array(spots.frame) - spots.xy).min(axis=1)
    outside = 1 - np.minimum(margin / (REACH * spots.sigma), 1)
    return -OUTSIDE_COST * outside - np.log1p(np.arange(len(spots)) / RANK_SCALE)
