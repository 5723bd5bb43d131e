"""From the detectors' log odds to the cells that are changed, added or unclear, in a pair that has noise."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import CELL, cell_max, groups, grown, near_mean, seeded
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, SAME, TYPED, level
from esdocimg.comparison.examination import Examination
from esdocimg.comparison.judgement import judgements
from esdocimg.comparison.places import SUSPECT, doubtful_places

SURELY_SAME = -5.0
"""Below these log odds print agrees, even if it is too fine to correlate, as on a receipt."""
ILLEGIBLE = -3.5
"""The mean log odds of a word or two from which they were not checked, though no cell stands out."""
ADDED_FROM, CAUTION = 1.5, 10.0
"""The log odds from which ink is added, and their rise for each unit of strain: a dark crease looks like a pen line."""
ON_RULE = 0.95
"""New ink with this share of its cells along a rule is that rule, which another program has drawn heavier."""


class Findings(NamedTuple):
    """Masks of cells."""

    changed: Array
    typed: Array
    """New type on bare paper, which is a change unless its place allows it."""
    added: Array
    unclear: Array


def find(seen: Examination) -> Findings:
    """Judge each of the `doubtful_places`, and find the added ink."""
    odds, printed = seen.odds, seen.printed
    changed, typed, unclear, judged = np.zeros((4, *printed.shape), bool)
    added = seeded(level(odds, ADDED), SUSPECT, ADDED_FROM + CAUTION * seen.pair.strain)
    other = level(odds, CHANGED, TYPED)
    for each in judgements(doubtful_places(seen)):
        window, cells = each.place.window, each.place.cells
        judged[window] |= cells
        if each.is_changed():
            suspect = each.substituted | (other[window] > min(SUSPECT, other[window][cells].max() - 1))
            (typed if each.place.typed else changed)[window] |= cells & suspect
        elif not each.is_cleared():
            unclear[window] |= cells
        elif each.odds[ADDED] > each.odds[SAME]:
            added[window] |= cells
    for window, own in groups(added):
        if _ruled(seen, window)[own].mean() > ON_RULE:
            added[window] &= ~own
    rest = printed & ~grown(changed | typed | added | judged)
    illegible = _illegible(level(odds, CHANGED, TYPED, COVERED), rest, seen.correlating)
    return Findings(changed, typed, added, unclear | illegible)


def _ruled(seen: Examination, window: tuple[slice, slice]) -> Array:
    """The cells of a window on or beside a rule of the page, however pale."""
    rows, columns = (slice(max(each.start - 1, 0), each.stop + 1) for each in window)
    page = seen.pair.page[rows.start * CELL : rows.stop * CELL, columns.start * CELL : columns.stop * CELL]
    long, across = np.ones((1, 6 * CELL), np.uint8), np.ones((CELL + 1, 1), np.uint8)
    darker = (
        cv2.morphologyEx(cv2.morphologyEx(page, cv2.MORPH_BLACKHAT, thin), cv2.MORPH_OPEN, run, borderValue=0)
        for thin, run in ((across, long), (across.T, long.T))
    )
    ruled = np.zeros_like(seen.shown)
    ruled[rows, columns] = grown(cell_max(cv2.max(*darker)) > 2)
    return ruled[window]


def _illegible(doubt: Array, printed: Array, correlating: Array) -> Array:
    """The print amid which the detectors are only half sure, or the strokes do not correlate, as under blur."""
    faint = (near_mean(correlating, printed, (5, 3)) < 0.5) & (doubt > SURELY_SAME)
    return printed & (faint | (near_mean(doubt, printed, (9, 5)) > ILLEGIBLE))
