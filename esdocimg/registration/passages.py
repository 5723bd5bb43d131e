"""Placing a passage that has been wrapped anew, where no plane fits: seed and extend, as in BLAST.

Grams that the two symbol strings share are the seeds. The longest rows of them that follow each other in both give the
zoom and the way round, and each says where one of the picture's words may lie. From there the words before and after
it are sought, on the same line or on one near by. Words count only where they follow each other in both.

Points are complex numbers, so that a turn with a zoom is a factor.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import product, starmap

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.lines import Lines, read_lines
from esdocimg.features.pictorial import dark_on_light, evenly_lit
from esdocimg.features.ridges import find_ridges
from esdocimg.features.sizes import scaled
from esdocimg.features.strings import LINE_WIDTH
from esdocimg.features.symbols import context_codes, landmarks, low_pass
from esdocimg.registration.correspondences import to_fractions, transform
from esdocimg.registration.outlines import SQUARE, Placed
from esdocimg.registration.words import (
    ALIKE,
    HALF_HEIGHT,
    NEAR,
    SIZE,
    SPACE,
    WordImage,
    best_match,
    cut_words,
    followed,
    strokes_of,
)

SEED = 8
"""The symbols in a seed, which spans about seven letters."""
SCALES, WIDTHS = (0.8, 0.9, 1, 1.12), (LINE_WIDTH * np.geomspace(0.8, 1.25, 5)).tolist()
"""A line's string depends on the size that it is measured at, so the picture is read at several, by several filters."""
MOST_SEEDS, TRIED_SEEDS = 1500, 16
TURN_SLACK = 0.1
ZOOMS = np.geomspace(0.92, 1.08, 7).tolist()
LEAST_WORDS, LEAST_FOUND = 8, 0.8
LEAST_LETTERS = 40
"""In a picture of a word or two, the strokes of the letters are taken for lines, and would be cut into many words."""
MOST_PIXELS, MOST_SIDE = 40_000_000, 32_000


