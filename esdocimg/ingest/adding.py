"""Store files under the user's own ids."""

from __future__ import annotations

import hashlib
import io
import os
import re
import tempfile
from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePath
from typing import IO, Any, Required, TypedDict

from esdocimg.errors import FieldError, StoreError, UnreadableError, UsageError
from esdocimg.ingest.batches import TURN_SECONDS, open_batch
from esdocimg.ingest.labels import Labels
from esdocimg.ingest.outcomes import Outcome
from esdocimg.ingest.settings import Settings
from esdocimg.ingest.updating import FileJob, Updater, is_current
from esdocimg.ingest.worker import HASH_BYTES
from esdocimg.reading.formats import DIGEST
from esdocimg.reading.limits import check_bytes
from esdocimg.stores.keys import stored_path
from esdocimg.stores.protocol import FileRecord, Store
from esdocimg.stores.versions import ADDED

MAX_ID_BYTES = 512
"""As for the `_id` of a server's document."""

Content = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


class NewDocument(TypedDict, total=False):
    """The arguments of one `Library.add`."""

    file: Content | None
    id: Required[str]
    name: str | None
    tags: str | Iterable[str]
    untag: str | Iterable[str]
    fields: Mapping[str, object] | None


class Scratch:
    """A private folder for content that has no path, since workers open files by name."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._count = 0

    def job(self, file: FileRecord, stream: IO[bytes], labels: Labels) -> FileJob:
        suffix = PurePath(file.path).suffix
        self._count += 1
        digest, size = hashlib.new(DIGEST), 0
        try:
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="esdocimg-", ignore_cleanup_errors=True)
            path = Path(
                self._folder.name, f"{self._count}{suffix if re.fullmatch(r'[.][A-Za-z0-9]{1,5}', suffix) else ''}"
            )
            try:
                with path.open("xb") as copy:
                    while block := _read(stream):
                        check_bytes(size := size + len(block))
                        digest.update(block)
                        copy.write(block)
            except UnreadableError:
                path.unlink()
                raise
        except OSError as error:
            raise StoreError(f"Cannot write a temporary file: {error.strerror}. Free space, or set TMPDIR.") from error
        return FileJob(replace(file, digest=digest.hexdigest()), str(path), labels, temporary=True)

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


def _read(stream: IO[bytes]) -> bytes:
    try:
        block = stream.read(HASH_BYTES)
    except Exception as error:  # An object store's client has errors of its own.
        raise UnreadableError(f"the stream cannot be read: {error}") from error
    if isinstance(block, str):
        raise UnreadableError("the stream gives text; open the file with 'rb'")
    return block


class _Asked:
    """Asks the store about each document, since there may be far more of them than a run touches."""

    def __init__(self, store: Store | None) -> None:
        self._store = store

    def stored(self, name: str) -> FileRecord | None:
        return self._store.document(name) if self._store else None

    def twin(self, digest: str) -> FileRecord | None:
        twin = self._store.with_content(digest) if self._store else None
        return twin if twin and is_current(twin) else None

    def forget(self, file: FileRecord) -> None:
        """The store knows."""

    def remember(self, records: Iterable[FileRecord]) -> None:
        """The store knows."""


def add_documents(store: Store | None, items: Iterable[NewDocument], **options: Any) -> Generator[Outcome, None, None]:
    """An Outcome for each item, in their order, once it is committed. The options are those of Settings.checked."""
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise UsageError(f"An iterable of documents is needed, not one {type(items).__name__}.")
    return _add(store, items, Settings.checked(**options))


def _add(store: Store | None, items: Iterable[NewDocument], settings: Settings) -> Generator[Outcome, None, None]:
    awaited: deque[str | Outcome] = deque()
    arrived: dict[str | None, deque[Outcome]] = defaultdict(deque)

    def jobs() -> Iterator[FileJob]:
        for item in items:
            try:
                job = _job(item, scratch)
            except (UsageError, UnreadableError) as error:
                id = item.get("id") if isinstance(item, Mapping) else None
                document = id if isinstance(id, str) else None
                awaited.append(Outcome(document or "", "failed", error=str(error), document=document, exception=error))
            else:
                awaited.append(item["id"])
                yield job

    def due() -> Iterator[Outcome]:
        while awaited and (isinstance(awaited[0], Outcome) or awaited[0] in arrived):
            if isinstance(first := awaited.popleft(), Outcome):
                yield first
                continue
            outcome = arrived[first].popleft()
            if not arrived[first]:
                del arrived[first]
            yield replace(
                outcome, path=outcome.path or first, status="failed" if outcome.status == "skipped" else outcome.status
            )

    with (
        closing(Scratch()) as scratch,
        open_batch(store, settings.dry_run, TURN_SECONDS) as batch,
        closing(Updater(store, _Asked(store), batch, settings, store.kinds() if store else {})) as updater,
    ):
        for outcome in updater.run(jobs()):
            arrived[outcome.document].append(outcome)
            yield from due()
        yield from due()


def _job(item: NewDocument, scratch: Scratch) -> FileJob:
    if not isinstance(item, Mapping):
        raise FieldError(f"an item must be a dict with an 'id' and a 'file', not {type(item).__name__}")
    if unknown := item.keys() - NewDocument.__annotations__.keys():
        raise FieldError(f"an item takes {', '.join(NewDocument.__annotations__)}, but not {unknown.pop()!r}")
    id, name, content = checked_id(item.get("id")), item.get("name"), item.get("file")
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise FieldError(f"a name must be text that is not empty, not {name!r}")
    labels = Labels.checked(item.get("tags") or (), item.get("untag") or (), item.get("fields"), content is not None)
    file = FileRecord(ADDED, name or "", "", "", 0, document=id)
    if content is None:
        return FileJob(file, None, labels)
    if isinstance(content, str | os.PathLike):
        return FileJob(replace(file, path=name or stored_path(content)), stored_path(content), labels)
    stream = io.BytesIO(content) if isinstance(content, bytes | bytearray | memoryview) else content
    if not hasattr(stream, "read"):
        raise FieldError(f"a file must be a path, bytes or a stream, not {type(content).__name__}")
    return scratch.job(replace(file, path=name or id), stream, labels)


def checked_id(id: object) -> str:
    if not (isinstance(id, str) and id.strip()) or re.search("[\ud800-\udfff]", id):
        raise FieldError(f"an id must be text that is not empty, not {id!r}")
    if len(id.encode()) > MAX_ID_BYTES:
        raise FieldError(f"the id is over the limit of {MAX_ID_BYTES} bytes")
    return id
