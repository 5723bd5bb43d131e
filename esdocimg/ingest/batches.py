"""Write files in batches, and report each only once it is committed."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from esdocimg.errors import FieldError
from esdocimg.features.record import Description
from esdocimg.ingest.outcomes import Outcome, Status
from esdocimg.stores.keys import file_key
from esdocimg.stores.protocol import FileRecord, Store, Writer
from esdocimg.stores.versions import trace

FIRST_SECONDS, LONGEST_SECONDS = 2.0, 30.0
"""The time between commits doubles from the first to the longest: results show early, and segments stay few."""

MOST_FILES = 5000

TURN_SECONDS = 120.0
"""How long a change to single documents waits for an embedded store's other writer."""

GONE, MOVED = "gone", "moved"
"""The stamps of traces."""


class Batch:
    """Without a writer it is a dry run, which only reports."""

    def __init__(self, writer: Writer | None) -> None:
        self._writer = writer
        self._changes: list[tuple[str, Outcome | None]] = []
        self._seconds = FIRST_SECONDS
        self._begun = time.monotonic()

    @property
    def due(self) -> bool:
        late = time.monotonic() - self._begun >= self._seconds
        return len(self._changes) >= (1 if late else MOST_FILES)

    def put(
        self, file: FileRecord, pages: Iterable[Description], status: Status | None, amends: FileRecord | None = None
    ) -> None:
        """With no status it is not reported."""
        blank = 0

        def counted() -> Iterator[Description]:
            nonlocal blank
            for page in pages:
                blank += page.blank
                yield page

        if self._writer is not None:
            self._writer.put(file, counted(), amends)
        self._changes.append((file_key(file), Outcome.of(file, status, blank) if status else None))

    def remove(self, file: FileRecord, outcome: Outcome | None, spare_later: bool = False) -> None:
        if self._writer is not None:
            self._writer.remove(file, spare_later)
        self._changes.append((file_key(file), outcome))

    def retire(self, file: FileRecord, why: str, outcome: Outcome | None) -> None:
        """Remove the pages of a file that may come back, and keep its tags and fields for that day."""
        if not (file.tags or file.fields):
            self.remove(file, outcome, spare_later=True)
            return
        if self._writer is not None:
            self._writer.put(trace(file, why), ())
        self._changes.append((file_key(file), outcome))

    def commit(self) -> list[Outcome]:
        refused = self._writer.commit() if self._changes and self._writer is not None else {}
        outcomes = [
            _refused(outcome, refused[key]) if key in refused else outcome for key, outcome in self._changes if outcome
        ]
        self._changes = []
        self._seconds = min(2 * self._seconds, LONGEST_SECONDS)
        self._begun = time.monotonic()
        return outcomes


def _refused(outcome: Outcome, error: FieldError) -> Outcome:
    return Outcome(outcome.path, "failed", error=str(error), document=outcome.document, exception=error)


@contextmanager
def open_batch(store: Store | None, dry_run: bool, wait: float = 0) -> Iterator[Batch]:
    if dry_run or store is None:
        yield Batch(None)
    else:
        with store.writer(wait) as writer:
            yield Batch(writer)