class Passage:
    def __init__(self, picture: Grey) -> None:
        picture = evenly_lit(dark_on_light(picture))
        lines = read_lines(picture, find_ridges(picture))
        self._words: list[WordImage] = []
        self._readings: list[Lines] = []
        if not len(lines.starts) or _letter_count(picture) < LEAST_LETTERS:
            return
        zoom = min(SIZE / _usual_size(lines), 2)
        self._readings = [lines for each in SCALES if len((lines := _read_at(picture, zoom * each)).starts)]
        if not self._readings:
            return
        lines = min(self._readings, key=lambda each: len(each.starts) / (each.sizes @ _lengths(each)))
        runs = np.split(lines.points @ (1, 1j), lines.starts[1:])
        along = np.exp(0.5j * np.angle(sum((run[-1] - run[0]) ** 2 for run in runs)))
        turn = SIZE / _usual_size(lines) / along
        if not (levelled := _levelled(picture, turn)):
            return
        self._strokes, shift = levelled
        self._words = list(cut_words(self._strokes, [run * turn + shift for run in runs]))
        self._widths = np.array([word.width for word in self._words])
        grams, ends = map(np.concatenate, zip(*starmap(_seeds, product(self._readings, WIDTHS, (1, -1))), strict=True))
        order = np.argsort(grams.view(f">u{SEED}"), kind="stable")
        self._grams, self._ends = grams[order], ends[order] * turn + shift

    def grams(self, n: int) -> list[list[str]]:
        """For each reading and each way up, its distinct grams, first those that most filters give."""
        found = []
        for lines, sense in product(self._readings, (1, -1)):
            votes = Counter(gram for width in WIDTHS for gram in _seeds(lines, width, sense, n)[0].tolist())
            found.append([gram.decode() for gram, _ in votes.most_common()])
        return found

    @property
    def is_text(self) -> bool:
        """Whether it has enough words to be told from others by them."""
        return len(self._words) >= LEAST_WORDS

    def find(self, page: Grey) -> Placed | None:
        if not self.is_text:
            return None
        page = dark_on_light(page)
        grams, their_ends = _seeds(read_lines(page, find_ridges(page)), LINE_WIDTH, 1)
        first, last = np.searchsorted(self._grams, grams), np.searchsorted(self._grams, grams, "right")
        totals = np.cumsum(last - first)
        if not totals.any():
            return None
        shared = np.arange(0, totals[-1], totals[-1] // MOST_SEEDS + 1)
        rows = np.searchsorted(totals, shared, "right")
        (starts, ends), (our_starts, our_ends) = their_ends[rows].T, self._ends[last[rows] - totals[rows] + shared].T
        theirs, ours, turns = (
            (starts + ends) / 2,
            (our_starts + our_ends) / 2,
            (our_ends - our_starts) / (ends - starts),
        )
        heads = _row_heads(theirs, ours, turns)
        tried = [self._zoomed(page, theirs[at], ours[at], turns[at]) for at in heads[:TRIED_SEEDS]]
        best, turn = max(tried, key=lambda each: each[0])
        if best <= ALIKE:
            return None
        turn = complex(
            np.mean([each for score, each in tried if score > (1 + ALIKE) / 2 * best and _agree(each, turn)])
        )
        if not (levelled := _levelled(page, turn)):
            return None
        strokes, shift = levelled
        seeds = [
            seed for at in heads if _agree(turns[at], turn) for seed in self._at(ours[at], theirs[at] * turn + shift)
        ]
        return self._place(followed(self._words, strokes, seeds), turn, shift, page.shape)

    def _zoomed(self, page: Grey, theirs: complex, ours: complex, turn: complex) -> tuple[float, complex]:
        """How well the print around a seed correlates, at the best of the zooms near its own."""
        corner = complex(max(round(ours.real) - SPACE, 0), max(round(ours.imag) - HALF_HEIGHT, 0))
        patch = self._strokes[int(corner.imag) :, int(corner.real) :][: 2 * HALF_HEIGHT, : 2 * SPACE]
        margin, scores = complex(3 * SIZE, SIZE), []
        size = 2 * (SPACE + 3 * SIZE), 2 * (HALF_HEIGHT + SIZE)
        for each in (turn * zoom for zoom in ZOOMS if patch.size):
            window = cv2.warpAffine(page, _matrix(each, ours - corner + margin - theirs * each), size, borderValue=255)
            scores.append((best_match(patch, strokes_of(window), margin, NEAR, SIZE)[0], each))
        return max(scores, key=lambda each: each[0], default=(0, turn))

    def _at(self, ours: complex, theirs: complex) -> Iterator[tuple[int, complex]]:
        """The word at a point of the picture, and where its corner is if that point is at theirs."""
        for at, word in enumerate(self._words):
            offset = ours - word.corner
            if 0 <= offset.real < word.width and abs(offset.imag - HALF_HEIGHT) < NEAR:
                yield at, theirs - offset

    def _place(self, found: dict[int, complex], turn: complex, shift: complex, shape: tuple[int, ...]) -> Placed | None:
        words = self._words
        beside = {at: words[at].is_beside(found[at], found[at + 1]) for at in found if at + 1 in found}
        inner = {each for at in beside if beside[at] for each in (at, at + 1)}
        counted = list({each for at in beside if inner & {at, at + 1} for each in (at, at + 1)})
        score = float(self._widths[counted].sum() / self._widths.sum())
        if score < LEAST_FOUND:
            return None
        rewrapped = any(beside[at] != (words[at].line == words[at + 1].line) for at in beside if inner >= {at, at + 1})
        points = np.array([(found[at], found[at] + words[at].width + 2j * HALF_HEIGHT) for at in inner])
        low, high = (np.array([extreme(points.real), extreme(points.imag)]) for extreme in (np.min, np.max))
        corners = ((low + SQUARE * (high - low)) @ (1, 1j) - shift) / turn
        on_page = transform(np.column_stack([corners.real, corners.imag]), to_fractions(shape[::-1]))
        return Placed(on_page, score, rewrapped)


def _read_at(picture: Grey, zoom: float) -> Lines:
    """The lines as they are read at another size, in the picture's own pixels."""
    resized = scaled(picture, zoom)
    lines = read_lines(resized, find_ridges(resized))
    points = (lines.points + 0.5) * picture.shape[::-1] / resized.shape[::-1] - 0.5
    return lines._replace(points=points, sizes=lines.sizes / zoom)


def _letter_count(picture: Grey) -> float:
    """The length of all the connected marks in units of their usual breadth, so that letters that touch count too."""
    ink = cv2.threshold(picture, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    breadths, lengths = np.sort(cv2.connectedComponentsWithStats(ink)[2][1:, 2:4]).T
    return float(np.minimum(lengths / np.median(breadths), np.rint(lengths / breadths)).sum()) if len(lengths) else 0


def _lengths(lines: Lines) -> Array:
    return np.diff(lines.starts, append=len(lines.profile))


def _usual_size(lines: Lines) -> float:
    return float(np.median(np.repeat(lines.sizes, _lengths(lines))))


def _seeds(lines: Lines, width: float, sense: int, length: int = SEED) -> tuple[Array, Array]:
    """The grams within lines, read forwards or backwards, and for each the points where it starts and ends."""
    marks = landmarks(low_pass(lines.profile[::sense], width))
    codes, places = context_codes(marks), np.arange(len(lines.profile))[::sense][marks.places]
    owners, points = np.searchsorted(lines.starts, places, "right"), lines.points[places] @ (1, 1j)
    span = length + len(places) - len(codes) - 1  # A symbol also depends on the landmarks that follow it.
    at = np.flatnonzero(owners[span:] == owners[: max(len(owners) - span, 0)])[:, None]
    return codes[at + np.arange(length)].view(f"S{length}")[:, 0], points[np.hstack([at, at + span])]


def _row_heads(theirs: Array, ours: Array, turns: Array) -> list[int]:
    """One seed for each row of seeds that follow each other in both, the longest row first."""
    rows = np.abs(ours.imag[:, None] - ours.imag) < NEAR
    one, other = np.nonzero(rows)
    apart = ours[one] - ours[other]
    off = np.abs((theirs[one] - theirs[other]) * turns[other] - apart)
    rows[one, other] = (off < NEAR + TURN_SLACK * np.abs(apart)) & _agree(turns[one], turns[other])
    heads, taken = [], np.zeros(len(turns), bool)
    for at in np.argsort(-rows.sum(axis=0), kind="stable").tolist():
        if not taken[at]:
            heads.append(at)
            taken |= rows[:, at]
    return heads


def _agree(first: Array | complex, second: Array | complex) -> Array:
    return np.abs(first / second - 1) < TURN_SLACK


def _matrix(turn: complex, shift: complex) -> Array:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def _levelled(image: Grey, turn: complex) -> tuple[Array, complex] | None:
    """The image's strokes once each point z is moved to z * turn + shift, and that shift."""
    corners = SQUARE * image.shape[::-1] @ (1, 1j) * turn
    shift = -complex(corners.real.min(), corners.imag.min())
    size = [int(np.ptp(axis)) + 1 for axis in (corners.real, corners.imag)]
    if size[0] * size[1] > MOST_PIXELS or max(size) > MOST_SIDE:
        return None
    small = scaled(image, min(1.3 * abs(turn), 1))
    to_image = np.linalg.inv(to_fractions(image.shape[::-1])) @ to_fractions(small.shape[::-1])
    level = cv2.warpAffine(small, _matrix(turn, shift) @ to_image, size, borderMode=cv2.BORDER_REPLICATE)
    return strokes_of(level), shift
