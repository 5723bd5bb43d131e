"""Find a sharper page that is the same sheet as a given one.

Links lead only from a blurrier page to a sharper, and a page has at most one. So each pair is compared once, a group
of n pages takes n - 1 comparisons, and a blurry page cannot tie two sharper ones together.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.comparing import glances
from esdocimg.comparing.alignment import Anchors, anchor
from esdocimg.comparing.glances import Glance, Miniature
from esdocimg.comparing.originals import Originals
from esdocimg.comparing.pages import CLEAR, FULL_PIXELS, PARTIAL, compare_pages, shows_more
from esdocimg.comparing.records import Basis, DiffVerdict
from esdocimg.describing.preview import page_picture
from esdocimg.describing.record import SPOT_BYTES, WORD_BYTES
from esdocimg.describing.spots import unpack
from esdocimg.matching.geometry import homography, transform
from esdocimg.stores.protocol import MAX_TERMS, Ask, Scope, Store, StoredPage

LISTED, FAMILY = 16, 400
"""How many candidates are looked at; and how many where a scan fits a whole run of near-equal pages alike."""
LEAST_SCORE = 0.02
"""Of the page's score for its own words."""
CONTENDER = 0.5
"""Of the best score of a page that is not from the same program and form."""
FLAT = 0.75
MOST_ALIGNED = 5
MOST_COMPARED = 3
BEHIND = 1.5
"""A candidate with this many times the mismatch of one that proved different is not compared."""
PREVIEW_CLEAR = 0.6 * CLEAR
MINIATURES = 420


@dataclass
class Link:
    """What was found for one page."""

    twin: str | None = None
    verdict: DiffVerdict | None = None
    """If it is not "same", the twin stands only in a loose search."""
    checked: Basis | None = None
    unlike: list[str] = field(default_factory=list)
    """Pages that proved to have other print."""


class Seeker:
    def __init__(self, store: Store, scope: Scope, loose: bool, password: str | None) -> None:
        self._store, self._scope, self._loose = store, scope, loose
        self._originals = Originals(store, password)
        self._miniature = lru_cache(MINIATURES)(self._fetch_miniature)

    def link(self, page_id: str) -> Iterator[Link]:
        """The link as it stands after each comparison. The last one counts."""
        link = Link()
        for page in self._store.fetch([page_id], ["spots"]):
            candidates = sorted(self._candidates(page))[:MOST_COMPARED] if page.spots else []
            for mismatch, other_id in candidates:
                if link.verdict == "same" or mismatch > BEHIND * candidates[0][0] + 0.01:
                    break
                verdict, checked = self._compare(page_id, other_id)
                if verdict == "same" or (verdict in ("marked", "unsure") and not link.twin):
                    link.twin, link.verdict, link.checked = other_id, verdict, checked
                elif verdict == "changed":
                    link.unlike.append(other_id)
                yield link

    def _fetch_miniature(self, page_id: str) -> Miniature | None:
        return next((Miniature.of(page.preview) for page in self._store.fetch([page_id], ["preview"])), None)

    def _ranked(self, page: StoredPage, top: int) -> list[tuple[str, float]]:
        starts = range(0, len(page.spots) - SPOT_BYTES + 1, SPOT_BYTES)
        words = list(dict.fromkeys(page.spots[start : start + WORD_BYTES].hex() for start in starts))
        [hits] = self._store.rank([Ask("words", words[:MAX_TERMS])], top + 1, self._scope)
        return [(hit.id, hit.score) for hit in hits if hit.id != page.id and hit.score >= LEAST_SCORE * hits[0].score]

    def _candidates(self, page: StoredPage) -> Iterator[tuple[float, str]]:
        """The sharper pages that pass a glance, each after its mismatch."""
        ranked = self._ranked(page, LISTED)
        if not ranked or not (own := self._miniature(page.id)):
            return
        views: list[Glance] = []
        aligned, best, widened = 0, 0.0, False
        for place, (other_id, score) in enumerate(ranked):  # The list may grow meanwhile.
            if score < CONTENDER * best:
                return
            other = self._miniature(other_id)
            if not other or (other.sharpness, page.id) < (own.sharpness, other_id):
                continue
            share = glances.shared(own.page, other.page)
            if share >= glances.NEARLY_ALL:
                if not glances.reprinted(own.page, other.page, self._loose):
                    yield 1 - share, other_id
                continue
            view = next((each for each in views if glances.shared(each.form, other.page) >= glances.LEAST_SHARED), None)
            reused = view is not None
            if share >= glances.LEAST_SHARED:
                if not view:
                    views.append(view := Glance(own.page, own.page, np.ones_like(own.page)))
            else:
                best = max(best, score)
                if not view and aligned < MOST_ALIGNED:
                    aligned += 1
                    if view := self._glance(page, own, other_id, other):
                        views.append(view)
            mismatch = view.mismatch(other.page) if view else None
            if mismatch is not None:
                yield mismatch, other_id
                if reused and not widened and place > 1 and len(ranked) >= LISTED and ranked[-1][1] > FLAT * best > 0:
                    widened, listed = True, dict(ranked)
                    ranked += [each for each in self._ranked(page, FAMILY) if each[0] not in listed]

    def _glance(self, page: StoredPage, own: Miniature, other_id: str, other: Miniature) -> Glance | None:
        for stored in self._store.fetch([other_id], ["spots"]):
            if anchors := anchor(unpack(stored.spots), unpack(page.spots)):
                return Glance.aligned(other.page, own.page, anchors)
        return None

    def _compare(self, page_id: str, sharper_id: str) -> tuple[DiffVerdict, Basis]:
        pages = self._store.fetch([sharper_id, page_id], ["spots", "preview", "thumbnail"])
        if len(pages) < 2:
            return "missing", "preview"
        digests = [self._originals.stored_digest(each) for each in pages]
        if digests[0] and digests[0] == digests[1] and pages[0].page == pages[1].page:
            return "same", "content"
        anchors = anchor(*(unpack(each.spots) for each in pages))
        originals = [self._originals.read(each, FULL_PIXELS) for each in pages]
        checked: Basis = "preview" if any(each is None for each in originals) else "original"
        first, second = (
            page_picture(each.preview, each.thumbnail) if original is None else original
            for each, original in zip(pages, originals, strict=True)
        )
        if np.array_equal(first, second):
            return "same", checked
        if not anchors:
            return "different", checked
        return _verdict(first, second, anchors, CLEAR if checked == "original" else PREVIEW_CLEAR), checked


def _verdict(first: Rgb, second: Rgb, anchors: Anchors, clear: float) -> DiffVerdict:
    """As `diff` would say, but with no regard to which page has the added ink, and "different" for part of a page."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    if cv2.contourArea(transform(corners, homography(anchors.original, anchors.copy))) > 1.2:  # It lies on a desk.
        first, second, anchors = second, first, anchors.reversed()
    found = compare_pages(first, second, anchors, clear)
    if found is None or found.reason == PARTIAL or shows_more(second, found.pair):
        return "different"
    if found.verdict == "changed" and found.only_lost:
        back = compare_pages(second, first, anchors.reversed(), clear)
        return "marked" if back and back.verdict == "marked" else "changed"
    return found.verdict
