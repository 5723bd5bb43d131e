"""Keep a store in step with one of the user's own indices, whose documents hold files or name them."""

from __future__ import annotations

import io
import os
from base64 import b64decode
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from esdocimg.errors import FieldError, UnreadableError, UsageError
from esdocimg.ingest.adding import Scratch, checked_id
from esdocimg.ingest.batches import GONE, Batch, open_batch
from esdocimg.ingest.labels import Labels
from esdocimg.ingest.ledger import Ledger, name_of, open_ledger
from esdocimg.ingest.outcomes import Outcome, Progress
from esdocimg.ingest.pruning import held_back
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.stamps import stamp_of
from esdocimg.ingest.updating import FileJob, Updater, is_current
from esdocimg.reading.formats import explained
from esdocimg.stores.keys import key
from esdocimg.stores.protocol import FileRecord, Place, Store
from esdocimg.stores.versions import ADDED, edited

if TYPE_CHECKING:
    from esdocimg.stores.server.foreign import ForeignIndex, Listed

PREFIX = "index:"


@dataclass(frozen=True)
class Feed:
    """What to take from the index."""

    path_field: str | None
    content_field: str | None
    allow: tuple[Path, ...]
    name_field: str | None
    copy_fields: tuple[str, ...]
    query: dict[str, Any] | None

    def __post_init__(self) -> None:
        if bool(self.path_field) == bool(self.content_field):
            raise UsageError("--from-index takes either --path-field with --allow, or --content-field.")
        if bool(self.path_field) != bool(self.allow):
            raise UsageError("--path-field and --allow go together: only files below an allowed folder are opened.")
        for folder in self.allow:
            if not folder.is_dir():
                raise UsageError(f"Cannot allow {folder}: it is not a folder.")
        for name in filter(None, (self.path_field, self.content_field, self.name_field, *self.copy_fields)):
            if "*" in name:
                raise UsageError(f"Name each field in full, not as {name!r}. An object's name takes all that is in it.")

    @cached_property
    def _real_folders(self) -> list[Path]:
        return [folder.resolve() for folder in self.allow]

    def locate(self, path: str) -> str:
        """Where the path leads once links are followed, which must be in an allowed folder."""
        if "\0" not in path:
            real = Path(os.path.realpath(path))
            if any(map(real.is_relative_to, self._real_folders)):
                return str(real)
        raise UnreadableError("it lies outside the folders given with --allow")


def follow_index(
    store: Store | None, index: ForeignIndex, feed: Feed, settings: Settings
) -> Generator[Outcome, None, None]:
    records = (file for file in (store.files(traces=True) if store else ()) if file.document is not None)
    with open_batch(store, settings.dry_run) as batch, open_ledger(records) as ledger, closing(Scratch()) as scratch:
        yield from _Run(store, index, feed, settings, ledger, scratch).outcomes(batch)


