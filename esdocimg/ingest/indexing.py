"""Bring a store in step with files and folders: list, update what changed, remove what is gone."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any

from esdocimg.errors import StoreError, UnreadableError, UsageError
from esdocimg.ingest.batches import Batch, open_batch
from esdocimg.ingest.ledger import Ledger
from esdocimg.ingest.outcomes import Outcome, Progress
from esdocimg.ingest.pruning import Survey
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.stamps import moved_from, same_stamp, size_in
from esdocimg.ingest.updating import Updater, refusal
from esdocimg.ingest.walking import Entry, Paths, stored_paths, walk
from esdocimg.reading.documents import open_content
from esdocimg.reading.formats import explained, format_of
from esdocimg.stores.protocol import FileRecord, Store

Choice = Callable[[Entry], str]
"""Says of a file whether to "take" it, "wait" because it is being written, or "leave" it as dealt with."""


def index_paths(store: Store | None, paths: Paths, **options: Any) -> Generator[Outcome, None, None]:
    """Index files and folders, yielding an Outcome for each file. A write is yielded only once it is committed.

    The options are those of Settings.checked. Nothing happens until the result is iterated, and closing it early keeps
    the files that are finished. `store` may be None in a dry run, for a store that does not exist yet.
    """
    settings = Settings.checked(**options)
    if store is None and not settings.dry_run:
        raise UsageError("Only a dry run can do without a store.")
    return synchronise(store, stored_paths(paths), settings)


def synchronise(
    store: Store | None, roots: list[str], settings: Settings, choose: Choice = lambda _: "take"
) -> Generator[Outcome, None, None]:
    survey = Survey(roots)
    try:
        with (
            open_batch(store, settings.dry_run) as batch,
            closing(Ledger(survey.count(store.files(settings.source) if store else ()))) as ledger,
        ):
            queued, unsettled_sizes = 0, set()
            for entry in walk(roots, settings.follow_links):
                survey.note(entry)
                if entry.kind == "folder":
                    settings.progress(Progress(0, None, 0, entry.path))
                elif entry.kind == "skipped":
                    yield Outcome(entry.path, "skipped", error=entry.detail)
                elif entry.kind == "file":
                    ledger.mark_found(entry.path)
                    if (choice := choose(entry)) == "wait":
                        unsettled_sizes.add(size_in(entry.detail))
                    elif choice == "take" and (outcome := _without_work(entry, ledger.stored(entry.path), settings)):
                        yield outcome
                    elif choice == "take":
                        ledger.enqueue(entry.path)
                        queued += 1
            for file in ledger.unfound():
                if survey.is_gone(file.path):
                    ledger.mark_gone(file.path)
            with closing(Updater(store, ledger, batch, settings, queued)) as updater:
                yield from updater.run()
            yield from _remove_gone(ledger, survey, batch, settings.prune, unsettled_sizes)
    except sqlite3.Error as error:
        raise StoreError(f"Cannot write a temporary file: {error}. Free space, or set TMPDIR.") from error


def _without_work(entry: Entry, stored: FileRecord | None, settings: Settings) -> Outcome | None:
    """The outcome of a file that needs no worker: it is unchanged, unreadable, or of another kind."""
    if stored and stored.complete and same_stamp(stored.stamp, entry.detail):
        if settings.tags_after(stored.tags) == stored.tags:
            return Outcome(entry.path, "unchanged", stored.pages)
        return None
    try:
        with open_content(entry.path) as file, explained():
            format_of(file, entry.path)
    except UnreadableError as error:
        return refusal(entry.path, error, stored)
    return None


def _remove_gone(
    ledger: Ledger, survey: Survey, batch: Batch, prune: bool, unsettled_sizes: set[str]
) -> Iterator[Outcome]:
    def half_moved(file: FileRecord) -> bool:
        """Whether a run was killed between storing the file under its new name and removing the old."""
        return any(moved_from(twin.stamp, file) for twin in ledger.with_content(file.digest, gone=False))

    def unfound() -> Iterator[FileRecord]:
        # A file that has yet to settle may turn out to be one of these under a new name.
        return (file for file in ledger.unfound() if size_in(file.stamp) not in unsettled_sizes)

    for file in ledger.unfound():
        if survey.is_gone(file.path) and half_moved(file):
            batch.remove(file)
            ledger.forget(file.path)
    for verdict in survey.judge(unfound, prune):
        if isinstance(verdict, Outcome):
            yield verdict
        else:
            batch.remove(verdict)
        if batch.due:
            yield from batch.commit()
    yield from batch.commit()
