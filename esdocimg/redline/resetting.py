"""Set a digital version anew as a scan has it, word by word and rule by rule, so that `compare` can judge the scan."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import groups, grown
from esdocimg.features.sizes import grey
from esdocimg.redline.anchoring import TILE, in_pixels, moves, sought, tiles_of
from esdocimg.redline.artwork import undecorated
from esdocimg.redline.tokens import PageText, Token
from esdocimg.redline.versions import SCALE, Version, Window, shifted, window_of

DARK, FAINT = 40, 0.3
"""Artwork that is so many grey levels dark is there if the scan has this share of that."""
SOLID = 0.5
"""Artwork that fills this share of its box is a picture, which moves as one piece."""
LEAST_WORDS = 8
"""A page of which a sheet has fewer words may have none: those are common ones."""


def reset(known: Version, placed: Sequence[tuple[Token, Token]], scan: Grey, lost: dict[int, Array]) -> Grey:
    """The page that has each known word where its partner on a scan is, with the artwork that the scan has too.

    `lost` keeps for each known page the tiles with dark artwork that no scan has shown yet.
    """
    page, by_page = np.full_like(scan, 255), defaultdict(list)
    for word, partner in placed:
        by_page[word.page].append((word, partner))
    for number, pairs in by_page.items():
        layers = known.layers(number)
        artwork = None if layers.artwork is None else undecorated(layers.artwork, known.texts[number])
        decorations = {token: each for each in (artwork.decorations if artwork else ()) for token in each.tokens}
        for word, partner in pairs:
            step, window = (partner.middle - word.middle) * SCALE, window_of(word.box, 1)
            _draw(page, layers.text[window], _corner(window) + step)
            if layers.artwork is not None and word in decorations:
                (rows, columns), near = decorations[word].window, window_of(word.box, round(word.height))[1]
                window = rows, slice(max(columns.start, near.start), min(columns.stop, near.stop))
                _draw(page, grey(layers.artwork[window]), _corner(window) + step)
        if artwork and len(pairs) >= LEAST_WORDS:
            image = grey(artwork.image)
            missing = lost.setdefault(number, tiles_of(_darkness(image) > DARK))
            _set_artwork(page, scan, image, known.texts[number], dict(pairs), missing)
    return page


def _set_artwork(
    page: Grey, scan: Grey, image: Grey, text: PageText, partners: Mapping[Token, Token], missing: Array
) -> None:
    """Draw a page's artwork wherever a word has taken it and the scan has it, and strike it off the `missing`."""
    tiles = tiles_of(image < 250)
    unplaced = tiles.copy()
    darkest = cv2.convertScaleAbs(cv2.erode(scan, np.ones((5, 5), np.uint8)), alpha=255 / np.median(scan[::8, ::8]))

    def place(chosen: Array, step: complex) -> None:
        for window, _ in groups(grown(chosen), 0):
            pixels = in_pixels(chosen, window)[0]
            ours, corner = image[pixels], _corner(pixels) + step
            due, seen = _darkness(ours), 255 - shifted(darkest, corner, ours.shape)
            shown = chosen[window] & ~tiles_of((due > DARK) & (seen < FAINT * due))
            shown &= unplaced[window] | tiles_of(due > DARK)
            _draw(
                page, np.where(shown.repeat(TILE, 0).repeat(TILE, 1)[: len(ours), : ours.shape[1]], ours, 255), corner
            )
            missing[window] &= ~shown
            unplaced[window] &= ~shown

    def seek(wanted: Array, solid: bool) -> None:
        """Place each group of tiles as one piece, wherever the scan has it."""
        for window, own in list(groups(grown(wanted), 0)):
            pixels = in_pixels(wanted, window)[0]
            if max(own.shape) <= 5 or (solid and (image[pixels] < 250).mean() < SOLID):
                continue
            if (step := sought(image[pixels], _corner(pixels), scan)) is not None:
                chosen = np.zeros_like(tiles)
                chosen[window] = own & tiles[window]
                place(chosen, step)
                tiles[window] &= ~(own & solid)

    seek(tiles, solid=True)
    for move, places in moves(text, partners, tiles):
        chosen = np.zeros_like(tiles)
        chosen[tuple(places.T)] = True
        place(chosen, move.step)
    seek(missing, solid=False)


def _darkness(image: Grey) -> Grey:
    return 255 - cv2.blur(image, (3, 3))


def _corner(window: Window) -> complex:
    return complex(window[1].start, window[0].start)


def _draw(page: Grey, patch: Grey, corner: complex) -> None:
    top, left = round(corner.imag), round(corner.real)
    patch = patch[max(-top, 0) :, max(-left, 0) :]
    place = page[max(top, 0) :, max(left, 0) :][: len(patch), : patch.shape[1]]
    np.minimum(place, patch[: len(place), : place.shape[1]], out=place)
