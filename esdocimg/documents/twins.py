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
from esdocimg.documents.alignment import Anchors, anchor
from esdocimg.documents.candidates import RUN, Candidates
from esdocimg.documents.extent import shows_more
from esdocimg.documents.glances import Miniature
from esdocimg.documents.originals import Originals
from esdocimg.documents.pages import FULL_PIXELS, PARTIAL, compare_pages
from esdocimg.documents.records import Basis, DiffVerdict
from esdocimg.features.keypoints import unpack
from esdocimg.features.preview import page_picture
from esdocimg.registration.correspondences import homography, transform
from esdocimg.stores.protocol import Scope, Store

MOST_COMPARED = 5
MOST_OF_A_RUN = 3
MINIATURES = RUN + 20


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
        pages = self._store.fetch([page_id], ["spots"])
        if not (pages and pages[0].spots):
            return
        candidates = Candidates(self._store, self._scope, pages[0], self._miniature, self._loose)
        candidates.add_nearest()
        tried: list[str] = []
        while link.verdict != "same" and len(tried) < MOST_COMPARED:
            if link.unlike:
                candidates.add_run()
            other_id = next((name for name in candidates.best_first(MOST_OF_A_RUN) if name not in tried), None)
            if other_id is None:
                return
            tried.append(other_id)
            verdict, checked = self._compare(page_id, other_id)
            if verdict == "same" or (verdict in ("marked", "unsure") and not link.twin):
                link.twin, link.verdict, link.checked = other_id, verdict, checked
            elif verdict == "changed":
                link.unlike.append(other_id)
            yield link

    def _fetch_miniature(self, page_id: str) -> Miniature | None:
        return next((Miniature.of(page.preview) for page in self._store.fetch([page_id], ["preview"])), None)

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
        return _verdict(first, second, anchors, checked == "preview"), checked


def _verdict(first: Rgb, second: Rgb, anchors: Anchors, previews: bool) -> DiffVerdict:
    """As `diff` would say, but with no regard to which page has the added ink, and "different" for part of a page."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    if cv2.contourArea(transform(corners, homography(anchors.original, anchors.copy))) > 1.2:  # It lies on a desk.
        first, second, anchors = second, first, anchors.reversed()
    found = compare_pages(first, second, anchors, previews)
    if found is None or found.reason == PARTIAL or shows_more(second, found.pair):
        return "different"
    if found.verdict == "changed" and found.only_lost:
        back = compare_pages(second, first, anchors.reversed(), previews)
        return "marked" if back and back.verdict == "marked" else "changed"
    return found.verdict
