"""Look at stored pages for a picture, in this process and then in workers."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice

from esdocimg.arrays import Grey
from esdocimg.containment.correlation import Filters
from esdocimg.containment.motif import Look, Motif
from esdocimg.errors import UnreadableError
from esdocimg.features.keypoints import unpack
from esdocimg.features.preview import decode_preview
from esdocimg.runs import Run
from esdocimg.stores.protocol import PageRef, Store, StoredPage

BATCH, FIRST_BATCHES = 20, 10
"""The first batches are done in this process, sooner than workers could start."""


@dataclass(frozen=True)
class Looker:
    """What to try on each page."""

    motif: Motif
    filters: Filters = field(default_factory=dict)
    as_passage: bool = False

    def look(self, store: Store, page: StoredPage) -> Look:
        @cache
        def preview() -> Grey | None:
            return next((decode_preview(each.preview) for each in store.fetch([page.id], ["preview"])), None)

        if not page.spots:
            return Look()
        look = self.motif.look(unpack(page.spots), preview, self.filters)
        if self.as_passage and not look.place and (picture := preview()) is not None:
            look.place = self.motif.passage.find(picture)
        return look


def looked_at(
    run: Run, looker: Looker, ids: Iterable[str], failed: Callable[[PageRef, str], None]
) -> Generator[tuple[PageRef, Look], None, None]:
    """Each page with what it holds. One that crashes its worker has `failed`, and the rest of its batch is retried."""
    here, rest = FIRST_BATCHES, iter(ids)
    while True:
        left: list[str] = []
        with closing(run.map(partial(_set_up, looker), _work, iter(partial(_taken, rest), []), here)) as answers:
            for batch, looks in answers:
                for look in looks:
                    if isinstance(look, UnreadableError):
                        for page in run.store.fetch(batch[:1]):
                            failed(PageRef.of(page), str(look))
                        left += batch[1:]
                    else:
                        batch = batch[batch.index(look[0].id) + 1 :]
                        yield look
        if not left:
            return
        rest, here = iter(left), 0


def _set_up(looker: Looker, run: Run) -> tuple[Looker, Store]:
    return looker, run.store


def _work(state: tuple[Looker, Store], ids: list[str]) -> Iterator[tuple[PageRef, Look]]:
    looker, store = state
    for page in store.fetch(ids, ["spots"]):
        yield PageRef.of(page), looker.look(store, page)


def _taken(ids: Iterator[str]) -> list[str]:
    return list(islice(ids, BATCH))
