"""Go through the pages, the likeliest first, and give each that holds the picture.

A stamp across other print may share no word with its picture. So the rankings only set the order, and the pages that
they leave out are looked at too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice

from esdocimg.arrays import Grey
from esdocimg.containment.motif import Motif
from esdocimg.containment.records import Occurrence, Occurrences
from esdocimg.errors import UsageError
from esdocimg.features.blank import is_blank
from esdocimg.features.keypoints import unpack
from esdocimg.features.preview import decode_preview
from esdocimg.registration.outlines import as_corners
from esdocimg.registration.passages import Passage
from esdocimg.search.search import LEAST_SIDE
from esdocimg.stores.protocol import MAX_RANKED, MAX_TERMS, Ask, Position, Scope, Store, StoredPage
from esdocimg.workers import ordered_map, usable_cores

PATIENCE, PASSAGE_PATIENCE = 10_000, 15
"""It stops after so many pages in a row that do not hold the picture; and then no longer tries it wrapped anew."""
BATCH, FIRST_BATCHES = 5, 40
"""The first batches are done in this process, sooner than workers could start."""
LATER_BATCH = 25
BROWSED = 1000


@dataclass(frozen=True)
class Sweep:
    opener: Callable[[], Store]
    """It must pickle: each worker opens the store for itself."""
    picture: Grey
    scope: Scope
    patient: bool
    """Never to stop early."""
    workers: int | None

    def __post_init__(self) -> None:
        if min(self.picture.shape) < LEAST_SIDE or is_blank(self.picture):
            raise UsageError("There is nothing to look for: the picture is blank or too small.")

    def looker(self) -> _Looker:
        return _Looker(self.opener(), self.picture)


class _Looker:
    def __init__(self, store: Store, picture: Grey) -> None:
        self.store, self.motif, self.passage = store, Motif(picture), Passage(picture)

    def look(self, task: tuple[list[str], bool]) -> Iterator[tuple[str, Occurrence | None]]:
        ids, as_passage = task
        for page in self.store.fetch(ids, ["spots"]):
            yield page.id, self._occurrence(page, as_passage) if page.spots else None

    def _occurrence(self, page: StoredPage, as_passage: bool) -> Occurrence | None:
        @cache
        def preview() -> Grey | None:
            return next((decode_preview(each.preview) for each in self.store.fetch([page.id], ["preview"])), None)

        place = self.motif.find(unpack(page.spots), preview)
        if place is None and as_passage and (picture := preview()) is not None:
            place = self.passage.find(picture)
        if place is None:
            return None
        found = as_corners(place.corners), round(place.score, 4), place.rewrapped
        return Occurrence(page.path, page.page, *found, page.id, page.source, page.tags, page.document, page.fields)


def containing(store: Store, sweep: Sweep, progress: Callable[[int], None] | None) -> Occurrences:
    return Occurrences(partial(_swept, store, sweep, progress))


def _swept(
    store: Store, sweep: Sweep, progress: Callable[[int], None] | None, state: Occurrences
) -> Generator[Occurrence, None, None]:
    looker, seen = _Looker(store, sweep.picture), set[str]()
    grams = looker.passage.grams(store.ngram) if looker.passage.is_text else []
    by_lines = _ranked(store, [Ask("lines", each[:MAX_TERMS]) for each in grams if each], sweep.scope)
    by_words = _ranked(store, looker.motif.asks(), sweep.scope)
    for as_passage, ids in ((True, by_lines), (False, chain(by_words, _every_page(store, sweep.scope)))):
        misses = 0
        with closing(_looked_at(looker, sweep, _distinct(ids, {*seen}), as_passage)) as looks:
            for name, occurrence in looks:
                if not (sweep.patient or occurrence) and misses >= (PASSAGE_PATIENCE if as_passage else PATIENCE):
                    state.stopped_early = not as_passage
                    break
                seen.add(name)
                state.examined, misses = len(seen), 0 if occurrence else misses + 1
                if progress:
                    progress(state.examined)
                if occurrence:
                    yield occurrence


def _looked_at(
    looker: _Looker, sweep: Sweep, ids: Iterator[str], as_passage: bool
) -> Generator[tuple[str, Occurrence | None], None, None]:
    def tasks(size: int) -> Iterator[tuple[list[str], bool]]:
        return ((batch, as_passage) for batch in iter(lambda: list(islice(ids, size)), []))

    alone = (sweep.workers or usable_cores()) == 1
    for task in islice(tasks(BATCH), FIRST_BATCHES):
        yield from looker.look(task)
    if alone:
        yield from chain.from_iterable(map(looker.look, tasks(LATER_BATCH)))
        return
    with closing(ordered_map(sweep.looker, _Looker.look, tasks(LATER_BATCH), sweep.workers)) as answers:
        for _, looks in answers:
            yield from looks


def _ranked(store: Store, asks: list[Ask], scope: Scope) -> Iterator[str]:
    """By the sum of their scores."""
    scores: Counter[str] = Counter()
    for ranking in store.rank(asks, MAX_RANKED, scope):
        scores.update({each.id: each.score for each in ranking})
    yield from sorted(scores, key=lambda name: (-scores[name], name))


def _every_page(store: Store, scope: Scope) -> Iterator[str]:
    positions = store.positions(scope, Position(), BROWSED)
    while positions:
        yield from (each.id for each in positions)
        positions = store.positions(scope, positions[-1], BROWSED)


def _distinct(ids: Iterable[str], seen: set[str]) -> Iterator[str]:
    for name in ids:
        if name not in seen:
            seen.add(name)
            yield name
