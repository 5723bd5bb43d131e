"""A page's words as they are aligned: in lines, in reading order, and with places in millimetres."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from esdocimg.arrays import Array
from esdocimg.registration.correspondences import transform
from esdocimg.structure import Box, Word, joined, union, unspaced

APART = 2.5
"""In heights of a line: the gap that parts two columns or cells."""
MOST_ORDERED = 3000
"""A page with more lines, such as a map, keeps its file's order."""
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)} | {0xAD: "-"}
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LEADER = re.compile(r"\.{5,}")
_serials = count()


@dataclass(eq=False, slots=True)
class Token:
    """One word on one page."""

    text: str | None
    """None for a scan's word that was not read."""
    box: Box
    """In millimetres on the upright page."""
    page: int
    spaced: bool = True
    recognised: bool = False
    """Whether the recogniser gave its text. That may have missed a space, or have added one."""
    key: str = ""
    """Equal for words that are the same."""
    band: tuple[float, float] = (0, 0)
    """The top and the bottom of its line."""
    ends_line: bool = False

    def __post_init__(self) -> None:
        self.text = self.text and _LEADER.sub("....", self.text.translate(_LIGATURES))
        self.key = self.key or unicodedata.normalize("NFC", self.text or f"\0{next(_serials)}")
        self.band = self.box[1], self.box[3]

    @property
    def height(self) -> float:
        """That of its line."""
        return self.band[1] - self.band[0]

    @property
    def middle(self) -> complex:
        return complex(self.box[0] + self.box[2], self.box[1] + self.box[3]) / 2

    @property
    def letters(self) -> int:
        """How much it says. A Chinese or Japanese character counts as two."""
        return 2 if unspaced(self.key[0]) else len(self.text or self.key[:4])

    def forget(self) -> None:
        """Make it a word that is like no other."""
        self.key = f"\0{next(_serials)}"


Line = list[Token]


@dataclass
class PageText:
    """The words of a page."""

    size: tuple[float, float]
    """In millimetres."""
    to_file: Array
    """The homography from millimetres to fractions of the page as its file has it, which may be askew."""
    lines: list[Line] = field(default_factory=list)
    scanned: bool = False

    @property
    def tokens(self) -> list[Token]:
        return [token for line in self.lines for token in line]

    def in_file(self, box: Box) -> Box:
        corners = transform(np.array(box)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2), self.to_file).clip(0, 1)
        return tuple(np.r_[corners.min(axis=0), corners.max(axis=0)].astype(float).round(4).tolist())


def typeset(number: int, size: tuple[float, float], words: Sequence[Word]) -> PageText:
    """The page that has this text layer."""
    boxes = (np.reshape([word.box for word in words], (-1, 4)) * (size * 2)).tolist()
    tokens = [Token(word.text, tuple(box), number, word.spaced) for word, box in zip(words, boxes, strict=True)]
    return PageText(size, np.diag([1 / size[0], 1 / size[1], 1]), in_order(_lines(tokens)))


def text_of(tokens: Sequence[Token]) -> str | None:
    """The words as running text, or None if any was not read."""
    words = [Word(token.text, token.box, token.spaced) for token in tokens if token.text]
    return joined(words) if len(words) == len(tokens) else None


def box_around(tokens: Sequence[Token]) -> Box:
    return union(*(token.box for token in tokens))


def _lines(tokens: list[Token]) -> list[Line]:
    """The runs of words that follow each other on one level."""
    lines: list[Line] = []
    usual = float(np.median([each.box[3] - each.box[1] for each in tokens])) if tokens else 0
    start = top = end = bottom = 0.0
    for token in tokens:
        left, upper, right, lower = token.box
        height = max(bottom - top, lower - upper, usual)
        level = abs(upper + lower - top - bottom) < 1.3 * height and min(bottom, lower) - max(top, upper) > -height / 2
        if lines and level and max(left - end, start - right) < APART * height:
            lines[-1].append(token)
            start, end = min(start, left), max(end, right)
            top, bottom = (min(top, upper), max(bottom, lower)) if bottom - top < usual else (top, bottom)
        else:
            lines.append([token])
            start, top, end, bottom = token.box
    return lines


def in_order(lines: list[Line]) -> list[Line]:
    """The order nearest to the given one in which no line comes before one that is above it, or just left of it.

    It is a topological sort, so columns and tables are read as they were written, and a line that an editor appended
    to the file is read where it stands. Each word is told its line's band.
    """
    boxes = np.reshape([box_around(line) for line in lines], (-1, 4))
    for line, (_, upper, _, lower) in zip(lines, boxes.tolist(), strict=True):
        for token in line:
            token.band, token.ends_line = (upper, lower), token is line[-1]
        line[-1].spaced = True
    if len(lines) > MOST_ORDERED:
        return lines
    left, top, right, bottom = boxes.T[..., None].astype(np.float32)
    middle, height, gap = (top + bottom) / 2, bottom - top, left.T - right
    before = (bottom < middle.T) & (middle < top.T) & (gap < 0) & (gap.T < 0)
    if not any(_RIGHT_TO_LEFT.match(line[0].key) for line in lines):
        level = (np.abs(middle - middle.T) < height.T / 2) & (right - left > 1.5 * height).T
        before |= level & (gap > -height.T / 4) & (gap < APART * height.T)
    waiting, ordered = before.sum(axis=0), []
    for _ in lines:
        at = int(waiting.argmin())
        ordered.append(lines[at])
        waiting -= before[at]
        waiting[at] = 3 * len(lines)
    return ordered
