"""Compare what two digital versions have besides their words: pictures, rules, ink, and the decorations of words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Rgb
from esdocimg.comparison.cells import groups, grown
from esdocimg.comparison.comparing import Context, compare
from esdocimg.comparison.exact import LEAST_STEP, differing_pixels
from esdocimg.features.sizes import grey
from esdocimg.reading import PicturePage
from esdocimg.redline.anchoring import TILE, Move, in_pixels, moves, opposite, sought, tiles_of
from esdocimg.redline.edits import Edit, Spot
from esdocimg.redline.tokens import PageText, Token, box_around, text_of
from esdocimg.redline.versions import KEPT_PAGES, SCALE, Version, Window, box_of, shifted, window_of
from esdocimg.registration.pair import coinciding
from esdocimg.structure import Box

Style = Literal["underlined", "struck", "framed"]
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Decoration(NamedTuple):
    """Artwork that keeps within one line of words, and so is wrapped anew with them."""

    style: Style
    window: Window
    tokens: list[Token]


class Undecorated(NamedTuple):
    image: Rgb
    edges: Array
    decorations: list[Decoration]


def undecorated(artwork: Rgb, page: PageText) -> Undecorated:
    """A page's artwork, with the decorations of its words taken out."""
    gradient = cv2.morphologyEx(artwork, cv2.MORPH_GRADIENT, _NEIGHBOURS, borderValue=(255,) * 3)
    edges = (grey(gradient) > LEAST_STEP).view(np.uint8)
    image, found = artwork.copy(), []
    bands = np.reshape([line[0].band for line in page.lines], (-1, 2))
    slack = 0.4 * (bands[:, 1] - bands[:, 0]) + 2 / SCALE
    for outline in cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        box = box_of(window := np.s_[top : top + height, left : left + width])
        near = np.flatnonzero((bands[:, 0] - slack < box[1]) & (box[3] < bands[:, 1] + slack)).tolist()
        each = next(filter(None, (_decoration(page.lines[at], box, window) for at in near)), None)
        if each and edges[window].any():
            found.append(each)
            image[window], edges[window] = artwork[max(top - 1, 0), left], 0
    return Undecorated(image, edges, found)


def _decoration(line: list[Token], box: Box, window: Window) -> Decoration | None:
    tokens = [each for each in line if box[0] < each.middle.real < box[2]]
    if not tokens:
        return None
    (left, _, right, _), height = box_around(tokens), tokens[0].height
    if box[0] < left - height or box[2] > right + height:
        return None
    if box[3] - box[1] > 0.3 * height + 2 / SCALE:
        return Decoration("framed", window, tokens)
    top, bottom = np.median([each.box[1::2] for each in tokens], axis=0)
    through = top < (box[1] + box[3]) / 2 < top + 0.72 * (bottom - top)
    return Decoration("struck" if through else "underlined", window, tokens)


