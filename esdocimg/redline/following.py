"""Find one version's words on a levelled scan of the other, by their images: seed and extend, as for a passage.

Unlike a passage's, these words are cut where the text layer says, and must fill whole words of the scan.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.redline.rows import Row, find_rows, stretches
from esdocimg.redline.tokens import Token, box_around
from esdocimg.redline.versions import SCALE, window_of
from esdocimg.registration.words import best_match, strokes_of
from esdocimg.structure import Box, unspaced

SAME_WORD, SURELY = 0.8, 0.88
"""The correlation from which a word is found where it is due; and from which one is found with no neighbour."""
RIM, NEAR = 2, 3
"""In pixels: the paper around a word's image, and how far it may be from where it is due."""
SEED_WIDTH, LEAST_RUN = 2.5, 10
"""A seed's width in heights of its line, and the letters that must be found in a row from it."""
STRIDES = 27, 9, 3, 1
MOST_SKIPPED, BEYOND = 6, 25
MOST_SEARCHED = 50_000_000
"""The pixels of one sheet that are searched for seeds, all told. The rest is left to the recogniser."""


class Found(NamedTuple):
    source: int
    """Its place among the words sought."""
    step: complex
    """From its own page to the scan, in pixels."""
    row: Row | None
    presumed: bool = False
    """It was not recognised, but lies between two words that have kept their distance."""


