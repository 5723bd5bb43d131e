"""The places that the detectors have left in doubt, and the network that judges each by all that is known of it.

The detectors' log odds of a change are high where other print is seen, very low where the same print is seen, and near
the odds that they were trained with where the picture cannot tell. `python -m training.places` trains the network.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import box_of, groups, inland, near_mean, touching
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, SAME, TYPED, level
from esdocimg.comparison.examination import Examination
from esdocimg.comparison.inking import InkFeatures, has_strokes, ink_features
from esdocimg.comparison.legibility import NEAR
from esdocimg.comparison.measures import LEAST_CONTRAST
from esdocimg.comparison.witness import Testimony, testify
from esdocimg.features import network

SAME_BELOW, SUSPECT = -2.0, 0.0
"""The detectors' log odds below which print was seen to be the same, and from which a cell is part of a difference."""
AROUND = 12, 6
"""The cells across and down within which print lies on one facet of the paper, and new ink is from one hand."""
OTHER_GROUND = 0.3
"""The logarithm of how much lighter or darker a ground is that no shadow explains."""
SURE = 10
"""Log odds count up to so much."""
UNHEARD = Testimony()


class PlaceFeatures(NamedTuple):
    """What the detectors and the registration say of one place."""

    peak: float
    extent: float
    """The highest log odds of other print, and the logarithm of the number of suspect cells, where that can be told."""
    changed: float
    typed: float
    added: float
    covered: float
    """The highest log odds of each class against all others."""
    mean_changed: float
    mean_added: float
    size: float
    rows: float
    printed: float
    """The logarithms of the number of its cells, of its rows, and of its cells with print."""
    sheet_strain: float
    strain: float
    """How far the sheet is from flat, and how far this place is."""
    doubted: float
    usual: float
    """Of the other print around it, the share that is in doubt too, and the mean log odds of a difference."""
    pen: float
    lettering: float
    """The logarithms of how many cells of handwriting, and of new type, are expected around it."""
    astray: float
    """The logarithm of how much print around it the registration has not found."""


@dataclass(frozen=True)
class DoubtfulPlace:
    """A group of cells that may have changed."""

    seen: Examination
    window: tuple[slice, slice]
    cells: Array
    """Its own within the window."""
    features: PlaceFeatures
    typed: bool
    """Whether it would be new type, and not print that was replaced."""
    vanished: int
    """Its cells of print where the picture plainly shows bare paper."""
    pasted: bool
    """Whether the picture has another ground there than under the page's print, as a subtitle has."""

    @cached_property
    def ink(self) -> InkFeatures:
        return ink_features(self.seen.lit.page, self.seen.lit.picture, self.window, self.cells)

    @cached_property
    def lettered(self) -> bool:
        """Whether the page has any glyph there, and not only bare paper, rules and the corners of boxes."""
        return has_strokes(self.seen.lit.page, self.window, self.cells)

    def testimony(self) -> Testimony:
        pair = self.seen.lit
        return testify(pair.page, pair.picture, box_of(self.window, pair.page.shape))

    def row(self, testimony: Testimony = UNHEARD) -> Array:
        """The network's input."""
        return np.array([*self.features, *self.ink, *testimony.features], np.float32)

    def odds(self, testimony: Testimony = UNHEARD) -> Array:
        """The log odds of the detectors' classes against SAME. CHANGED takes in TYPED."""
        logits = network.run(network.layers("places"), self.row(testimony)[None])[0]
        return (logits - logits[SAME]).clip(-30, 30)


def doubtful_places(seen: Examination) -> Iterator[DoubtfulPlace]:
    odds, printed = seen.odds, seen.printed
    other, doubt, covered = level(odds, CHANGED, TYPED), level(odds, CHANGED, TYPED, COVERED), level(odds, COVERED)
    desk = touching(covered > SUSPECT, ~inland(seen.shown))
    visible = np.maximum(seen.page.contrast, seen.picture.contrast) > LEAST_CONTRAST
    doubtful = np.where(printed, doubt > SAME_BELOW, (doubt > SUSPECT) & ~desk & visible)
    if not doubtful.any():
        return
    strain, chances, telling = seen.pair.strains(), np.exp(odds) / np.exp(odds).sum(axis=0), seen.telling
    bare, lost = printed & telling & (seen.picture.contrast < LEAST_CONTRAST / 2), np.zeros_like(doubtful)
    light = seen.light - near_mean(seen.light, printed, NEAR)
    lost[tuple((seen.pair.astray[:, ::-1] * lost.shape).astype(int).clip(0, np.subtract(lost.shape, 1)).T)] = True
    for window, own in groups(doubtful):
        (rows, columns), (across, down) = window, AROUND
        around = np.s_[
            max(rows.start - down, 0) : rows.stop + down, max(columns.start - across, 0) : columns.stop + across
        ]
        told, inside = other[window][own & telling[window]], np.count_nonzero(printed[window] & own)
        shares, others = chances[:, rows, columns][:, own], np.count_nonzero(printed[around]) - inside
        likeliest = shares.max(axis=1).astype(float)
        highest = np.log((likeliest + 1e-9) / (1 - likeliest + 1e-6)).clip(-SURE, SURE)
        features = PlaceFeatures(
            peak=float(told.max(initial=-SURE).clip(max=SURE)),
            extent=np.log1p(np.count_nonzero(told > SUSPECT)),
            changed=highest[CHANGED],
            typed=highest[TYPED],
            added=highest[ADDED],
            covered=highest[COVERED],
            mean_changed=shares[CHANGED].mean(),
            mean_added=shares[ADDED].mean(),
            size=np.log1p(own.sum()),
            rows=np.log1p(len(own)),
            printed=np.log1p(inside),
            sheet_strain=min(seen.pair.strain, 0.5),
            strain=min(float(strain[window].max()), 1),
            doubted=float((np.count_nonzero((printed & doubtful)[around]) - inside) / (others + 4)),
            usual=(doubt[around][(printed & ~doubtful)[around]].clip(-SURE).sum() - 24) / (others + 4),
            pen=np.log1p(chances[ADDED][around].sum()),
            lettering=np.log1p(chances[TYPED][around].sum()),
            astray=np.log1p(lost[around].sum()),
        )
        typed, pasted = shares[TYPED].sum() > shares[CHANGED].sum(), abs(np.median(light[window][own])) > OTHER_GROUND
        yield DoubtfulPlace(seen, window, own, features, typed, int(bare[window][own].sum()), bool(pasted))
