"""Give a scan its words: the other version's, found by their images, and the rest as the recogniser reads them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count
from statistics import median

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL, cell_max, groups, grown
from esdocimg.comparison.comparing import compare
from esdocimg.comparison.judgement import MOST_TESTIMONIES
from esdocimg.comparison.result import Comparison
from esdocimg.comparison.witness import testify
from esdocimg.features.sizes import grey
from esdocimg.redline.anchoring import in_pixels
from esdocimg.redline.edits import Edit, Spot
from esdocimg.redline.following import Follower, Found
from esdocimg.redline.leftovers import is_readable, is_struck, recognised
from esdocimg.redline.levelling import Leveller, levelled
from esdocimg.redline.resetting import reset
from esdocimg.redline.rows import Row, ink_of, stretches
from esdocimg.redline.tokens import Line, Token, box_around, in_order, text_of
from esdocimg.redline.versions import KEPT_PAGES, Version, box_of, window_of
from esdocimg.registration.pair import coinciding
from esdocimg.registration.words import strokes_of
from esdocimg.structure import Box, overlap

SHEET_PIXELS = 4_000_000
EDGE = 6
"""In cells. What differs so near the edge of a scan, and is no word, is the paper's own edge."""


@dataclass
class Transcript:
    """What was seen on the scans of one version besides their words."""

    edits: list[Edit] = field(default_factory=list)
    """With the scans as the copy."""
    doubted: list[Token] = field(default_factory=list)
    """Words that were read, but seem struck out or were seen to differ."""
    doubts: dict[int, str] = field(default_factory=dict)
    """Why some of a sheet could not be checked."""


class Transcriber:
    """It puts the words of a version's scanned pages into its `texts`."""

    def __init__(self, version: Version, known: Version) -> None:
        self._version, self._known = version, known
        self._followed: dict[int, tuple[list[Token], list[Found]]] = {}
        self._strokes: Callable[[int], Array] = lru_cache(KEPT_PAGES)(lambda n: strokes_of(known.layers(n).text))

    def follow(self, unmoved: Callable[[int, int], bool]) -> dict[int, int]:
        """Give each scan the known words that are on it. That is quick, and tells whether any have moved.

        A scan that shows a known page `unmoved` needs no words. Returns the scan of each such page.
        """
        still: dict[int, int] = {}
        sheets = [each for each in self._version.picture.numbers if each not in self._version.digital]
        if not (sheets and self._known.digital):
            return still
        leveller, due = Leveller(self._known), 1
        for sheet in sheets:
            scan = self._scan(sheet)
            if (levelling := leveller.find(scan, due)) is None:
                continue
            page, frame = levelling
            if unmoved(page, sheet):
                still.setdefault(page, sheet)
                due = page + 1
                continue
            near = sorted(self._known.digital & {page - 1, page, page + 1})
            words = [token for number in near for token in self._known.texts[number].tokens]
            image, visible = levelled(scan, frame)
            follower = Follower(image, ink_of(image) & visible, words, self._strokes)
            follower.follow(page, singly=not is_readable(words))
            self._followed[sheet] = words, [each._replace(row=None) for each in follower.found]
            sure = {each: _token(follower, each, sheet) for each in follower.found if not each.presumed}
            frame.lines = _lines(follower, sure, [])
            self._version.texts[sheet], due = frame, page + 1
        self._version.texts = dict(sorted(self._version.texts.items()))
        return still

    def complete(self, sheets: Collection[int]) -> Transcript:
        """On these sheets, check the words that were found and read the others."""
        transcript, lost = Transcript(), dict[int, Array]()
        for sheet, (words, found) in self._followed.items():
            if sheet in sheets:
                image, visible = levelled(self._scan(sheet), self._version.texts[sheet])
                ink = ink_of(image) & visible
                follower = Follower(image, ink, words, self._strokes)
                follower.restore(found)
                placed = [(words[each.source], _token(follower, each, sheet)) for each in follower.found]
                page = reset(self._known, placed, image, lost)
                seen = compare(replace(coinciding(page, image), visible=visible))
                self._version.texts[sheet].lines = _Sheet(sheet, follower, ink, seen, transcript).lines()
        for number, tiles in lost.items():
            spots = (Spot(number, box_of(in_pixels(tiles, window)[0])) for window, _ in groups(tiles))
            transcript.edits += [Edit("changed", spot, None) for spot in spots]
        return transcript

    def _scan(self, sheet: int) -> Grey:
        return grey(self._version.picture.read(sheet, SHEET_PIXELS))


