"""Text lines, traced as ridges of the blurred texture, so that tilt and bends do not matter."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.texture import directions, halve, texture

_LEVELS = 3
"""Ridges are sought at this many sizes, each twice the last."""
_SMALLEST = 8
"""A picture with a shorter side has no texture to speak of."""
_STRETCH = 4
"""A cell of a ridge map is this many times as long as it is high."""
_ALONG, _ACROSS = 1.7, 1.3
"""The blur in cells: along a line it bridges the spaces, across it merges ascenders with the rest."""
FINEST_SIZE = 4 * _ACROSS
"""The size of the finest ridges of a stored page, which are those of its body text."""
_GAINS = {2: 0.6, 4: 1, 8: 1.2, 16: 1.44}
"""The weight of each level, by the height of its cells in pixels: serifs make ridges of their own at finer ones."""
_FAINTEST, _FAINTEST_SHARE = 0.3, 0.08
"""A ridge is at least this high, and at least this share of the highest."""
_CLIMB = 1.3
"""The most cells that a ridge rises or falls from one column to the next: 18°."""
_SHORTEST = 7
"""A shorter ridge, in cells, is too short for a gram."""
_SMALL_PICTURE = 700_000
"""Up to this many pixels, a finer level is always traced too: such a picture may hold a whole page."""
_TINY_TYPE = 0.8
"""Print whose texture fades to this share of its power at half size is not large type."""
_WIDEST_FRAME = 30
"""A direction is not traced where levelling it would swell the picture by more: it runs aslant a mere sliver."""
_CROSSWISE = 0.4
"""Lines in a second direction are kept when they are this strong beside those in the first."""


class Ridges(NamedTuple):
    """Points along every line, one line after another, all in the same sense."""

    points: Array
    """(x, y) in the picture's pixels."""
    counts: Array
    """How many of the points each line has."""
    sizes: Array
    """The blur in pixels at which each line stood out: a first guess of half its height."""
    strengths: Array


class _Chains(NamedTuple):
    """The crest of one ridge map, ordered by chain and then by column."""

    columns: Array
    rows: Array
    heights: Array
    """`rows`, to a fraction of a cell."""
    labels: Array
    strengths: Array
    """The mean of the map along each chain."""


_NONE = Ridges(np.empty((0, 2)), np.empty(0, np.intp), np.empty(0), np.empty(0))


def find_ridges(grey: Grey, tolerance: float = 1) -> Ridges:
    """The text lines of a picture, whichever way they run.

    Where ridges of different sizes overlap, one gives way to another that is `tolerance` times as strong.
    """
    textures: list[Grey] = []
    level = grey
    while len(textures) < _LEVELS and min(level.shape) >= 2 * _SMALLEST:
        level = halve(level)
        textures.append(texture(level))
    if not textures:
        return _NONE
    if grey.size > _SMALL_PICTURE:
        found = _trace_all(textures, 4, tolerance)
        if not _paragraphs(found, textures):
            return found
    return _trace_all([texture(grey), *textures], 2, tolerance)


def _paragraphs(found: Ridges, textures: list[Grey]) -> bool:
    """Whether the ridges are whole paragraphs of tiny type: mostly coarse, though the print is fine."""
    powers = [cv2.norm(text, cv2.NORM_L2SQR) / text.size for text in textures[:2]]
    finest = found.counts[found.sizes <= FINEST_SIZE].sum()
    return finest < (found.counts * found.sizes).sum() / (8 * _ACROSS) and powers[-1] < _TINY_TYPE * powers[0]


def _mass(ridges: Ridges) -> float:
    """How much clear text the ridges hold."""
    return float((ridges.counts * ridges.sizes * ridges.strengths**2).sum())


def _joined(parts: list[Ridges]) -> Ridges:
    return Ridges(*(np.concatenate(field) for field in zip(_NONE, *parts, strict=True)))


def _trace_all(textures: list[Grey], pixel: int, tolerance: float) -> Ridges:
    found = [_trace(textures, pixel, degrees, tolerance) for degrees in directions(textures[0])]
    return _joined([ridges for ridges in found if _mass(ridges) >= _CROSSWISE * max(map(_mass, found))])


