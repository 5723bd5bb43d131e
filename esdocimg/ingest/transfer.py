"""Remove files from a store, and copy them between stores. Neither needs the original files."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from esdocimg.errors import DamagedError, FieldError, UsageError
from esdocimg.ingest.adding import checked_id
from esdocimg.ingest.batches import GONE, MOVED, TURN_SECONDS, Batch, open_batch
from esdocimg.ingest.outcomes import Outcome, Progress, Report
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.source import chosen_source
from esdocimg.ingest.stamps import origin_in, origin_key
from esdocimg.ingest.walking import Paths, lineage, stored_paths
from esdocimg.stores.fields import Kinds, kind_of, typed
from esdocimg.stores.keys import file_key
from esdocimg.stores.listing import stored_now
from esdocimg.stores.protocol import FileRecord, Store
from esdocimg.stores.records import dump_record, load_record
from esdocimg.stores.versions import merged, same_content

ABSENT = "not in the store"
LEFT = "the target has seen it move or go since"
PARTIAL = "only partly stored; index it again, then copy"
NEWER = "the target has a later version, which was kept"


def remove_files(
    store: Store, paths: Paths = (), ids: str | Iterable[str] = (), *, source: str | None = None, dry_run: bool = False
) -> Generator[Outcome, None, None]:
    """Remove these documents, and all that `source` stored for these files and folders, which are not touched."""
    roots = stored_paths(paths)
    try:
        documents = dict.fromkeys(
            map(checked_id, ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids])
        )
    except FieldError as error:
        raise UsageError(f"Cannot remove it: {error}.") from None
    source = chosen_source(store, roots, Settings.checked(source=source).source).name if roots else ""
    with open_batch(store, dry_run, 0 if roots else TURN_SECONDS) as batch:
        for id in documents:
            if file := store.document(id, traces=True):
                yield from _remove(batch, [file])
            else:
                yield Outcome(id, "failed", error=ABSENT, document=id)
        given = set(roots)
        for root in roots:
            if len(given.intersection(lineage(root))) > 1:
                continue
            # A listing is not read across commits that change it.
            files = [file for file in store.files(source, root, traces=True) if file.document is None]
            yield from _remove(batch, files)
            if not files:
                yield Outcome(root, "failed", error=_why_absent(store, root))
        yield from batch.commit()


def _remove(batch: Batch, files: list[FileRecord]) -> Iterator[Outcome]:
    for file in files:
        batch.remove(file, Outcome.of(file, "removed"))
        if batch.due:
            yield from batch.commit()


def _why_absent(store: Store, root: str) -> str:
    files = list(store.files(None, root))
    if others := sorted({file.source for file in files if file.document is None}):
        return f"stored by another source ({', '.join(map(repr, others))}); name it with --source"
    return f"stored under an id, such as {files[0].document!r}; name that with --id" if files else ABSENT


def copy_store(
    source: Store, target: Store | None, *, dry_run: bool = False, progress: Report | None = None
) -> Generator[Outcome, None, None]:
    """Give the target the files that it lacks, and the later content, tags and fields of those that it has.

    No file is removed from either store. `target` may be None in a dry run, for a store that does not exist yet.
    """
    with open_batch(target, dry_run) as batch:
        yield from copy_files(list(source.files(traces=True)), source, target, batch, progress)


def copy_files(
    files: list[FileRecord], source: Store, target: Store | None, batch: Batch, progress: Report | None = None
) -> Iterator[Outcome]:
    """Copy these of the source's files and traces into the target's batch, as `copy_store` does with all."""
    present = {
        file_key(file): dump_record(file) for file in (target.files(traces=True) if target else ()) if file.complete
    }
    moved = {origin_in(load_record(record).stamp) for record in present.values()}
    kinds, pages = target.kinds() if target else {}, 0
    for done, file in enumerate(_in_order(files, source.kinds()), 1):
        there = load_record(present[file_key(file)]) if file_key(file) in present else None
        try:
            if file.pages and there is None and origin_key(file) in moved:
                yield Outcome(file.path, "skipped", error=LEFT)
            elif outcome := _copy_latest(file, there, source, target, batch, kinds):
                yield outcome
            else:
                pages += file.pages
        except DamagedError as error:
            yield replace(Outcome.failure(file, error), error=error.cause if file.complete else PARTIAL)
        except FieldError as error:
            yield Outcome.failure(file, error)
        if progress:
            progress(Progress(done, len(files), pages, file.path))
        if batch.due:
            yield from batch.commit()
    yield from batch.commit()


def _in_order(files: list[FileRecord], kinds: Kinds) -> list[FileRecord]:
    """A field has the kind of its first value, so text that looks like a date must not come first."""
    return sorted(files, key=lambda file: any(kinds.get(name) != kind_of(value) for name, value in file.fields.items()))


def _copy_latest(
    file: FileRecord, there: FileRecord | None, source: Store, target: Store | None, batch: Batch, kinds: Kinds
) -> Outcome | None:
    """Pages that are missing in either store are no damage if their file was replaced or removed since the listing."""
    while True:
        try:
            return _copy(file, there, source, target, batch, kinds)
        except DamagedError:
            now, there_now = stored_now(source, file), stored_now(target, file) if target and there else None
            if (now, there_now) == (file, there):
                raise
        if not (now and now.pages):
            return Outcome(file.path, "skipped", error="it was removed meanwhile", document=file.document)
        file, there = now, there_now


def _copy(
    file: FileRecord, there: FileRecord | None, source: Store, target: Store | None, batch: Batch, kinds: Kinds
) -> Outcome | None:
    """The outcome, unless it comes with the commit."""
    file = replace(file, copied_from=source.identity)
    if not file.pages or file.stamp in (GONE, MOVED):  # Pages may be left beside a trace, where a run was cut short.
        if there is None:
            batch.put(replace(file, pages=0, complete=True), (), None)
        return None
    file = replace(file, complete=True)  # One in two versions can be read whole; otherwise reading it raises.
    wanted = merged(there, file) if there else file
    if there and not wanted.pages:
        return Outcome(file.path, "skipped", error=LEFT, document=file.document)
    if there and _essence(wanted) == _essence(there):
        if _essence(there) == _essence(file):
            return Outcome.of(file, "unchanged")
        return Outcome(file.path, "skipped", error=NEWER, document=file.document)
    typed(wanted.fields, kinds)
    pages = source.descriptions(file) if same_content(wanted, file) or not target else target.descriptions(wanted)
    batch.put(wanted, pages, "updated" if there and there.pages else "added")
    return None


def _essence(file: FileRecord) -> tuple[object, ...]:
    return file.source, file.path, file.digest, file.pages, file.format, set(file.tags), file.fields
