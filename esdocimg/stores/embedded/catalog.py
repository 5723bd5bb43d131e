"""The SQLite file that holds everything known about the pages. The term index can be rebuilt from it."""

from __future__ import annotations

import sqlite3
import struct
import sys
import zlib
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from esdocimg.errors import FieldError
from esdocimg.features.record import Description
from esdocimg.stores import keys, records
from esdocimg.stores.fields import Scalar, comparable, index_entries, kind_of
from esdocimg.stores.mounts import is_on_share
from esdocimg.stores.protocol import FileRecord

FILE = "pages.sqlite"
LOG = f"{FILE}-wal"

# A page's `row` is its number in the term index too. Rows only grow, so that one number tells which terms were
# committed ahead of a catalog that then was not; `dropped` lists rows whose terms have yet to be deleted.
SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE files (
    file INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    content TEXT NOT NULL,
    path BLOB NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX files_by_path ON files (path, content);
CREATE TABLE filters (
    key TEXT NOT NULL,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (file, key)
) WITHOUT ROWID;
CREATE TABLE pages (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    page INTEGER NOT NULL,
    blank INTEGER NOT NULL,
    color BLOB NOT NULL
);
CREATE INDEX pages_by_file ON pages (file, page);
CREATE TABLE features (
    row INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    strings BLOB NOT NULL,
    thumbnail BLOB NOT NULL,
    spots BLOB NOT NULL,
    preview BLOB NOT NULL
);
CREATE TABLE dropped (row INTEGER PRIMARY KEY);
CREATE TRIGGER drop_terms AFTER DELETE ON pages BEGIN INSERT INTO dropped VALUES (old.row); END;
COMMIT;
"""

# Format 2 only adds tables, so a catalog of format 1 is read with empty, temporary ones in their place.
# `settings` repeats index.json for `check`.
_SINCE_FORMAT_1 = """
CREATE TABLE IF NOT EXISTS {0}.settings (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE IF NOT EXISTS {0}.kinds (name TEXT PRIMARY KEY, kind TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS {0}.fields (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    name TEXT NOT NULL,
    value NOT NULL,
    PRIMARY KEY (file, name, value)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS {0}.fields_by_value ON fields (name, value);
CREATE TABLE IF NOT EXISTS {0}.digests (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    digest TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS {0}.files_by_digest ON digests (digest);
CREATE TABLE IF NOT EXISTS {0}.checksums (row INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE, sums TEXT);
"""

# Format 3 adds a column, which only `check` reads: see `Spare`.
_FILL_SPARES = """
UPDATE features SET spare = (
    SELECT spare_of(id, color, page, record) FROM pages JOIN files USING (file) WHERE pages.row = features.row
) WHERE row >= ? AND row < ? AND spare IS NULL
"""
_ROWS_A_COMMIT = 1000
"""An upgrade writes each page anew, so it commits often enough to keep the log small."""

_SPARE = struct.Struct("30s120s")

NO_WRITING = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)


class Spare(NamedTuple):
    """A second copy of what `pages` and `files` say of a page. It lies with the page's features, far from the first."""

    id: str
    color: bytes
    record: bytes
    """Its file's record on the first page, and empty on the others."""


def create(folder: Path, ngram: int) -> None:
    with closing(sqlite3.connect(folder / FILE, isolation_level=None)) as database:
        database.executescript(SCHEMA)
        upgrade(database, ngram)


def upgrade(database: sqlite3.Connection, ngram: int) -> None:
    """Bring a catalog of any format to this one, for the holder of the lock. It is safe to repeat after a kill."""
    tables = _SINCE_FORMAT_1.format("main")
    database.executescript(f"BEGIN IMMEDIATE; {tables} REPLACE INTO settings VALUES ('ngram', {ngram:d}); COMMIT;")
    if not has_spares(database):
        database.execute("ALTER TABLE features ADD COLUMN spare BLOB")
    database.create_function("spare_of", 4, pack_spare, deterministic=True)
    for start in range(0, extent(database)[1] + 1, _ROWS_A_COMMIT):
        database.execute(_FILL_SPARES, (start, start + _ROWS_A_COMMIT))


def has_spares(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM pragma_table_info('features') WHERE name = 'spare'").fetchall())


def read_as_current(database: sqlite3.Connection, version: int) -> None:
    """Let a connection query a catalog of an earlier format as if it were of this one, without changing its file."""
    if version < 2:
        database.executescript(f"PRAGMA temp_store = MEMORY; {_SINCE_FORMAT_1.format('temp')}")


def connect(folder: Path, options: str = "mode=rw", first: str = "") -> sqlite3.Connection:
    database = sqlite3.connect(
        f"{(folder / FILE).as_uri()}?{options}", uri=True, timeout=30, isolation_level=None, check_same_thread=False
    )
    try:
        # secure_delete overwrites a removed page's preview. Only a read shows whether the log can be opened.
        database.executescript(
            f"{first} PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0;"
            "PRAGMA synchronous = FULL; SELECT 1 FROM files LIMIT 1;"
        )
    except sqlite3.Error:
        database.close()
        raise
    return database


def connect_to_read(folder: Path) -> tuple[sqlite3.Connection, bool]:
    """Also on a read-only mount, a full disk or a share. Then the connection is a snapshot, and blind to later writes.

    Readers of a write-ahead log share an index of it in a file. Where that cannot be made or shared, SQLite reads
    without the log, as `immutable`, or with an index in memory, in exclusive mode: sqlite.org/wal.html.
    """
    (folder / FILE).stat()  # SQLite would not say that it is missing.
    try:
        if not is_on_share(folder):
            return connect(folder), False
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in NO_WRITING:
            raise
    if not (folder / LOG).exists():
        return connect(folder, "mode=ro&immutable=1"), True
    unlocked = "win32-none" if sys.platform == "win32" else "unix-none"
    return connect(folder, f"mode=ro&vfs={unlocked}", "PRAGMA locking_mode = EXCLUSIVE;"), True


def extent(database: sqlite3.Connection) -> tuple[int, int]:
    """The number of pages, and the last one's row."""
    query = "SELECT (SELECT count(*) FROM pages), (SELECT coalesce(max(row), 0) FROM pages)"
    ((count, last),) = database.execute(query).fetchall()
    return count, last


def replace_file(database: sqlite3.Connection, file: FileRecord) -> int | None:
    """Put the record in the place of the old one and its pages, and give its number."""
    database.execute("DELETE FROM files WHERE key = ?", (keys.file_key(file),))
    particulars = keys.file_key(file), keys.content_key(file), keys.path_order(file.path), records.dump_record(file)
    number = database.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", particulars).lastrowid
    database.executemany("INSERT INTO filters VALUES (?, ?)", [(key, number) for key in keys.file_filters(file)])
    if file.pages:
        database.execute("INSERT INTO digests VALUES (?, ?)", (number, file.digest))
    for name, value in file.fields.items():
        database.execute("INSERT OR IGNORE INTO kinds VALUES (?, ?)", (name, kind_of(value)))
        ((kind,),) = database.execute("SELECT kind FROM kinds WHERE name = ?", (name,))
        try:
            values, marks = index_entries(name, value, kind)
        except FieldError:  # No condition can pass it, but its record keeps it.
            continue
        entries = [(name, comparable(each, kind)) for each in values] + [(marks_of(name), mark) for mark in marks]
        rows = [(number, under, field_value(entry)) for under, entry in entries if entry is not None]
        database.executemany("INSERT OR IGNORE INTO fields VALUES (?, ?, ?)", rows)
    return number


def insert_page(
    database: sqlite3.Connection, file: FileRecord, owner: int | None, number: int, page: Description
) -> None:
    """Add a page to a file. `owner` is what `replace_file` gave."""
    page_id, color = keys.page_id(keys.content_key(file), number), pack_color(page.color)
    particulars = page_id, owner, number, page.blank, color
    row = database.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?)", particulars).lastrowid
    spare = pack_spare(page_id, color, number, records.dump_record(file))
    features = row, pack_strings(page), page.thumbnail, page.spots, page.preview, spare
    database.execute("INSERT INTO features VALUES (?, ?, ?, ?, ?, ?)", features)
    database.execute("INSERT INTO checksums VALUES (?, ?)", (row, records.checksums(page)))


def read_page(database: sqlite3.Connection, file: FileRecord, number: int) -> Description:
    rows = database.execute(
        "SELECT sums, strings, color, spots, preview, thumbnail FROM pages JOIN features USING (row) "
        "LEFT JOIN checksums USING (row) WHERE id = ?",
        (keys.page_id(keys.content_key(file), number),),
    ).fetchall()
    if not rows:
        raise records.missing(file, number)
    with records.unpacking(file, number):
        page = unpack_description(*rows[0][1:])
        records.verify(page, rows[0][0])
    return page


def marks_of(name: str) -> str:
    """The name under which the `fields` table holds a field's marks. No field's own name has an =."""
    return f"{name}="


def field_value(value: Scalar) -> Scalar | bytes:
    """As the `fields` table holds a comparable value."""
    return value.encode(errors="surrogatepass") if isinstance(value, str) else value


def pack_spare(page_id: str, color: bytes, number: int, record: bytes) -> bytes | None:
    """A page's Spare, with zlib's checksum. None if the rows that it would repeat are damaged."""
    try:
        return zlib.compress(_SPARE.pack(page_id.encode(), color) + (record if number == 1 else b""))
    except (struct.error, TypeError, AttributeError):
        return None


def unpack_spare(spare: object) -> Spare | None:
    """None if it is damaged or was never written."""
    try:
        content = zlib.decompress(spare if isinstance(spare, bytes) else b"")
    except zlib.error:
        return None
    page_id, color = _SPARE.unpack_from(content)
    return Spare(page_id.decode(), color, content[_SPARE.size :])


def pack_strings(page: Description) -> bytes:
    return zlib.compress(" ".join((page.rows, page.columns, *page.lines)).encode("ascii"))


def pack_color(color: tuple[float, ...]) -> bytes:
    return struct.pack("<15d", *color)


def unpack_color(color: bytes) -> tuple[float, ...]:
    if len(color) != 15 * 8:
        raise ValueError("a colour key has 15 numbers")
    return struct.unpack("<15d", color)


def unpack_description(strings: bytes, color: bytes, spots: bytes, preview: bytes, thumbnail: bytes) -> Description:
    rows, columns, *lines = zlib.decompress(strings).decode("ascii").split(" ")
    return Description(tuple(lines), rows, columns, unpack_color(color), spots, preview, thumbnail)
