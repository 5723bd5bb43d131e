"""Do the words that two text layers agree on also look the same? A font may draw other letters than it names."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.comparison import recognition
from esdocimg.comparison.exact import differing_pixels
from esdocimg.comparison.witness import PLAIN
from esdocimg.redline.tokens import Token, box_around
from esdocimg.redline.versions import SCALE, Version, shifted, window_of
from esdocimg.structure import joined

MOST_READ = 10
"""Of one page's words in other type. Those with digits come first."""
MOSTLY = 0.5
SNAP = 2
"""The pixels by which a word may be drawn off its place, since glyphs are snapped to whole ones."""


class Lettering(NamedTuple):
    restyled: list[Token]
    """The words that are the same, in other type."""
    belied: dict[Token, str | None]
    """Those that show something else than their text, with what that is if it can be read."""


def lettering(original: Version, copy: Version, sheet: int, tokens: Sequence[Token]) -> Lettering:
    """`tokens` are kept words on one page of the copy. Those that look otherwise are shown to the recogniser.

    If it cannot read their script, they are in other type only where most of their line is.
    """
    unlike = _unlike(original, copy, sheet, tokens)
    worded = [each for each in unlike if any(map(str.isalnum, each.key))]
    legible = [each for each in worded if recognition.knows(each.key)]
    legible.sort(key=lambda each: (not any(map(str.isdigit, each.key)), -min(each.letters, 4)))
    belied: dict[Token, str | None] = {}
    for token in legible[:MOST_READ]:
        now, letters = _read(copy, token), _letters(token.key)
        if now and _letters(now) != letters and _letters(_read(original, copy.partners[token])) == letters:
            belied[token] = now
    if len(belied) > MOSTLY * MOST_READ:
        belied = dict.fromkeys(worded) | belied
    others = set(unlike)
    for line in copy.texts[sheet].lines:
        own = [each for each in line if each in others]
        if len(own) <= MOSTLY * len(line):
            belied |= {each: None for each in own if not recognition.knows(each.key)}
    return Lettering([each for each in unlike if each not in belied], belied)


def _unlike(original: Version, copy: Version, sheet: int, tokens: Sequence[Token]) -> list[Token]:
    """Set the original's words where the copy has them, and see which differ."""
    theirs = copy.layers(sheet).text
    ours = theirs.copy()
    for run in _runs(copy, tokens):
        partner = copy.partners[run[0]]
        step, window = (partner.middle - run[0].middle) * SCALE, window_of(box_around(run), 1)
        if not (own := theirs[window]).size:
            continue
        corner = complex(window[1].start + round(step.real) - SNAP, window[0].start + round(step.imag) - SNAP)
        around = shifted(original.layers(partner.page).text, corner, tuple(np.add(own.shape, 2 * SNAP).tolist()))
        x, y = cv2.minMaxLoc(cv2.matchTemplate(around, own, cv2.TM_SQDIFF))[2]
        ours[window] = around[y : y + len(own), x : x + own.shape[1]]
    differing = differing_pixels(ours, theirs)
    return [each for each in tokens if differing[window_of(each.box)].any()] if differing.any() else []


def _runs(copy: Version, tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """The words that lie side by side and have moved as one."""
    run: list[Token] = []
    for token in tokens:
        if run:
            steps = [copy.partners[each].middle - each.middle for each in (run[0], token)]
            beside = token.band == run[0].band and abs(token.box[0] - run[-1].box[2]) < token.height
            if not beside or abs(steps[0] - steps[1]) * SCALE > 0.3:
                yield run
                run = []
        run.append(token)
    if run:
        yield run


def _read(version: Version, token: Token) -> str:
    """What a word plainly shows; nothing if it is not plain."""
    image = version.layers(token.page).text[window_of((token.box[0], token.band[0], token.box[2], token.band[1]), 1)]
    readings = recognition.read_line(np.pad(image, len(image) // 4, constant_values=255)) if image.size else []
    return joined([each.word for each in readings]) if all(each.confidence > PLAIN for each in readings) else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text))).casefold()
