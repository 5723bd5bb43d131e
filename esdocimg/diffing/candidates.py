"""The stored pages that one page of a stack may be, by a search, and how well each would explain it."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np

from esdocimg.arrays import Array, Rgb
from esdocimg.comparison.allowances import without_margin
from esdocimg.diffing.assignment import Label
from esdocimg.features.blank import is_blank
from esdocimg.registration.correspondences import Anchors, transform
from esdocimg.registration.outlines import ALONE, common_share, outline_of, picture_share
from esdocimg.search.cascade import first_view
from esdocimg.search.decision import Judged
from esdocimg.search.picture import QueryPicture
from esdocimg.search.pipeline import run_cascade
from esdocimg.search.shortlist import Shortlist
from esdocimg.stores import keys
from esdocimg.stores.protocol import Scope, Store

UNEXPLAINED = 0.1
"""The cost of the logarithm of the print that was changed or added."""
LESS_LIKELY = 0.5
"""Of a fitting page that the search holds impossible beside another."""
DISAGREEING, FOREIGN = 5.0, 4.5
"""Of a page with no print that agrees, and of being no stored page. So about half of a changed page must agree for it
to stand alone, and a quarter where it continues a document."""

_GRID = np.stack(np.meshgrid((0, 0.5, 1), (0, 0.5, 1)), axis=-1).reshape(-1, 2)


@dataclass(frozen=True)
class Candidate:
    label: Label
    consistent: bool
    """As `Comparison.consistent`."""
    cost: float
    content: bytes
    """The same for stored pages that are equal pixel for pixel."""
    to_page: Array
    """From fractions of the picture to fractions of the page."""

    @property
    def outline(self) -> Array:
        return outline_of(self.to_page)

    @property
    def anchors(self) -> Anchors:
        return Anchors(_GRID, transform(_GRID, np.linalg.inv(self.to_page)))


def page_id(label: Label) -> str:
    return keys.page_id(label.file, label.page)


def content_of(preview: bytes) -> bytes:
    return hashlib.blake2b(preview, digest_size=16).digest()


def candidates_of(store: Store, scope: Scope, picture: Rgb) -> list[Candidate] | None:
    """The stored pages that a picture may show, or None if it is blank but for a line in its margin."""
    page = (query := QueryPicture(picture)).small
    if is_blank(page):
        return None
    if (first := first_view(page)) is None:
        return []
    decision = run_cascade(store, query, first, Shortlist(store, query, scope), None)
    judged = {each.page.placement.id: each for each in decision.pages if _may_be_it(each)}
    if not judged and is_blank(without_margin(page)):
        return None
    best = max((each.score for each in judged.values()), default=1)
    return [
        _candidate(Label(keys.content_of(stored.id), stored.page, stored.pages), judged[stored.id], best)
        for stored in store.fetch(list(judged))
    ]


def _may_be_it(judged: Judged) -> bool:
    """A small page in a large picture may be only a logo or an inset, and needs the search's word."""
    comparison = judged.page.comparison
    alone = picture_share(outline_of(comparison.pair.to_page)) > ALONE
    return (alone or judged.verdict != "unconfirmed") and comparison.verdict != "different"


def _candidate(label: Label, judged: Judged, best: float) -> Candidate:
    page, comparison = judged.page, judged.page.comparison
    cost = UNEXPLAINED * float(np.log1p(comparison.changed + comparison.added))
    cost += (
        LESS_LIKELY * (1 - judged.score / best) if comparison.consistent else DISAGREEING * (1 - comparison.likeness)
    )
    return Candidate(label, comparison.consistent, cost, content_of(page.preview), page.comparison.pair.to_page)


def by_place(candidates: list[Candidate]) -> list[dict[Label, Candidate]]:
    """The rivals for each part of a picture, row by row. Print that equals a stored page is never a changed one."""
    places: list[list[Candidate]] = []
    for candidate in sorted(candidates, key=lambda each: (not each.consistent, each.cost, each.label)):
        place = next((each for each in places if common_share(each[0].outline, candidate.outline) > 0.5), None)
        if place is None:
            places.append([candidate])
        elif candidate.consistent == place[0].consistent:
            place.append(candidate)
    outlines = [place[0].outline for place in places]

    def reading_order(at: int) -> tuple[int, float]:
        x, y = outlines[at].mean(axis=0)
        return sum(other[:, 1].max() < y for other in outlines), x

    return [{each.label: each for each in places[at]} for at in sorted(range(len(places)), key=reading_order)]


def costs(rivals: dict[Label, Candidate]) -> dict[Label | None, float]:
    found: dict[Label | None, float] = {label: each.cost for label, each in rivals.items()}
    return found if any(each.consistent for each in rivals.values()) else found | {None: FOREIGN}
