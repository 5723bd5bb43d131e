"""The ink profile along each text line, sampled in units of the line's own size."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.ridges import Ridges
from esdocimg.features.symbols import low_pass
from esdocimg.features.texture import halve

_SURVEY = np.linspace(-2.4, 2.4, 12, dtype=np.float32)
_SURVEY_STEP = 0.45
"""Where a line is sampled, across and along, to measure it, in units of the ridge's size."""
_ROWS = np.linspace(-2.5, 2.5, 10, dtype=np.float32)
_STEP = 0.4
"""Where it is then sampled for its profile, in units of the measured size."""
_ROW_WEIGHTS = np.exp(-0.5 * (_ROWS / 2.1) ** 4) * (1 + 0.15 * _ROWS**2)
"""Flat over the letters, fading before the next line, and the same upside down."""
_SURROUNDINGS = 6
"""Ink is measured against the mean brightness over about this many samples each way."""
_SAMPLED_SIZE = 10
"""Lines whose ridge is at least this large, in pixels, are sampled from a halved picture."""
_STEEPEST_SLANT = 0.7
_BATCH = 4096
"""Samples taken in one go: few enough to stay in the cache."""
_REMAP_SIDE = 32_767
"""OpenCV's remap takes only shorter sides."""


class Lines(NamedTuple):
    """Every line's samples, one line after another."""

    profile: Array
    """The ink at each sample."""
    points: Array
    """(x, y) of each sample, in the picture's pixels."""
    starts: Array
    """Each line's first sample."""
    sizes: Array
    """Each line's size in pixels: about half the height of its small letters."""


class _Walk(NamedTuple):
    xy: Array
    counts: Array

    @property
    def starts(self) -> Array:
        return np.cumsum(self.counts) - self.counts


def read_lines(grey: Grey, ridges: Ridges) -> Lines:
    """Measure each ridge's line, then sum its ink down the strokes, at steps in proportion to its size."""
    if not len(ridges.counts):
        return Lines(np.empty(0), np.empty((0, 2)), np.empty(0, np.intp), np.empty(0))
    least = (max(grey.shape) // _REMAP_SIDE).bit_length()
    octaves = np.maximum(np.log2(2 * ridges.sizes / _SAMPLED_SIZE).astype(np.intp), least)
    pyramid = [cv2.GaussianBlur(grey, (5, 5), 0)]  # Unblurred, thin strokes would fall between the samples.
    while len(pyramid) <= octaves.max():
        pyramid.append(cv2.GaussianBlur(halve(pyramid[-1]), (3, 3), 0))
    lasts = np.cumsum(ridges.counts) - 1
    span = ridges.points[lasts] - ridges.points[lasts + 1 - ridges.counts]
    along = span.T / np.hypot(*span.T)
    down = np.array([-along[1], along[0]])

    walk = _walk(ridges, span, ridges.sizes * _SURVEY_STEP)
    centre, spread, slant, light = _measure(_strip(pyramid, octaves, walk, down * ridges.sizes, _SURVEY), walk.starts)

    sizes = spread * ridges.sizes
    walk = _walk(ridges, span, sizes * _STEP)
    walk.xy[...] += np.repeat(down * centre * ridges.sizes, walk.counts, axis=1)
    strip = _strip(pyramid, octaves, walk, (down + slant * along) * sizes, _ROWS)
    strip ^= np.repeat(255 * light.astype(np.uint8), walk.counts)  # Light print becomes dark.
    brightness = 1 + np.einsum("r,rs->s", _ROW_WEIGHTS / _ROW_WEIGHTS.sum(), strip.astype(np.float32))
    brightness /= np.repeat(np.add.reduceat(brightness, walk.starts) / walk.counts, walk.counts)
    ink = 1 - brightness / low_pass(brightness, _SURROUNDINGS)
    doubled = cv2.resize(ink[None], None, fx=2, fy=1)[0]  # So that a hill's top seldom falls between two samples.
    return Lines(doubled, np.repeat(walk.xy, 2, axis=1).T, 2 * walk.starts, sizes)


def _walk(ridges: Ridges, span: Array, steps: Array) -> _Walk:
    """Even steps along each ridge."""
    length, links = np.hypot(*span.T), ridges.counts - 1
    counts = (length / steps).astype(np.intp) + 1

    def each(value: Array) -> Array:
        return np.repeat(value, counts)

    index = each(np.cumsum(ridges.counts) - ridges.counts) + each(steps * links / length) * (
        np.arange(counts.sum()) - each(np.cumsum(counts) - counts)
    )
    return _Walk(np.array([np.interp(index, np.arange(len(axis)), axis) for axis in ridges.points.T]), counts)


def _strip(pyramid: list[Grey], octaves: Array, walk: _Walk, across: Array, rows: Array) -> Grey:
    """The lines straightened and laid end to end: a column a sample, and a row at each of `rows` times `across`."""
    scale = 0.5**octaves
    base = (walk.xy.astype(np.float32) + 0.5) * np.repeat(scale.astype(np.float32), walk.counts) - 0.5
    step = np.repeat((across * scale).astype(np.float32), walk.counts, axis=1)
    edges = np.append(0, np.cumsum(walk.counts))
    batches = []
    for first, end in pairwise(np.flatnonzero(np.diff(octaves, prepend=-1, append=-1))):
        for start in range(edges[first], edges[end], _BATCH):
            part = slice(start, min(start + _BATCH, edges[end]))
            x, y = (rows[:, None] * step[axis, part] + base[axis, part] for axis in (0, 1))
            batches.append(cv2.remap(pyramid[octaves[first]], x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
    return np.hstack(batches)


def _measure(strip: Grey, starts: Array) -> tuple[Array, Array, Array, Array]:
    """Each line's centre and size in units of _SURVEY, the slant of its strokes, and whether it is light on dark.

    The size is that of the Gaussian that best fits the rows' share of vertical strokes, found by moments in a window
    that adapts to them. It ignores rules and neighbouring lines, and depends little on the first guess.
    """
    dx, dy = cv2.Scharr(strip, cv2.CV_32F, 1, 0), cv2.Scharr(strip, cv2.CV_32F, 0, 1)
    leaning = np.add.reduceat(np.multiply(dx, dy, out=dy), starts, axis=1)
    strokes = np.add.reduceat(np.square(dx, out=dx), starts, axis=1) + 1e-3
    tone = np.add.reduceat(strip.astype(np.float32), starts, axis=1)
    rows = _SURVEY[:, None]
    centre, spread = np.zeros(len(starts)), np.full(len(starts), 0.8)
    for _ in range(5):
        window = np.exp(-0.5 * ((rows - centre) / spread) ** 2)
        weight = window * strokes / (window * strokes).sum(axis=0)
        centre = (weight * rows).sum(axis=0)
        spread = np.sqrt(2 * (weight * (rows - centre) ** 2).sum(axis=0)).clip(0.3, 2)
    slant = -(window * leaning).sum(axis=0) / (window * strokes).sum(axis=0) * _SURVEY_STEP / (rows[1] - rows[0])
    wide = np.sqrt(window)
    light = (weight * tone).sum(axis=0) > (wide * tone).sum(axis=0) / wide.sum(axis=0)
    return centre, spread, slant.clip(-_STEEPEST_SLANT, _STEEPEST_SLANT), light
