"""Remove files from a store, and copy them between stores. Neither needs the original files."""

from __future__ import annotations

from collections.abc import Generator

from esdocimg.ingest.batches import open_batch
from esdocimg.ingest.outcomes import Outcome, Progress, Report
from esdocimg.ingest.source import chosen_source
from esdocimg.ingest.walking import Paths, lineage, stored_paths
from esdocimg.stores.keys import key
from esdocimg.stores.protocol import FileRecord, Store


def remove_paths(
    store: Store, paths: Paths, *, source: str | None = None, dry_run: bool = False
) -> Generator[Outcome, None, None]:
    """Remove the pages that `source` stored for these files and folders. The files themselves are not touched."""
    source, roots = chosen_source(source), set(stored_paths(paths))
    with open_batch(store, dry_run) as batch:
        for root in sorted(roots):
            if len(roots.intersection(lineage(root))) > 1:
                continue
            files = list(store.files(source, root))  # A listing is not read across commits that change it.
            for file in files:
                batch.remove(file)
                if batch.due:
                    yield from batch.commit()
            if not files:
                yield Outcome(root, "failed", error=_why_absent(store, root))
        yield from batch.commit()


def _why_absent(store: Store, root: str) -> str:
    if others := sorted({file.source for file in store.files(None, root)}):
        return f"stored by another source ({', '.join(map(repr, others))}); name it with --source"
    return "not in the store"


def copy_store(
    source: Store, target: Store | None, *, dry_run: bool = False, progress: Report | None = None
) -> Generator[Outcome, None, None]:
    """Copy every file that the target lacks or has in another version. Nothing is removed from either store.

    `target` may be None in a dry run, for a store that does not exist yet.
    """
    with open_batch(target, dry_run) as batch:
        present = {key(file.source, file.path): _version(file) for file in (target.files() if target else ())}
        files, pages = list(source.files()), 0
        for done, file in enumerate(files, 1):
            there = present.get(key(file.source, file.path))
            if not file.complete:
                yield Outcome(file.path, "failed", error="only partly stored; index it again, then copy")
            elif there == _version(file):
                yield Outcome(file.path, "unchanged", file.pages)
            else:
                batch.put(file, source.descriptions(file), "added" if there is None else "updated")
                pages += file.pages
            if progress:
                progress(Progress(done, len(files), pages, file.path))
            if batch.due:
                yield from batch.commit()
        yield from batch.commit()


def _version(file: FileRecord) -> str:
    return key(file.digest, file.tags, file.complete)
