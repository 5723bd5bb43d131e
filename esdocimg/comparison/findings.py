"""From the detectors' log odds to the cells that are changed, added or unclear, in a pair that has noise.

The log odds of a change are high where other print is seen, very low where the same print is seen, and near the odds
that the detectors were trained with where the picture cannot tell. Each group of cells in doubt is a place. A logistic
regression says whether its print has changed; `python -m training.places` fits the weights. It is the same only if a
detector or the recogniser has seen so.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from esdocimg import weights
from esdocimg.arrays import Array
from esdocimg.comparison.cells import box_of, groups, grown, near_mean, seeded, touching
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, TYPED, level
from esdocimg.comparison.witness import Testimony, testify
from esdocimg.registration.pair import Pair

SAME_BELOW, SUSPECT = -2.0, 0.0
"""The detectors' log odds below which print was seen to be the same, and from which a cell is part of a difference."""
SURELY_SAME = -5.0
"""Below these log odds print agrees, even if it is too fine to correlate, as on a receipt."""
ILLEGIBLE = -3.5
"""The mean log odds of a word or two from which they were not checked, though no cell stands out."""
CHANGED_FROM = 2.5
"""The regression's log odds from which a place has changed. It is fitted among far more changes than paper has."""
WITNESS_CLEARS = 2.5
"""From these log odds of the detectors, a word is not the same for being read: a word that is struck out is too."""
MOST_TESTIMONIES = 16
ADDED_FROM, CAUTION = 2.5, 6.0
"""The log odds from which ink is added, and their rise for each unit of strain: a dark crease looks like a pen line."""
CREASED = 0.15
"""The strain of a creased sheet."""
AROUND = 12, 6
"""The cells across and down within which print lies on one facet of the paper, and new ink is from one hand."""
RIM = 2
"""In cells. What differs on bare paper so near the page's edge is the desk, or the sheet's shadow."""


class PlaceFeatures(NamedTuple):
    """What speaks for and against a change in one place."""

    bias: float
    peak: float
    """The highest log odds of a change, among the cells that can prove other print."""
    extent: float
    """The logarithm of the number of such cells, on a flat sheet. On a bent one, a whole word may have slipped."""
    bent: float
    strain: float
    """How far the sheet is from flat, and how far this place is."""
    lost: float
    """The share of the print around it that is in doubt too, on a bent sheet."""
    writing: float
    """For new ink on bare paper, the log odds that the new ink around it is pen and not type."""
    differs: float = 0
    same: float = 0
    """The recogniser's testimony. That the words are the same counts on a bent sheet."""

    def heard(self, testimony: Testimony) -> PlaceFeatures:
        return self._replace(differs=testimony.differs, same=testimony.same * self.bent)

    @property
    def log_odds(self) -> float:
        return float(np.dot(weights.fitted("places.json", self._fields), self))


@dataclass(frozen=True)
class DoubtfulPlace:
    """A group of cells that may have changed."""

    window: tuple[slice, slice]
    cells: Array
    """Its own within the window."""
    features: PlaceFeatures
    typed: bool
    """Whether it would be new type, and not print that was replaced."""
    readable: bool
    """Whether it is print that nothing covers, so that the recogniser may have a word."""


class Findings(NamedTuple):
    """Masks of cells."""

    changed: Array
    typed: Array
    """New type on bare paper, which is a change unless its place allows it."""
    added: Array
    unclear: Array


def inland(shown: Array) -> Array:
    """The cells that are shown, away from the page's edges."""
    inner = np.zeros_like(shown)
    inner[RIM:-RIM, RIM:-RIM] = shown[RIM:-RIM, RIM:-RIM]
    return inner


