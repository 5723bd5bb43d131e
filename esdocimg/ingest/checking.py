"""Read every stored page back, and mend the files of those that are spoilt or missing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from esdocimg.errors import DamagedError, InternalError, UnreadableError
from esdocimg.features.record import FORMAT_VERSION, Description
from esdocimg.ingest.batches import GONE, MOVED, Batch, open_batch
from esdocimg.ingest.outcomes import Progress
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.worker import describe_pages, examine
from esdocimg.results import Checkup
from esdocimg.stores.listing import stored_now
from esdocimg.stores.protocol import Fault, FileRecord, Store
from esdocimg.stores.spool import Spool
from esdocimg.workers import ordered_map

PARTLY = "It is only partly stored, or in two versions"


def check_files(store: Store, repair: bool, settings: Settings) -> Checkup:
    files, pages = list(store.files()), 0
    damaged: dict[FileRecord, str] = {}
    for done, file in enumerate(files, 1):
        if problem := _problem(store, file):
            damaged[file] = problem
        pages += file.pages
        settings.progress(Progress(done, len(files), pages, file.path))
    notes: dict[FileRecord, tuple[bool, str | None]] = {}
    with open_batch(store, dry_run=not (repair and damaged)) as batch:
        if damaged:  # What another run has changed meanwhile only looked damaged.
            damaged = {file: damaged[file] for file in store.files() if file in damaged}
        if repair:
            wanted = {file.digest for file in damaged}
            twins = {file.digest: file for file in files if file.digest in wanted and file not in damaged}
            for file in damaged:
                if note := _from_store(store, file, twins.get(file.digest), batch):
                    notes[file] = True, note
            notes |= _from_originals([file for file in damaged if file not in notes], batch, settings)
            batch.commit()
    faults = []
    for file, problem in damaged.items():
        repaired, note = notes.get(file, (False, None))
        if repaired and (now := stored_now(store, file)) and now.pages and _problem(store, now):
            repaired, note = False, "the store did not take it again"
        faults.append(Fault(problem, file.path, file.document, repaired, note))
    return Checkup(len(files), pages, tuple(faults))


def _problem(store: Store, file: FileRecord) -> str | None:
    if not file.complete:
        return PARTLY
    try:
        for _ in store.descriptions(file):
            pass
    except DamagedError as error:
        return error.cause.replace(f" of {file.path!r}", "")
    return None


def _from_store(store: Store, file: FileRecord, twin: FileRecord | None, batch: Batch) -> str | None:
    if file.stamp in (GONE, MOVED):
        batch.retire(file, file.stamp, None)
        return "its removal was finished"
    for donor in filter(None, (file, twin)):
        with suppress(DamagedError):
            batch.put(_whole(file, donor.pages, donor.format), store.descriptions(donor), None, amends=file)
            return "written again" if donor is file else f"copied from {donor.path}, which has the same content"
    return None


def _whole(file: FileRecord, pages: int, version: int) -> FileRecord:
    return replace(file, pages=pages, format=version, complete=True)


def _from_originals(
    files: list[FileRecord], batch: Batch, settings: Settings
) -> dict[FileRecord, tuple[bool, str | None]]:
    notes: dict[FileRecord, tuple[bool, str | None]] = {}
    with closing(ordered_map(partial(str, settings.password or ""), _describe, files, settings.workers)) as described:
        for file, pages in described:
            with closing(Spool()) as spool:
                try:
                    for number, page in enumerate(pages):
                        spool.add(number, page)
                except (UnreadableError, InternalError) as error:
                    again = "`remove` it and `index` it" if file.document is None else "`remove --id` it and add it"
                    notes[file] = False, f"its original cannot be used ({error}); {again} again"
                    continue
                batch.put(
                    _whole(file, len(spool), FORMAT_VERSION), map(spool.page, range(len(spool))), None, amends=file
                )
            notes[file] = True, "described anew from its original"
            if batch.due:
                batch.commit()
    return notes


def _describe(password: str, file: FileRecord) -> Iterator[Description | None]:
    """In a worker. Whoever can write to the store chooses its paths, so only the very content is taken."""
    if not PurePath(file.path).is_absolute():
        raise UnreadableError("its place is not known")
    for found in examine(file.path, password or None, None):
        yield None
        if found and found.digest != file.digest:
            raise UnreadableError("it has other content now")
        if found and found.error:
            raise found.error
        if found:
            for _, page in describe_pages(file.path, found.stamp, password or None, range(1, found.pages + 1)):
                yield page
