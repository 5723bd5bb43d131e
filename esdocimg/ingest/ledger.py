"""What the store holds and what a listing found, side by side in a temporary database, so that memory stays flat."""

from __future__ import annotations

import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import PurePath
from typing import Any

from esdocimg.errors import StoreError
from esdocimg.features.record import FORMAT_VERSION
from esdocimg.ingest.batches import GONE
from esdocimg.ingest.stamps import origin_in, origin_key
from esdocimg.stores.keys import path_order
from esdocimg.stores.protocol import FileRecord

# `name` is a path, or a document's id. `gone` is null until someone has looked, and 2 for a trace.
SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE stored (
    name BLOB PRIMARY KEY, backwards BLOB, digest TEXT, current INTEGER, origin TEXT, gone INTEGER, record BLOB
);
CREATE INDEX by_digest ON stored (digest, current, gone);
CREATE INDEX by_name ON stored (digest, gone, name) WHERE gone IS NOT NULL;
CREATE INDEX by_ending ON stored (digest, gone, backwards) WHERE gone IS NOT NULL;
CREATE INDEX by_origin ON stored (origin) WHERE origin IS NOT NULL;
CREATE TABLE found (name BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE queue (entry BLOB);
"""


def name_of(file: FileRecord) -> str:
    return file.path if file.document is None else file.document


@contextmanager
def open_ledger(records: Iterable[FileRecord]) -> Iterator[Ledger]:
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(SCHEMA)
            ledger = Ledger(database)
            ledger.remember(records)
            yield ledger
    except sqlite3.Error as error:
        raise StoreError(f"Cannot write a temporary file: {error}. Free space, or set TMPDIR.") from error


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def remember(self, records: Iterable[FileRecord]) -> None:
        self._database.executemany("REPLACE INTO stored VALUES (?, ?, ?, ?, ?, ?, ?)", map(_row, records))

    def forget(self, file: FileRecord) -> None:
        self._database.execute("DELETE FROM stored WHERE name = ?", (path_order(name_of(file)),))

    def stored(self, name: str) -> FileRecord | None:
        return next(self._records("name = ?", path_order(name)), None)

    def twin(self, digest: str) -> FileRecord | None:
        """A file with all the pages of this content, in the current format."""
        return next(self._records("digest = ? AND current = 1 LIMIT 1", digest), None)

    def origin(self, file: FileRecord, is_gone: Callable[[FileRecord], bool]) -> FileRecord | None:
        """The gone file that this one was, or else its trace. Of several, the one with the most of its path."""
        for other in list(self._records("digest = ? AND current IN (0, 1) AND gone IS NULL", file.digest)):
            gone = not self.is_found(other.path) and is_gone(other)
            self._database.execute("UPDATE stored SET gone = ? WHERE name = ?", (gone, path_order(other.path)))
        name, parts = path_order(file.path), set(PurePath(file.path).parts)
        for gone_as in (1, 2):
            neighbours = [  # In sorted order, the longest common beginning and ending are next to it.
                other
                for column, value in (("name", name), ("backwards", name[::-1]))
                for side in (f"{column} > ? ORDER BY {column}", f"{column} < ? ORDER BY {column} DESC")
                for other in self._records(f"digest = ? AND gone = ? AND {side} LIMIT 1", file.digest, gone_as, value)
            ]
            if neighbours:
                return max(neighbours, key=lambda other: len(parts.intersection(PurePath(other.path).parts)))
        return None

    def was_moved(self, file: FileRecord) -> bool:
        """Whether a run was killed between storing the file under its new name and removing the old."""
        return next(self._records("origin = ? LIMIT 1", origin_key(file)), None) is not None

    def mark_found(self, name: str) -> None:
        self._database.execute("REPLACE INTO found VALUES (?)", (path_order(name),))

    def mark_returned(self, trace: FileRecord) -> None:
        """Its path has a file again, which has the first claim to it."""
        self._database.execute("UPDATE stored SET gone = 0 WHERE name = ?", (path_order(trace.path),))

    def is_found(self, name: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM found WHERE name = ?", (path_order(name),)).fetchall())

    def unfound(self) -> Iterator[FileRecord]:
        """Traces are not among them."""
        return (file for file in self._records("name NOT IN found ORDER BY name") if file.pages)

    def enqueue(self, entry: object) -> None:
        self._database.execute("INSERT INTO queue VALUES (?)", (pickle.dumps(entry),))

    def dequeue(self) -> Iterator[Any]:
        """Empties the queue, which must not be added to meanwhile."""
        yield from (
            pickle.loads(entry) for (entry,) in self._database.execute("SELECT entry FROM queue ORDER BY rowid")
        )
        self._database.execute("DELETE FROM queue")

    def _records(self, condition: str, *values: object) -> Iterator[FileRecord]:
        rows = self._database.execute(f"SELECT record FROM stored WHERE {condition}", values)
        return (pickle.loads(record) for (record,) in rows)


def _row(file: FileRecord) -> tuple[object, ...]:
    name = path_order(name_of(file))
    whole = bool(file.pages) and file.complete
    gone = None if file.pages else 2 if file.stamp == GONE else 0
    origin = origin_in(file.stamp) if whole else None
    return name, name[::-1], file.digest, whole and file.format == FORMAT_VERSION, origin, gone, pickle.dumps(file)
