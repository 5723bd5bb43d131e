"""Give each page that holds a picture: of those that the index proposes, and if it cannot be relied on, of all."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain

import cv2
import numpy as np

from esdocimg.arrays import Grey
from esdocimg.containment.candidates import Candidates
from esdocimg.containment.correlation import SMALL, filters_for, vary
from esdocimg.containment.looking import Looker, looked_at
from esdocimg.containment.motif import Look, Motif
from esdocimg.containment.records import Occurrence, Occurrences
from esdocimg.containment.recurring import Recurrence
from esdocimg.containment.voting import SURE_SUPPORT
from esdocimg.errors import UsageError
from esdocimg.features.blank import is_blank
from esdocimg.features.pictorial import dark_on_light
from esdocimg.registration.outlines import as_corners
from esdocimg.runs import Run
from esdocimg.search.retrieval import retrieve
from esdocimg.stores.listing import page_batches
from esdocimg.stores.protocol import MAX_RANKED, MAX_TERMS, Ask, PageRef

LEAST_SIDE = 12
BOLD = 64
"""Grey levels between ink and paper that are no grain."""
ROUND_PATIENCE, SWEEP_PATIENCE = 12, 10_000
"""So many pages in a row with nothing like the picture end a round of candidates, and a sweep that nobody asked for."""
PASSAGE_PATIENCE, AFTER_PASSAGE = 15, 6
"""And so many end the tries of it wrapped anew. Fewer do after a page that has it: the ranking is then sound."""
MOST_WEAK = 0.2
"""If the keypoints were barely enough on a larger share of the hits, there will be pages where they were not."""
ENOUGH_HITS = 10
"""For a small printing, the index is only trusted once it has found so many of one size."""


def containing(run: Run, picture: Grey, every_page: bool, progress: Callable[[int], None] | None) -> Occurrences:
    """The pages that hold a picture, as they are found."""
    if min(picture.shape) < LEAST_SIDE or _shows_nothing(picture):
        raise UsageError("There is nothing to look for: the picture is blank or too small.")
    return Occurrences(lambda state: _Finder(run, every_page, progress, state).occurrences(dark_on_light(picture)))


def _shows_nothing(picture: Grey) -> bool:
    """A tight crop can pass for blank: its ink for the shadows of a sheet's edge, or for grain. So it gets paper."""
    smooth = cv2.medianBlur(picture, 3)
    paper, ink = (int(tone) for tone in np.percentile(smooth, (95, 5)))
    is_bold = paper - ink > BOLD
    return is_blank(
        np.pad(picture, max(min(picture.shape) // 4, LEAST_SIDE), constant_values=paper) if is_bold else picture
    )


class _Finder:
    def __init__(self, run: Run, every_page: bool, progress: Callable[[int], None] | None, state: Occurrences) -> None:
        self._run, self._every_page, self._progress, self._state = run, every_page, progress, state
        self._examined: set[str] = set()
        self._settled: set[str] = set()
        """The pages that were listed, or have failed."""
        self._hits: list[Look] = []
        """Of the pages that hold the picture as it is."""

    def occurrences(self, picture: Grey) -> Generator[Occurrence, None, None]:
        motif, recurrence = Motif(picture), Recurrence()
        yield from self._as_passage(motif)
        candidates = yield from self._by_index(motif, recurrence)
        if part := recurrence.conclude():
            motif, self._state.part, self._hits = Motif(part.picture), part.box, []
            candidates = yield from self._by_index(motif)
        self._state.too_poor = self._is_too_poor(motif)
        thorough = self._every_page or self._state.too_poor
        if thorough or candidates.overflowed:
            filters = filters_for([hit.printing for hit in self._hits]) if thorough else {}
            yield from self._swept(Looker(motif, filters), candidates)

    def _as_passage(self, motif: Motif) -> Iterator[Occurrence]:
        passage, run = motif.passage, self._run
        if not passage.is_text:
            return
        asks = [Ask("lines", grams[:MAX_TERMS]) for grams in passage.grams(run.store.ngram) if grams]
        (ranking,) = retrieve(run.store, [asks], MAX_RANKED, run.scope)
        patience, misses = PASSAGE_PATIENCE, 0
        with self._looks(ranking, Looker(motif, as_passage=True)) as looks:
            for page, look in looks:
                yield from self._noted(page, look)
                patience, misses = (AFTER_PASSAGE, 0) if look.place else (patience, misses + 1)
                if misses >= patience and not self._every_page:
                    return

    def _by_index(self, motif: Motif, recurrence: Recurrence | None = None) -> Generator[Occurrence, None, Candidates]:
        """It ends early if the picture turns out to be a loose box around something that recurs."""
        candidates = Candidates(self._run, motif, self._settled)
        for hit in self._hits:
            candidates.learn(hit)
        for names in candidates.rounds():
            self._count(candidates.screened)
            misses = 0
            with self._looks(names, Looker(motif)) as looks:
                for page, look in looks:
                    candidates.learn(look)
                    yield from self._noted(page, look)
                    if recurrence and recurrence.add(look.near_misses):
                        return candidates
                    if (misses := 0 if look.place or look.is_alike else misses + 1) >= ROUND_PATIENCE:
                        break
        return candidates

    def _is_too_poor(self, motif: Motif) -> bool:
        """Whether the index may have missed many pages, by how it fared on those that it found."""
        if not self._hits:
            return not self._settled and motif.renderings.is_poor
        sizes = [abs(hit.printing) for hit in self._hits]
        weak = sum(hit.support < SURE_SUPPORT for hit in self._hits)
        proven = len(sizes) >= ENOUGH_HITS and not vary(sizes)
        return weak > MOST_WEAK * len(sizes) or (min(sizes) < SMALL and not proven)

    def _swept(self, looker: Looker, candidates: Candidates) -> Iterator[Occurrence]:
        names = dict.fromkeys(chain(candidates.ranking(), *page_batches(self._run.store, self._run.scope)))
        self._state.total, self._examined = len(names), self._settled & names.keys()
        self._count(())
        misses = 0
        with self._looks([name for name in names if name not in self._settled], looker) as looks:
            for page, look in looks:
                misses = 0 if look.place else misses + 1
                if misses > SWEEP_PATIENCE and not (self._every_page or candidates.overflowed):
                    self._state.stopped_early = True
                    return
                yield from self._noted(page, look)

    def _looks(self, names: Iterable[str], looker: Looker) -> closing[Generator[tuple[PageRef, Look], None, None]]:
        return closing(looked_at(self._run, looker, names, self._failed))

    def _noted(self, page: PageRef, look: Look) -> Iterator[Occurrence]:
        self._count([page.id])
        if look.printing:
            self._hits.append(look)
        if place := look.place:
            self._settled.add(page.id)
            corners, score = as_corners(place.corners), round(place.score, 4)
            yield Occurrence.of(page, corners=corners, score=score, rewrapped=place.rewrapped)

    def _failed(self, page: PageRef, cause: str) -> None:
        self._settled.add(page.id)
        self._state.failures.append((page, cause))

    def _count(self, names: Iterable[str]) -> None:
        self._examined.update(names)
        self._state.examined = len(self._examined)
        if self._progress:
            self._progress(self._state.examined)