class Artwork:
    """That of one version."""

    def __init__(self, version: Version, body: dict[int, list[Token]]) -> None:
        self.version, self._body = version, body
        self._page: Callable[[int], Undecorated | None] = lru_cache(KEPT_PAGES)(self._undecorated)
        self._styles: Callable[[int], set[tuple[Token, Style]]] = cache(self._styled)

    def _undecorated(self, number: int) -> Undecorated | None:
        artwork = self.version.layers(number).artwork
        return None if artwork is None else undecorated(artwork, self.version.texts[number])

    def _styled(self, number: int) -> set[tuple[Token, Style]]:
        page = self._page(number)
        return {(token, each.style) for each in (page.decorations if page else ()) for token in each.tokens}

    def unmatched(self, number: int, other: Artwork) -> Array | None:
        """1 on a page's artwork that the other version lacks. None if there is none."""
        if (page := self._page(number)) is None:
            return None
        partners = self.version.partners
        lost = np.zeros_like(page.edges)
        tiles = tiles_of(page.edges)
        for move, places in moves(self.version.texts[number], partners, tiles) if tiles.any() else ():
            self._strike_off(page, tiles, places, move, other, lost)
        for window, own in list(groups(grown(tiles), 0)):
            for move in self._floated(number, page.image, in_pixels(tiles, window)[0], other):
                places = np.argwhere(own) + np.array([window[0].start, window[1].start])
                self._strike_off(page, tiles, places, move, other, lost)
        lost &= tiles.repeat(TILE, 0).repeat(TILE, 1)[: len(lost), : lost.shape[1]]
        for each in page.decorations:
            kept = [token for token in each.tokens if token in partners]
            if new := [t for t in kept if (partners[t], each.style) not in other._styles(partners[t].page)]:
                lost[each.window[0], window_of(box_around(new))[1]] = 1
        return lost if lost.any() else None

    def _strike_off(
        self, page: Undecorated, tiles: Array, places: Array, move: Move, other: Artwork, lost: Array
    ) -> None:
        """Clear those of the `tiles` at these places that the move explains. Of the rest, mark what differs."""
        chosen = np.zeros_like(tiles)
        chosen[tuple(places.T)] = tiles[tuple(places.T)]
        theirs = other._page(move.page) if chosen.any() else None
        for window, _ in groups(grown(chosen), 0):
            pixels, mask = in_pixels(chosen, window)
            ours = page.image[pixels]
            corner = complex(pixels[1].start, pixels[0].start) + move.step
            seen = shifted(theirs.image, corner, ours.shape) if theirs else np.full_like(ours, 255)
            differing = differing_pixels(ours, seen) & mask[: len(ours), : ours.shape[1]]
            differing[cv2.dilate(page.edges[pixels], _NEIGHBOURS) == 0] = 0
            tiles[window] &= ~chosen[window] | tiles_of(differing)
            lost[pixels] |= differing

    def _floated(self, number: int, image: Rgb, window: Window, other: Artwork) -> Iterator[Move]:
        """Artwork that has no word to hold it may stay where it is, and a figure may pass over a page's end."""
        kept = [self.version.partners[each].page for each in self._body[number] if each in self.version.partners]
        box, pages = box_of(window), set(kept)
        free = self._is_free(number, box)
        if free:
            yield from (Move(page, 0) for page in pages)
        if min(box[2] - box[0], box[3] - box[1]) < 5 * TILE / SCALE:
            return
        for page in sorted({each + step for each in pages for step in (-1, 0, 1)} & other._body.keys()):
            corner = complex(window[1].start, window[0].start)
            theirs = other._page(page)
            if theirs and (step := sought(grey(image[window]), corner, grey(theirs.image))) is not None:
                there = tuple(np.add(box, np.array((step.real, step.imag) * 2) / SCALE))
                if free or other._is_free(page, there):
                    yield Move(page, step)

    def _is_free(self, number: int, box: Box) -> bool:
        """Whether the middle of a box lies outside the page's running text."""
        left, top, right, bottom = box_around(self._body[number]) if self._body[number] else (0, 0, 0, 0)
        return not (left < (box[0] + box[2]) / 2 < right and top < (box[1] + box[3]) / 2 < bottom)


def lost_artwork(original: Artwork, copy: Artwork, page: int) -> Iterator[Edit]:
    if (lost := original.unmatched(page, copy)) is not None:
        for window, _ in groups(cv2.dilate(lost, np.ones((TILE, TILE), np.uint8)) > 0, 0):
            left, top, width, height = cv2.boundingRect(lost[window])
            top, left = top + window[0].start, left + window[1].start
            spot = Spot(page, box_of(np.s_[top : top + height, left : left + width]))
            yield Edit("changed", spot, opposite(original.version, spot))


def new_artwork(original: Artwork, copy: Artwork, sheet: int) -> Iterator[Edit]:
    """`compare` tells ink from print, by the page with and without it."""
    if (new := copy.unmatched(sheet, original)) is None:
        return
    version, layers = copy.version, copy.version.layers(sheet)
    without = np.where(cv2.dilate(new, _NEIGHBOURS)[..., None], layers.text[..., None], layers.whole)
    context = Context(PicturePage(version.picture, sheet).structure, (without, layers.whole), exact=True)
    for each in compare(coinciding(grey(without), grey(layers.whole)), context).differences:
        spot = Spot(sheet, tuple(np.multiply(each.box, version.texts[sheet].size * 2).tolist()))
        struck = [
            token
            for token in version.texts[sheet].tokens
            if (token, "struck") in copy._styles(sheet) and spot.box[0] < token.middle.real < spot.box[2]
            if spot.box[1] < token.band[1] and token.band[0] < spot.box[3]
        ]
        kind = "changed" if struck else each.kind
        yield Edit(kind, opposite(version, spot), spot, text_of(struck) if struck or kind == "added" else None)
