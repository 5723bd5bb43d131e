"""From a profile to a string: Xu, Itoh and Ohguro, "Document Image Retrieval", sections 2-1 to 2-3."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array

DEFAULT_NGRAM = 10

VALLEY, HILL = 48, 56
"""The first of each kind's eight ASCII codes."""

_FOLLOWERS = (2, 4, 6)
"""Hills and valleys alternate, so the next three landmarks of the same kind are this far on."""

_ROUNDING = 1e-9
"""Heights that differ by less than this share of the highest are equal."""


class Landmarks(NamedTuple):
    """The turning points of a profile, in order."""

    places: Array
    heights: Array
    hills: Array
    """True for a hill, False for a valley."""


def low_pass(profile: Array, width: float) -> Array:
    """Smooth with a Gaussian whose standard deviation is `width` samples; the ends are held level."""
    row = np.asarray(profile, np.float64)[None]
    taps = 2 * int(np.ceil(4 * width)) + 1
    return cv2.GaussianBlur(row, (taps, 1), width, borderType=cv2.BORDER_REPLICATE)[0] if row.size else row[0]


def landmarks(profile: Array) -> Landmarks:
    """Where the profile turns. A level stretch turns at its middle, and the ends never do."""
    profile = np.asarray(profile, np.float64)
    steps = np.diff(profile)
    moves = np.flatnonzero(np.abs(steps) > _tolerance(profile))
    rising = steps[moves] > 0
    turns = np.flatnonzero(rising[:-1] != rising[1:])
    places = (moves[turns] + 1 + moves[turns + 1]) // 2
    return Landmarks(places, profile[places], rising[turns])


def context_codes(marks: Landmarks) -> Array:
    """ContextSYM: the ASCII code of each landmark that has three more of its kind after it.

    Each of the three gives a bit, 1 where it is higher than the landmark, with the nearest as the highest bit.
    """
    count = max(len(marks.places) - _FOLLOWERS[-1], 0)
    own = marks.heights[:count] + _tolerance(marks.heights)
    codes = np.where(marks.hills[:count], HILL, VALLEY)
    for bit, ahead in zip((4, 2, 1), _FOLLOWERS, strict=True):
        codes += bit * (marks.heights[ahead : ahead + count] > own)
    return codes.astype(np.uint8)


def symbolize(profile: Array, width: float) -> str:
    """The symbol string of one profile, low-passed at `width`."""
    return context_codes(landmarks(low_pass(profile, width))).tobytes().decode()


def symbolize_runs(profile: Array, starts: Array, width: float) -> list[str]:
    """The symbol strings of many profiles that lie end to end in one array, each from its entry in `starts`."""
    marks = landmarks(low_pass(profile, width))
    text = context_codes(marks).tobytes().decode()
    firsts = np.searchsorted(marks.places, [*starts, len(profile)]).tolist()
    return [text[first : max(first, end - _FOLLOWERS[-1])] for first, end in pairwise(firsts)]


def grams(string: str, n: int) -> list[str]:
    """Every run of n symbols, in order, with repeats."""
    return [string[start : start + n] for start in range(len(string) - n + 1)]


def _tolerance(values: Array) -> float:
    return _ROUNDING * float(np.abs(values).max(initial=0))