class Follower:
    def __init__(self, image: Grey, ink: Array, words: Sequence[Token], strokes: Callable[[int], Array]) -> None:
        """`words` are in reading order, and `strokes` gives the `strokes_of` one of their pages."""
        self.words, self._sources, self._strokes = words, strokes, strokes_of(image)
        self.height = float(np.median([each.height for each in words])) * SCALE
        self.rows = find_rows(ink, self.height)
        self._extents = np.reshape([(row.left, row.top, row.right, row.bottom) for row in self.rows], (-1, 4))
        self._taken = np.zeros(image.shape, bool)
        self.found: list[Found] = []
        self._runs: set[int] = set()
        self._strip: tuple[Array, Array, Array] | None = None
        self._searched = 0

    def follow(self, page: int, singly: bool) -> None:
        """Begin with the words of one page. With `singly`, look for each word that is left over as well."""
        for stride in STRIDES:
            for at in sorted(self._pending(stride < 9)[::stride], key=lambda at: abs(self.words[at].page - page)):
                if at not in self._runs:
                    self._sow(at, SEED_WIDTH)
        for at in self._pending(True) if singly else ():
            if at not in self._runs:
                self._sow(at, 0)

    def restore(self, found: Iterable[Found]) -> None:
        """Take what an earlier follower found on the same sheet."""
        for each in found:
            self._take(each._replace(row=self._row_at(self.box(each))))

    def _pending(self, amid: bool) -> list[int]:
        """The words that were not found: all, or only those amid and beside the found ones."""
        first, last = (min(self._runs) - BEYOND, max(self._runs) + BEYOND) if amid and self._runs else (0, 1e9)
        return [at for at in range(len(self.words)) if first <= at <= last and at not in self._runs]

    def _sow(self, at: int, width: float) -> None:
        """Seek a word in all the free ink, and go on from it both ways."""
        phrase = [self.words[at]]
        for each in self.words[at + 1 : at + 5]:
            if phrase[-1].spaced or each.box[2] - phrase[0].box[0] > (SEED_WIDTH + 2) * each.height:
                break
            phrase.append(each)
        box = box_around(phrase)
        if box[2] - box[0] < max(width, 0.5) * phrase[0].height or self._searched > MOST_SEARCHED:
            return
        strip, starts, corners = self._strip = self._strip or self._free_ink()
        image, corner = self._image(phrase[0].page, box)
        self._searched += strip.size
        score, place = best_match(image, strip, 0, *strip.shape[::-1])
        if score < SAME_WORD:
            return
        piece = np.searchsorted(starts, place.real + image.shape[1] / 2) - 1
        if not (seed := self._tried(at, corners[piece] + place - starts[piece] - corner, NEAR, NEAR)):
            return
        before = len(self.found)
        self._take(seed)
        for sense in (1, -1):
            self._extend(seed, sense)
        run = self.found[before:]
        if sum(self.words[each.source].letters for each in run) >= LEAST_RUN or (not width and score > SURELY):
            self._runs.update(each.source for each in run)
            self._strip = None
        else:
            self.release(run)

    def _free_ink(self) -> tuple[Array, Array, Array]:
        """The strokes of the free stretches side by side, where each starts, and its corner on the sheet."""
        rim, pieces, corners = RIM + NEAR, [], []
        for row, left, right in stretches(self.rows, self.height):
            top, left = max(row.top - rim, 0), max(left - rim, 0)
            pieces.append(self._strokes[top : row.bottom + rim, left : right + rim])
            corners.append(complex(left, top))
        starts = np.cumsum([0, *(each.shape[1] for each in pieces)])
        strip = np.zeros((max(map(len, pieces), default=0), starts[-1]), np.float32)
        for piece, start in zip(pieces, starts, strict=False):
            strip[: len(piece), start : start + piece.shape[1]] = piece
        return strip, starts, np.array(corners)

    def _extend(self, last: Found, sense: int) -> None:
        """Each word lies as it did to the last one found, or at the next free ink, where lines break otherwise."""
        at = last.source + sense
        while 0 <= at < len(self.words) and abs(at - last.source) <= MOST_SKIPPED + 1:
            word, skipped = self.words[at], range(last.source + sense, at, sense)
            found = None
            if word.page == self.words[last.source].page:
                found = self._tried(at, last.step, NEAR, NEAR)
            if found and word.letters < 4 and skipped and not self._tried(at + sense, last.step, NEAR, NEAR):
                found = None
            if found:
                for each in skipped:
                    box = self.box(Found(each, found.step, None))
                    if not self._taken[window_of(box)].any():
                        self._take(Found(each, found.step, self._row_at(box), True))
            elif len(skipped) < 2:
                found = next(filter(None, (self._at_edge(at, *edge, sense) for edge in self._edges(last, sense))), None)
            if found:
                self._take(last := found)
            at += sense

    def _edges(self, last: Found, sense: int) -> Iterator[tuple[Row, int]]:
        """Where free ink goes on after a word, or before it: on its line, or else on the lines that come next."""
        if (row := last.row) is None:
            return
        left, _, right, _ = np.multiply(self.box(last), SCALE)
        columns = row.left + np.flatnonzero(row.free)
        if len(beyond := columns[columns >= right] if sense > 0 else columns[columns < left][::-1]):
            yield row, int(beyond[0])
            return
        at = self.rows.index(row)
        near = (each for each in self.rows[at::sense][1:20] if each.free.any())
        for _, each in zip(range(3), near, strict=False):
            yield each, each.left + int(np.flatnonzero(each.free)[::sense][0])

    def _at_edge(self, at: int, row: Row, edge: int, sense: int) -> Found | None:
        word = self.words[at]
        across = edge - word.box[0] * SCALE if sense > 0 else edge + 1 - word.box[2] * SCALE
        down = (row.top + row.bottom - sum(word.band) * SCALE) / 2
        return self._tried(at, complex(across, down), NEAR, 0.3 * self.height)

    def _tried(self, at: int, step: complex, across: float, down: float) -> Found | None:
        """A word near where a step takes it, if it is there, in no other's place, and not part of a longer one."""
        if not 0 <= at < len(self.words):
            return None
        word = self.words[at]
        image, corner = self._image(word.page, word.box)
        score, place = best_match(image, self._strokes, corner + step, across, down)
        if score < SAME_WORD:
            return None
        box = self.box(found := Found(at, place - corner, None))
        inner = self._taken[window_of(box)]
        if not inner.size or inner.mean() > 0.3:
            return None
        row, space = self._row_at(box), max(0.17 * word.height * SCALE, 2.5)
        if row and not unspaced(word.key[0]):
            before, after = box[0] * SCALE, box[2] * SCALE
            if self.words[at - 1].spaced and row.free[row.columns(before - space, before - 1.5)].any():
                return None
            if word.spaced and row.free[row.columns(after + 1.5, after + space)].any():
                return None
        return found._replace(row=row)

    def _image(self, page: int, box: Box) -> tuple[Array, complex]:
        window = window_of(box, RIM)
        return self._sources(page)[window], complex(window[1].start, window[0].start)

    def _row_at(self, box: Box) -> Row | None:
        shared = np.minimum(self._extents[:, 2:], np.multiply(box[2:], SCALE)) - np.maximum(
            self._extents[:, :2], np.multiply(box[:2], SCALE)
        )
        areas = shared.clip(0).prod(axis=1)
        return self.rows[areas.argmax()] if areas.any() else None

    def box(self, found: Found) -> Box:
        """In millimetres on the scan."""
        left, top, right, bottom = self.words[found.source].box
        x, y = found.step.real / SCALE, found.step.imag / SCALE
        return left + x, top + y, right + x, bottom + y

    def _take(self, found: Found) -> None:
        self.found.append(found)
        self._mark(found, True)

    def release(self, words: Sequence[Found]) -> None:
        """Make the ink of some found words free again."""
        gone = set(words)
        self.found = [each for each in self.found if each not in gone]
        for each in gone:
            self._mark(each, False)

    def _mark(self, found: Found, taken: bool) -> None:
        box = self.box(found)
        self._taken[window_of(box)] = taken
        if row := found.row:
            columns = row.columns(box[0] * SCALE - 1.5, box[2] * SCALE + 1.5)
            row.free[columns] = row.inked[columns] & (not taken)
