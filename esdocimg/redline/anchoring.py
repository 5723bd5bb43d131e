"""Where a page's pictures and rules may lie in the other version: they move with the words beside, above or below."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import cell_max
from esdocimg.features.sizes import scaled
from esdocimg.redline.edits import Spot
from esdocimg.redline.tokens import PageText, Token
from esdocimg.redline.versions import SCALE, Version, Window
from esdocimg.registration.words import ALIKE, best_match
from esdocimg.structure import Box

TILE = 16
"""The side in pixels of the pieces in which artwork moves, so that a table's row can grow."""
ACROSS = 0.25
"""How much the distance along a line counts, beside that between lines, in finding the nearest word."""
COARSE = 4
_BATCH = 512


class Move(NamedTuple):
    page: int
    """Of the other version."""
    step: complex
    """In whole pixels."""


def tiles_of(mask: Array) -> Array:
    """Which tiles hold any of a mask's pixels."""
    cells = cell_max(mask.view(np.uint8))
    return cv2.dilate(cells, np.ones((2, 2), np.uint8), anchor=(0, 0))[::2, ::2] > 0


def in_pixels(tiles: Array, window: Window) -> tuple[Window, Array]:
    """A window of tiles as one of pixels, and the mask of the tiles within it."""
    rows, columns = (slice(each.start * TILE, each.stop * TILE) for each in window)
    return (rows, columns), tiles[window].repeat(TILE, 0).repeat(TILE, 1)


def moves(page: PageText, partners: Mapping[Token, Token], tiles: Array) -> list[tuple[Move, Array]]:
    """Each move of a word near some of the tiles, with their rows and columns. The most common comes first."""
    kept = [each for each in page.tokens if each in partners]
    if not kept:
        return []
    own = [_move(each, partners[each]) for each in kept]
    margins = {move.page: move.step.real for move, _ in reversed(Counter(_sideways(own)).most_common())}
    middles, places = np.array([each.middle for each in kept]) * SCALE, np.argwhere(tiles)
    found = defaultdict(set)
    for start in range(0, len(places), _BATCH):
        rows, columns = (places[start : start + _BATCH].T[..., None] + 0.5) * TILE
        down = middles.imag - rows
        distance = np.abs(down) + ACROSS * np.abs(middles.real - columns)
        for wrong in (0, down > -TILE, down < TILE):
            for at, nearest in enumerate((distance + 1e5 * wrong).argmin(axis=1).tolist(), start):
                move = own[nearest]
                found[move].add(at)
                found[Move(move.page, complex(margins[move.page], move.step.imag))].add(at)
    return [(move, places[list(found[move])]) for move in sorted(found, key=lambda move: -len(found[move]))]


def _move(token: Token, partner: Token) -> Move:
    step = complex(partner.box[0] - token.box[0], partner.box[3] - token.box[3]) * SCALE
    return Move(partner.page, complex(round(step.real), round(step.imag)))


def _sideways(own: Sequence[Move]) -> Iterator[Move]:
    """Once for each line that has moved, how far along it did. Most keep their margin."""
    return (Move(move.page, move.step.real) for move in set(own))


def sought(piece: Grey, corner: complex, other: Grey) -> complex | None:
    """The step from its corner to where a piece of artwork lies in another image, if it does."""
    ours, theirs = (255 - each.astype(np.float32) for each in (piece, other))
    small, large = (scaled(each, 1 / COARSE) for each in (ours, theirs))
    place = best_match(small, large, 0, *large.shape[::-1])[1] * COARSE
    score, place = best_match(ours, theirs, place, 2 * COARSE, 2 * COARSE)
    return place - corner if score > ALIKE else None


def opposite(version: Version, spot: Spot) -> Spot | None:
    """The same place in the other version, by the nearest word that was kept."""
    middle = complex(spot.box[0] + spot.box[2], spot.box[1] + spot.box[3]) / 2
    kept = (each for each in version.texts[spot.page].tokens if each in version.partners)
    near = min(kept, key=lambda each: _distance(each.middle - middle), default=None)
    if near is None:
        return None
    partner = version.partners[near]
    step = partner.middle - near.middle
    across = step.real if spot.box[2] - spot.box[0] < 10 * near.height and _holds(spot.box, near) else 0
    return Spot(partner.page, tuple(np.add(spot.box, (across, step.imag) * 2).tolist()))


def _distance(step: complex) -> float:
    return abs(step.imag) + ACROSS * abs(step.real)


def _holds(box: Box, token: Token) -> bool:
    """Whether a box lies on a word's line."""
    return box[1] < token.band[1] + token.height / 2 and box[3] > token.band[0]