def _trace(textures: list[Grey], pixel: int, degrees: float, tolerance: float) -> Ridges:
    """The ridges near one direction. A pixel of the first texture is `pixel` pixels of the picture."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[cos, -sin], [sin, cos]])
    size = np.array(textures[0].shape[::-1])
    cells = np.ceil((np.abs(turn) @ size).round(3) / (_STRETCH, 1)).astype(int)
    if cells.prod() * _STRETCH > _WIDEST_FRAME * size.prod():
        return _NONE
    corner = ((size - turn @ (cells * (_STRETCH, 1))) / 2).round()
    maps = [
        _ridge_map(text, turn, corner / 2**octave, cells >> octave) * _GAINS[pixel << octave]
        for octave, text in enumerate(textures)
        if cells[0] >> octave >= _SHORTEST and cells[1] >> octave >= 3
    ]
    floor = max([_FAINTEST, *(_FAINTEST_SHARE * float(ridge.max()) for ridge in maps)])
    chains = [_chains(ridge, floor) for ridge in maps]
    parts = []
    for octave, (chain, rival) in enumerate(zip(chains, _rivals(maps, chains), strict=True)):
        beaten = rival[chain.rows, chain.columns] > tolerance * chain.strengths[chain.labels]
        counts = np.bincount(chain.labels)
        kept = (2 * np.bincount(chain.labels, beaten) < counts) & (counts >= _SHORTEST)
        crest = np.column_stack([chain.columns, chain.heights])[kept[chain.labels]]
        points = (((crest + 0.5) * (_STRETCH, 1) * 2**octave) @ turn.T + corner) * pixel - 0.5
        sizes = np.full(kept.sum(), _ACROSS * pixel * 2**octave)
        parts.append(Ridges(points, counts[kept], sizes, chain.strengths[kept]))
    return _joined(parts)


def _ridge_map(text: Grey, turn: Array, corner: Array, cells: Array) -> Array:
    """How far each cell of the levelled, blurred texture stands above its neighbours across the line."""
    width, height = cells.tolist()
    back = np.column_stack([turn, corner - 0.5 + turn.sum(axis=1) / 2])
    level = cv2.warpAffine(text, back, (width * _STRETCH, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    squeezed = cv2.transform(level.reshape(height, width, _STRETCH).astype(np.float32), np.full((1, _STRETCH), 0.25))
    blurred = cv2.GaussianBlur(squeezed, (0, 0), sigmaX=_ALONG, sigmaY=_ACROSS, borderType=cv2.BORDER_REPLICATE)
    return cv2.filter2D(blurred, -1, np.array([[-1.0], [2], [-1]]))


def _chains(ridge: Array, floor: float) -> _Chains:
    """Link each column's peaks to the nearest peaks of the column before."""
    middle = ridge[1:-1]
    crest = (middle > ridge[:-2]) & (middle >= ridge[2:]) & (middle > floor)
    columns, rows = np.divmod(np.flatnonzero(crest.T), len(crest))
    rows += 1
    above, peak, below = (ridge[rows + offset, columns] for offset in (-1, 0, 1))
    heights = rows + (below - above) / (2 * ((peak - above) + (peak - below)))
    stride = 2 * len(ridge)
    keys = columns * stride + heights
    nearest = np.searchsorted((keys[1:] + keys[:-1]) / 2, keys - stride)
    linked = np.abs(keys[nearest] + stride - keys) < _CLIMB
    linked[1:] &= ~(linked[:-1] & (nearest[1:] == nearest[:-1]))  # A chain never forks.
    first = np.where(linked, nearest, np.arange(len(keys)))
    for _ in range(ridge.shape[1].bit_length()):
        first = first[first]
    order = np.argsort(first, kind="stable")
    labels = np.cumsum(~linked[order]) - 1
    strengths = np.bincount(labels, peak[order]) / np.bincount(labels)
    return _Chains(columns[order], rows[order], heights[order], labels, strengths.astype(np.float32))


def _rivals(maps: list[Array], chains: list[_Chains]) -> list[Array]:
    """For each level, the strength of the best chain of any other level that covers each cell."""
    painted, finer, coarser = ([np.zeros_like(ridge) for ridge in maps] for _ in range(3))
    for canvas, chain in zip(painted, chains, strict=True):
        canvas[chain.rows, chain.columns] = chain.strengths[chain.labels]
    band = np.ones((3, 1), np.uint8)
    for octave in range(1, len(maps)):
        height, width = maps[octave].shape
        below = np.maximum(painted[octave - 1], finer[octave - 1])[: 2 * height, : 2 * width : 2]
        finer[octave] = np.maximum(below[::2], below[1::2])
    for octave in reversed(range(1, len(maps))):
        above = np.maximum(cv2.dilate(painted[octave], band), coarser[octave])
        coarser[octave - 1] = cv2.resize(above, maps[octave - 1].shape[::-1], interpolation=cv2.INTER_NEAREST)
    return [np.maximum(cv2.dilate(fine, band), coarse) for fine, coarse in zip(finer, coarser, strict=True)]
