"""Write files in batches, and report each only once it is committed."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from esdocimg.features.record import Description
from esdocimg.ingest.outcomes import Outcome, Status
from esdocimg.stores.protocol import FileRecord, Store, Writer

FIRST_SECONDS, LONGEST_SECONDS = 2.0, 30.0
"""The time between commits doubles from the first to the longest: results show early, and segments stay few."""

MOST_FILES = 5000


class Batch:
    """Without a writer it is a dry run, which only reports."""

    def __init__(self, writer: Writer | None) -> None:
        self._writer = writer
        self._outcomes: list[Outcome] = []
        self._seconds = FIRST_SECONDS
        self._begun = time.monotonic()

    @property
    def due(self) -> bool:
        late = time.monotonic() - self._begun >= self._seconds
        return len(self._outcomes) >= (1 if late else MOST_FILES)

    def put(self, file: FileRecord, pages: Iterable[Description], status: Status) -> None:
        blank = 0

        def counted() -> Iterator[Description]:
            nonlocal blank
            for page in pages:
                blank += page.blank
                yield page

        if self._writer is not None:
            self._writer.put(file, counted())
        self._outcomes.append(Outcome(file.path, status, file.pages, blank=blank))

    def remove(self, file: FileRecord, *, report: bool = True) -> None:
        if self._writer is not None:
            self._writer.remove(file)
        if report:
            self._outcomes.append(Outcome(file.path, "removed", file.pages))

    def commit(self) -> list[Outcome]:
        if self._outcomes and self._writer is not None:
            self._writer.commit()
        outcomes, self._outcomes = self._outcomes, []
        self._seconds = min(2 * self._seconds, LONGEST_SECONDS)
        self._begun = time.monotonic()
        return outcomes


@contextmanager
def open_batch(store: Store | None, dry_run: bool) -> Iterator[Batch]:
    if dry_run or store is None:
        yield Batch(None)
    else:
        with store.writer() as writer:
            yield Batch(writer)
