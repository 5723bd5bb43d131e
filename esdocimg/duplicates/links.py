"""Find a sharper page that is the same sheet as a given one.

Links lead only from a blurrier page to a sharper, and a page has at most one. So each pair is compared once, a group
of n pages takes n - 1 comparisons, and a blurry page cannot tie two sharper ones together.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from esdocimg.comparison.pages import FULL_PIXELS, PageSource, compare_pages
from esdocimg.comparison.records import LARGER, PARTIAL, SEVERITY, Basis, DiffVerdict, PrintVerdict
from esdocimg.duplicates.candidates import RUN, TwinCandidates
from esdocimg.duplicates.screening import Miniature
from esdocimg.features.keypoints import Keypoints, unpack
from esdocimg.registration.placing import fitted, located, turned
from esdocimg.runs import Run
from esdocimg.stores.originals import Originals
from esdocimg.stores.protocol import StoredPage

MOST_COMPARED = 5
MOST_OF_A_RUN = 3
MINIATURES = RUN + 20
JOINING: tuple[DiffVerdict, ...] = SEVERITY[: SEVERITY.index("changed")]
"""The verdicts that link two pages. A milder one replaces an earlier link."""


@dataclass
class Link:
    """What was found for one page."""

    twin: str | None = None
    verdict: DiffVerdict | None = None
    """If it is not "same", the twin stands only in a loose search."""
    checked: Basis | None = None
    unlike: list[str] = field(default_factory=list)
    """Pages that proved to have other print."""
    swapped: bool = False
    """Whether the verdict is on the twin as a copy of this page, so that any marks are the twin's."""
    sharpness: float = 0.0


class Linker:
    def __init__(self, loose: bool, run: Run) -> None:
        self._store, self._scope, self._loose = run.store, run.scope, loose
        self._originals = Originals(run.store, run.password)
        self._miniature = lru_cache(MINIATURES)(self._fetch_miniature)

    def link(self, copies: list[str]) -> Iterator[Link]:
        """The link of the first of these pages of equal files, as it stands after each comparison; none if blank."""
        page_id = copies[0]
        pages = self._store.fetch([page_id], ["spots"])
        if not (pages and pages[0].spots and (own := self._miniature(page_id))):
            return
        yield (link := Link(sharpness=own.sharpness))
        yield from self._searched(link, pages[0], copies)
        if not link.twin:  # Which way is up was guessed, and may have been guessed otherwise for the twin.
            yield from self._searched(link, replace(pages[0], spots=turned(own.page, unpack(pages[0].spots))), copies)

    def _searched(self, link: Link, page: StoredPage, copies: list[str]) -> Iterator[Link]:
        candidates = TwinCandidates(self._store, self._scope, page, {*copies}, self._miniature, self._loose)
        candidates.add_nearest()
        tried = list(link.unlike)
        while link.verdict != "same" and len(tried) < MOST_COMPARED:
            if link.unlike:
                candidates.add_run()
            other_id = next((name for name in candidates.best_first(MOST_OF_A_RUN) if name not in tried), None)
            if other_id is None:
                return
            tried.append(other_id)
            verdict, checked, swapped = self._compare(page.id, other_id)
            if verdict in JOINING[: JOINING.index(link.verdict) if link.verdict else None]:
                link.twin, link.verdict, link.checked, link.swapped = other_id, verdict, checked, swapped
            elif verdict == "changed":
                link.unlike.append(other_id)
            yield link

    def _fetch_miniature(self, page_id: str) -> Miniature | None:
        return next((Miniature.of(page.preview) for page in self._store.fetch([page_id], ["preview"])), None)

    def _compare(self, page_id: str, sharper_id: str) -> tuple[DiffVerdict, Basis, bool]:
        pages = self._store.fetch([sharper_id, page_id], ["spots", "preview", "thumbnail"])
        if len(pages) < 2:
            return "missing", "preview", False
        sources = [self._originals.page(each, FULL_PIXELS) for each in pages]
        checked: Basis = "original" if all(each.coloured for each in sources) else "preview"
        if np.array_equal(sources[0].read(FULL_PIXELS), sources[1].read(FULL_PIXELS)):
            return "same", checked, False
        sides = list(zip(sources, (unpack(each.spots) for each in pages), strict=True))
        verdict = _verdict(*sides[0], *sides[1])
        if verdict in ("changed", "different"):  # The sharper one may be that with the marks, or with a desk around it.
            swapped = _verdict(*sides[1], *sides[0])
            if SEVERITY.index(swapped) < SEVERITY.index(verdict):
                return swapped, checked, True
        return verdict, checked, False


def _verdict(original: PageSource, ours: Keypoints, copy: PageSource, theirs: Keypoints) -> PrintVerdict:
    """As `diff` would say, but "different" for part of a page."""
    found = compare_pages(original, copy, lambda: fitted(ours, theirs) or located(ours, copy.read(FULL_PIXELS)))
    return "different" if found is None or found.reason in (PARTIAL, LARGER) else found.verdict
