"""Cut a levelled picture's lines into words, and follow them from word to word on a levelled page."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.features.symbols import low_pass

SIZE = 4
"""Images are levelled so that their lines have this size in pixels: half the height of small letters."""
SHORTEST, LONGEST, HALF_HEIGHT = 7 * SIZE, 19 * SIZE, 10
"""A word is what lies between two gaps so far apart, which also serves scripts without spaces."""
NEAR, SPACE, LINES = 1.5 * SIZE, 7 * SIZE, 17 * SIZE
"""How far off a word may be from where it is expected; how much wider a space may be; how far away the next line."""
ALIKE = 0.7
"""The normalised cross-correlation from which a word is found."""
MOST_SKIPPED, MOST_FALSE_SEEDS = 2, 30


class WordImage(NamedTuple):
    line: int
    corner: complex
    """Its top left."""
    strokes: Array

    @property
    def width(self) -> int:
        return self.strokes.shape[1]

    def is_beside(self, corner: complex, then: complex) -> bool:
        """With this word at `corner`, whether one at `then` follows it on its line."""
        gap = then - corner - self.width
        return abs(gap.imag) <= NEAR and abs(gap.real) <= SPACE


def strokes_of(level: Array) -> Array:
    """What changes along each row. All lines of text look alike in the rest."""
    smooth = cv2.GaussianBlur(level.astype(np.float32), (0, 0), SIZE / 4)
    return smooth - cv2.blur(smooth, (4 * SIZE + 1, 1))


def cut_words(strokes: Array, runs: list[Array]) -> Iterator[WordImage]:
    """Line by line, at the widest gaps. A run is the points along a line, as complex numbers."""
    middles = np.array([run.mean() for run in runs])
    heights = np.sort(middles.imag)
    lines = np.searchsorted(heights[1:][np.diff(heights) > 2 * SIZE], middles.imag, "right")
    for at in np.lexsort((middles.real, lines)):
        run = np.sort(runs[at])
        left, right = max(round(run[0].real), 0), min(round(run[-1].real), strokes.shape[1])
        if right - left < SHORTEST or abs((run[-1] - run[0]).imag) > (right - left) / 4:
            continue
        columns = np.arange(left, right)
        tops = (np.interp(columns, run.real, run.imag).round().astype(int) - HALF_HEIGHT).clip(0, len(strokes) - 1)
        band = strokes[(tops + np.arange(2 * HALF_HEIGHT)[:, None]).clip(max=len(strokes) - 1), columns]
        ink, cuts = low_pass(-band.min(axis=0), SIZE / 3), [0]
        while len(ink) - cuts[-1] > LONGEST:
            window = ink[cuts[-1] + SHORTEST : min(cuts[-1] + LONGEST, len(ink) - SHORTEST)]
            cuts.append(cuts[-1] + SHORTEST + int(window.argmin()))
        for start, end in pairwise([*cuts, len(ink)]):
            inked = start + np.flatnonzero(ink[start:end] > max(ink.max() / 4, 0))
            if len(inked):
                start, end, top = max(inked[0] - SIZE // 2, 0), inked[-1] + SIZE // 2 + 1, tops[(start + end) // 2]
                own = strokes[top : top + 2 * HALF_HEIGHT, left + start : left + end]
                yield WordImage(int(lines[at]), complex(left + start, top), own)


def followed(words: list[WordImage], page: Array, seeds: list[tuple[int, complex]]) -> dict[int, complex]:
    """The corner on the page of each word that is found. A seed is a word and where its corner may lie."""
    found: dict[int, complex] = {}
    false = 0
    for at, guess in seeds:
        if at in found:
            continue
        score, corner = best_match(words[at].strokes, page, guess, 2 * NEAR, NEAR)
        runs = [_run(words, page, found, at, corner, step) for step in (1, -1) if score > ALIKE]
        if sum(map(len, runs)) > 1:
            found |= {at: corner} | runs[0] | runs[1]
        elif (false := false + 1) > MOST_FALSE_SEEDS:
            break
    return found


def _run(
    words: list[WordImage], page: Array, found: dict[int, complex], last: int, corner: complex, step: int
) -> dict[int, complex]:
    """Go on from a word while few words in a row are lacking, as a hyphenated or a changed one is."""
    run, at = {}, last + step
    while 0 <= at < len(words) and at not in found and abs(at - last) <= MOST_SKIPPED + 1:
        between = sum(word.width for word in words[min(at, last) : max(at, last)])
        score, place = best_match(words[at].strokes, page, corner + step * between, SPACE * abs(at - last), NEAR)
        if score <= ALIKE:
            score, place = best_match(words[at].strokes, page, corner, page.shape[1], LINES)
        if score > ALIKE:
            run[at] = corner = place
            last = at
        at += step
    return run


def best_match(word: Array, page: Array, corner: complex, across: float, down: float) -> tuple[float, complex]:
    """The highest normalised cross-correlation within reach of a corner, and where. Bare paper has none."""
    left, top = max(round(corner.real - across), 0), max(round(corner.imag - down), 0)
    right, bottom = round(corner.real + across) + word.shape[1], round(corner.imag + down) + len(word)
    window, own = page[top : max(bottom, 0), left : max(right, 0)], cv2.norm(word, cv2.NORM_L2SQR)
    if len(window) < len(word) or window.shape[1] < word.shape[1] or not own:
        return 0, corner
    energy = cv2.sqrBoxFilter(window, -1, word.shape[::-1], anchor=(0, 0), normalize=False)
    products = cv2.matchTemplate(window, word, cv2.TM_CCORR)
    scores = products / np.sqrt(own * np.maximum(energy[: len(products), : products.shape[1]], own / 50))
    _, score, _, (x, y) = cv2.minMaxLoc(scores)
    return score, complex(left + x, top + y)
