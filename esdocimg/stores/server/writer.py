"""Replace files' pages on a server, which has no transactions, and may have other writers.

A commit looks at the pages that the server has of each file, sends what is needed, and looks again, until it has seen
its own version whole and on top. Every write depends on what was seen (optimistic concurrency control), and:

- A version is written with a revision above all that were seen, and takes in their later content, tags and fields.
- A page is deleted only if it ranks below a version that was seen whole. So the best whole version is never deleted.
- An amendment creates no page, so it cannot undo a removal. One that mends a file does, and takes them back if the
  pages that were there before have gone.

A write shows only after a refresh, and Serverless rations those to one in five seconds. So a refresh follows each round
that wrote, and none comes before a look: what a look misses of another's writes shows in the next round.

A run that is cut short leaves too few pages or two versions, and `files` reports either as incomplete.
"""

from __future__ import annotations

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import reduce

from esdocimg.errors import DamagedError, FieldError, MissingDocumentError, StoreError
from esdocimg.features.record import Description
from esdocimg.stores import keys
from esdocimg.stores.protocol import FileRecord
from esdocimg.stores.server import documents
from esdocimg.stores.server.bulk import Bulk, Seen
from esdocimg.stores.server.client import Client, Json, encode
from esdocimg.stores.server.paging import scan_hits
from esdocimg.stores.server.pinning import PinnedIndex
from esdocimg.stores.server.refusals import RefusedError
from esdocimg.stores.spool import Spool
from esdocimg.stores.versions import merged, same_content

Reader = Callable[[FileRecord], Iterable[Description]]

MOST_FILES, MOST_PAGES = 5000, 2000
"""Past either, what is waiting is sent without a commit being asked for."""
MOST_ROUNDS = 30


@dataclass
class Change:
    file: FileRecord
    pages: range | None
    """Their numbers in the spool. None removes the file."""
    amends: FileRecord | None = None
    spare_later: bool = False
    sent: set[str] = field(default_factory=set)
    """The names of the versions that were sent."""
    created: set[str] = field(default_factory=set)
    """The ids of the pages that were sent as new."""


@dataclass
class StoredVersion:
    """The pages that a server has of one version of a file, each with its revision."""

    name: str
    file: FileRecord
    pages: dict[Seen, int] = field(default_factory=dict)

    @property
    def whole(self) -> bool:
        return len(self.pages) == max(self.file.pages, 1)

    @property
    def rank(self) -> tuple[int, str]:
        return min(self.pages.values()), self.name

    @property
    def top_rank(self) -> tuple[int, str]:
        return max(self.pages.values()), self.name


@contextmanager
def writing(client: Client, index: str, read: Reader) -> Iterator[ServerWriter]:
    pinned = PinnedIndex(client, index)
    if not pinned.serverless:  # The last writes of a run that was killed may not show yet.
        client.refresh(pinned.name)
    with closing(ServerWriter(client, pinned, read)) as writer:
        client.patient = True
        try:
            try:
                yield writer
            except BaseException:
                client.patient = False
                if not client.failing:
                    with suppress(StoreError):  # the first failure is the one to report
                        writer.commit()
                raise
            for cause in writer.commit().values():
                raise StoreError(f"A file was not stored: {cause}")
        finally:
            client.patient = False


