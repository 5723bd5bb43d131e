"""Put differences into words: from a text layer where there is one, and else by the recogniser."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import ne

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison import recognition
from esdocimg.comparison.records import Difference
from esdocimg.comparison.result import Comparison
from esdocimg.comparison.textlines import cut_out, lines_through
from esdocimg.registration.correspondences import transform
from esdocimg.structure import Box, Word, joined, union

MOST_READ = 12
"""The lines that the recogniser reads on each side of one page. The words of further differences are null."""


class _Side:
    """The words of a page or of its copy, in the page's frame."""

    def __init__(self, image: Grey, layer: Sequence[Word]) -> None:
        self.image, self._layer, self._left = image, layer, MOST_READ

    def words(self, box: Box, lines: list[Box]) -> list[tuple[Word, bool]] | None:
        """Those in and beside a box, each with whether it is certain. None if there are too many lines to read."""
        if in_layer(self._layer, box):
            return [(word, True) for word in self._layer]
        if len(lines) > self._left:
            return None
        self._left -= len(lines)
        return [found for line in lines for found in self._read(line)]

    def _read(self, line: Box) -> Iterator[tuple[Word, bool]]:
        for word, confidence in recognition.read_line(cut_out(self.image, line)):
            start, end = np.interp(word.box[::2], (0, 1), line[::2]).tolist()
            inset = (line[3] - line[1]) / 5
            yield word._replace(box=(start, line[1] + inset, end, line[3] - inset)), confidence > recognition.SURE


def in_frame(words: Sequence[Word], to_page: Array) -> list[Word]:
    """A copy's words with their boxes on the page."""
    if not words:
        return []
    corners = transform(np.reshape([word.box for word in words], (-1, 2, 2)), to_page)
    return [
        word._replace(box=(*each.min(axis=0), *each.max(axis=0))) for word, each in zip(words, corners, strict=True)
    ]


def worded(found: Comparison, ours: Sequence[Word] = (), theirs: Sequence[Word] = ()) -> tuple[Difference, ...]:
    """A comparison's differences with their `was` and `now`. `ours` and `theirs` are the text layers, on the page."""
    page, copy = _Side(found.lit.page, ours), _Side(found.lit.picture, theirs)
    told = {}
    for each in sorted(found.differences, key=lambda each: each.kind != "changed"):
        if each.kind == "changed" or each.box in found.typed:
            told[each] = _read(each, page, copy, in_layer(ours, each.box), in_layer(theirs, each.box))
        else:
            words = joined(in_layer(ours, each.box)) if ours else None
            told[each] = replace(each, was="" if each.kind == "added" else words)
    return tuple(told[each] for each in found.differences)


def _read(difference: Difference, page: _Side, copy: _Side, ours: list[Word], theirs: list[Word]) -> Difference:
    box = union(difference.box, *(word.box for word in ours + theirs)) if len(ours + theirs) < 3 else difference.box
    printed, shown = lines_through(page.image, box), lines_through(copy.image, box)
    legible = not ours or theirs or recognition.knows(joined(ours))
    before = page.words(box, printed)
    after = copy.words(box, (printed or shown) if shown else []) if legible else None
    for side in (before, after):  # A changed digit stands for its whole number, on both sides.
        if len(own := in_layer([word for word, _ in side or ()], difference.box)) == 1:
            box = union(box, (own[0].box[0], box[1], own[0].box[2], box[3]))
    was, now = _within(before, box, bool(printed)), _within(after, box, bool(shown))
    if was is not None and now is not None:
        if [word.text for word in was] == [word.text for word in now]:  # They are struck out, or in other type.
            now = None if was else now
        while was and now and was[0].text == now[0].text:
            was, now = was[1:], now[1:]
        while was and now and was[-1].text == now[-1].text:
            was, now = was[:-1], now[:-1]
    old, new = (None if each is None else joined(each) for each in (was, now))
    return replace(difference, was=old, now=_punctuated(new, old) if old and new and not theirs else new)


def _punctuated(read: str, printed: str) -> str:
    """The recogniser drops a faint decimal point. A number with one other digit gets the printed one's back."""
    ours, theirs = re.sub(r"[.,]", "", printed), read.replace(" ", "")
    if not (ours.isdigit() and theirs.isdigit() and len(ours) == len(theirs) and sum(map(ne, ours, theirs)) == 1):
        return read
    digits = iter(theirs)
    return "".join(next(digits) if each.isdigit() else each for each in printed)


def _within(words: list[tuple[Word, bool]] | None, box: Box, inked: bool) -> list[Word] | None:
    """The words in a box, or None if any is uncertain, or if it is `inked` and none was read."""
    if words is None:
        return None
    own = in_layer([word for word, _ in words], box)
    return own if (own or not inked) and all(sure for word, sure in words if word in own) else None


def in_layer(words: Sequence[Word], box: Box) -> list[Word]:
    """The words that a box touches, but not those of the lines above and below that it only grazes."""
    if not words:
        return []
    boxes = np.array([word.box for word in words])
    shared = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
    least = np.minimum(boxes[:, 2:] - boxes[:, :2], np.subtract(box[2:], box[:2]))
    return [words[at] for at in np.flatnonzero((shared > least * (0.2, 0.45)).all(axis=1)).tolist()]
