"""Read the stretches of a levelled scan that no known word accounts for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison import recognition
from esdocimg.comparison.witness import PLAIN
from esdocimg.redline.rows import Stretch
from esdocimg.redline.tokens import Token
from esdocimg.redline.versions import SCALE, box_of, window_of

READABLE = 0.9
"""The share of a text's words whose letters the recogniser must know. It takes other scripts for Latin."""
LONGEST_FIGURES = 10
"""In heights of a line."""
_FIGURES = re.compile(r"\W*\d[\d\W]*")


class Recognised(NamedTuple):
    tokens: list[Token]
    plain: bool
    """Whether every letter was plainly read, as type is and handwriting seldom."""


def is_readable(words: Sequence[Token]) -> bool:
    return sum(recognition.knows(each.key) for each in words) >= READABLE * len(words)


def recognised(image: Grey, stretch: Stretch, sheet: int, readable: bool) -> Recognised:
    """The words of a stretch. Where the text is not `readable`, only figures are."""
    row, box = stretch.row, box_of(stretch.window)
    height = row.bottom - row.top
    unread, rim = Recognised([Token(None, box, sheet)], False), max(round(0.25 * height), 2)
    if not readable and stretch.right - stretch.left > LONGEST_FIGURES * height:
        return unread
    crop = image[max(row.top - 2, 0) : row.bottom + 2, max(stretch.left - 2, 0) : stretch.right + 2]
    line = np.pad(crop, ((rim - 2,) * 2, (rim,) * 2), constant_values=np.percentile(crop, 85))
    readings = recognition.read_line(line)
    if not readings or not (readable or all(_FIGURES.fullmatch(each.word.text) for each in readings)):
        return unread
    start, tokens = stretch.left - 2 - rim, []
    for word, confidence in readings:
        left, right = ((start + np.array(word.box[::2]) * line.shape[1]) / SCALE).clip(box[0], box[2]).tolist()
        text = word.text if confidence > recognition.SURE else None
        tokens.append(Token(text, (left, box[1], right, box[3]), sheet, word.spaced, recognised=True))
    tokens[0].box, tokens[-1].spaced = (box[0], *tokens[0].box[1:]), True
    tokens[-1].box = *tokens[-1].box[:2], *box[2:]
    return Recognised(tokens, min(each.confidence for each in readings) > PLAIN)


def is_struck(ink: Array, token: Token) -> bool:
    """Whether a straight stroke runs through all of a word. The recogniser reads through one."""
    own = ink[window_of(token.box)]
    (height, width), thick = own.shape, own[:-1] | own[1:]
    if width < 2.5 * height or height < 4:
        return False
    levels, columns = np.arange(height // 4, 2 * height // 3), np.arange(width)
    rows = np.rint(np.linspace(*np.meshgrid(levels, levels), width, axis=-1)).astype(int)
    return bool((thick[rows, columns].mean(axis=-1) > 0.97).any())
