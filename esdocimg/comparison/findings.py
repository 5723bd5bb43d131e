"""From the detectors' log odds to the cells that are changed, added or unclear, in a pair that has noise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import grown, near_mean, seeded
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, SAME, TYPED, level
from esdocimg.comparison.examination import Examination
from esdocimg.comparison.places import SUSPECT, DoubtfulPlace, doubtful_places

SURELY_SAME = -5.0
"""Below these log odds print agrees, even if it is too fine to correlate, as on a receipt."""
ILLEGIBLE = -3.5
"""The mean log odds of a word or two from which they were not checked, though no cell stands out."""
CLEARED_BELOW, CHANGED_FROM = -3.0, 2.5
"""The log odds of a place below which its print is the same, and from which it has changed. Between, it is unclear.
They are of a network that has met far more changes than paper has."""
SWAY = 4.0
"""The recogniser seldom moves a place's log odds further, so it is not asked where that would not be enough."""
MOST_TESTIMONIES, MOST_JUDGED, ENOUGH = 24, 80, 6
"""The places of a page that are read, and that the network judges until so many have plainly changed. The detectors'
own word stands for the rest."""
ADDED_FROM, CAUTION = 1.5, 10.0
"""The log odds from which ink is added, and their rise for each unit of strain: a dark crease looks like a pen line."""
CREASED = 0.15
"""The strain of a creased sheet."""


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
    for place, own in _judged(sorted(doubtful_places(seen), key=lambda each: -each.features.peak)):
        window, cells = place.window, place.cells
        judged[window] |= cells
        if _is_changed(own) and place.features.peak > SUSPECT:
            suspect = other[window] > min(SUSPECT, other[window][cells].max() - 1)
            (typed if place.typed else changed)[window] |= cells & suspect
        elif not _is_cleared(own):
            unclear[window] |= cells
        elif own[ADDED] > own[SAME]:
            added[window] |= cells
    rest = printed & ~grown(changed | typed | added | judged)
    illegible = _illegible(level(odds, CHANGED, TYPED, COVERED), rest, seen.correlating)
    return Findings(changed, typed, added, unclear | illegible)


def _judged(places: list[DoubtfulPlace]) -> list[tuple[DoubtfulPlace, Array]]:
    """Each place with its log odds. The recogniser is asked where it may prove a change, or make the page green."""
    found, plain = list[tuple[DoubtfulPlace, Array]](), 0
    for place in places[:MOST_JUDGED]:
        if plain < ENOUGH:
            found.append((place, place.odds()))
            plain += _is_changed(found[-1][1], SWAY)
    found.sort(key=lambda each: -level(each[1], CHANGED))
    open_ = [at for at, (_, own) in enumerate(found) if not (_is_cleared(own) or _is_changed(own, SWAY))]
    may_clear = len(open_) <= MOST_TESTIMONIES and len(places) <= MOST_JUDGED and not plain
    for at in open_[: MOST_TESTIMONIES >> plain]:  # The more has plainly changed, the less another place tells.
        place, own = found[at]
        if may_clear or _is_changed(own, -SWAY):
            found[at] = place, (own := place.odds(place.testimony()))
        may_clear &= _is_cleared(own)
    prior = 0 if plain else -SWAY
    return found + [(each, np.array([0, each.features.peak + prior, -30, 0])) for each in places[len(found) :]]


def _is_changed(odds: Array, margin: float = 0) -> bool:
    return bool(level(odds, CHANGED) > CHANGED_FROM + margin)


def _is_cleared(odds: Array) -> bool:
    return bool(level(odds, CHANGED, COVERED) < CLEARED_BELOW)


def _illegible(doubt: Array, printed: Array, correlating: Array) -> Array:
    """The print amid which the detectors are only half sure, or the strokes do not correlate, as under blur."""
    faint = (near_mean(correlating, printed, (5, 3)) < 0.5) & (doubt > SURELY_SAME)
    return printed & (faint | (near_mean(doubt, printed, (9, 5)) > ILLEGIBLE))
