"""What the store holds and what the folders hold, side by side in a temporary database, so that memory stays flat."""

from __future__ import annotations

import pickle
import sqlite3
from collections.abc import Iterable, Iterator

from esdocimg.stores.protocol import FileRecord

SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;
CREATE TABLE stored (path BLOB PRIMARY KEY, digest TEXT, record BLOB, gone INTEGER DEFAULT 0);
CREATE INDEX stored_by_digest ON stored (digest, gone);
CREATE TABLE found (path BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE queue (path BLOB);
"""


class Ledger:
    def __init__(self, records: Iterable[FileRecord]) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        try:
            self._database.executescript(SCHEMA)
            self.remember(records)
        except BaseException:
            self.close()
            raise

    def remember(self, records: Iterable[FileRecord]) -> None:
        rows = ((_key(file.path), file.digest if file.complete else None, pickle.dumps(file)) for file in records)
        self._database.executemany("REPLACE INTO stored (path, digest, record) VALUES (?, ?, ?)", rows)

    def forget(self, path: str) -> None:
        self._database.execute("DELETE FROM stored WHERE path = ?", (_key(path),))

    def stored(self, path: str) -> FileRecord | None:
        return next(self._records("path = ?", _key(path)), None)

    def with_content(self, digest: str, *, gone: bool) -> Iterator[FileRecord]:
        """The complete files with this content that are marked as gone, or those that are not."""
        return self._records("digest = ? AND gone = ?", digest, gone)

    def mark_found(self, path: str) -> None:
        self._database.execute("REPLACE INTO found VALUES (?)", (_key(path),))

    def unfound(self) -> Iterator[FileRecord]:
        return self._records("path NOT IN found ORDER BY path")

    def mark_gone(self, path: str) -> None:
        self._database.execute("UPDATE stored SET gone = 1 WHERE path = ?", (_key(path),))

    def enqueue(self, path: str) -> None:
        self._database.execute("INSERT INTO queue VALUES (?)", (_key(path),))

    def dequeue(self) -> Iterator[str]:
        """The paths queued so far. Those queued from now on are left for the next call."""
        (last,) = self._database.execute("SELECT max(rowid) FROM queue").fetchone()
        for (path,) in self._database.execute("SELECT path FROM queue WHERE rowid <= ? ORDER BY rowid", (last,)):
            yield path.decode(errors="surrogatepass")
        self._database.execute("DELETE FROM queue WHERE rowid <= ?", (last,))

    def close(self) -> None:
        self._database.close()

    def _records(self, condition: str, *values: object) -> Iterator[FileRecord]:
        rows = self._database.execute(f"SELECT record FROM stored WHERE {condition}", values)
        return (pickle.loads(record) for (record,) in rows)


def _key(path: str) -> bytes:
    return path.encode(errors="surrogatepass")
