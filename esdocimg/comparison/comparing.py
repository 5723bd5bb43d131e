"""Is the print the same? Every command asks `compare`, and they differ only in the pixels at hand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.comparison import records, tones
from esdocimg.comparison.allowances import allowed_type
from esdocimg.comparison.cells import boxes, cell_max, grown, inland, pixels_of
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, TYPED, level
from esdocimg.comparison.exact import differing_pixels, find_exactly
from esdocimg.comparison.examination import Examination, examine, looked_at
from esdocimg.comparison.extent import print_beyond, unseen_print
from esdocimg.comparison.findings import SURELY_SAME, Findings, find
from esdocimg.comparison.judgement import CREASED
from esdocimg.comparison.legibility import lost_by_old_preview
from esdocimg.comparison.lighting import lit
from esdocimg.comparison.measures import Measures
from esdocimg.comparison.places import SUSPECT
from esdocimg.comparison.records import Difference, Kind
from esdocimg.comparison.result import CellMaps, Comparison
from esdocimg.registration.outlines import corners_of
from esdocimg.registration.pair import Pair
from esdocimg.structure import Box, Structure, Word, overlap

_GAPS: dict[Kind, int] = {"changed": 1, "added": 2, "unclear": 2}


@dataclass(frozen=True)
class Context:
    """What is known of a registered pair besides its grey pixels."""

    structure: Structure = field(default_factory=Structure)
    """The page's."""
    colours: tuple[Rgb, Rgb] | None = None
    """The page and the picture in the pair's frame, where the page's colours are known."""
    exact: bool = False
    """Whether programs drew both, so that any difference counts. It needs `colours`."""
    dusty: bool = False
    """Whether an `exact` pair may yet have specks, as one scan that was saved twice."""
    words: Callable[[], Sequence[Word]] = tuple
    """Gives the picture's text layer, in the page's frame."""
    lossy: bool = False
    """Whether the page is a preview of store format 1, which has lost any faint print."""
    ignored: Sequence[Box] = ()
    whole: bool = False
    """Whether the picture should show all of the page."""
    sheet: Grey | None = None
    """The picture as it came, if it should show no print beyond the page."""


def compare(pair: Pair, context: Context | None = None) -> Comparison:
    """What differs between a page and the picture that is registered on it, and what cannot be seen."""
    context = context or Context()
    if not (context.exact and context.colours):
        return _concluded(examine(pair, context.ignored), context)
    scale = max(pair.page.shape) / context.structure.millimetres
    differing = differing_pixels(*context.colours, dust=scale * context.dusty) & pair.visible
    seen = examine(pair, context.ignored, grown(cell_max(differing) > 0, 1, 2))
    differing &= pixels_of(seen.shown, differing.shape)
    words = context.words() if differing.any() else ()
    return _concluded(
        seen, context, find_exactly(context.colours, differing, seen.odds, seen.page.glyphs, words, scale)
    )


def compare_sibling(known: Comparison, page: Grey, differing: Array, context: Context | None = None) -> Comparison:
    """Compare another page of the same form, with the same registration, looking only where they differ."""
    maps, pair, wanted = known.maps, replace(known.pair, page=page), grown(differing, 1, 2)
    plain = lit(pair, measures := Measures(page))
    odds = np.where(wanted, looked_at(plain, wanted, maps.shown), maps.odds)
    return _concluded(Examination(pair, plain, measures, maps.picture, maps.shown, odds), context or Context())


def _concluded(seen: Examination, context: Context, found: Findings | None = None) -> Comparison:
    pair, page, picture, odds, shown, printed = seen.pair, seen.page, seen.picture, seen.odds, seen.shown, seen.printed
    found, other = found or _with_tones(find(seen), seen, context), level(odds, CHANGED, TYPED)
    outdated = (
        (found.changed | found.typed) & lost_by_old_preview(page, picture) if context.lossy else np.zeros_like(shown)
    )
    new_type = found.typed | (found.unclear & ~page.glyphs & (level(odds, TYPED) > SUSPECT))
    allowed = allowed_type(new_type & ~outdated, page.glyphs, context.structure, pair.page.shape)
    changed, unclear = (found.changed | found.typed) & ~allowed & ~outdated, found.unclear & ~grown(allowed) | outdated
    agreeing = (seen.correlating | (other < SURELY_SAME)) & ~grown(changed | (other > SUSPECT) & ~allowed)

    masks: dict[Kind, Array] = {"changed": changed, "added": grown(found.added) & ~grown(allowed), "unclear": unclear}
    typed = boxes(allowed, pair.page.shape, 2)
    differences = [
        Difference(kind, box) for kind, cells in masks.items() for box in boxes(cells, pair.page.shape, _GAPS[kind])
    ]
    differences += [Difference("added", box) for box in typed]
    doubt = _doubt(odds, unclear, found.added, outdated, pair.strain)
    if context.sheet is not None:
        lines, more = print_beyond(context.sheet, pair, context.structure)
        differences += [Difference("added", box) for box in lines]
        doubt = records.LARGER if more else doubt
    unseen = unseen_print(pair.page, pair.visible) if context.whole else []
    if unseen := [box for box in unseen if not any(overlap(box, each) > 0.9 for each in context.ignored)]:
        differences += [Difference("unclear", box) for box in unseen]
        doubt = records.PARTIAL
    return Comparison(
        differences=tuple(sorted(differences, key=lambda each: (each.box[1], each.box[0]))),
        typed=tuple(typed),
        doubt=doubt,
        checked=round(1 - float(unclear[printed].mean()), 4) if printed.any() else 0.0,
        printed=int(np.count_nonzero(printed)),
        agreement=float(agreeing[printed].mean()) if printed.any() else float(bool(context.ignored)),
        suspected=float((other > SUSPECT)[printed].mean()) if printed.any() else 0.0,
        changed=_expected(other[~allowed]),
        added=_expected(level(odds, ADDED)),
        residual=tones.residual(page, picture, pair.visible),
        corners=corners_of(pair.to_page),
        pair=pair,
        lit=seen.lit,
        maps=CellMaps(picture, odds, page.glyphs, shown, changed, unclear),
    )


def _with_tones(found: Findings, seen: Examination, context: Context) -> Findings:
    """With print in another tone or hue, to which the detectors are blind."""
    if seen.pair.strain >= CREASED:  # Toner is glossy, and pales on whichever facet of a crumpled sheet faces the lamp.
        return found
    page, picture = map(Measures, context.colours) if context.colours else (seen.page, seen.picture)
    same = seen.printed & ~grown(np.any(found, axis=0) | ~inland(seen.shown), 3, 3)
    recoloured = tones.recoloured(page, picture, same, seen.light, seen.picture.contrast)
    return found._replace(changed=found.changed | recoloured)


def _doubt(odds: Array, unclear: Array, added: Array, outdated: Array, strain: float) -> str | None:
    """The likeliest reason why the `unclear` cells could not be checked."""
    if not unclear.any():
        return None
    if outdated.any():
        return records.OUTDATED
    if (grown(added) | (level(odds, COVERED) > SUSPECT))[unclear].mean() > 0.5:
        return records.HIDDEN
    return records.CREASED if strain > CREASED / 2 else records.BLURRED


def _expected(levels: Array) -> float:
    """How many cells these log odds expect, leaving out the many that are surely none."""
    return float((1 / (1 + np.exp(-levels[levels > -1.5]))).sum())