class ServerWriter:
    def __init__(self, client: Client, index: PinnedIndex, read: Reader) -> None:
        self._client, self._index, self._read = client, index, read
        self._bulk = Bulk(client, index)
        self._spool = Spool()
        self._changes: dict[str, Change] = {}
        self._refused: dict[str, FieldError] = {}

    def put(self, file: FileRecord, pages: Iterable[Description], amends: FileRecord | None = None) -> None:
        self._make_room(file)
        numbers = range(len(self._spool), len(self._spool) + file.pages)
        for number, page in zip(numbers, pages, strict=True):
            self._spool.add(number, page)
        self._changes[keys.file_key(file)] = Change(file, numbers, amends)

    def remove(self, file: FileRecord, spare_later: bool = False) -> None:
        self._make_room(file)
        self._changes[keys.file_key(file)] = Change(file, None, spare_later=spare_later and file.complete)

    def _make_room(self, file: FileRecord) -> None:
        if keys.file_key(file) in self._changes or len(self._changes) >= MOST_FILES or len(self._spool) >= MOST_PAGES:
            self._send()

    def commit(self) -> dict[str, FieldError]:
        self._send()
        self._index.confirm()
        refused, self._refused = self._refused, {}
        return refused

    def _send(self) -> None:
        """Pages come before removals, so that a move that is cut short has lost nothing."""
        try:
            self._map_new_fields()
            self._settle({key: change for key, change in self._changes.items() if change.pages})
            self._settle({key: change for key, change in self._changes.items() if not change.pages})
        except RefusedError as error:
            if error.status == 404:
                self._index.confirm()
            raise
        self._changes.clear()
        self._spool.close()
        self._spool = Spool()

    def _map_new_fields(self) -> None:
        """Have the server map each new field by a sample of its kind, since it guesses otherwise at lists and dates.

        That takes no privilege to change mappings. The server maps a document before it finds that the version which
        the sample is to replace does not exist, so nothing is stored.
        """
        files = [change.file for change in self._changes.values() if change.pages]
        for name, sample in documents.samples(files, self._index.kinds).items():
            id = keys.key("sample", name)
            self._bulk.index(id, encode({"fields": {name: sample}}), Seen(id, 0, 1))
        self._bulk.flush()

    def _settle(self, changes: dict[str, Change]) -> None:
        for turn in range(MOST_ROUNDS):
            if not changes:
                return
            begun, actions, held = time.monotonic(), self._bulk.actions, self._look(list(changes))
            writing = {key: change for key, change in changes.items() if self._advance(change, held[key])}
            self._bulk.flush()
            changes = self._without_refused(writing)
            if self._bulk.actions > actions:
                self._client.refresh(self._index.name)
            if turn and changes:  # Another writer is at the same files.
                time.sleep(random.uniform(0, turn * (time.monotonic() - begun)))
        raise StoreError(f"Other runs keep rewriting {next(iter(changes.values())).file.path!r}. Run this again.")

    def _look(self, files: list[str]) -> dict[str, list[StoredVersion]]:
        held: dict[str, dict[str, StoredVersion]] = defaultdict(dict)
        body: Json = {"docvalue_fields": ["file", "version", "revision", "record"], "seq_no_primary_term": True}
        for hit in scan_hits(self._client, self._index.name, {"terms": {"file": files}}, {"id": "asc"}, **body):
            values = {name: value for name, (value,) in hit["fields"].items()}
            versions, name = held[values["file"]], values["version"]
            if name not in versions:
                versions[name] = StoredVersion(name, documents.record(values["record"]))
            versions[name].pages[Seen(hit["sort"][0], hit["_seq_no"], hit["_primary_term"])] = values.get("revision", 0)
        return {file: list(held[file].values()) for file in files}

    def _advance(self, change: Change, versions: list[StoredVersion]) -> bool:
        """Queue what the file needs now, and say whether it must be looked at again."""
        pages = {page.id: page for version in versions for page in version.pages}
        if change.pages is None:
            going = [each for each in versions if not (change.spare_later and each.file.read > change.file.read)]
            for page in (page for version in going for page in version.pages):
                self._bulk.delete(page)
            return bool(going)
        ours = [version for version in versions if version.name in change.sent]
        created = [page for version in ours for page in version.pages if page.id in change.created]
        if (wanted := _wanted(change, versions, pages.keys(), len(created))) is None:
            for page in created:
                self._bulk.delete(page)
            self._refused[keys.file_key(change.file)] = MissingDocumentError("it was removed meanwhile")
            return False
        own = same_content(wanted, change.file)
        best = max((version for version in versions if version.whole), key=lambda each: each.rank, default=None)
        # Pages of ours that outrank the best version could never be deleted, so that is written again above them.
        stranded = best and any(each is not best and each.top_rank > best.rank for each in ours)
        if best and best.file == wanted and (change.sent or not own) and not stranded:
            for version in versions:
                for page, revision in version.pages.items():
                    if (revision, version.name) < best.rank:
                        self._bulk.delete(page)
            return False
        revision = 1 + max((max(version.pages.values()) for version in versions), default=0)
        content = map(self._spool.page, change.pages) if own else self._read(wanted)
        with suppress(DamagedError):  # The other writer's pages went meanwhile.
            for document in documents.of_file(wanted, content, revision, self._index.kinds):
                self._bulk.index(document["id"], encode(document), pages.get(document["id"]))
                if document["id"] not in pages:
                    change.created.add(document["id"])
        change.sent.add(documents.version(wanted))
        return True

    def _without_refused(self, changes: dict[str, Change]) -> dict[str, Change]:
        causes = {keys.content_of(page_id): cause for page_id, cause in self._bulk.rejected.items()}
        self._bulk.rejected.clear()
        for key, change in changes.items() if causes else ():
            if cause := causes.get(keys.content_key(change.file)):
                self._refused[key] = FieldError(f"the server refused it: {cause}")
        return {key: change for key, change in changes.items() if keys.content_key(change.file) not in causes}

    def close(self) -> None:
        self._spool.close()


def _wanted(change: Change, versions: list[StoredVersion], ids: Set[str], created: int) -> FileRecord | None:
    """The record that a change leads to, or None if it is to be given up.

    `ids` are those of the file's pages on the server, and `created` is how many of them the change itself has made.
    """
    if change.amends and change.amends.complete:  # Overlapping amendments leave a content whole, but in two versions.
        files = [change.file, *(version.file for version in versions)]
        wanted = reduce(merged, (replace(file, complete=documents.ids_of(file) <= ids) for file in files))
        return wanted if wanted.complete else None
    if change.amends and len(ids) == created:
        return None
    return reduce(merged, (replace(version.file, complete=version.whole) for version in versions), change.file)