def doubtful_places(pair: Pair, odds: Array, printed: Array, shown: Array, telling: Array) -> Iterator[DoubtfulPlace]:
    """`printed` is the page's print within the picture, and `telling` the cells that can prove other print."""
    other, doubt, covered = level(odds, CHANGED, TYPED), level(odds, CHANGED, TYPED, COVERED), level(odds, COVERED)
    doubtful = np.where(printed, doubt > SAME_BELOW, (doubt > SUSPECT) & ~touching(covered > SUSPECT, ~inland(shown)))
    if not doubtful.any():
        return
    strain, bent, chances = pair.strains(), min(pair.strain / CREASED, 1), np.exp(odds) / np.exp(odds).sum(axis=0)
    for window, own in groups(doubtful):
        (rows, columns), (across, down) = window, AROUND
        around = np.s_[
            max(rows.start - down, 0) : rows.stop + down, max(columns.start - across, 0) : columns.stop + across
        ]
        seen, inside = other[window][own & telling[window]], np.count_nonzero(printed[window] & own)
        pen, type_ = chances[ADDED][around].sum(), chances[TYPED][around].sum()
        lost = (np.count_nonzero((printed & doubtful)[around]) - inside) / (
            np.count_nonzero(printed[around]) - inside + 4
        )
        features = PlaceFeatures(
            bias=1,
            peak=float(np.clip(seen.max(initial=-10), -10, 10)),
            extent=min(np.log1p(np.count_nonzero(seen > SUSPECT)), 3) * (1 - bent),
            bent=bent,
            strain=min(float(strain[window].max()), 0.8),
            lost=max(lost, min(inside / 150, 1)) * bent,
            writing=np.log1p(pen / (type_ + 2)) * (not inside),
        )
        typed = chances[TYPED][window][own].sum() > chances[CHANGED][window][own].sum()
        yield DoubtfulPlace(window, own, features, typed, bool(inside) and covered[window][own].max() < SAME_BELOW)


def find(pair: Pair, odds: Array, printed: Array, shown: Array, telling: Array, correlating: Array) -> Findings:
    """Judge each of the `doubtful_places`, and find the added ink."""
    changed, typed, unclear, judged = np.zeros((4, *shown.shape), bool)
    added, other = seeded(level(odds, ADDED), SUSPECT, ADDED_FROM + CAUTION * pair.strain), level(odds, CHANGED, TYPED)
    places = sorted(doubtful_places(pair, odds, printed, shown, telling), key=lambda each: -each.features.log_odds)
    questions, may_clear = MOST_TESTIMONIES, len(places) <= MOST_TESTIMONIES
    for place in places:
        window, own, features, testimony = place.window, place.cells, place.features, Testimony()
        judged[window] |= own
        least, most = (features.heard(each).log_odds for each in (Testimony(same=True), Testimony(differs=1)))
        if place.readable and questions and least <= CHANGED_FROM and (may_clear or most > CHANGED_FROM):
            questions, testimony = questions - 1, testify(pair.page, pair.picture, box_of(window, pair.page.shape))
        if features.heard(testimony).log_odds > CHANGED_FROM:
            (typed if place.typed else changed)[window] |= own & (other[window] > min(SUSPECT, features.peak - 1))
        elif features.writing > 1:
            added[window] |= own
            continue
        elif testimony.same and not place.typed and other[window][own].max() < WITNESS_CLEARS:
            continue
        else:
            unclear[window] |= own & (printed[window] | ~grown(added)[window])
        may_clear &= not (changed.any() or unclear.any())  # No testimony can make the page green now.
    rest = printed & ~grown(changed | typed | added | judged)
    return Findings(
        changed, typed, added, unclear | _illegible(level(odds, CHANGED, TYPED, COVERED), rest, correlating)
    )


def _illegible(doubt: Array, printed: Array, correlating: Array) -> Array:
    """The print amid which the detectors are only half sure, or the strokes do not correlate, as under blur."""
    faint = (near_mean(correlating, printed, (5, 3)) < 0.5) & (doubt > SURELY_SAME)
    return printed & (faint | (near_mean(doubt, printed, (9, 5)) > ILLEGIBLE))
