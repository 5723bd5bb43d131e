"""Bring a store in step with files and folders: list, update what changed, remove what is gone."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from esdocimg.errors import DamagedError, FieldError, UnreadableError, UsageError
from esdocimg.ingest.batches import GONE, MOVED, Batch, open_batch
from esdocimg.ingest.labels import Labels
from esdocimg.ingest.ledger import Ledger, open_ledger
from esdocimg.ingest.moving import Moves
from esdocimg.ingest.outcomes import Outcome, Progress
from esdocimg.ingest.places import Places
from esdocimg.ingest.pruning import Survey
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.source import Source, chosen_source, earlier_source
from esdocimg.ingest.stamps import same_stamp, size_in
from esdocimg.ingest.updating import FileJob, Updater, is_current, refusal
from esdocimg.ingest.walking import FoundFile, Paths, lineage, stored_paths, walk
from esdocimg.reading.documents import open_content
from esdocimg.reading.formats import LockedError, explained, format_of
from esdocimg.stores.fields import Kinds
from esdocimg.stores.protocol import FileRecord, Store
from esdocimg.stores.versions import edited

Choice = Callable[[FoundFile], str]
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
    kinds = store.kinds() if store else {}
    settings.labels.require_fit(kinds)
    places = Places()
    survey = Survey(roots, places, settings.prune)
    with open_batch(store, settings.dry_run) as batch:
        source, feeder = _claimed(store, roots, settings, batch)
        records = (file for file in (store.files(source, traces=True) if store else ()) if file.document is None)
        with open_ledger(survey.count(records)) as ledger:
            queued, unsettled_sizes = 0, set()
            for entry in walk(roots, settings.follow_links):
                survey.note(entry)
                if entry.kind == "folder":
                    settings.progress(Progress(0, None, 0, entry.path))
                elif entry.kind in ("hidden", "link", "special"):
                    yield Outcome(entry.path, "skipped", error=entry.detail)
                elif entry.kind == "file":
                    ledger.mark_found(entry.path)
                    if (stored := ledger.stored(entry.path)) and not stored.pages:
                        ledger.mark_returned(stored)
                    elif stored and size_in(stored.stamp) == size_in(entry.detail):
                        places.note_found(stored)
                    if (choice := choose(entry)) == "wait":
                        unsettled_sizes.add(size_in(entry.detail))
                    elif choice == "take":
                        work = _work(FileRecord(source, entry.path, entry.detail, "", 0), stored, settings, kinds)
                        if isinstance(work, Outcome):
                            yield work
                        else:
                            work.file = replace(work.file, place=places.of_file(entry.path)._replace(feeder=feeder))
                            ledger.enqueue(work)
                            queued += 1
            moves = Moves(ledger, survey)
            with closing(Updater(store, ledger, batch, settings, kinds, moves)) as updater:
                yield from updater.run(ledger.dequeue(), queued)
            if store and not unsettled_sizes:
                yield from _finish_moves(store, ledger, moves, batch, kinds)
            yield from _remove_gone(ledger, survey, batch, unsettled_sizes)


def _claimed(store: Store | None, roots: list[str], settings: Settings, batch: Batch) -> Source:
    """The run's source. In a store of one machine, a new name takes over the files that it had under another."""
    source = chosen_source(store, roots, settings.source)
    if not store or store.shared or not settings.source or not (earlier := earlier_source(store, roots, source.name)):
        return source
    if settings.dry_run:
        return Source(earlier)
    below = set(roots)
    for file in list(store.files(earlier, traces=True)):  # In one commit, so that no kill divides them.
        if file.document is None and not below.isdisjoint(lineage(file.path)):
            with suppress(DamagedError):  # It is then described anew.
                batch.put(replace(file, source=source.name), store.descriptions(file), None)
            batch.remove(file, None)
    batch.commit()
    return source


def _work(file: FileRecord, stored: FileRecord | None, settings: Settings, kinds: Kinds) -> FileJob | Outcome:
    """A file that is unchanged, or is new and unreadable or of another kind, has its outcome at once."""
    if stored and is_current(stored) and same_stamp(stored.stamp, file.stamp):
        if settings.labels.change(stored, kinds):
            return FileJob(replace(file, digest=stored.digest), file.path, settings.labels)
        return Outcome.of(stored, "unchanged")
    job = FileJob(file, file.path, settings.labels)
    try:
        with open_content(file.path) as content, explained():
            format_of(content, file.path)
    except UnreadableError as error:
        if not (stored and stored.pages):
            return refusal(file, error, None)
        # Windows says the same of a file that some program has open.
        denied = isinstance(error.__cause__, PermissionError) and sys.platform != "win32"
        job.error = LockedError(str(error)) if denied else error
    return job


def _finish_moves(store: Store, ledger: Ledger, moves: Moves, batch: Batch, kinds: Kinds) -> Iterator[Outcome]:
    """In a folder that moved, a file that was also changed keeps its tags and fields, and a deleted one goes."""
    for file, successor in moves.stragglers():
        if successor and (file.tags or file.fields):
            with suppress(DamagedError, FieldError):
                heir = edited(successor, successor, *Labels().after([file, successor], kinds))
                batch.put(heir, store.descriptions(successor), None, amends=successor)
        batch.retire(file, MOVED if successor else GONE, Outcome.of(file, "removed"))
        ledger.forget(file)
        if batch.due:
            yield from batch.commit()


def _remove_gone(ledger: Ledger, survey: Survey, batch: Batch, unsettled_sizes: set[str]) -> Iterator[Outcome]:
    def unfound() -> Iterator[FileRecord]:
        # A file that has yet to settle may turn out to be one of these under a new name.
        return (file for file in ledger.unfound() if size_in(file.stamp) not in unsettled_sizes)

    for file in ledger.unfound():
        if ledger.was_moved(file) and survey.is_gone(file):
            batch.retire(file, MOVED, Outcome.of(file, "removed"))
            ledger.forget(file)
    for verdict in survey.judge(unfound):
        if isinstance(verdict, Outcome):
            yield verdict
        else:
            batch.retire(verdict, GONE, Outcome.of(verdict, "removed"))
        if batch.due:
            yield from batch.commit()
    yield from batch.commit()
