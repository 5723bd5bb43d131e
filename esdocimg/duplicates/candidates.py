"""The sharper pages that may be a page's twin: found by its words in the index, and screened."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from esdocimg.duplicates import screening
from esdocimg.duplicates.screening import Miniature, Screen
from esdocimg.features.keypoints import unpack
from esdocimg.features.record import words_of
from esdocimg.registration.placing import fitted
from esdocimg.search.retrieval import asks_for, retrieve
from esdocimg.stores.protocol import MAX_RANKED, MAX_TERMS, Scope, Store, StoredPage

LISTED, RUN = 16, 400
"""How many pages a query lists; and how many where the page is one of a run of nearly equal ones."""
LEAST_SCORE = 0.025
"""As a share of the page's score for its own words."""
CONTENDER = 0.35
"""As a share of the best score of a sharper page that was not drawn from the same form by the same program."""
FORM = 2
"""A word on this many of the listed pages belongs to their form."""
MOST_ALIGNED = 3
"""For each list; and as many again of pages that are much sharper, as the original of a scan is."""
MUCH_SHARPER = 1.25


@dataclass
class _View:
    """Pages that are held against one alignment, and so have mismatches that can be compared closely."""

    screen: Screen | None
    much_sharper: bool
    passed: list[tuple[float, str]] = field(default_factory=list)


class TwinCandidates:
    def __init__(
        self,
        store: Store,
        scope: Scope,
        page: StoredPage,
        copies: set[str],
        miniature: Callable[[str], Miniature | None],
        loose: bool,
    ) -> None:
        """`copies` are the page and its like in equal files, which would only crowd the lists."""
        self._copies = copies
        self._store, self._scope, self._page, self._miniature, self._loose = store, scope, page, miniature, loose
        self._words = words_of(page.spots)
        self._seen, self._has_run = {page.id}, False
        self._views = [_View(None, True)]  # The first is for pages that are nearly equal pixel for pixel.

    def add_nearest(self) -> None:
        """Scans of one form resemble each other more than their own originals, so it asks again without the form."""
        listed, crowded = self._ranked(self._words, LISTED, LEAST_SCORE), False
        if len(listed) > FORM:
            pages = self._store.fetch(list(listed), ["spots"])
            holders = Counter(word for page in pages for word in words_of(page.spots))
            own = [word for word in self._words if holders[word] < FORM]
            if len(own) < 0.9 * len(self._words):
                self._sift(self._ranked(own, LISTED, LEAST_SCORE).items())
                crowded = len(listed) == LISTED
        self._sift(listed.items())
        if (
            crowded and len(self._seen) <= MOST_ALIGNED and self._is_scan(listed)
        ):  # Blurrier scans have filled the lists.
            self.add_run()

    def add_run(self) -> None:
        """Words cannot tell pages apart that differ in a number alone. But all of one run take a single alignment."""
        if self._has_run:
            return
        self._has_run = True
        listed = [
            (each.sharpness, name) for name in self._ranked(self._words, RUN, 0) if (each := self._miniature(name))
        ]
        self._sift((name, 1.0) for _, name in sorted(listed, reverse=True))

    def best_first(self, most_of_a_view: int) -> list[str]:
        places = [
            (not view.much_sharper, place, *passed)
            for view in self._views
            for place, passed in enumerate(sorted(view.passed)[:most_of_a_view])
        ]
        return [name for *_, name in sorted(places)]

    def _is_scan(self, names: Iterable[str]) -> bool:
        """Whether none of these pages has any print exactly as this one does."""
        own, others = self._miniature(self._page.id), filter(None, map(self._miniature, names))
        return own is not None and all(screening.shared(own, other) < screening.LEAST_SHARED for other in others)

    def _ranked(self, words: list[str], top: int, least: float) -> dict[str, float]:
        depth = min(top + len(self._copies), MAX_RANKED)
        (ranking,) = retrieve(self._store, [asks_for("words", words[:MAX_TERMS])], depth, self._scope)
        others, best = [name for name in ranking if name not in self._copies][:top], max(ranking.values(), default=0)
        if len(ranking) != depth:  # In a library of a few copies, the words that they share score nothing.
            least = 0
        return {name: ranking[name] for name in others if ranking[name] >= least * best}

    def _sift(self, listed: Iterable[tuple[str, float]]) -> None:
        aligned, best = Counter[bool](), 0.0
        for name, score in listed:
            if score < CONTENDER * best:
                return
            if name in self._seen:
                continue
            own, other = self._miniature(self._page.id), self._miniature(name)
            if not (own and other) or (other.sharpness, self._page.id) < (own.sharpness, name):
                continue
            share = screening.shared(own, other)
            if share >= screening.NEARLY_ALL:
                self._seen.add(name)
                if not screening.reprinted(own, other, self._loose):
                    self._views[0].passed.append((1 - share, name))
                continue
            view = next((each for each in self._views if each.screen and each.screen.serves(other)), None)
            if share < screening.LEAST_SHARED:
                best = max(best, score)
            if view is None:
                much_sharper = other.sharpness > MUCH_SHARPER * own.sharpness
                if share >= screening.LEAST_SHARED:
                    screen: Screen | None = Screen(own, own.page, np.ones_like(own.page))
                elif aligned[much_sharper] < MOST_ALIGNED:
                    aligned[much_sharper] += 1
                    screen = self._aligned(own, name, other)
                else:
                    continue
                self._views.append(view := _View(screen, much_sharper))
            self._seen.add(name)
            if view.screen and (mismatch := view.screen.mismatch(other.page)) is not None:
                view.passed.append((mismatch, name))

    def _aligned(self, own: Miniature, name: str, other: Miniature) -> Screen | None:
        for stored in self._store.fetch([name], ["spots"]):
            if fit := fitted(unpack(stored.spots), unpack(self._page.spots)):
                return Screen.aligned(other, own.page, fit)
        return None
