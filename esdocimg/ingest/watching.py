"""Follow folders by listing them again and again, which also works on shares that send no change events."""

from __future__ import annotations

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from esdocimg.errors import StoreError, UsageError
from esdocimg.ingest.indexing import synchronise
from esdocimg.ingest.outcomes import Outcome
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.walking import FoundFile, Paths, stored_paths, walk
from esdocimg.stores.protocol import Store

SETTLE_SECONDS = 2.0
"""A file is read once it has looked the same in two listings at least this far apart."""

RETRY_SECONDS = 15.0
"""A file that fails may belong to a writer that is pausing, so it is tried again after this long before it is told."""

REST = 10
"""The pause between listings is at least this many times what one takes."""


def watch(
    store: Store, paths: Paths, *, stop: threading.Event | None = None, **options: Any
) -> Generator[Outcome, None, None]:
    """Index as `index_paths` does, with its options, and then yield what changes until `stop` is set.

    The store's write lock is held only while there is something to write.
    """
    settings = Settings.checked(**options)
    if settings.dry_run:
        raise UsageError("--watch cannot go with --dry-run.")
    return _Watcher(store, stored_paths(paths), settings).follow(stop or threading.Event())


class _Watcher:
    """Entries are remembered by their hashes, which cover the path and the stamp."""

    def __init__(self, store: Store, roots: list[str], settings: Settings) -> None:
        self._store, self._roots, self._settings = store, roots, settings
        self._settled: set[int] = set()
        self._handled: set[int] = set()
        self._retries: dict[int, float] = {}
        self._told: set[Outcome] = set()

    def follow(self, stop: threading.Event) -> Generator[Outcome, None, None]:
        listing, pause = self._list()
        synchronised = None
        while not stop.wait(pause):
            previous, (listing, pause) = listing, self._list()
            self._settled = previous & listing
            self._handled &= listing
            self._retries = {mark: due for mark, due in self._retries.items() if mark in listing}
            state = self._settled, listing == self._settled
            if state == synchronised and all(due > time.monotonic() for due in self._retries.values()):
                continue
            try:
                yield from self._pass(stop, first=synchronised is None)
                synchronised = state
            except StoreError as error:
                if synchronised is None:
                    raise
                yield Outcome(self._roots[0], "failed", error=f"{error} Trying again shortly.")
                pause = max(pause, RETRY_SECONDS)

    def _list(self) -> tuple[set[int], float]:
        begun = time.monotonic()
        listing = set(map(hash, walk(self._roots, self._settings.follow_links)))
        return listing, max(SETTLE_SECONDS, REST * (time.monotonic() - begun))

    def _pass(self, stop: threading.Event, first: bool) -> Iterator[Outcome]:
        taken: dict[str, int] = {}
        standing: set[Outcome] = set()

        def choose(entry: FoundFile) -> str:
            mark = hash(entry)
            if mark in self._handled or self._retries.get(mark, 0) > time.monotonic():
                return "leave"
            if mark not in self._settled:
                return "wait"
            taken[entry.path] = mark
            return "take"

        with closing(synchronise(self._store, self._roots, self._settings, choose)) as outcomes:
            for outcome in outcomes:
                mark = taken.pop(outcome.path, None)
                if mark is None and outcome.error:  # A link or a folder, which every pass comes across.
                    standing.add(outcome)
                elif mark is not None:
                    if self._retries.pop(mark, None) is None and outcome.status == "failed":
                        self._retries[mark] = time.monotonic() + RETRY_SECONDS
                        continue
                    self._handled.add(mark)
                if outcome not in self._told and (first or outcome.status != "unchanged"):
                    yield outcome
                if stop.is_set():
                    return
        self._told = standing
