"""What a PDF says of a page besides its pixels: its size, its form fields and its words."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

Box = tuple[float, ...]
"""Left, top, right and bottom, as fractions of a page."""

A4_MILLIMETRES = 297.0


class Word(NamedTuple):
    """A run of characters between spaces, or one character of a script that has no spaces."""

    text: str
    box: Box
    spaced: bool = True
    """Whether a space or the end of a line follows it."""


class FormField(NamedTuple):
    name: str
    kind: Literal["text", "tick", "signature"]
    box: Box
    empty: bool


@dataclass(frozen=True)
class Structure:
    """A page's particulars. Those of a raster are the defaults."""

    millimetres: float = A4_MILLIMETRES
    """Its longer side."""
    fields: tuple[FormField, ...] = ()
    annotated: bool = False
    """Whether it has fields or comments, which may print otherwise than they show."""


def joined(words: list[Word]) -> str:
    """The words as running text. In a script without spaces, the end of a line is none either."""
    gaps = (
        word.spaced and not (unspaced(word.text[-1]) and unspaced(after.text[0])) for word, after in pairwise(words)
    )
    return "".join(word.text + " " * gap for word, gap in zip(words, [*gaps, False], strict=False))


def overlap(first: Box, second: Box) -> float:
    """The share of the smaller box that lies within the other."""
    across = min(first[2], second[2]) - max(first[0], second[0])
    down = min(first[3], second[3]) - max(first[1], second[1])
    least = min((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second))
    return max(across, 0) * max(down, 0) / max(least, 1e-12)


def union(*boxes: Box) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def unspaced(character: str) -> bool:
    """Whether a character is of a script that puts no spaces between words: Chinese or Japanese."""
    return "\u3000" < character <= "\u9fff" or "\uf900" <= character <= "\ufaff" or "\uff00" <= character <= "\uff9f"
