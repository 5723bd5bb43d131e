"""Go through the pages, the likeliest first, and give each that holds the picture.

A stamp across other print may share no word with its picture. So the rankings only set the order, and the pages that
they leave out are looked at too.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from itertools import chain, islice

from esdocimg.arrays import Grey
from esdocimg.containment.motif import Motif
from esdocimg.containment.records import Occurrence, Occurrences
from esdocimg.errors import UnreadableError, UsageError
from esdocimg.features.blank import is_blank
from esdocimg.features.keypoints import unpack
from esdocimg.features.preview import decode_preview
from esdocimg.registration.outlines import as_corners
from esdocimg.registration.passages import Passage
from esdocimg.runs import Run
from esdocimg.search.cascade import LEAST_SIDE
from esdocimg.search.retrieval import retrieve
from esdocimg.stores.listing import page_batches
from esdocimg.stores.protocol import MAX_RANKED, MAX_TERMS, Ask, PageRef, StoredPage

PATIENCE, PASSAGE_PATIENCE = 10_000, 15
"""It stops after so many pages in a row that do not hold the picture; and then no longer tries it wrapped anew."""
BATCH, FIRST_BATCHES = 20, 10
"""The first batches are done in this process, sooner than workers could start."""


class _Looker:
    def __init__(self, picture: Grey, run: Run) -> None:
        self.store, self.motif, self.passage = run.store, Motif(picture), Passage(picture)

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
        return Occurrence.of(
            page, corners=as_corners(place.corners), score=round(place.score, 4), rewrapped=place.rewrapped
        )


def containing(run: Run, picture: Grey, patient: bool, progress: Callable[[int], None] | None) -> Occurrences:
    """The pages that hold a picture, as they are found. If `patient`, it never stops early."""
    if min(picture.shape) < LEAST_SIDE or is_blank(picture):
        raise UsageError("There is nothing to look for: the picture is blank or too small.")
    return Occurrences(partial(_swept, run, picture, patient, progress))


def _swept(
    run: Run, picture: Grey, patient: bool, progress: Callable[[int], None] | None, state: Occurrences
) -> Generator[Occurrence, None, None]:
    looker, seen = _Looker(picture, run), set[str]()
    grams = looker.passage.grams(run.store.ngram) if looker.passage.is_text else []
    questions = [Ask("lines", each[:MAX_TERMS]) for each in grams if each], looker.motif.asks()
    by_lines, by_words = retrieve(run.store, questions, MAX_RANKED, run.scope)
    every_page = chain.from_iterable(page_batches(run.store, run.scope))
    for as_passage, ids in ((True, iter(by_lines)), (False, chain(by_words, every_page))):
        misses = 0
        with closing(
            _looked_at(run, picture, _distinct(ids, seen | {page.id for page, _ in state.failures}), as_passage, state)
        ) as looks:
            for name, occurrence in looks:
                if not (patient or occurrence) and misses >= (PASSAGE_PATIENCE if as_passage else PATIENCE):
                    state.stopped_early = not as_passage
                    break
                seen.add(name)
                state.examined, misses = len(seen), 0 if occurrence else misses + 1
                if progress:
                    progress(state.examined)
                if occurrence:
                    yield occurrence


def _looked_at(
    run: Run, picture: Grey, ids: Iterator[str], as_passage: bool, state: Occurrences
) -> Generator[tuple[str, Occurrence | None], None, None]:
    """Each page with what it holds. One that crashes its worker fails, and the rest of its batch is retried."""
    here = FIRST_BATCHES
    while True:
        tasks = ((batch, as_passage) for batch in iter(partial(_taken, ids), []))
        left: list[str] = []
        with closing(run.map(partial(_Looker, picture), _Looker.look, tasks, here)) as answers:
            for (batch, _), looks in answers:
                for look in looks:
                    if isinstance(look, UnreadableError):
                        state.failures += [(PageRef.of(page), str(look)) for page in run.store.fetch(batch[:1])]
                        left += batch[1:]
                    else:
                        batch = batch[batch.index(look[0]) + 1 :]
                        yield look
        if not left:
            return
        ids, here = iter(left), 0


def _taken(ids: Iterator[str]) -> list[str]:
    return list(islice(ids, BATCH))


def _distinct(ids: Iterable[str], seen: set[str]) -> Iterator[str]:
    for name in ids:
        if name not in seen:
            seen.add(name)
            yield name