@dataclass
class _Sheet:
    """A scan that has been compared with the words that were found on it."""

    number: int
    follower: Follower
    ink: Array
    seen: Comparison
    transcript: Transcript

    def lines(self) -> list[Line]:
        """Its words. All else that was seen goes into the transcript."""
        follower, maps = self.follower, self.seen.maps
        beside = grown(self._cells([box_of(each.window) for each in stretches(follower.rows, follower.height)]), 1, 3)
        differing = [
            each
            for each in follower.found
            if self._touches(maps.changed | maps.unclear if each.presumed else maps.changed, follower.box(each))
        ]
        alone = [
            _token(follower, each, self.number)
            for each in differing
            if self._touches(maps.changed, follower.box(each)) and not self._touches(beside, follower.box(each))
        ]
        follower.release(differing)
        tokens = {each: _token(follower, each, self.number) for each in follower.found}
        read = list(self._read())
        for _, own in read:
            flagged = all(any(a.key == b.key and overlap(a.box, b.box) > 0.5 for a in alone) for b in own)
            self.transcript.doubted += [token for token in own if flagged or is_struck(self.ink, token)]
        accounted = self._cells([*(box_around(own) for _, own in read), *map(follower.box, differing)])
        self.transcript.edits += self._other_edits(grown(accounted, 1, 2), list(tokens.values()))
        if self.seen.doubt:
            self.transcript.doubts[self.number] = self.seen.doubt
        return _lines(follower, tokens, read)

    def _read(self) -> Iterator[tuple[Row, list[Token]]]:
        """The stretches of type. One that is not in a line of known words may be handwriting, or part of a picture."""
        follower, pair = self.follower, self.seen.pair
        inks = [self._in_millimetres(each.box) for each in self.seen.differences if each.kind == "added"]
        worded, readable = {each.row for each in follower.found}, is_readable(follower.words)
        for stretch in stretches(follower.rows, follower.height):
            box, inked = box_of(stretch.window), self.ink[stretch.window] > 0
            slight = stretch.right - stretch.left < 3 or (pair.page[stretch.window][inked] < 230).mean() > 0.8
            if slight and not self._touches(self.seen.maps.changed | self.seen.maps.unclear, box):
                continue
            tokens, plain = recognised(pair.picture, stretch, self.number, readable)
            if stretch.row in worded or plain or not (self._at_edge(box) or any(overlap(box, b) > 0.5 for b in inks)):
                yield stretch.row, tokens

    def _other_edits(self, accounted: Array, tokens: list[Token]) -> Iterator[Edit]:
        """The differences that no read word accounts for. The recogniser may clear the words in an unclear place."""
        maps, pair = self.seen.maps, self.seen.pair
        questions = count()
        for each in self.seen.differences:
            box = self._in_millimetres(each.box)
            own = self._cells([box]) & {"changed": maps.changed, "unclear": maps.unclear, "added": True}[each.kind]
            if not own.any() or accounted[own].mean() > 0.5 or (self._at_edge(box) and not maps.glyphs[own].any()):
                continue
            words = [token for token in tokens if overlap(token.box, box) > 0.2] if each.kind == "unclear" else []
            if words and next(questions) < MOST_TESTIMONIES and testify(pair.page, pair.picture, each.box).same:
                continue
            yield Edit(each.kind, None, Spot(self.number, box), "" if each.kind == "added" else text_of(words) or None)

    def _in_millimetres(self, box: Box) -> Box:
        height, width = self.ink.shape
        return tuple(np.multiply(box, box_of(np.s_[0:height, 0:width])[2:] * 2).tolist())

    def _cells(self, boxes: Sequence[Box]) -> Array:
        mask = np.zeros_like(self.ink)
        for box in boxes:
            mask[window_of(box)] = 1
        return cell_max(mask) > 0

    def _touches(self, cells: Array, box: Box) -> bool:
        rows, columns = (slice((each.start + 1) // CELL, (each.stop - 2) // CELL + 1) for each in window_of(box))
        return bool(cells[rows, columns].any())

    def _at_edge(self, box: Box) -> bool:
        outside = np.pad(~self.seen.maps.shown[1:-1, 1:-1], 1, constant_values=True)
        return self._touches(grown(outside, EDGE, EDGE), box)


def _token(follower: Follower, found: Found, sheet: int) -> Token:
    source = follower.words[found.source]
    return Token(source.text, follower.box(found), sheet, source.spaced)


def _lines(follower: Follower, tokens: dict[Found, Token], read: Sequence[tuple[Row, list[Token]]]) -> list[Line]:
    """The words by rows, and those as near to the known version's order as their places allow."""
    lines: dict[Row | Found, Line] = defaultdict(list)
    places: dict[Row | Found, dict[int, float]] = defaultdict(dict)
    for found, token in tokens.items():
        lines[found.row or found].append(token)
        places[found.row or found][found.source] = token.middle.real
    for row, own in read:
        lines[row] += own
    ranks = {row: float(median(own)) for row, own in places.items()}
    for at, row in enumerate(follower.rows):
        if row in lines and row not in ranks:
            above = (each for each in follower.rows[at::-1] if each.left < row.right and row.left < each.right)
            ranks[row] = next((ranks[each] + 1e-3 for each in above if each in ranks), -1)
    ordered = sorted(lines, key=ranks.__getitem__)
    return in_order(
        [sorted(lines[row], key=lambda t: t.middle.real, reverse=_leftwards(places[row])) for row in ordered]
    )


def _leftwards(places: dict[int, float]) -> bool:
    """Whether words that follow each other go from right to left."""
    return bool(sum(np.sign(places[at + 1] - places[at]) for at in places if at + 1 in places) < 0)