class _Run:
    """The source is the index's name, and after a "?" the query's key. So each query prunes what it brought."""

    def __init__(
        self, store: Store | None, index: ForeignIndex, feed: Feed, settings: Settings, ledger: Ledger, scratch: Scratch
    ) -> None:
        self._store, self._index, self._feed, self._settings = store, index, feed, settings
        self._ledger, self._scratch = ledger, scratch
        self._family = _family(settings.source or PREFIX + index.name)
        self._source = self._family + (f"?{key(feed.query)[:8]}" if feed.query else "")
        self._kinds = store.kinds() if store else {}
        self._kept_pages = self._with_file = 0
        self._emptied: set[str] = set()
        """Stored documents that are still in the index, but no longer have a file."""

    def outcomes(self, batch: Batch) -> Iterator[Outcome]:
        """The whole listing comes first, so that the server holds it open only briefly."""
        self._settings.labels.require_fit(self._kinds)
        feed, count = self._feed, 0
        fields = list(filter(None, (feed.path_field, feed.name_field, *feed.copy_fields)))
        unseen = {name for name in fields if name not in self._index.mapped}
        for document in self._index.listing(feed.query, fields):
            count += 1
            unseen = {name for name in unseen if not _within(document.values, name)}
            self._ledger.enqueue(document)
            self._settings.progress(Progress(0, None, 0, document.id))
        if count and unseen:
            raise UsageError(f"No document in {self._index.name!r} has the field {min(unseen)!r}.")
        with closing(Updater(self._store, self._ledger, batch, self._settings, self._kinds)) as updater:
            yield from updater.run(self._work(), count)
        if count and self._with_file == 0 and feed.content_field and feed.content_field not in self._index.mapped:
            raise UsageError(f"No document in {self._index.name!r} has the field {feed.content_field!r}.")
        yield from self._remove_gone(batch)

    def _work(self) -> Iterator[FileJob | Outcome]:
        for document in self._ledger.dequeue():
            stored = self._ledger.stored(document.id)
            own = stored if stored and _family(stored.source) == self._family else None
            place = Place(document.home, 0, "")
            file = FileRecord(self._source, self._name(document), "", "", 0, document=document.id, place=place)
            try:
                if self._ledger.is_found(checked_id(document.id)):
                    raise FieldError(f"another document in {self._index.name!r} has the same id")
                self._ledger.mark_found(document.id)
                if stored and stored.pages and not own:
                    raise FieldError(_why_taken(stored))
                # The trace of another source's document is a stranger's, whose tags are not taken over.
                work = self._job(document, file, own, replace(self._labels(document, own), whole=stored is not own))
            except FieldError as error:
                work = Outcome.failure(file, error)
            if work is None:
                if own and own.pages:
                    self._emptied.add(document.id)
                else:
                    yield Outcome(file.path, "skipped", error="it has no file", document=document.id)
                continue
            self._with_file += 1
            self._kept_pages += own.pages if own else 0
            yield work

    def _name(self, document: Listed) -> str:
        name = document.values.get(self._feed.name_field or "")
        return name if isinstance(name, str) and name.strip() else self._path(document) or document.id

    def _path(self, document: Listed) -> str | None:
        """A relative one begins in the first allowed folder."""
        path = _single(document.values.get(self._feed.path_field or ""))
        return str(self._feed.allow[0].absolute() / path) if isinstance(path, str) and path else None

    def _job(
        self, document: Listed, file: FileRecord, stored: FileRecord | None, labels: Labels
    ) -> FileJob | Outcome | None:
        """None for a document that has no file."""
        real = None
        if self._feed.content_field:
            file = replace(file, stamp=key(document.version, self._feed.content_field))
        elif path := self._path(document):
            try:
                with explained():
                    real = self._feed.locate(path)
                    file = replace(file, stamp=stamp_of(Path(real).stat()))
            except UnreadableError as error:
                return FileJob(file, path, labels, error=error)
        elif document.values.get(self._feed.path_field or "") in (None, "", []):
            return None
        else:
            raise FieldError(f"the field {self._feed.path_field!r} must hold one path")
        same = stored and _whereabouts(stored) == _whereabouts(file)
        if stored and same and is_current(stored) and not labels.change(stored, self._kinds):
            return Outcome.of(stored, "unchanged")
        return FileJob(file, real, labels, supersedes=True) if real else self._content_job(document, file, labels)

    def _content_job(self, document: Listed, file: FileRecord, labels: Labels) -> FileJob | None:
        field = self._feed.content_field or ""
        now = self._index.again(document, field)
        if not now or not (encoded := _single(now.values.get(field))):
            return None
        try:
            content = b64decode("".join(encoded.split()) + "==")
        except (ValueError, AttributeError):
            error = UnreadableError(f"the field {field!r} must hold one file, in Base64")
            return FileJob(file, "", labels, error=error, supersedes=True)
        try:
            return replace(self._scratch.job(file, io.BytesIO(content), labels), supersedes=True)
        except UnreadableError as too_large:
            return FileJob(file, "", labels, error=too_large, supersedes=True)

    def _labels(self, document: Listed, stored: FileRecord | None) -> Labels:
        """A copied field that the document has lost is taken away."""
        fields: dict[str, object] = {}
        for name in self._feed.copy_fields:
            fields |= dict.fromkeys(_within(stored.fields if stored else {}, name)) | _within(document.values, name)
        return replace(self._settings.labels, fields=fields | dict(self._settings.labels.fields))

    def _remove_gone(self, batch: Batch) -> Iterator[Outcome]:
        """What another query brought goes only once it has left the index."""
        unfound = [file for file in self._ledger.unfound() if _family(file.source) == self._family]
        doubtful = [name_of(file) for file in unfound if file.source != self._source and self._feed.query]
        present = self._index.present(doubtful)
        closed = set() if self._settings.prune else self._index.closed()
        gone = list(filter(None, map(self._ledger.stored, sorted(self._emptied))))
        staying, held = self._kept_pages, Counter[str]()
        for file in unfound:
            home = file.place.mount if file.place else min(closed, default="")  # Earlier formats kept none.
            if file.document in present:
                staying += file.pages
            elif home in closed:
                held[home] += file.pages
            else:
                gone.append(file)
        for home, pages in sorted(held.items()):
            yield held_back(home, "this index is closed", pages)
        going = sum(file.pages for file in gone)
        if going > staying + held.total() and not self._settings.prune:
            yield held_back(self._index.name, "most of this index's pages would go", going)
            return
        for file in gone:
            batch.retire(self._without_copied_fields(file), GONE, Outcome.of(file, "removed"))
            if batch.due:
                yield from batch.commit()
        yield from batch.commit()

    def _without_copied_fields(self, file: FileRecord) -> FileRecord:
        """What a document has from the index leaves with it, and comes back with it."""
        copied = {each for name in self._feed.copy_fields for each in _within(file.fields, name)}
        fields = {name: value for name, value in file.fields.items() if name not in copied}
        return edited(file, file, file.tags, fields)


def _whereabouts(file: FileRecord) -> tuple[object, ...]:
    return file.source, file.path, file.stamp, file.place


def _why_taken(stored: FileRecord) -> str:
    if stored.source == ADDED:
        return "its id belongs to a document that came from `add`; `remove --id` makes way"
    return f"its id is stored from another index; if this succeeds that, give --source {_family(stored.source)}"


def _family(source: str) -> str:
    return source.partition("?")[0]


def _within(values: dict[str, Any], name: str) -> dict[str, Any]:
    """The field, or all that are in the object of that name."""
    return {each: value for each, value in values.items() if each == name or each.startswith(f"{name}.")}


def _single(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value
