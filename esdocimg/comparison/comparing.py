"""Is the print the same? Every command asks `compare`, and they differ only in the pixels at hand.

The detector gives each cell the log odds that its print has changed. They are high where other print is seen, very
low where the same print is seen, and near the odds that it was trained with where the picture cannot tell. So one
number says both what has changed and what was checked.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.comparison import tones
from esdocimg.comparison.cells import boxes, cell_max, groups, grown, near_mean
from esdocimg.comparison.channels import exposed
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, against_rest, log_odds
from esdocimg.comparison.extent import shows_more, unseen_print
from esdocimg.comparison.legibility import correlating, telling
from esdocimg.comparison.measures import LEAST_CONTRAST, Measures
from esdocimg.comparison.records import BLURRED, LARGER, PARTIAL, Corners, Difference, Kind
from esdocimg.comparison.result import CellMaps, Comparison
from esdocimg.comparison.review import reviewed
from esdocimg.registration.pair import Pair

CHANGED_FROM = 3.35
"""The log odds from which print is changed, on a flat sheet."""
CAUTION = 9.0
"""They rise by this much for each unit of strain, since creases make print that is only out of place."""
CREASED, GLYPH = 0.15, 4
"""The strain of a creased sheet, and the cells that one changed glyph takes up."""
SUSPECT, ILLEGIBLE = 0.5, -3.5
"""The log odds from which a cell is not checked: its own, and the mean of the print around it."""
SURELY_SAME = -5.0
"""Below these log odds print agrees, even if it is too fine to correlate, as on a receipt."""
MARKED = 1.8
"""The log odds from which ink is added. They rise with strain too, since a dark crease looks like a pen line."""
INLAND = 4.0
"""Subtitles look like print, but keep to the top or bottom. In between, the log odds of a cover are so much lower."""
UNSEEN = -12.0
"""The log odds of cells where neither image has any detail."""
RIM = 2
"""In cells. What differs on bare paper so near the page's edge is the desk, or the sheet's shadow."""
SAME_FORM = 0.2
"""Two pages were drawn by one program from one form if this share of their glyphs is equal pixel for pixel."""


NEAR = 0.015


@dataclass(frozen=True)
class Context:
    """What is known of a registered pair besides its grey pixels."""

    colours: tuple[Rgb, Rgb] | None = None
    """The page and the picture in the pair's frame, where the page's colours are known."""
    zoom: float = 1
    """Brings a finer frame to the scale of a preview, around which the second looks are taken."""
    whole: bool = False
    """Whether the picture should show all of the page."""
    sheet: Grey | None = None
    """The picture as it came, if it should show no print beyond the page."""


def compare(pair: Pair, context: Context | None = None) -> Comparison:
    """What differs between a page and the picture that is registered on it, and what cannot be seen."""
    context = context or Context()
    pair = replace(pair, picture=exposed(pair.picture, pair.visible))
    page, picture, shown = Measures(pair.page), Measures(pair.picture), cell_max(1 - pair.visible) == 0
    wanted = (page.contrast > LEAST_CONTRAST / 2) | (picture.contrast > LEAST_CONTRAST)
    odds = _looked_at(pair, wanted, shown, page.glyphs, context.zoom)
    colours = context.colours and (Measures(context.colours[0]), Measures(context.colours[1]))
    found = _concluded(pair, page, picture, odds, shown, colours)
    if context.whole and (unseen := unseen_print(pair.page, pair.visible)):
        unclear = (Difference("unclear", box) for box in unseen)
        return replace(found, differences=(*found.differences, *unclear), reason=PARTIAL)
    return replace(found, reason=LARGER) if context.sheet is not None and shows_more(context.sheet, pair) else found


def differing_cells(first: Grey, second: Grey) -> Array | None:
    """Where two pages of one form differ. None if they are not equal pixel for pixel in the rest."""
    if first.shape != second.shape:
        return None
    differing, printed = cell_max(cv2.absdiff(first, second)) > 0, Measures(first).contrast > 2 * LEAST_CONTRAST
    return differing if np.count_nonzero(printed & ~differing) > SAME_FORM * np.count_nonzero(printed) else None


def compare_sibling(known: Comparison, page: Grey, differing: Array) -> Comparison:
    """Compare another page of the same form, with the same registration, looking only where the two differ."""
    if not differing.any():
        return known
    pair, wanted, sibling = replace(known.pair, page=page), grown(differing), Measures(page)
    odds = np.where(wanted, _looked_at(pair, wanted, known.maps.shown, sibling.glyphs), known.maps.odds)
    return _concluded(pair, sibling, known.maps.picture, odds, known.maps.shown, None)


def _looked_at(pair: Pair, wanted: Array, shown: Array, glyphs: Array, zoom: float = 1) -> Array:
    """The log odds of the wanted cells, with what is known of the places where things lie in the way."""
    counting = shown & (_inland(shown) | glyphs)
    odds = log_odds(pair.page, pair.picture, pair.visible, wanted & counting)
    odds = np.where(counting & grown(wanted) & np.isfinite(odds), odds, UNSEEN)
    odds[COVERED] -= INLAND * _depth(shown)
    return reviewed(pair, odds, wanted, CHANGED_FROM + CAUTION * pair.strain, zoom)


def _inland(shown: Array) -> Array:
    inland = np.zeros_like(shown)
    inland[RIM:-RIM, RIM:-RIM] = shown[RIM:-RIM, RIM:-RIM]
    return inland


def _concluded(
    pair: Pair, page: Measures, picture: Measures, odds: Array, shown: Array, colours: tuple[Measures, Measures] | None
) -> Comparison:
    glyphs, printed = page.glyphs, page.glyphs & shown
    levels = against_rest(odds)

    agreeing, light = correlating(page, picture), np.log(picture.ground / page.ground)
    changed = _changed(levels[CHANGED], telling(page, picture, printed & agreeing, light), pair.strain)
    added = _seeded(levels[ADDED], SUSPECT, MARKED + CAUTION * pair.strain)
    if colours:
        stamped = _seeded(
            (np.maximum(levels[CHANGED], levels[ADDED]) > SUSPECT) + 1.0 * tones.other_ink(*colours), 0, 1
        )
        changed, added = changed & ~(stamped & ~grown(glyphs)), added | stamped
    doubt = np.logaddexp(levels[CHANGED], levels[COVERED])
    explained = grown(changed, 1, 3) | (_touching(doubt > 0, changed) | grown(added)) & ~printed
    suspect = (doubt > SUSPECT) & ~explained & (printed | ~_touching(levels[COVERED] > SUSPECT, ~_inland(shown)))
    others = printed & ~grown(changed | suspect | added)
    blurred = (near_mean(doubt, others, (9, 5)) > ILLEGIBLE) | (near_mean(agreeing, others, (5, 3)) < 0.5)
    unclear = suspect | (others & blurred)
    same = printed & ~grown(unclear | added | changed | ~shown, 3, 3)
    if pair.strain < CREASED:  # Toner is glossy, and pales on whichever facet of a crumpled sheet faces the lamp.
        changed |= tones.recoloured(*(colours or (page, picture)), same, light)

    agreeing = (agreeing | (doubt < SURELY_SAME)) & ~grown(changed | (levels[CHANGED] > SUSPECT))

    masks: dict[Kind, tuple[Array, int]] = {
        "changed": (changed, 1),
        "added": (grown(added), 2),
        "unclear": (unclear, 2),
    }
    found = [
        Difference(kind, box) for kind, (cells, gap) in masks.items() for box in boxes(cells, pair.page.shape, gap)
    ]
    amounts = np.where(levels > -1.5, 1 / (1 + np.exp(-levels)), 0).sum(axis=(1, 2)).tolist()
    unchecked = any(each.kind == "unclear" and not _under_ink(each, found) for each in found)
    return Comparison(
        reason=BLURRED if unchecked else None,
        differences=tuple(sorted(found, key=lambda each: (each.box[1], each.box[0]))),
        checked=round(1 - float(unclear[printed].mean()), 4) if printed.any() else 0.0,
        printed=int(np.count_nonzero(printed)),
        agreement=float(agreeing[printed].mean()) if printed.any() else 0.0,
        changed=amounts[CHANGED],
        added=amounts[ADDED],
        residual=tones.residual(page, picture, pair.visible),
        corners=corners_of(pair.to_page),
        pair=pair,
        maps=CellMaps(picture, odds, glyphs, shown, changed),
    )


def _under_ink(place: Difference, differences: list[Difference]) -> bool:
    """Print that a signature crosses is not checked, but that is the signature's doing and not the scan's."""
    (left, top, right, bottom), marks = place.box, (each.box for each in differences if each.kind == "added")
    return any(a - NEAR < left and b - NEAR < top and right < c + NEAR and bottom < d + NEAR for a, b, c, d in marks)


def _changed(odds: Array, legible: Array, strain: float) -> Array:
    """The groups of suspect cells that are changed, by their peak or by their extent.

    The detector is less sure of a whole word than of one glyph, since a word that a crease has moved looks the same.
    On a flat sheet that cannot be, and the evidence of a group's cells adds up.
    """
    changed, flatness = np.zeros_like(legible), max(1 - strain / CREASED, 0)
    for window, own in groups(odds > SUSPECT):
        if len(seen := odds[window][own & legible[window]]):
            pooled = seen.mean() + flatness * np.log(min(own.sum(), 2 * len(seen)) / GLYPH)
            changed[window] |= own & (max(seen.max(), pooled) > CHANGED_FROM + CAUTION * strain)
    return changed


def _seeded(odds: Array, low: float, high: float) -> Array:
    """Hysteresis thresholding: the groups of cells above `low` that have one above `high`."""
    labels = cv2.connectedComponents((odds > low).view(np.uint8))[1]
    return np.isin(labels, labels[odds > high]) & (odds > low)


def _touching(cells: Array, others: Array) -> Array:
    """The groups of cells that reach the others, with a cell around them."""
    return grown(_seeded(grown(cells) * (1 + grown(others).astype(np.float32)), 0, 1))


def _depth(shown: Array) -> Array:
    """For each row: 0 in the top and bottom fifth of what is shown, rising to 1 at a quarter of the way."""
    _, top, _, height = cv2.boundingRect(shown.view(np.uint8))
    return np.interp(np.abs((np.arange(len(shown)) - top) / max(height, 1) - 0.5), (0.22, 0.3), (1, 0))[:, None]


def corners_of(to_page: Array) -> Corners:
    """Where the picture's corners fall on the page.

    A corner above the horizon has no place in the page's plane, so the map is then taken without perspective.
    """
    frame = np.array([(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)], float)
    centre = np.linalg.solve(to_page, (0.5, 0.5, 1))
    centre /= centre[2]
    points = frame @ to_page.T / (to_page[2] @ centre)
    if points[:, 2].min() < 0.05:
        slopes = (to_page[:2, :2] - np.outer((0.5, 0.5), to_page[2, :2])) / (to_page[2] @ centre)
        points = np.column_stack([0.5 + (frame[:, :2] - centre[:2]) @ slopes.T, np.ones(4)])
    return tuple((round(x / w, 4), round(y / w, 4)) for x, y, w in points.tolist())
